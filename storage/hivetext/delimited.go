package hivetext

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/textual"
)

// delimited is LazySimpleSerDe. Each level of nesting has a separator of its own, and a map has two.
type delimited struct {
	separators           []byte
	null                 string
	escape               byte
	escapes, escapeLines bool
	zone                 datetime.Zone
	scalars              *textual.Scalars
}

// byteOption reads a separator as Hive does: a number is a byte's code, and other text stands for its first character.
func byteOption(text string, otherwise byte) byte {
	if code, err := strconv.ParseInt(text, 10, 8); err == nil {
		return byte(code)
	}
	if text == "" {
		return otherwise
	}
	return byte([]rune(text)[0])
}

// NewDelimited returns the format of ROW FORMAT DELIMITED, whose options are its serde's and its table's properties.
func NewDelimited(o *textual.Options) (storage.Format, error) {
	o.Only("serialization.last.column.takes.rest", "false")
	o.Only("hive.lazysimple.extended_boolean_literal", "false")
	o.Only("timestamp.formats", "")
	d := &delimited{
		separators: []byte{
			byteOption(o.Text("field.delim", o.Text("serialization.format", "")), 1),
			byteOption(o.Text("colelction.delim", o.Text("collection.delim", "")), 2), byteOption(o.Text("mapkey.delim", ""), 3),
			4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29,
		},
		null: o.Text("serialization.null.format", `\N`), escape: byteOption(o.Text("escape.delim", ""), '\\'), escapes: o.Text("escape.delim", "") != "",
		escapeLines: o.Flag("serialization.escape.crlf", false), zone: o.Zone, scalars: textual.NewScalars(o),
	}
	return newFormat(o, d)
}

func (d *delimited) separator(level int) byte { return d.separators[min(level, len(d.separators)-1)] }

// cut parts text at the first separator of a level that is not escaped.
func (d *delimited) cut(text string, level int) (before, after string, found bool) {
	separator := d.separator(level)
	if !d.escapes {
		if i := strings.IndexByte(text, separator); i >= 0 {
			return text[:i], text[i+1:], true
		}
		return text, "", false
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case separator:
			return text[:i], text[i+1:], true
		case d.escape:
			i++
		}
	}
	return text, "", false
}

func (d *delimited) split(dst []string, line string) []string {
	for more := true; more; {
		var field string
		field, line, more = d.cut(line, 0)
		dst = append(dst, field)
	}
	return dst
}

func (d *delimited) decode(out *vector.Vector, field string) bool { return d.value(out, field, 1) }

func (d *delimited) value(out *vector.Vector, text string, level int) bool {
	if text == d.null {
		out.AppendNull()
		return true
	}
	if !out.Type.IsNested() {
		ok := d.scalar(out, text)
		if !ok {
			out.AppendNull()
		}
		return ok
	}
	var part string
	ok := true
	if out.Type.Kind == types.KindStruct {
		more := true
		for _, field := range out.Children {
			if !more {
				field.AppendNull()
				continue
			}
			part, text, more = d.cut(text, level)
			ok = d.value(field, part, level+1) && ok
		}
	}
	for more := text != "" && out.Type.Kind != types.KindStruct; more; {
		if part, text, more = d.cut(text, level); out.Type.Kind == types.KindArray {
			ok = d.value(out.Children[0], part, level+1) && ok
		} else {
			ok = d.entry(out, part, level+1) && ok
		}
	}
	out.EndRow()
	return ok
}

// entry adds to the map being built, unless the key is NULL or is there already.
func (d *delimited) entry(out *vector.Vector, text string, level int) bool {
	key, value, found := d.cut(text, level)
	keys := out.Children[0]
	n, ok := keys.Len(), d.value(keys, key, level+1)
	skip := keys.IsNull(n)
	for i := out.Offsets[out.Len()]; i < n && !skip; i++ {
		skip = vector.Compare(keys.Cell(i), keys.Cell(n)) == 0
	}
	if skip {
		keys.Truncate(n)
		return ok
	}
	if !found {
		value = d.null
	}
	return d.value(out.Children[1], value, level+1)
}

var (
	dateText      = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)$`)
	timestampText = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?) (\d+):(\d+):(\d+)(?:\.(\d{1,9}))?$`)
)

