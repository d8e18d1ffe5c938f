package json

import (
	"encoding/base64"
	"strconv"
	"strings"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/sql/variant"
)

// Append appends a value as JSON.
func (d *Dialect) Append(dst []byte, c vector.Cell) []byte { return d.append(dst, c, 0) }

func (d *Dialect) append(dst []byte, c vector.Cell, depth int) []byte {
	switch t := c.Type(); {
	case c.IsNull():
		return append(dst, "null"...)
	case t.Kind == types.KindStruct:
		return d.appendFields(dst, t.Fields, c.Field, depth)
	case t.Kind == types.KindMap:
		dst = append(dst, '{')
		for i := range c.Elems().Len() {
			dst = d.appendName(dst, string(d.appendKey(nil, c.Keys().At(i))), i, depth+1)
			dst = d.append(dst, c.Elems().At(i), depth+1)
		}
		return d.endObject(dst, c.Elems().Len(), depth)
	case t.Kind == types.KindArray:
		dst = append(dst, '[')
		for i := range c.Elems().Len() {
			dst = d.append(d.space(comma(dst, i)), c.Elems().At(i), depth)
		}
		return append(d.space(dst), ']')
	case t.Kind == types.KindVariant:
		return variant.Of(c.Str()).AppendJSON(dst, d.scalars.Zone)
	case t.Kind == types.KindString:
		return variant.AppendQuoted(dst, c.Str())
	case t.Kind == types.KindBinary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), vector.Bytes(c.Str())), '"')
	case t.IsFloating():
		return variant.AppendFloat(dst, c.Float(), t)
	case t.IsNumeric() || t.Kind == types.KindBoolean:
		return d.scalars.Append(dst, c)
	}
	return variant.AppendQuoted(dst, string(d.scalars.Append(nil, c)))
}

func (d *Dialect) appendFields(dst []byte, fields []types.Field, value func(int) vector.Cell, depth int) []byte {
	dst = append(dst, '{')
	written := 0
	for k, f := range fields {
		if c := value(k); !c.IsNull() || !d.ignoreNullFields {
			dst = d.append(d.appendName(dst, f.Name, written, depth+1), c, depth+1)
			written++
		}
	}
	return d.endObject(dst, written, depth)
}

// appendKey gives a map's key the text that Spark holds it by: a date is a number of days, and a struct is in brackets.
func (d *Dialect) appendKey(dst []byte, c vector.Cell) []byte {
	switch t := c.Type(); {
	case c.IsNull():
		return append(dst, "null"...)
	case t.IsCounted():
		return strconv.AppendInt(dst, c.Int(), 10)
	case t.Kind == types.KindStruct:
		dst = append(dst, '[')
		for k := range t.Fields {
			dst = d.appendKey(comma(dst, k), c.Field(k))
		}
		return append(dst, ']')
	case t.IsNested():
		dst = append(dst, '[')
		for i := range c.Elems().Len() {
			dst = d.appendKey(comma(dst, i), c.Elems().At(i))
		}
		return append(dst, ']')
	}
	return d.scalars.Append(dst, c)
}

func comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}

func (d *Dialect) space(dst []byte) []byte {
	if d.pretty {
		return append(dst, ' ')
	}
	return dst
}

func (d *Dialect) newLine(dst []byte, depth int) []byte {
	if d.pretty {
		return append(append(dst, '\n'), strings.Repeat("  ", depth)...)
	}
	return dst
}

func (d *Dialect) appendName(dst []byte, name string, i, depth int) []byte {
	return d.space(append(d.space(variant.AppendQuoted(d.newLine(comma(dst, i), depth), name)), ':'))
}

func (d *Dialect) endObject(dst []byte, members, depth int) []byte {
	if members == 0 {
		return append(d.space(dst), '}')
	}
	return append(d.newLine(dst, depth), '}')
}
