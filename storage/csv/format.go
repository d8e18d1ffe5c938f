package csv

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/textual"
)

type fileFormat struct {
	*Dialect
	options *textual.Options
	output  textual.Output

	header, inferTypes, enforceSchema, multiLine bool
	backfill                                     map[string]types.Value
}

// New returns the format.
func New(o *textual.Options) (storage.Format, error) {
	f := &fileFormat{
		Dialect: NewDialect(o), options: o,
		header: o.Flag("header", false), inferTypes: o.Flag("inferSchema", false), enforceSchema: o.Flag("enforceSchema", true),
	}
	layout := textual.NewLayout(o)
	if f.multiLine = o.Flag("multiLine", false); f.multiLine {
		layout.Split, layout.Lines = f.splitRecords(o.Text("lineSep", "")), false
	}
	f.output = textual.NewOutput(o, layout)
	return f, o.Err()
}

func (f *fileFormat) WithBackfill(values map[string]types.Value) storage.Format {
	filled := *f
	filled.backfill = values
	return &filled
}

func (f *fileFormat) Extension() string { return ".csv" + f.output.Suffix }

func (f *fileFormat) Stats(_ context.Context, files []storage.File, schema []types.Field) (*types.Stats, error) {
	return textual.Stats(files, schema), nil
}

func defaultName(i int) string { return "_c" + strconv.Itoa(i) }

func (f *fileFormat) sameName(a, b string) bool {
	return a == b || !f.options.CaseSensitive && strings.EqualFold(a, b)
}

// columns names the fields of a file's first record. A name that comes twice gets its position.
func (f *fileFormat) columns(first []string) []types.Field {
	fields := make([]types.Field, len(first))
	for i, name := range first {
		twice := func(other string) bool { return f.sameName(other, name) }
		switch {
		case !f.header || name == "" || name == f.null:
			name = defaultName(i)
		case slices.ContainsFunc(first[:i], twice) || slices.ContainsFunc(first[i+1:], twice):
			name += strconv.Itoa(i)
		}
		fields[i] = types.Field{Name: strings.Clone(name), Type: types.Void}
	}
	return fields
}

var merger = textual.Merger{Fallback: types.String}

