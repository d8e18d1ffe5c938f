package json

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"

	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/sql/variant"
	"skep/storage/textual"
)

// Dialect is JSON's options. It is immutable.
type Dialect struct {
	Syntax
	scalars *textual.Scalars

	primitivesAsString, prefersDecimal, inferTimestamp, dropNullFields bool
	ignoreNullFields, pretty                                           bool
}

// NewDialect reads the options.
func NewDialect(o *textual.Options) *Dialect {
	o.Only("singleVariantColumn", "")
	return &Dialect{
		Syntax: Syntax{
			SingleQuotes: o.Flag("allowSingleQuotes", true), ControlChars: o.Flag("allowUnquotedControlChars", false),
			Comments: o.Flag("allowComments", false), UnquotedNames: o.Flag("allowUnquotedFieldNames", false),
			LeadingZeros: o.Flag("allowNumericLeadingZeros", false), NonNumeric: o.Flag("allowNonNumericNumbers", true),
			AnyEscape: o.Flag("allowBackslashEscapingAnyCharacter", false),
		},
		scalars:            textual.NewScalars(o),
		primitivesAsString: o.Flag("primitivesAsString", false), prefersDecimal: o.Flag("prefersDecimal", false),
		inferTimestamp: o.Flag("inferTimestamp", false), dropNullFields: o.Flag("dropFieldIfAllNull", false),
		ignoreNullFields: o.Flag("ignoreNullFields", true), pretty: o.Flag("pretty", false),
	}
}

// Decoder appends parsed values to vectors, for one worker.
type Decoder struct {
	*Dialect
	// Verbatim makes a STRING of any other value its text as written, as in files, and not its compact form.
	Verbatim bool
	builder  variant.Builder
}

// Value appends one row to out. If n does not fit it returns a *textual.Malformed, and the
// row is NULL, or a struct, or an array of structs, with NULL in the fields that did not fit.
func (d *Decoder) Value(out *vector.Vector, n Node) error {
	row := out.Len()
	partial, err := d.value(out, n)
	if err != nil && !partial {
		out.Truncate(row)
		out.AppendNull()
	}
	return err
}

func (d *Decoder) value(out *vector.Vector, n Node) (partial bool, fault error) {
	switch t := out.Type; {
	case t.Kind == types.KindVariant:
		d.builder.Reset()
		if err := n.Build(&d.builder); err != nil {
			return false, textual.Malformedf("%v", err)
		}
		out.Data = d.builder.Append(out.Data)
	case n.Kind() == Null || t.Kind == types.KindVoid:
		out.AppendNull()
		return false, nil
	case t.Kind == types.KindStruct && n.Kind() == Object:
		fault = d.Fields(t.Fields, out.Children, out.Len(), n)
	case t.Kind == types.KindArray && n.Kind() == Array, t.Kind == types.KindMap && n.Kind() == Object:
		for name, member := range n.Members() {
			if t.Kind == types.KindMap {
				out.Children[0].AppendStr(name)
			}
			partial, err := d.value(out.Children[len(out.Children)-1], member)
			if err != nil && !partial {
				return false, err
			}
			fault = cmp.Or(fault, err)
		}
	case d.scalar(out, n):
		return false, nil
	default:
		return false, textual.Malformedf("%.60s is no %s", n.Append(nil), t)
	}
	out.EndRow()
	return true, fault
}

// Fields appends an object's members to the columns of their names, which have row rows so far. Of two with one name the last counts.
func (d *Decoder) Fields(fields []types.Field, cols []*vector.Vector, row int, n Node) (fault error) {
	next := 0
	for name, member := range n.Members() {
		at := next
		if at >= len(fields) || fields[at].Name != name { // members usually come in the schema's order
			if at = slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == name }); at < 0 {
				continue
			}
		}
		if next = at + 1; cols[at].Len() > row {
			cols[at].Truncate(row)
		}
		fault = cmp.Or(fault, d.Value(cols[at], member))
	}
	for _, col := range cols {
		if col.Len() == row {
			col.AppendNull()
		}
	}
	return fault
}

var nonNumeric = []string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}

func (d *Decoder) scalar(out *vector.Vector, n Node) bool {
	t, kind, text := out.Type, n.Kind(), n.Text()
	isNumber := kind == Integer || kind == Float
	switch {
	case t.Kind == types.KindString && !d.Verbatim:
		out.Data = n.AppendText(out.Data)
		out.EndRow()
	case t.Kind == types.KindString:
		out.AppendStr(text)
	case t.IsFloating() && (isNumber || kind == String && d.NonNumeric && slices.Contains(nonNumeric, text)):
		out.AppendFloat(n.float(8 * out.Width()))
	case t.Kind == types.KindDecimal && isNumber:
		x, err := decimal.Parse(text, t.Precision, t.Scale)
		out.AppendDecimal(x)
		return err == nil
	case t.Kind == types.KindTinyInt && kind == Integer: // Jackson takes a byte as signed or unsigned
		x, err := strconv.ParseInt(text, 10, 16)
		out.AppendInt(x)
		return err == nil && x >= -128 && x <= 255
	case t.Kind == types.KindTimestamp && kind == Integer:
		seconds, err := strconv.ParseInt(text, 10, 43)
		out.AppendInt(seconds * 1e6)
		return err == nil
	case t.Kind == types.KindBinary && kind == String:
		bytes, err := base64.StdEncoding.DecodeString(text)
		out.AppendStr(vector.String(bytes))
		return err == nil
	case t.Kind == types.KindBoolean:
		return kind == Bool && d.scalars.Parse(out, text)
	case t.IsIntegral():
		return kind == Integer && d.scalars.Parse(out, text)
	default:
		return kind == String && !t.IsFloating() && d.scalars.Parse(out, text)
	}
	return true
}
