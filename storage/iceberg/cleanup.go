package iceberg

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"skep/sql/sqlerr"
	"skep/storage"
)

// Role is what a file is to its table.
type Role uint8

// The roles, in the order in which expire_snapshots counts them.
const (
	Data Role = iota
	PositionDeletes
	EqualityDeletes
	Manifest
	ManifestList
	Statistics
)

// uses returns, by URI, the files that some of the table's snapshots need.
func (s *shape) uses(ctx context.Context, wanted func(snapshot int64) bool) (map[string]Role, error) {
	used := map[string]Role{}
	for _, snapshot := range s.meta.Snapshots() {
		if !wanted(snapshot.SnapshotID) {
			continue
		}
		list, err := manifestList(ctx, &snapshot)
		for i := 0; i < len(list) && err == nil; i++ {
			if _, seen := used[list[i].FilePath()]; seen {
				continue
			}
			var entries []*entry
			entries, err = s.entriesOf(ctx, list[i])
			for _, e := range entries {
				used[e.uri()] = map[ice.ManifestEntryContent]Role{ice.EntryContentPosDeletes: PositionDeletes, ice.EntryContentEqDeletes: EqualityDeletes}[e.file.ContentType()]
			}
			used[list[i].FilePath()] = Manifest
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		used[snapshot.ManifestList] = ManifestList
	}
	for file := range s.meta.Statistics() {
		if wanted(file.SnapshotID) {
			used[file.StatisticsPath] = Statistics
		}
	}
	for file := range s.meta.PartitionStatistics() {
		if wanted(file.SnapshotID) {
			used[file.StatisticsPath] = Statistics
		}
	}
	return used, nil
}

// namesOf keeps only the files' own names. To go by those spares a file however its URI is spelled.
func namesOf(used map[string]Role) map[string]bool {
	names := make(map[string]bool, len(used))
	for uri := range used {
		names[path.Base(uri)] = true
	}
	return names
}

func (s *shape) checkCollectable() error {
	if !strings.EqualFold(cmp.Or(s.properties[gcKey], "true"), "true") {
		return sqlerr.IcebergInvalidArgument.Errorf("The table's property %s is false, since other tables may share its files. None are deleted.", gcKey)
	}
	return nil
}

// Retention is the age that Iceberg asks of an orphan: a younger one may be of a write that still runs.
func (s *Snapshot) Retention() (time.Duration, error) {
	return 3 * 24 * time.Hour, s.checkCollectable()
}

// Garbage lists the orphans: files in the table's two folders that no snapshot or log of metadata names.
func (s *Snapshot) Garbage(ctx context.Context, since time.Time) (orphans []storage.File, err error) {
	used, err := s.uses(ctx, func(int64) bool { return true })
	if err := cmp.Or(s.checkCollectable(), err); err != nil {
		return nil, err
	}
	names := namesOf(used)
	names[path.Base(s.metadata.uri)] = true
	for earlier := range s.meta.PreviousFiles() {
		names[path.Base(earlier.MetadataFile)] = true
	}
	for _, folder := range []string{dataFolder, metadataFolder} {
		files, err := storage.List(ctx, s.root.Join(folder))
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			icebergs := slices.ContainsFunc([]string{".parquet", ".avro", ".orc", ".metadata.json"}, func(end string) bool { return strings.HasSuffix(f.Path, end) })
			if icebergs && !names[path.Base(f.Path)] && f.Modified.Before(since) {
				orphans = append(orphans, f)
			}
		}
	}
	return orphans, nil
}

// AllFiles returns the files of all snapshots, and those of the metadata.
func (s *Snapshot) AllFiles(ctx context.Context) (all []storage.File, err error) {
	used, err := s.uses(ctx, func(int64) bool { return true })
	if err := cmp.Or(s.checkCollectable(), err); err != nil {
		return nil, err
	}
	uris := append(slices.Collect(maps.Keys(used)), s.metadata.uri)
	for earlier := range s.meta.PreviousFiles() {
		uris = append(uris, earlier.MetadataFile)
	}
	for _, uri := range uris {
		if file, err := fileAt(uri, 0); err == nil {
			all = append(all, file)
		}
	}
	return all, nil
}

