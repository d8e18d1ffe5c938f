package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"skep/sql/sqlerr"
	"skep/storage"
	"skep/storage/lake"
)

// Snapshot is a table at one of its snapshots. Its Version is that one's id, or 0 before the first.
type Snapshot struct {
	*shape
	root     storage.Location
	catalog  Catalog
	metadata *Metadata       // nil if there is no table yet
	at       *table.Snapshot // nil before the first
}

// Open returns the latest version of the catalog's table, whose new files go below root.
func Open(ctx context.Context, root storage.Location, catalog Catalog) (*Snapshot, error) {
	metadata, err := catalog.Load(ctx)
	if err != nil {
		return nil, err
	} else if metadata == nil {
		return &Snapshot{shape: &shape{}, root: root, catalog: catalog}, nil
	}
	shape, err := metadata.shape()
	return &Snapshot{shape, root, catalog, metadata, metadata.table.CurrentSnapshot()}, err
}

func (s *Snapshot) Version() int64 {
	if s.metadata == nil {
		return lake.Absent
	} else if s.at == nil {
		return 0
	}
	return s.at.SnapshotID
}

func (s *Snapshot) Detail() lake.Detail {
	version := s.meta.Version()
	return lake.Detail{ID: s.meta.TableUUID().String(), ReaderVersion: version, WriterVersion: version, Revision: s.metadata.uri}
}

// records returns the data files, oldest first.
func (s *Snapshot) records(ctx context.Context) (records []*Record, deletes *deleteIndex, err error) {
	all, err := s.manifestsOf(ctx, s.at)
	if err != nil {
		return nil, nil, err
	}
	deletes = &deleteIndex{}
	for _, m := range slices.Backward(all) {
		for _, e := range m.entries {
			if e.file.ContentType() == ice.EntryContentData {
				records = append(records, &Record{entry: e, table: s.shape, index: deletes})
			} else {
				deletes.add(e)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return cmp.Compare(a.SequenceNum(), b.SequenceNum()) })
	for _, r := range records {
		r.deletes = deletes.applyingTo(r.entry)
	}
	return records, deletes, nil
}

func (e *entry) locate() (storage.File, error) {
	if format := e.file.FileFormat(); format != ice.ParquetFile && format != "parquet" {
		return storage.File{}, sqlerr.Unsupported("%s files in an Iceberg table, such as %s", format, e.uri())
	}
	return fileAt(e.uri(), e.file.FileSizeBytes())
}

func discover(records []*Record) (*storage.Discovery, error) {
	found := &storage.Discovery{Files: make([]storage.File, len(records)), Values: make([][]string, len(records))}
	for i, r := range records {
		file, err := r.locate()
		if err != nil {
			return nil, err
		}
		found.Files[i] = file
		found.Files[i].Record = r
	}
	return found, nil
}

func (s *Snapshot) Files(ctx context.Context) (*storage.Discovery, error) {
	records, deletes, err := s.records(ctx)
	if err != nil {
		return nil, err
	}
	found, err := discover(records)
	for i := 0; i < len(deletes.all) && err == nil; i++ {
		var file storage.File
		file, err = deletes.all[i].locate()
		found.Consulted = append(found.Consulted, file)
	}
	return found, err
}

func (s *Snapshot) notFound(what string) error {
	return sqlerr.IcebergSnapshotNotFound.Errorf("The table at %s has no %s. Its tables snapshots and refs list what there is.", s.root, what)
}

// At reads a snapshot with the schema that it was written under.
func (s *Snapshot) At(_ context.Context, version int64) (_ lake.Snapshot, err error) {
	earlier := *s
	if earlier.at = s.meta.SnapshotByID(version); earlier.at == nil {
		return nil, s.notFound("snapshot " + strconv.FormatInt(version, 10))
	}
	for _, schema := range s.meta.Schemas() {
		if id := earlier.at.SchemaID; id != nil && *id == schema.ID && *id != s.schema.ID {
			earlier.shape, err = newShape(s.meta, schema)
		}
	}
	return &earlier, err
}

// Named reads a tag as At does, and a branch with the table's current schema.
func (s *Snapshot) Named(ctx context.Context, name string) (lake.Snapshot, error) {
	for known, ref := range s.meta.Refs() {
		if known != name {
			continue
		} else if ref.SnapshotRefType == table.TagRef {
			return s.At(ctx, ref.SnapshotID)
		}
		branch := *s
		if branch.at = s.meta.SnapshotByID(ref.SnapshotID); branch.at != nil {
			return &branch, nil
		}
	}
	return nil, s.notFound("tag or branch '" + name + "'")
}

func (s *Snapshot) VersionAt(_ context.Context, at time.Time) (version int64, err error) {
	err = s.notFound("snapshot from " + at.UTC().Format(time.RFC3339Nano) + " or before")
	for line := range s.meta.SnapshotLogs() {
		if line.TimestampMs <= at.UnixMilli() {
			version, err = line.SnapshotID, nil
		}
	}
	return version, err
}

// ancestors returns a snapshot and those before it that have not expired, newest first.
func (s *shape) ancestors(id int64) []table.Snapshot {
	return table.AncestorsOf(id, s.meta.SnapshotByID)
}

func summaryOf(snapshot *table.Snapshot) table.Summary {
	if snapshot == nil || snapshot.Summary == nil {
		return table.Summary{}
	}
	return *snapshot.Summary
}

func (s *Snapshot) History(_ context.Context, limit int) (history []lake.Commit, err error) {
	all := s.ancestors(s.Version())
	for _, snapshot := range all[:min(limit, len(all))] {
		summary := summaryOf(&snapshot)
		history = append(history, lake.Commit{
			Version: snapshot.SnapshotID, Time: time.UnixMilli(snapshot.TimestampMs), Operation: string(summary.Operation), Metrics: summary.Properties,
			ReadVersion: snapshot.ParentSnapshotID, Engine: summary.Properties[engineKey],
		})
	}
	return history, nil
}
