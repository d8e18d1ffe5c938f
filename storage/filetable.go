package storage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"skep/sql/types"
)

// Listing finds a table's files. Within one statement, all its answers are of one moment.
type Listing interface {
	// Files returns at least those whose partition values s allows. Its columns count among the partition columns.
	Files(s Selection) ([]File, error)
	// Sample returns some of the files, from one end to the other, and how many times as much the table holds.
	Sample() (files []File, scale float64, err error)
}

// Listed is a Listing that is known whole.
type Listed []File

// Files returns all.
func (l Listed) Files(Selection) ([]File, error) { return l, nil }

// Sample returns all.
func (l Listed) Sample() ([]File, float64, error) { return l, 1, nil }

// Sample returns up to n items that are evenly spread, with the first and the last.
func Sample[T any](items []T, n int) []T {
	sample := make([]T, min(len(items), n))
	for k := range sample {
		sample[k] = items[k*(len(items)-1)/max(len(sample)-1, 1)]
	}
	return sample
}

// TotalSize adds up the sizes of files.
func TotalSize(files []File) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}

// FileSet describes a table of files.
type FileSet struct {
	Format    Format
	Listing   Listing
	Columns   []types.Field
	Partition []int // the positions of the partition columns

	// The rest is optional.

	// Metadata adds the column MetadataColumn after the others.
	Metadata *Metadata
	// Backfill holds, by position, what a column is in the files that lack it. The Format must be a Describer.
	Backfill map[int]types.Value
	// Skip returns a test for files that have no row within bounds, or nil.
	Skip func(bounds []Bound) func(File) bool
	// Distinct counts each column's values better than the files can. 0 is unknown.
	Distinct []float64
	// Definition is all else that decides the rows, such as the format's options.
	Definition string
}

// FileTable is a Table over files. It serves one statement.
type FileTable struct {
	FileSet
	schema []types.Field
	data   []types.Field // what the format sees: files know no CHAR or VARCHAR
	places []place
	stats  func() (*types.Stats, error)
}

// place is a position among the format's columns or among the partition columns.
type place struct {
	index     int
	partition bool
}

// NewFileTable returns a table for the statement whose context is ctx.
func NewFileTable(ctx context.Context, set FileSet) *FileTable {
	t := &FileTable{FileSet: set, schema: set.Columns}
	for i, field := range set.Columns {
		if k := slices.Index(set.Partition, i); k >= 0 {
			t.places = append(t.places, place{k, true})
		} else {
			field.Type = field.Type.Unbound()
			t.places, t.data = append(t.places, place{index: len(t.data)}), append(t.data, field)
		}
	}
	if set.Metadata != nil {
		t.schema = append(slices.Clip(t.schema), types.Field{Name: MetadataColumn, Type: set.Metadata.structType()})
	}
	t.stats = sync.OnceValues(func() (*types.Stats, error) { return t.estimate(ctx) })
	return t
}

// Schema returns all columns.
func (t *FileTable) Schema() []types.Field { return t.schema }

// Stats estimates the table's contents.
func (t *FileTable) Stats() (*types.Stats, error) { return t.stats() }

// Version changes with the definition and with any file.
func (t *FileTable) Version() (string, error) {
	files, err := t.Listing.Files(Selection{})
	digest := sha256.New()
	fmt.Fprintln(digest, t.Definition, types.StructOf(t.Columns...), t.Backfill)
	for _, f := range files {
		fmt.Fprintln(digest, f.Path, f.Size, f.Modified.UnixNano(), f.Partition, f.DeletionsID())
	}
	return string(digest.Sum(nil)), err
}

func (t *FileTable) estimate(ctx context.Context) (*types.Stats, error) {
	files, scale, err := t.Listing.Sample()
	if err != nil || len(files) == 0 {
		return &types.Stats{}, err
	}
	data, err := t.Format.Stats(ctx, files, t.data)
	if err != nil {
		return nil, err
	}
	stats := &types.Stats{Rows: data.Rows * scale, Groups: data.Groups * scale, Columns: make([]types.ColumnStats, len(t.schema))}
	for i, place := range t.places {
		column := &stats.Columns[i]
		if place.partition {
			*column = partitionStats(files, place.index, t.schema[i].Type, data.Rows, scale)
		} else if place.index < len(data.Columns) {
			*column = data.Columns[place.index]
		}
		if column.Nulls *= scale; i < len(t.Distinct) && t.Distinct[i] > 0 {
			column.Distinct = min(t.Distinct[i], stats.Rows)
		}
	}
	return stats, nil
}

