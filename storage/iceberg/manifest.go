package iceberg

import (
	"bytes"
	"context"
	"fmt"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"skep/sql/sqlerr"
	"skep/sql/types"
)

const concurrentManifests = 8

// entry is a live file in a manifest.
type entry struct {
	ice.ManifestEntry
	file        ice.DataFile
	fields      []ice.PartitionField
	partition   []types.Value // of fields
	partitionID string
	global      bool // its spec has no partitions

	// By field id. iceberg-go would copy them at each look.
	lower, upper map[int][]byte
	nulls        map[int]int64
}

func (e *entry) uri() string { return e.file.FilePath() }

// manifest is a line of a manifest list, with its live entries.
type manifest struct {
	ice.ManifestFile
	entries []*entry
}

// manifestList takes nil for a table without a snapshot.
func manifestList(ctx context.Context, snapshot *table.Snapshot) ([]ice.ManifestFile, error) {
	if snapshot == nil {
		return nil, nil
	} else if snapshot.ManifestList == "" {
		return nil, sqlerr.Unsupported("an Iceberg snapshot without a manifest list, such as %d", snapshot.SnapshotID)
	}
	return manifestLists.load(snapshot.ManifestList, func() (list []ice.ManifestFile, _ int, _ error) {
		data, err := readURI(ctx, snapshot.ManifestList)
		if err == nil {
			list, err = ice.ReadManifestList(bytes.NewReader(data))
		}
		if err != nil {
			return nil, 0, unreadable(snapshot.ManifestList, err)
		}
		return list, len(list), nil
	})
}

func (s *shape) entriesOf(ctx context.Context, m ice.ManifestFile) ([]*entry, error) {
	// Entries inherit from the list's line, and take their spec from the table.
	key := fmt.Sprint(m.FilePath(), " ", m.SequenceNum(), m.SnapshotID(), m.PartitionSpecID(), s.meta.TableUUID())
	return manifests.load(key, func() ([]*entry, int, error) {
		entries, err := s.readManifest(ctx, m)
		if err != nil {
			return nil, 0, unreadable(m.FilePath(), err)
		}
		return entries, len(entries), nil
	})
}

func (s *shape) readManifest(ctx context.Context, m ice.ManifestFile) ([]*entry, error) {
	spec, known := s.specs[int(m.PartitionSpecID())]
	if !known {
		return nil, fmt.Errorf("the table has no partition spec %d", m.PartitionSpecID())
	}
	data, err := readURI(ctx, m.FilePath())
	if err != nil {
		return nil, err
	} else if int64(len(data)) < m.Length() { // Avro that ends after a block looks whole
		return nil, fmt.Errorf("it has %d of its %d bytes", len(data), m.Length())
	}
	read, err := ice.ReadManifest(m, bytes.NewReader(data), true)
	entries, fields := make([]*entry, len(read)), partitionFields(spec)
	for i := 0; i < len(read) && err == nil; i++ {
		file := read[i].DataFile()
		entries[i] = &entry{
			ManifestEntry: read[i], file: file, fields: fields, global: spec.IsUnpartitioned(),
			lower: file.LowerBoundValues(), upper: file.UpperBoundValues(), nulls: file.NullValueCounts(),
		}
		entries[i].partition, entries[i].partitionID, err = partitionOf(spec, file.Partition())
	}
	return entries, err
}

func (s *shape) manifestsOf(ctx context.Context, snapshot *table.Snapshot) ([]manifest, error) {
	list, err := manifestList(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	all := make([]manifest, len(list))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentManifests)
	for i, m := range list {
		all[i].ManifestFile = m
		group.Go(func() (err error) {
			defer func() { // a panic here is outside the statement's own goroutine, and would end the server
				if cause := recover(); cause != nil {
					err = unreadable(m.FilePath(), fmt.Errorf("%v", cause))
				}
			}()
			if err = ctx.Err(); err == nil {
				all[i].entries, err = s.entriesOf(ctx, m)
			}
			return err
		})
	}
	return all, group.Wait()
}
