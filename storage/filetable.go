package storage

import (
	"context"
	"slices"
	"sync"

	"skep/exec/vector"
	"skep/sql/types"
)

// FileTable is a Table over a fixed list of files. It serves one statement.
type FileTable struct {
	// Distinct, if set before the first use, counts each column's values better than the files can. 0 is unknown.
	Distinct []float64

	format Format
	schema []types.Field
	data   []types.Field // what the format sees: files know no CHAR or VARCHAR
	places []scanColumn  // of each column, among the data or the partition columns
	files  []File
	stats  func() (*types.Stats, error)
}

// NewFileTable returns a table whose partition columns are at the given positions of its schema. ctx is the statement's.
func NewFileTable(ctx context.Context, format Format, schema []types.Field, partition []int, files []File) *FileTable {
	t := &FileTable{format: format, schema: schema, files: files}
	for i, field := range schema {
		field.Type = field.Type.Unbound()
		if k := slices.Index(partition, i); k >= 0 {
			t.places = append(t.places, scanColumn{index: k, partition: field.Type})
		} else {
			t.places, t.data = append(t.places, scanColumn{index: len(t.data)}), append(t.data, field)
		}
	}
	t.stats = sync.OnceValues(func() (*types.Stats, error) { return t.estimate(ctx) })
	return t
}

// Schema returns all columns.
func (t *FileTable) Schema() []types.Field { return t.schema }

// Stats estimates the table's contents.
func (t *FileTable) Stats() (*types.Stats, error) { return t.stats() }

func (t *FileTable) estimate(ctx context.Context) (*types.Stats, error) {
	if len(t.files) == 0 {
		return &types.Stats{}, nil
	}
	data, err := t.format.Stats(ctx, t.files, t.data)
	if err != nil {
		return nil, err
	}
	stats := &types.Stats{Rows: data.Rows, Columns: make([]types.ColumnStats, len(t.schema))}
	for i, place := range t.places {
		if place.partition != nil {
			stats.Columns[i] = t.partitionStats(place.index, place.partition, data.Rows)
		} else if place.index < len(data.Columns) {
			stats.Columns[i] = data.Columns[place.index]
		}
	}
	for i, count := range t.Distinct {
		if count > 0 {
			stats.Columns[i].Distinct = min(count, data.Rows)
		}
	}
	return stats, nil
}

// Bytes returns the size of the files.
func (t *FileTable) Bytes() int64 { return TotalSize(t.files) }

// TotalSize adds up the sizes of files.
func TotalSize(files []File) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}

func (t *FileTable) partitionStats(k int, typ *types.Type, rows float64) (stats types.ColumnStats) {
	var values []types.Value
	for _, f := range t.files {
		if v := f.Partition[k]; v.IsNull() {
			stats.Nulls += rows / float64(len(t.files))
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
	stats.Distinct = float64(len(slices.CompactFunc(values, types.Value.Identical)))
	return stats
}

// Scan leaves out the files whose partition values are outside the request's bounds.
func (t *FileTable) Scan(ctx context.Context, req *Request) (Scan, error) {
	inner := &Request{BatchRows: req.BatchRows, Workers: req.Workers}
	s := &partitionedScan{files: slices.Clone(t.files)}
	for _, b := range req.Bounds {
		place := t.places[b.Column]
		if place.partition == nil {
			b.Column = place.index
			inner.Bounds = append(inner.Bounds, b)
			continue
		}
		s.files = slices.DeleteFunc(s.files, func(f File) bool {
			v := f.Partition[place.index]
			return v.IsNull() || b.Excludes(place.partition, v, v)
		})
	}
	for _, column := range req.Columns {
		if place := t.places[column]; place.partition == nil {
			s.columns = append(s.columns, scanColumn{index: len(inner.Columns)})
			inner.Columns = append(inner.Columns, place.index)
		} else {
			s.columns = append(s.columns, place)
		}
	}
	var err error
	if s.FileScan, err = t.format.Scan(ctx, s.files, t.data, inner); err != nil {
		return nil, err
	}
	if len(inner.Columns) == len(req.Columns) {
		return s.FileScan, nil
	}
	return s, nil
}

// scanColumn is a position among the format's columns, or, with a type, among the partition columns.
type scanColumn struct {
	index     int
	partition *types.Type
}

// partitionedScan adds partition columns to a format's scan.
type partitionedScan struct {
	FileScan
	files   []File
	columns []scanColumn
}

func (s *partitionedScan) NewReader() Reader {
	r := &partitionedReader{Reader: s.FileScan.NewReader(), scan: s}
	r.values, r.repeated = make([]*vector.Vector, len(s.columns)), make([]*vector.Vector, len(s.columns))
	for i, c := range s.columns {
		if c.partition != nil {
			r.values[i], r.repeated[i] = vector.New(c.partition), vector.New(c.partition)
		}
	}
	return r
}

type partitionedReader struct {
	Reader
	scan             *partitionedScan
	values, repeated []*vector.Vector // by requested column; nil for a data column
}

func (r *partitionedReader) Open(ctx context.Context, split int) error {
	file := r.scan.files[r.scan.File(split)]
	for i, v := range r.values {
		if v != nil {
			v.Reset()
			v.AppendValue(file.Partition[r.scan.columns[i].index])
			v.Seal()
		}
	}
	return r.Reader.Open(ctx, split)
}

func (r *partitionedReader) Column(i int, rows []int32) (*vector.Vector, error) {
	if r.values[i] == nil {
		return r.Reader.Column(r.scan.columns[i].index, rows)
	}
	r.repeated[i].Repeat(r.values[i].Cell(0), len(rows))
	return r.repeated[i], nil
}
