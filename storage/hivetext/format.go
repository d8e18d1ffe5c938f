// Package hivetext reads and writes the text tables of Hive's serdes. Their rules are not CSV's:
// a value that does not fit is NULL, and a row may have any number of fields.
package hivetext

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/textual"
)

// dialect is how one serde cuts a line into values and joins them.
type dialect interface {
	// split appends the fields of a line to dst.
	split(dst []string, line string) []string
	// decode appends a field's value, and reports false if it became NULL for not fitting.
	decode(out *vector.Vector, field string) bool
	appendRow(dst []byte, b *vector.Batch, row int) []byte
}

type format struct {
	dialect
	options     *textual.Options
	output      textual.Output
	headerLines int
}

func newFormat(o *textual.Options, d dialect) (storage.Format, error) {
	o.Only("skip.footer.line.count", "0")
	o.Only("line.delim", "\n")
	layout := textual.NewLayout(o)
	text := o.Text("skip.header.line.count", "0")
	headerLines, err := strconv.Atoi(text)
	if err != nil || headerLines < 0 {
		o.Fail(fmt.Errorf("skip.header.line.count takes a number of lines, not %q.", text))
	}
	layout.Lines = headerLines <= 1 // only the first line is sure to start in a file's first split
	return &format{d, o, textual.NewOutput(o, layout), headerLines}, o.Err()
}

func (f *format) Extension() string { return f.output.Suffix }

func (*format) InferSchema(context.Context, []storage.File) ([]types.Field, error) { return nil, nil }

func (*format) Stats(_ context.Context, files []storage.File, schema []types.Field) (*types.Stats, error) {
	return textual.Stats(files, schema), nil
}

func (f *format) Scan(_ context.Context, files []storage.File, schema []types.Field, req *storage.Request) (storage.FileScan, error) {
	var warning sync.Once
	return textual.NewScan(f.options, f.output.Layout, files, schema, req, func([]types.Field) textual.Decoder {
		return &decoder{format: f, positions: req.Columns, schema: schema, warning: &warning}
	})
}

type decoder struct {
	*format
	schema    []types.Field
	positions []int
	warning   *sync.Once

	file   storage.File
	toSkip int
	fields []string
}

func (d *decoder) Start(file storage.File, atStart bool) {
	d.file, d.toSkip = file, d.headerLines*vector.Count(atStart)
}

func (d *decoder) Decode(line string, out *vector.Batch) error {
	if d.toSkip > 0 {
		d.toSkip--
		return nil
	}
	if d.fields = d.split(d.fields[:0], line); len(d.fields) == 1 && len(d.schema) > 1 && strings.ContainsAny(line, ",;|\t") {
		d.warn("has one field in the line %.100q. Check FIELDS TERMINATED BY, or separatorChar.", line)
	}
	for i, at := range d.positions {
		if at >= len(d.fields) {
			out.Cols[i].AppendNull()
		} else if !d.decode(out.Cols[i], d.fields[at]) && d.fields[at] != "" {
			d.warn("has values that are read as NULL, such as %.60q in the %s column %s. If that is a header, set skip.header.line.count.",
				d.fields[at], d.schema[at].Type, d.schema[at].Name)
		}
	}
	out.N++
	return nil
}

func (d *decoder) warn(format string, args ...any) {
	d.warning.Do(func() { d.options.Warn(d.file.Path + " " + fmt.Sprintf(format, args...)) })
}

// NewWriter starts a file with the lines that its readers will skip, so that they lose no row.
func (f *format) NewWriter(w io.Writer, schema []types.Field) (storage.Writer, error) {
	if err := textual.CheckTypes("Hive text", schema, unfit); err != nil {
		return nil, err
	}
	var header []byte
	if f.headerLines > 0 {
		names := &vector.Batch{N: 1}
		for _, field := range schema {
			names.Cols = append(names.Cols, vector.Of(types.String, types.StringValue(field.Name)))
		}
		header = append(f.appendRow(nil, names, 0), slices.Repeat([]byte("\n"), f.headerLines-1)...)
	}
	return f.output.NewWriter(w, header, f.appendRow)
}

func unfit(t *types.Type) bool {
	return t.Kind == types.KindVariant || t.IsANSIInterval() || t.Kind == types.KindInterval
}
