package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"skep/storage/lake"
)

const engineKey = "engine-name"

// So many manifests of under so many bytes are joined.
const (
	manyManifests = 100
	smallManifest = 1 << 20
)

// producer writes the manifests and the manifest list of a snapshot.
type producer struct {
	*shape
	tx     *Transaction
	onto   *Snapshot
	id     int64
	files  *drafts
	added  []ice.DataFile
	change lake.Change

	removed []ice.DataFile
}

// manifestDraft is the lines of a manifest that is yet to be written.
type manifestDraft struct {
	spec              int
	content           ice.ManifestContent
	added             []ice.DataFile
	existing, deleted []*entry
}

func (p *producer) snapshot(ctx context.Context) (*table.Snapshot, error) {
	s, parent := &table.Snapshot{SnapshotID: p.id, TimestampMs: time.Now().UnixMilli(), SchemaID: &p.schema.ID}, p.onto.at
	if p.tx.edits.afresh {
		parent = nil
	} else if parent != nil {
		s.ParentSnapshotID = &parent.SnapshotID
	}
	if p.onto.metadata != nil { // time travel tells snapshots apart by their milliseconds
		s.SequenceNumber, s.TimestampMs = p.onto.meta.LastSequenceNumber(), max(s.TimestampMs, p.onto.meta.LastUpdatedMillis()+1)
	}
	if p.meta.Version() > 1 {
		s.SequenceNumber++
	}
	kept, drafts, err := p.carryOver(ctx, parent)
	if err != nil {
		return nil, err
	}
	if len(p.added) > 0 {
		drafts = slices.Insert(drafts, 0, &manifestDraft{spec: p.meta.DefaultPartitionSpec(), content: ice.ManifestContentData, added: p.added})
	}
	name, list := uuid.NewString(), make([]ice.ManifestFile, len(drafts))
	for i, d := range drafts {
		if list[i], err = p.writeManifest(ctx, fmt.Sprintf("%s-m%d.avro", name, i), d); err != nil {
			return nil, err
		}
	}
	var data bytes.Buffer
	if err := ice.WriteManifestList(p.meta.Version(), &data, p.id, s.ParentSnapshotID, &s.SequenceNumber, 0, append(list, kept...)); err != nil {
		return nil, err
	}
	if s.ManifestList, err = p.files.put(ctx, fmt.Sprintf("snap-%d-1-%s.avro", p.id, name), data.Bytes()); err != nil {
		return nil, err
	}
	s.Summary = p.summary(parent)
	return s, p.files.sync(ctx)
}

