package session

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"skep/metastore"
	"skep/session/journal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

const (
	// fewPartitions are listed whole, which also finds the folders that the catalog does not know.
	fewPartitions     = 100
	sampledPartitions = 32
	// concurrentListings hides the latency of an object store.
	concurrentListings = 16
)

// partitionListing lists a table of many partitions when a scan says which it needs.
type partitionListing struct {
	run   *run
	table *metastore.Table
	root  storage.Location
	opts  options

	shared  bool           // by several scans, so it is listed whole, once
	whole   []storage.File // once listed
	started bool
	seen    []metastore.Commit // at the first listing
}

func (l *partitionListing) Files(s storage.Selection) ([]storage.File, error) {
	if l.whole != nil {
		return l.whole, nil
	}
	r, found := l.run, (*storage.Discovery)(nil)
	isWhole := l.shared || s.IsAll()
	commits, err := await(r, func() ([]metastore.Commit, error) {
		return r.engine().journal.Observe(r.ctx, l.root, func() (err error) {
			if isWhole {
				found, err = r.listPartitions(l.table, l.root)
			} else {
				found, err = l.listWithin(s)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	files, err := l.finish(found)
	if err == nil {
		files, err = l.asAtFirst(files, commits)
	}
	if isWhole && err == nil {
		l.whole = files
	}
	return files, err
}

// asAtFirst leaves out what was added since the first listing. The optimiser may scan one mention of a table twice.
func (l *partitionListing) asAtFirst(files []storage.File, commits []metastore.Commit) ([]storage.File, error) {
	if !l.started {
		l.started, l.seen = true, commits
	}
	added, ok := journal.Added(l.seen, commits)
	if !ok {
		return nil, sqlerr.Unclassified.Errorf("%s was overwritten between two of this statement's scans of it. Run it again.", quoted(l.table))
	}
	return slices.DeleteFunc(files, func(f storage.File) bool { return added[f.Path] }), nil
}

func (l *partitionListing) finish(found *storage.Discovery) ([]storage.File, error) {
	r, t := l.run, l.table
	if err := r.acceptListing(t, l.root, l.opts, found); err != nil {
		return nil, err
	}
	return found.Files, r.setPartitionValues(found, t.Columns, partitionPositions(t), r.task.Yield)
}

func partitionPositions(t *metastore.Table) (positions []int) {
	for k := range t.Partitions {
		positions = append(positions, len(t.DataColumns())+k)
	}
	return positions
}

func (l *partitionListing) listWithin(s storage.Selection) (*storage.Discovery, error) {
	r, columns, bounds := l.run, l.table.PartitionColumns(), s.Bounds
	filter := metastore.PartitionFilter{Equal: equalTexts(columns, bounds)}
	filter.Lo, filter.Hi = keyRange(columns, bounds)
	filter.Keep = func(name string) bool {
		texts := partitionTexts(name)
		return s.Allows(func(k int) (*types.Type, types.Value, bool) {
			v, err := l.value(texts[k], columns[k].Field)
			return columns[k].Type, v, err == nil
		})
	}
	partitions, err := r.store().PartitionsWithin(r.ctx, l.table, filter)
	if err != nil {
		return nil, err
	} else if len(partitions) == 0 && len(s.Conditions) == 0 {
		return l.listUnknown(bounds)
	}
	return l.list(partitions)
}

func (l *partitionListing) value(text string, column types.Field) (types.Value, error) {
	if metastore.IsKeyed(column.Type) {
		return metastore.KeyedValue(text, column.Type), nil
	}
	return l.run.partitionValue(text, column)
}

// listUnknown looks for the files of a partition that a query names and the catalog lacks, to warn of them.
func (l *partitionListing) listUnknown(bounds []storage.Bound) (found *storage.Discovery, err error) {
	var keys []storage.PartitionKey
	for k, column := range l.table.PartitionColumns() {
		b, _ := boundOn(bounds, k, column.Type)
		text, err := l.run.cast(plan.Literal(column.Type.Unbound(), b.Min), types.String)
		if !isPoint(b) || err != nil {
			break
		}
		keys = append(keys, storage.PartitionKey{Column: column.Name, Value: text.Str()})
	}
	if found = (&storage.Discovery{}); len(keys) == len(bounds) {
		found.Skipped, err = storage.List(l.run.ctx, l.root.Join(storage.PartitionName(keys)))
	}
	return found, err
}

func (l *partitionListing) list(partitions []metastore.Partition) (*storage.Discovery, error) {
	listed := make([][]storage.File, len(partitions))
	group, ctx := errgroup.WithContext(l.run.ctx)
	group.SetLimit(concurrentListings)
	for i, p := range partitions {
		group.Go(func() error {
			at, err := readableLocation(l.root, p)
			if err == nil {
				listed[i], err = storage.List(ctx, at)
			}
			listed[i] = byFolder(listed[i])[at.Path]
			return err
		})
	}
	err := group.Wait()
	found := &storage.Discovery{}
	for i, files := range listed {
		found.Add(files, partitionTexts(partitions[i].Name))
	}
	return found, err
}

func (l *partitionListing) Sample() ([]storage.File, float64, error) {
	if l.whole != nil {
		return l.whole, 1, nil
	}
	r, scale := l.run, 1.0
	found, err := await(r, func() (*storage.Discovery, error) {
		sample, count, err := r.store().SamplePartitions(r.ctx, l.table, sampledPartitions)
		if err != nil {
			return nil, err
		}
		scale = float64(count) / float64(max(1, len(sample)))
		return l.list(sample)
	})
	if err != nil {
		return nil, 0, err
	}
	files, err := l.finish(found)
	return files, scale, err
}