// Expiry says which snapshots expire. What is zero follows the table's properties.
type Expiry struct {
	OlderThan  time.Time
	RetainLast int
	IDs        []int64 // these too, whatever their age
}

// expiring never includes a tag's snapshot or a branch's last ones. A branch's own rules come first.
func (s *shape) expiring(e Expiry) (map[int64]bool, error) {
	now := time.Now().UnixMilli()
	cutOff, last := now-int64(s.properties.GetInt(maxAgeKey, 5*24*60*60*1000)), cmp.Or(e.RetainLast, s.properties.GetInt(minSnapshotsKey, 1))
	if !e.OlderThan.IsZero() {
		cutOff = e.OlderThan.UnixMilli()
	}
	expired := map[int64]bool{}
	for _, snapshot := range s.meta.Snapshots() {
		expired[snapshot.SnapshotID] = snapshot.TimestampMs < cutOff
	}
	retained := map[int64]bool{}
	for name, ref := range s.meta.Refs() {
		if retained[ref.SnapshotID] = true; slices.Contains(e.IDs, ref.SnapshotID) {
			return nil, sqlerr.IcebergInvalidArgument.Errorf("Snapshot %d cannot expire, since '%s' names it.", ref.SnapshotID, name)
		} else if ref.SnapshotRefType == table.TagRef {
			continue
		}
		for i, snapshot := range s.ancestors(ref.SnapshotID) {
			if i < orElse(ref.MinSnapshotsToKeep, last) || snapshot.TimestampMs >= now-orElse(ref.MaxSnapshotAgeMs, now-cutOff) {
				retained[snapshot.SnapshotID] = true
			}
		}
	}
	maps.DeleteFunc(expired, func(id int64, old bool) bool { return (!old || retained[id]) && !slices.Contains(e.IDs, id) })
	return expired, nil
}

// Expire commits the removal of snapshots, and returns the files that only they needed, for the caller to delete.
func (s *Snapshot) Expire(ctx context.Context, e Expiry) (unused map[Role][]storage.File, err error) {
	err = s.retry(ctx, func(latest *Snapshot) error {
		if latest.metadata == nil || latest.meta.TableUUID() != s.meta.TableUUID() {
			return sqlerr.IcebergCommitConflict.Sub("METADATA_CHANGED").Errorf("While this statement ran, the table was dropped. Nothing was changed.")
		}
		expired, err := latest.expiring(e)
		if unused = nil; err != nil || len(expired) == 0 {
			return cmp.Or(latest.checkCollectable(), err)
		} else if err := latest.checkCollectable(); err != nil {
			return err
		}
		if unused, err = latest.usedOnlyBy(ctx, expired); err != nil {
			return err
		}
		c := &Commit{Base: latest.metadata, Definition: latest.definition, requirements: []table.Requirement{table.AssertTableUUID(s.meta.TableUUID())}}
		for name, ref := range latest.meta.Refs() {
			c.requirements = append(c.requirements, table.AssertRefSnapshotID(name, &ref.SnapshotID))
		}
		c.updates = []table.Update{table.NewRemoveSnapshotsUpdate(slices.Sorted(maps.Keys(expired)), false)}
		return s.catalog.Commit(context.WithoutCancel(ctx), c)
	})
	return unused, err
}

func (s *shape) usedOnlyBy(ctx context.Context, snapshots map[int64]bool) (map[Role][]storage.File, error) {
	among := func(id int64) bool { _, found := snapshots[id]; return found }
	theirs, err := s.uses(ctx, among)
	if err != nil {
		return nil, err
	}
	others, err := s.uses(ctx, func(id int64) bool { return !among(id) })
	if err != nil {
		return nil, err
	}
	needed, unused := namesOf(others), map[Role][]storage.File{}
	for uri, role := range theirs {
		if file, err := fileAt(uri, 0); err == nil && !needed[path.Base(uri)] {
			unused[role] = append(unused[role], file)
		}
	}
	return unused, nil
}
