// Package csv reads and writes delimited text as Spark does, for files and for functions. Spark's rules for
// escapes, stray quotes and separators of several characters are not those of encoding/csv.
package csv

import (
	"cmp"
	"slices"
	"strings"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/textual"
)

// Dialect is CSV's options. It is immutable.
type Dialect struct {
	scalars                *textual.Scalars
	separator              string
	quote, escape, comment byte
	null                   string
	emptyRead, emptyWrite  string

	trimLeft, trimRight           bool
	trimLeftWrite, trimRightWrite bool
	quoteAll, escapeQuotes        bool
	special                       [256]bool // the bytes for which a written field may need quotes
}

// NewDialect reads the options.
func NewDialect(o *textual.Options) *Dialect {
	o.Only("unescapedQuoteHandling", "STOP_AT_DELIMITER")
	o.Only("singleVariantColumn", "")
	d := &Dialect{
		scalars:   textual.NewScalars(o),
		separator: strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\u0000`, "\x00", `\u0001`, "\x01").Replace(o.Text("sep", o.Text("delimiter", ","))),
		quote:     o.Char("quote", '"'), escape: o.Char("escape", '\\'), comment: o.Char("comment", 0),
		null: o.Text("nullValue", ""), emptyRead: o.Text("emptyValue", ""), emptyWrite: o.Text("emptyValue", `""`),
		trimLeft: o.Flag("ignoreLeadingWhiteSpace", false), trimRight: o.Flag("ignoreTrailingWhiteSpace", false),
		trimLeftWrite: o.Flag("ignoreLeadingWhiteSpace", true), trimRightWrite: o.Flag("ignoreTrailingWhiteSpace", true),
		quoteAll: o.Flag("quoteAll", false), escapeQuotes: o.Flag("escapeQuotes", true),
	}
	if d.separator == "" {
		o.Fail(sqlerr.Unclassified.Errorf("The option sep is empty. Give the text between fields, such as ',' or '\\t'."))
	}
	for _, c := range append([]byte(d.separator), '\r', '\n', d.quote, d.comment) {
		d.special[c] = true
	}
	return d
}

// Infer returns the columns of one record, as schema_of_csv gives them.
func (d *Dialect) Infer(record string) []types.Field {
	values := NewSplitter(d).Split(record)
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: defaultName(i), Type: textual.Settle(d.infer(value), false)}
	}
	return fields
}

func (d *Dialect) infer(value string) *types.Type {
	if value == "" || value == d.null {
		return types.Void
	}
	return d.scalars.Infer(value)
}

// Decode appends to each column the value at its position, and NULL where that is -1, absent or does not fit.
// It returns a *textual.Malformed if one did not fit, or if the values are not as many as expected; -1 expects any number.
func (d *Dialect) Decode(cols []*vector.Vector, positions []int, values []string, expected int) (fault error) {
	if expected >= 0 && len(values) != expected {
		fault = textual.Malformedf("it has %d fields, where the schema has %d", len(values), expected)
	}
	for i, col := range cols {
		if at := positions[i]; at < 0 || at >= len(values) || values[at] == d.null {
			col.AppendNull()
		} else if !d.scalars.Parse(col, values[at]) {
			if col.AppendNull(); fault == nil {
				fault = textual.Malformedf("its field %d, %.60q, is no %s", at+1, values[at], col.Type)
			}
		}
	}
	return fault
}

// AppendCell appends a field that holds a value which is not nested.
func (d *Dialect) AppendCell(dst []byte, i int, c vector.Cell) []byte {
	switch {
	case !c.IsNull():
	case d.null != "":
		return d.AppendField(dst, i, d.null)
	case d.quoteAll && d.quote != 0:
		return append(d.separate(dst, i), d.quote, d.quote)
	default:
		return d.separate(dst, i)
	}
	if c.Vec.Width() == 0 {
		return d.AppendField(dst, i, c.Str())
	}
	// The text is made in place, and moved only if it needs more than that.
	end := len(dst)
	dst = d.separate(dst, i)
	start := len(dst)
	dst = d.scalars.Append(dst, c)
	if text := dst[start:]; d.quoteAll || len(text) == 0 || text[0] <= '#' || text[len(text)-1] <= ' ' || slices.ContainsFunc(text, func(c byte) bool { return d.special[c] }) {
		return d.AppendField(dst[:end], i, string(text))
	}
	return dst
}

func (d *Dialect) separate(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, d.separator...)
	}
	return dst
}

// AppendField appends the i-th field of a record, in quotes if it needs them.
func (d *Dialect) AppendField(dst []byte, i int, text string) []byte {
	dst = d.separate(dst, i)
	for d.trimLeftWrite && text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	for d.trimRightWrite && text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	if text == "" {
		return append(dst, d.emptyWrite...)
	}
	needsQuotes := d.quoteAll || text[0] == d.quote || i == 0 && text[0] == cmp.Or(d.comment, '#')
	for k := 0; k < len(text) && !needsQuotes; k++ {
		if c := text[k]; d.special[c] {
			needsQuotes = c == '\r' || c == '\n' || c == d.quote && d.escapeQuotes || strings.HasPrefix(text[k:], d.separator)
		}
	}
	if !needsQuotes || d.quote == 0 {
		return append(dst, text...)
	}
	dst = append(dst, d.quote)
	for k := range len(text) {
		if d.escape != 0 && (text[k] == d.quote || text[k] == d.escape) {
			dst = append(dst, d.escape)
		}
		dst = append(dst, text[k])
	}
	return append(dst, d.quote)
}
