package session

import (
	"encoding/binary"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"skep/metastore"
	"skep/session/journal"
	"skep/sql/datetime"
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

// isKeyed reports whether a type's values read and order alike under all settings, so that the metastore can index them.
func isKeyed(t *types.Type) bool {
	return t.IsIntegral() || t.Kind == types.KindDate || t.Kind == types.KindString && t.Collation == "" && t.Bound != types.Char
}

// keyedValue reads a folder's text as a type that isKeyed. What is no such value is NULL.
func keyedValue(text string, t *types.Type) types.Value {
	if t.Kind == types.KindString && text != "" {
		return types.StringValue(text)
	}
	if days, ok := datetime.ParseDate(text); ok && t.Kind == types.KindDate {
		return types.IntValue(int64(days))
	}
	if x, err := strconv.ParseInt(datetime.Trim(text), 10, 64); err == nil && t.IsIntegral() {
		return types.IntValue(x)
	}
	return types.Null
}

// The first byte of a value in a sort key, and one that is above both.
const (
	nullTag = iota
	valueTag
	endTag
)

// appendKey appends bytes that order as the values do, and are no other value's start.
func appendKey(key []byte, v types.Value, t *types.Type) []byte {
	switch {
	case v.IsNull():
		return append(key, nullTag)
	case t.Kind == types.KindString:
		return append(append(append(key, valueTag), strings.ReplaceAll(v.Str(), "\x00", "\x00\x01")...), 0, 0)
	}
	return binary.BigEndian.AppendUint64(append(key, valueTag), uint64(v.Int())^1<<63)
}

// addPartition gives a partition the sort key of its leading columns that are keyed.
func (r *run) addPartition(tx *metastore.Tx, t *metastore.Table, p metastore.Partition) error {
	key, texts := []byte{}, partitionTexts(p.Name)
	for k, column := range t.PartitionColumns() {
		if !isKeyed(column.Type) {
			break
		}
		key = appendKey(key, keyedValue(texts[k], column.Type), column.Type)
	}
	return tx.AddPartition(r.ctx, t.ID, p, key)
}

// boundOn returns the narrowest range that bounds give a column.
func boundOn(bounds []storage.Bound, column int, t *types.Type) (narrowest storage.Bound, found bool) {
	for _, b := range bounds {
		if b.Column != column {
			continue
		}
		if order, _ := types.Compare(t, b.Min, narrowest.Min); narrowest.Min.IsNull() || !b.Min.IsNull() && order > 0 {
			narrowest.Min = b.Min
		}
		if order, _ := types.Compare(t, b.Max, narrowest.Max); narrowest.Max.IsNull() || !b.Max.IsNull() && order < 0 {
			narrowest.Max = b.Max
		}
		found = true
	}
	return narrowest, found
}

func isPoint(b storage.Bound) bool { return !b.Min.IsNull() && b.Min.Identical(b.Max) }

// keyRange returns sort keys from lo and below hi that hold all partitions within bounds.
func keyRange(columns []metastore.Column, bounds []storage.Bound) (lo, hi []byte) {
	lo = []byte{}
	for k, column := range columns {
		b, found := boundOn(bounds, k, column.Type)
		if !found || !isKeyed(column.Type) {
			break
		}
		if isPoint(b) {
			lo = appendKey(lo, b.Min, column.Type)
			continue
		}
		if hi = slices.Clone(lo); !b.Max.IsNull() {
			hi = appendKey(hi, b.Max, column.Type)
		}
		return appendKey(lo, b.Min, column.Type), append(hi, endTag)
	}
	return lo, append(slices.Clone(lo), endTag)
}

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

func (l *partitionListing) Files(bounds []storage.Bound) ([]storage.File, error) {
	if l.whole != nil {
		return l.whole, nil
	}
	r, found := l.run, (*storage.Discovery)(nil)
	isWhole := l.shared || len(bounds) == 0
	commits, err := await(r, func() ([]metastore.Commit, error) {
		return r.engine().journal.Observe(r.ctx, l.root, func() (err error) {
			if isWhole {
				found, err = r.listPartitions(l.table, l.root)
			} else {
				found, err = l.listWithin(bounds)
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
	return found.Files, r.setPartitionValues(found, t.Columns, partitionPositions(t))
}

func partitionPositions(t *metastore.Table) (positions []int) {
	for k := range t.Partitions {
		positions = append(positions, len(t.DataColumns())+k)
	}
	return positions
}

func (l *partitionListing) listWithin(bounds []storage.Bound) (*storage.Discovery, error) {
	r, columns := l.run, l.table.PartitionColumns()
	lo, hi := keyRange(columns, bounds)
	partitions, err := r.store().PartitionsBetween(r.ctx, l.table.ID, lo, hi)
	if err != nil {
		return nil, err
	}
	partitions = slices.DeleteFunc(partitions, func(p metastore.Partition) bool {
		texts := partitionTexts(p.Name)
		return slices.ContainsFunc(bounds, func(b storage.Bound) bool {
			v, err := l.value(texts[b.Column], columns[b.Column].Field)
			return err == nil && (v.IsNull() || b.Excludes(columns[b.Column].Type, v, v))
		})
	})
	if len(partitions) == 0 {
		return l.listUnknown(bounds)
	}
	return l.list(partitions)
}

func (l *partitionListing) value(text string, column types.Field) (types.Value, error) {
	if isKeyed(column.Type) {
		return keyedValue(text, column.Type), nil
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
			at, err := partitionLocation(l.root, p)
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
		sample, count, err := r.store().SamplePartitions(r.ctx, l.table.ID, sampledPartitions)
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

var bucketSuffix = regexp.MustCompile(`^.*_(\d+)(?:\..*)?$`)

// otherBuckets returns a test for the files of the buckets that bounds rule out, or nil. A file that names no bucket is read.
func (r *run) otherBuckets(t *metastore.Table, bounds []storage.Bound) func(storage.File) bool {
	if t.Buckets == nil || t.Serde != "" { // Hive hashes otherwise
		return nil
	}
	var keys []*plan.Expr
	for _, name := range t.Buckets.Columns {
		i := bucketColumn(t, name)
		b, _ := boundOn(bounds, i, t.Columns[i].Type)
		if !isPoint(b) || !isKeyed(t.Columns[i].Type) && !t.Columns[i].Type.IsWord() {
			return nil
		}
		keys = append(keys, plan.Literal(t.Columns[i].Type.Unbound(), b.Min))
	}
	e, err := r.bucketOf(t, keys)
	if err != nil {
		return nil
	}
	bucket, err := r.env.Library.Fold(e)
	return func(f storage.File) bool {
		parts := bucketSuffix.FindStringSubmatch(path.Base(f.Path))
		return err == nil && parts != nil && strings.TrimLeft(parts[1], "0") != strings.TrimLeft(strconv.FormatInt(bucket.Int(), 10), "0")
	}
}