// goneURIs returns the data files that go, and the delete files that then apply to none.
func (p *producer) goneURIs(ctx context.Context) (map[string]bool, error) {
	gone := removedURIs(p.change)
	if len(gone) == 0 {
		return gone, nil
	}
	records, deletes, err := p.onto.records(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range deletes.all {
		gone[e.uri()] = true
	}
	for _, r := range records {
		for i := 0; i < len(r.deletes) && !gone[r.uri()]; i++ {
			delete(gone, r.deletes[i].uri())
		}
	}
	return gone, nil
}

// carryOver returns the parent's manifests that stay as they are, and what becomes of the others.
func (p *producer) carryOver(ctx context.Context, parent *table.Snapshot) (kept []ice.ManifestFile, drafts []*manifestDraft, err error) {
	list, err := manifestList(ctx, parent)
	if err != nil || len(list) == 0 {
		return nil, nil, err
	}
	gone, err := p.goneURIs(ctx)
	if err != nil {
		return nil, nil, err
	}
	large := func(m ice.ManifestFile) bool { return m.Length() >= smallManifest }
	joins := len(slices.DeleteFunc(slices.Clone(list), large)) >= manyManifests
	for _, m := range list {
		var entries []*entry
		joined := joins && !large(m)
		if !m.HasAddedFiles() && !m.HasExistingFiles() {
			continue
		} else if len(gone) > 0 || joined {
			if entries, err = p.entriesOf(ctx, m); err != nil {
				return nil, nil, err
			}
		}
		if !joined && !slices.ContainsFunc(entries, func(e *entry) bool { return gone[e.uri()] }) {
			kept = append(kept, m)
			continue
		}
		i := slices.IndexFunc(drafts, func(d *manifestDraft) bool {
			return d.spec == int(m.PartitionSpecID()) && d.content == m.ManifestContent()
		})
		if i < 0 || large(m) {
			i, drafts = len(drafts), append(drafts, &manifestDraft{spec: int(m.PartitionSpecID()), content: m.ManifestContent()})
		}
		for _, e := range entries {
			if d := drafts[i]; gone[e.uri()] {
				d.deleted, p.removed = append(d.deleted, e), append(p.removed, e.file)
			} else {
				d.existing = append(d.existing, e)
			}
		}
	}
	return kept, slices.DeleteFunc(drafts, func(d *manifestDraft) bool { return len(d.existing)+len(d.deleted) == 0 }), nil
}

var notInAvroName = regexp.MustCompile(`^[0-9]|\W`)

// forAvro returns a spec with names that Avro takes, and a schema that has its columns. Readers go by the ids.
func (s *shape) forAvro(spec ice.PartitionSpec) (ice.PartitionSpec, *ice.Schema, error) {
	var sources []int
	fields := partitionFields(spec)
	for i, f := range fields {
		fields[i].Name = notInAvroName.ReplaceAllStringFunc(f.Name, func(c string) string { return fmt.Sprintf("_x%X", []rune(c)[0]) })
		sources = append(sources, f.SourceID())
	}
	schema := s.schemaWith(sources)
	if schema == nil {
		return spec, nil, fmt.Errorf("no schema of the table has the columns of its partition spec %d", spec.ID())
	}
	return ice.NewPartitionSpecID(spec.ID(), fields...), schema, nil
}

func (p *producer) writeManifest(ctx context.Context, name string, d *manifestDraft) (ice.ManifestFile, error) {
	spec, schema, err := p.forAvro(p.specs[d.spec])
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	w, err := ice.NewManifestWriter(p.meta.Version(), &data, spec, schema, p.id, ice.WithManifestWriterContent(d.content))
	for i := 0; i < len(d.added) && err == nil; i++ {
		err = w.Add(ice.NewManifestEntry(ice.EntryStatusADDED, &p.id, nil, nil, d.added[i]))
	}
	for i := 0; i < len(d.existing) && err == nil; i++ {
		err = w.Existing(d.existing[i].ManifestEntry)
	}
	for i := 0; i < len(d.deleted) && err == nil; i++ {
		err = w.Delete(d.deleted[i].ManifestEntry)
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("writing a manifest: %w", err)
	}
	uri, err := p.files.put(ctx, name, data.Bytes())
	if err != nil {
		return nil, err
	}
	return w.ToManifestFile(uri, int64(data.Len()))
}

// tally is one measure of a snapshot's summary, with its keys.
type tally struct {
	name, removed string
	of            func(ice.DataFile) int64
}

func measure(content ice.ManifestEntryContent, of func(ice.DataFile) int64) func(ice.DataFile) int64 {
	return func(f ice.DataFile) int64 {
		if f.ContentType() != content {
			return 0
		}
		return of(f)
	}
}

var tallies = []tally{
	{"data-files", "deleted", measure(ice.EntryContentData, func(ice.DataFile) int64 { return 1 })},
	{"records", "deleted", measure(ice.EntryContentData, ice.DataFile.Count)},
	{"files-size", "removed", ice.DataFile.FileSizeBytes},
	{"delete-files", "removed", func(f ice.DataFile) int64 { return min(1, int64(f.ContentType())) }},
	{"position-deletes", "removed", measure(ice.EntryContentPosDeletes, ice.DataFile.Count)},
	{"equality-deletes", "removed", measure(ice.EntryContentEqDeletes, ice.DataFile.Count)},
}

func (p *producer) summary(parent *table.Snapshot) *table.Summary {
	s := &table.Summary{Operation: table.OpOverwrite, Properties: ice.Properties{engineKey: "skep"}}
	switch {
	case p.tx.intent == lake.Rearrange:
		s.Operation = table.OpReplace
	case len(p.change.Removed) == 0 && p.change.Parameters["mode"] != "Overwrite":
		s.Operation = table.OpAppend
	case len(p.added) == 0:
		s.Operation = table.OpDelete
	}
	for _, t := range tallies {
		sum := func(verb string, files []ice.DataFile) (n int64) {
			for _, f := range files {
				n += t.of(f)
			}
			if n > 0 {
				s.Properties[verb+"-"+t.name] = strconv.FormatInt(n, 10)
			}
			return n
		}
		growth := sum("added", p.added) - sum(t.removed, p.removed)
		if total, err := strconv.ParseInt(summaryOf(parent).Properties["total-"+t.name], 10, 64); err == nil || parent == nil {
			s.Properties["total-"+t.name] = strconv.FormatInt(total+growth, 10)
		}
	}
	return s
}