func partitionStats(files []File, k int, typ *types.Type, rows, scale float64) (stats types.ColumnStats) {
	var values []types.Value
	partitions := 0
	for i, f := range files {
		if i == 0 || !slices.EqualFunc(f.Partition, files[i-1].Partition, types.Value.Identical) {
			partitions++
		}
		if v := f.Partition[k]; v.IsNull() {
			stats.Nulls += rows / float64(len(files))
		} else if _, ordered := types.Compare(typ, v, v); ordered {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return stats
	}
	slices.SortFunc(values, func(a, b types.Value) int {
		order, _ := types.Compare(typ, a, b)
		return order
	})
	stats.Min, stats.Max = values[0], values[len(values)-1]
	// Values that hardly repeat in a sample go on in the rest.
	if stats.Distinct = float64(len(slices.CompactFunc(values, types.Value.Identical))); stats.Distinct > 0.9*float64(partitions) {
		stats.Distinct *= scale
	}
	return stats
}

// divide returns what s says of the format's columns, and of the partition columns alone.
func (t *FileTable) divide(s Selection) (data, partition Selection) {
	placeOf := func(column int) (place, bool) {
		if _, backfilled := t.Backfill[column]; backfilled || column == len(t.places) {
			return place{}, false
		}
		return t.places[column], true
	}
	for _, b := range s.Bounds {
		place, ok := placeOf(b.Column)
		if b.Column = place.index; place.partition {
			partition.Bounds = append(partition.Bounds, b)
		} else if ok {
			data.Bounds = append(data.Bounds, b)
		}
	}
	for _, h := range s.Hints {
		if place, ok := placeOf(h.Column); ok && !place.partition {
			h.Column = place.index
			data.Hints = append(data.Hints, h)
		}
	}
	if s.Lead != nil {
		if place, ok := placeOf(s.Lead.Column); ok && !place.partition {
			data.Lead = new(*s.Lead)
			data.Lead.Column = place.index
		}
	}
	for _, c := range s.Conditions {
		var columns []int
		for _, column := range c.Columns {
			if place, _ := placeOf(column); place.partition {
				columns = append(columns, place.index)
			}
		}
		if len(columns) > 0 && len(columns) == len(c.Columns) {
			partition.Conditions = append(partition.Conditions, Condition{columns, c.Allows})
		}
	}
	return data, partition
}

// Size estimates the bytes of the files that may have rows of s. It lists no more than a sample without need.
func (t *FileTable) Size(s Selection) (int64, error) {
	_, partition := t.divide(s)
	if _, whole := t.Listing.(Listed); !whole && partition.IsAll() {
		sample, scale, err := t.Listing.Sample()
		return int64(scale * float64(TotalSize(sample))), err
	}
	files, err := t.Listing.Files(partition)
	unskipped := *t
	unskipped.Skip = nil // which may take the call for a read
	return TotalSize(unskipped.prune(files, partition, s.Bounds)), err
}

// Scan leaves out the files whose partition values the request does not allow.
func (t *FileTable) Scan(ctx context.Context, req *Request) (Scan, error) {
	data, partition := t.divide(req.Selection)
	inner := &Request{Selection: data, Parts: map[int]types.Parts{}, BatchRows: req.BatchRows}
	files, err := t.Listing.Files(partition)
	if err != nil {
		return nil, err
	}
	s := &extendedScan{table: t, files: t.prune(files, partition, req.Bounds), columns: req.Columns}
	plain := true
	for _, column := range req.Columns {
		s.inner = append(s.inner, len(inner.Columns))
		_, backfilled := t.Backfill[column]
		stored := column < len(t.places) && !t.places[column].partition
		if plain = plain && stored && !backfilled; stored {
			at := t.places[column].index
			inner.Columns, inner.Parts[at] = append(inner.Columns, at), req.Parts[column]
		}
	}
	if s.FileScan, err = t.Format.Scan(ctx, s.files, t.data, inner); err != nil {
		return nil, err
	}
	scan := s.FileScan
	if !plain {
		scan = s
	}
	if slices.ContainsFunc(s.files, func(f File) bool { return f.DeletionsID() != "" }) {
		scan = &liveScan{FileScan: scan, files: s.files}
	}
	return scan, nil
}

func (t *FileTable) prune(files []File, partition Selection, all []Bound) []File {
	var skips func(File) bool
	if t.Skip != nil {
		skips = t.Skip(all)
	}
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		return skips != nil && skips(f) || f.Record != nil && f.Record.Excludes(all) || !partition.Allows(func(k int) (*types.Type, types.Value, bool) {
			return t.schema[t.Partition[k]].Type, f.Partition[k], true
		})
	})
}