// InferSchema takes the columns from the first record of the largest file, as Spark does.
// For the types, a header is any line with that record's text; with multiLine, it is each file's first record.
func (f *fileFormat) InferSchema(ctx context.Context, files []storage.File) (fields []types.Field, err error) {
	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b storage.File) int { return cmp.Compare(b.Size, a.Size) })
	splitter := NewSplitter(f.Dialect)
	var header string
	for _, file := range files {
		inspector, first := f.newInspector(file), true
		err := f.output.Each(ctx, file, func(record string) error {
			if f.skips(record) {
				return nil
			}
			values := splitter.Split(record)
			if fields == nil {
				fields, header = f.columns(values), strings.Clone(record)
			}
			isHeader := f.header && (f.multiLine && first || !f.multiLine && record == header)
			if isHeader && !first {
				inspector.warn("repeats its header further down, where it is read as a row. Remove it there.")
			}
			if first = false; !inspector.inspect(record, splitter) && !f.inferTypes {
				return textual.ErrEnough
			}
			for i := 0; f.inferTypes && !isHeader && i < min(len(fields), len(values)); i++ {
				if fields[i].Type != types.String || inspector.records <= inspectedRecords {
					own := f.infer(values[i])
					inspector.inspectValue(i, fields[i], values[i], own)
					fields[i].Type = merger.Merge(fields[i].Type, own)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if fields != nil && !f.inferTypes {
			break
		}
	}
	for i := range fields {
		fields[i].Type = textual.Settle(fields[i].Type, false)
	}
	return fields, nil
}

func checkTypes(schema []types.Field) error {
	return textual.CheckTypes("CSV", schema, func(t *types.Type) bool { return t.IsNested() || t.Kind == types.KindVariant })
}

func (f *fileFormat) Scan(_ context.Context, files []storage.File, schema []types.Field, req *storage.Request) (storage.FileScan, error) {
	if err := checkTypes(schema); err != nil {
		return nil, err
	}
	stored := slices.DeleteFunc(slices.Clone(schema), func(field types.Field) bool { return field.Name == f.options.CorruptColumn })
	if len(req.Columns) == 1 && len(stored) > 0 && schema[req.Columns[0]].Name == f.options.CorruptColumn {
		return nil, sqlerr.UnsupportedFeature.Sub("QUERY_ONLY_CORRUPT_RECORD_COLUMN").Errorf(
			"Only %s is read, so no field can fail to fit. Select another column too.", f.options.CorruptColumn)
	}
	return textual.NewScan(f.options, f.output.Layout, files, schema, req, func(columns []types.Field) textual.Decoder {
		d := &recordDecoder{format: f, splitter: NewSplitter(f.Dialect), stored: stored, expected: len(stored)}
		for _, column := range columns {
			d.positions = append(d.positions, slices.IndexFunc(stored, func(field types.Field) bool { return field.Name == column.Name }))
		}
		// Spark checks a record's length only if it reads all of it.
		if len(slices.DeleteFunc(slices.Clone(d.positions), func(at int) bool { return at < 0 })) < len(stored) {
			d.expected = -1
		}
		return d
	})
}

type recordDecoder struct {
	format    *fileFormat
	splitter  *Splitter
	stored    []types.Field
	positions []int
	expected  int

	file      storage.File
	inspector *inspector // nil once it has seen enough
	atHeader  bool
}

func (d *recordDecoder) Start(file storage.File, atStart bool) {
	d.file, d.inspector, d.atHeader = file, nil, atStart && d.format.header
	if atStart {
		d.inspector = d.format.newInspector(file)
	}
}

func (d *recordDecoder) Decode(record string, out *vector.Batch) error {
	if d.format.skips(record) {
		return nil
	}
	values := d.splitter.Split(record)
	if d.inspector != nil && !d.inspector.inspect(record, d.splitter) {
		d.inspector = nil
	}
	if d.atHeader {
		d.atHeader = false
		return d.checkHeader(values)
	}
	out.N++
	fault := d.format.Decode(out.Cols, d.positions, values, d.expected)
	for i := 0; d.format.backfill != nil && i < len(d.positions); i++ {
		// As in Spark, a field that does not fit counts as absent.
		if at := d.positions[i]; at >= 0 && out.Cols[i].IsNull(out.N-1) && (at >= len(values) || values[at] != d.format.null) {
			out.Cols[i].Truncate(out.N - 1)
			out.Cols[i].AppendValue(d.format.backfill[d.stored[at].Name])
		}
	}
	return fault
}

// checkHeader compares a file's header with the schema, which is applied by position all the same.
func (d *recordDecoder) checkHeader(names []string) error {
	header := d.format.columns(names)
	if slices.EqualFunc(header, d.stored, func(a, b types.Field) bool { return d.format.sameName(a.Name, b.Name) }) {
		return nil
	}
	if !d.format.enforceSchema {
		return fmt.Errorf("its header %q does not match the schema", names)
	}
	d.format.options.Warn(fmt.Sprintf("The header %.40q of %s does not match the schema. Fields are read by position, not by name.", names, d.file.Path))
	return nil
}

func (f *fileFormat) NewWriter(w io.Writer, schema []types.Field) (storage.Writer, error) {
	if err := checkTypes(schema); err != nil {
		return nil, err
	}
	var header []byte
	for i := 0; f.header && i < len(schema); i++ {
		header = f.AppendField(header, i, schema[i].Name)
	}
	return f.output.NewWriter(w, header, func(dst []byte, b *vector.Batch, row int) []byte {
		for i, col := range b.Cols {
			dst = f.AppendCell(dst, i, col.Cell(row))
		}
		return dst
	})
}
