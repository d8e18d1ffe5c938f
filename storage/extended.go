package storage

import (
	"context"
	"net/url"
	"path"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
)

// MetadataColumn is the hidden column that describes a row's file.
const MetadataColumn = "_metadata"

// Metadata says what MetadataColumn holds.
type Metadata struct {
	RowIndex bool // the format's readers are Positioned
	Bare     bool // it holds nothing else
}

func (m *Metadata) structType() *types.Type {
	fields := []types.Field{
		{Name: "file_path", Type: types.String}, {Name: "file_name", Type: types.String}, {Name: "file_size", Type: types.BigInt},
		{Name: "file_block_start", Type: types.BigInt}, {Name: "file_block_length", Type: types.BigInt},
		{Name: "file_modification_time", Type: types.Timestamp},
	}
	if m.RowIndex {
		fields = append(fields, types.Field{Name: "row_index", Type: types.BigInt})
	}
	if m.Bare {
		fields = fields[len(fields)-1:]
	}
	return types.StructOf(fields...)
}

// describe gives a file as one block, however many splits it has.
func (m *Metadata) describe(file File) types.Value {
	if m.Bare {
		return types.ListValue(types.IntValue(0))
	}
	escaped := (&url.URL{Path: file.Path}).EscapedPath()
	values := []types.Value{
		types.StringValue(file.FS.URI(escaped)), types.StringValue(path.Base(escaped)), types.IntValue(file.Size),
		types.IntValue(0), types.IntValue(file.Size), types.IntValue(1000 * file.Modified.UnixMilli()),
	}
	if m.RowIndex {
		values = append(values, types.IntValue(0))
	}
	return types.ListValue(values...)
}

// extendedScan adds to a format's scan the columns that its files do not hold.
type extendedScan struct {
	FileScan
	table   *FileTable
	files   []File
	columns []int // as requested
	inner   []int // the position of each in the format's request, if it is there
}

func (s *extendedScan) NewReader() Reader {
	r := &extendedReader{Reader: s.FileScan.NewReader(), scan: s}
	for _, column := range s.columns {
		t := s.table.schema[column].Type.Unbound()
		r.values, r.repeated = append(r.values, vector.New(t)), append(r.repeated, vector.New(t))
	}
	return r
}

type extendedReader struct {
	Reader
	scan             *extendedScan
	values, repeated []*vector.Vector // by requested column; values is empty for one that the file holds
	zeros            []int32
}

func (r *extendedReader) Open(ctx context.Context, split int) error {
	t, file := r.scan.table, r.scan.files[r.scan.File(split)]
	for i, column := range r.scan.columns {
		v := r.values[i]
		v.Reset()
		switch backfill, backfilled := t.Backfill[column]; {
		case column == len(t.places):
			v.AppendValue(t.Metadata.describe(file))
		case t.places[column].partition:
			v.AppendValue(file.Partition[t.places[column].index])
		case backfilled && !holds(ctx, t.Format, file, t.data, t.places[column].index):
			v.AppendValue(backfill)
		}
		v.Seal()
	}
	return r.Reader.Open(ctx, split)
}

func (r *extendedReader) Position() int64 { return r.Reader.(Positioned).Position() }

func holds(ctx context.Context, format Format, file File, schema []types.Field, column int) bool {
	if tolerant, ok := format.(*Tolerant); ok {
		format = tolerant.Format
	}
	return format.(Describer).Holds(ctx, file, schema, column)
}

func (r *extendedReader) Column(i int, rows []int32) (*vector.Vector, error) {
	t, out := r.scan.table, r.repeated[i]
	switch {
	case r.values[i].Len() == 0:
		return r.Reader.Column(r.scan.inner[i], rows)
	case r.scan.columns[i] < len(t.places) || !t.Metadata.RowIndex:
		out.Repeat(r.values[i].Cell(0), len(rows))
		return out, nil
	}
	out.Reset()
	r.zeros = slices.Grow(r.zeros[:0], len(rows))[:len(rows)]
	out.AppendRows(r.values[i], r.zeros)
	indexes, first := vector.Values[int64](out.Children[len(out.Children)-1]), r.Position()
	for k, row := range rows {
		indexes[k] = first + int64(row)
	}
	return out, nil
}
