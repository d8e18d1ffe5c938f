package document

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/csv"
	"skep/storage/textual"
)

func structSchema(c *fn.Call) *types.Type {
	t := schema(c, 1)
	if t.Kind != types.KindStruct {
		c.Fail(sqlerr.InvalidSchema.Sub("NON_STRUCT_TYPE").Errorf("The schema of %s must be a struct, not %s.", c.Name, t))
	}
	return t
}

func fromCSV(c *fn.Call) *plan.Expr {
	o := options(c, 2)
	t, dialect := structSchema(c), csv.NewDialect(o)
	if slices.ContainsFunc(t.Children(), (*types.Type).IsNested) {
		c.Fail(sqlerr.UnsupportedDatatype.Errorf("CSV has no nested values, so it cannot be read as %s.", t))
	}
	positions, expected := make([]int, len(t.Fields)), 0
	for i, f := range t.Fields {
		if positions[i] = -1; f.Name != o.CorruptColumn {
			positions[i] = expected
			expected++
		}
	}
	return parsing(c, o, t, func() decodeFunc {
		splitter := csv.NewSplitter(dialect)
		return func(out *vector.Vector, text string) error {
			defer out.EndRow()
			return dialect.Decode(out.Children, positions, splitter.Split(text), expected)
		}
	})
}

func toCSV(c *fn.Call) *plan.Expr {
	o := options(c, 1)
	dialect, printer := csv.NewDialect(o), csvPrinter{textual.NewScalars(o), binaryStyle(c), o.Text("nullValue", "")}
	if c.Require(0, coerce.AnyStruct).Contains(func(t *types.Type) bool { return t.Kind == types.KindVariant }) {
		c.Mismatch("UNSUPPORTED_INPUT_TYPE", "CSV cannot hold a VARIANT")
	}
	return printing(c, o, func(dst []byte, row vector.Cell) []byte {
		for i, f := range row.Type().Fields {
			switch value := row.Field(i); {
			case value.IsNull():
				dst = dialect.AppendCell(dst, i, value)
			case f.Type.IsNested() || f.Type.Kind == types.KindBinary:
				dst = dialect.AppendField(dst, i, string(printer.append(nil, value)))
			default:
				dst = dialect.AppendCell(dst, i, value)
			}
		}
		return dst
	})
}

// csvPrinter writes a nested value as the text of one field.
type csvPrinter struct {
	scalars *textual.Scalars
	binary  func(dst []byte, data string) []byte
	null    string
}

func (p csvPrinter) append(dst []byte, c vector.Cell) []byte {
	switch t := c.Type(); t.Kind {
	case types.KindBinary:
		return p.binary(dst, c.Str())
	case types.KindArray:
		return append(p.appendParts(append(dst, '['), c.Elems().Len(), c.Elems().At), ']')
	case types.KindStruct:
		return append(p.appendParts(append(dst, '{'), len(t.Fields), c.Field), '}')
	case types.KindMap:
		dst = append(dst, '{')
		for i := range c.Elems().Len() {
			dst = p.append(append(dst, ", "[:min(2*i, 2)]...), c.Keys().At(i))
			dst = p.appendPart(append(dst, " ->"...), " ", c.Elems().At(i))
		}
		return append(dst, '}')
	default:
		return p.scalars.Append(dst, c)
	}
}

func (p csvPrinter) appendParts(dst []byte, n int, part func(int) vector.Cell) []byte {
	for i := range n {
		dst = p.appendPart(append(dst, ","[:min(i, 1)]...), " "[:min(i, 1)], part(i))
	}
	return dst
}

// appendPart spaces a NULL as Spark does.
func (p csvPrinter) appendPart(dst []byte, space string, c vector.Cell) []byte {
	switch {
	case !c.IsNull():
		return p.append(append(dst, space...), c)
	case p.null != "":
		return append(append(dst, ' '), p.null...)
	}
	return dst
}

func binaryStyle(c *fn.Call) func(dst []byte, data string) []byte {
	style := c.Env.Setting("spark.sql.binaryOutputStyle")
	return func(dst []byte, data string) []byte {
		switch style {
		case "UTF-8":
			return append(dst, data...)
		case "BASE64":
			return base64.RawStdEncoding.AppendEncode(dst, vector.Bytes(data))
		case "HEX":
			return fmt.Appendf(dst, "%X", data)
		case "BASIC":
			numbers := make([]string, len(data))
			for i := range numbers {
				numbers[i] = strconv.Itoa(int(int8(data[i])))
			}
			return fmt.Appendf(dst, "[%s]", strings.Join(numbers, ", "))
		}
		return fmt.Appendf(dst, "[% X]", data)
	}
}

func schemaOfCSV(o *textual.Options, text string) (*types.Type, error) {
	return types.StructOf(csv.NewDialect(o).Infer(text)...), nil
}