func (d *delimited) scalar(out *vector.Vector, text string) bool {
	switch t := out.Type; {
	case t.Kind == types.KindString:
		out.AppendStr(d.unescape(text))
	case t.Kind == types.KindBinary:
		if decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=")); err == nil && len(decoded) > 0 {
			text = string(decoded)
		}
		out.AppendStr(text)
	case t.IsIntegral():
		whole, fraction, _ := strings.Cut(text, ".")
		if slices.Contains([]string{"", "+", "-"}, whole) && whole != text {
			whole += "0"
		}
		return strings.Trim(fraction, "0123456789") == "" && d.scalars.Parse(out, whole)
	case t.Kind == types.KindDecimal:
		x, err := decimal.Parse(text, t.Precision, t.Scale)
		if err != nil {
			return false
		}
		out.AppendDecimal(x)
	case t.Kind == types.KindDate:
		return d.datetime(out, dateText.FindStringSubmatch(text))
	case t.IsDatetime():
		return d.datetime(out, timestampText.FindStringSubmatch(strings.TrimSpace(text)))
	default:
		return !strings.HasSuffix(text, "Inf") && d.scalars.Parse(out, text)
	}
	return true
}

// datetime reads as java.sql.Timestamp does, for which 30 February is a day in March.
func (d *delimited) datetime(out *vector.Vector, parts []string) bool {
	var n [8]int
	for i := 1; i < len(parts); i++ {
		if i == 7 {
			parts[i] = (parts[i] + "000000")[:6]
		}
		n[i], _ = strconv.Atoi(parts[i])
	}
	if n[2] < 1 || n[2] > 12 || n[3] < 1 || n[3] > 31 || max(n[4], n[5], n[6]) > 1<<20 {
		return false
	}
	x := datetime.Days(n[1], n[2], n[3])
	if out.Type.Kind != types.KindDate {
		x = x*datetime.Day + int64((n[4]*60+n[5])*60+n[6])*datetime.Second + int64(n[7])
	}
	if out.Type.Kind == types.KindTimestamp {
		x = d.zone.Instant(x)
	}
	out.AppendInt(x)
	return true
}

func (d *delimited) unescape(text string) string {
	if !d.escapes || strings.IndexByte(text, d.escape) < 0 {
		return text
	}
	var plain []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == d.escape && i+1 < len(text) {
			i++
			if c = text[i]; c == 'n' {
				c = '\n'
			} else if c == 'r' {
				c = '\r'
			}
		}
		plain = append(plain, c)
	}
	return string(plain)
}

func (d *delimited) appendRow(dst []byte, b *vector.Batch, row int) []byte {
	for i, col := range b.Cols {
		dst = d.appendValue(d.separate(dst, i, 0), col.Cell(row), 1)
	}
	return dst
}

func (d *delimited) separate(dst []byte, i, level int) []byte {
	if i == 0 {
		return dst
	}
	return append(dst, d.separator(level))
}

func (d *delimited) appendValue(dst []byte, c vector.Cell, level int) []byte {
	switch t := c.Type(); {
	case c.IsNull():
		return append(dst, d.null...)
	case t.Kind == types.KindStruct:
		for k := range t.Fields {
			dst = d.appendValue(d.separate(dst, k, level), c.Field(k), level+1)
		}
	case t.Kind == types.KindArray:
		for i := range c.Elems().Len() {
			dst = d.appendValue(d.separate(dst, i, level), c.Elems().At(i), level+1)
		}
	case t.Kind == types.KindMap:
		for i := range c.Elems().Len() {
			dst = d.appendValue(d.separate(dst, i, level), c.Keys().At(i), level+2)
			dst = d.appendValue(append(dst, d.separator(level+1)), c.Elems().At(i), level+2)
		}
	case t.Kind == types.KindString:
		return d.appendEscaped(dst, c.Str())
	case t.Kind == types.KindBinary:
		return base64.StdEncoding.AppendEncode(dst, vector.Bytes(c.Str()))
	case t.Kind == types.KindDecimal:
		return decimal.Append(dst, c.Decimal(), t.Scale)
	case t.Kind == types.KindTimestamp:
		return datetime.AppendTimestamp(dst, d.zone.Wall(c.Int()))
	case t.Kind == types.KindTimestampNTZ:
		return datetime.AppendTimestamp(dst, c.Int())
	default:
		return d.scalars.Append(dst, c)
	}
	return dst
}

func (d *delimited) appendEscaped(dst []byte, text string) []byte {
	if !d.escapes {
		return append(dst, text...)
	}
	for _, c := range vector.Bytes(text) {
		switch {
		case d.escapeLines && c == '\n':
			dst, c = append(dst, d.escape), 'n'
		case d.escapeLines && c == '\r':
			dst, c = append(dst, d.escape), 'r'
		case c == d.escape || slices.Contains(d.separators, c):
			dst = append(dst, d.escape)
		}
		dst = append(dst, c)
	}
	return dst
}
