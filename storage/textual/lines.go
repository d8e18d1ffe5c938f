package textual

import (
	"context"
	"io"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// lineFormat is Spark's text format: one STRING column, with a row for each line or each file.
type lineFormat struct {
	options *Options
	output  Output
}

// NewLineFormat returns the format named text.
func NewLineFormat(o *Options) (storage.Format, error) {
	layout := NewLayout(o)
	if o.Flag("wholetext", false) {
		layout.Split, layout.Lines = WholeFile, false
	}
	return &lineFormat{o, NewOutput(o, layout)}, o.Err()
}

func (f *lineFormat) Extension() string { return ".txt" + f.output.Suffix }

func (*lineFormat) InferSchema(context.Context, []storage.File) ([]types.Field, error) {
	return []types.Field{{Name: "value", Type: types.String}}, nil
}

func (*lineFormat) Stats(_ context.Context, files []storage.File, schema []types.Field) (*types.Stats, error) {
	return Stats(files, schema), nil
}

func checkLines(schema []types.Field) error {
	err := CheckTypes("The text format", schema, func(t *types.Type) bool { return t.Kind != types.KindString })
	if err == nil && len(schema) != 1 {
		return sqlerr.Unclassified.Errorf("The text format has one column, and %d were given.", len(schema))
	}
	return err
}

func (f *lineFormat) Scan(_ context.Context, files []storage.File, schema []types.Field, req *storage.Request) (storage.FileScan, error) {
	if err := checkLines(schema); err != nil {
		return nil, err
	}
	return NewScan(f.options, f.output.Layout, files, schema, req, func([]types.Field) Decoder { return lineDecoder{} })
}

type lineDecoder struct{}

func (lineDecoder) Start(storage.File, bool) {}

func (lineDecoder) Decode(record string, out *vector.Batch) error {
	for _, col := range out.Cols {
		col.AppendStr(record)
	}
	out.N++
	return nil
}

func (f *lineFormat) NewWriter(w io.Writer, schema []types.Field) (storage.Writer, error) {
	if err := checkLines(schema); err != nil {
		return nil, err
	}
	return f.output.NewWriter(w, nil, func(dst []byte, b *vector.Batch, row int) []byte {
		if b.Cols[0].IsNull(row) {
			return dst
		}
		return append(dst, b.Cols[0].Str(row)...)
	})
}
