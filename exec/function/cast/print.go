package cast

import (
	"strconv"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/sql/variant"
)

// Printer gives values the text that a cast to STRING does.
type Printer struct {
	Zone       datetime.Zone
	Scientific bool // small decimals have an exponent, as with ANSI mode off
}

// Append appends a value's text. NULL is "null", as within an array.
func (p Printer) Append(dst []byte, c vector.Cell) []byte {
	if c.IsNull() {
		return append(dst, "null"...)
	}
	switch t := c.Type(); t.Kind {
	case types.KindBoolean:
		return strconv.AppendBool(dst, c.Bool())
	case types.KindFloat, types.KindDouble:
		return types.AppendFloat(dst, c.Float(), 8*c.Vec.Width())
	case types.KindDecimal:
		if p.Scientific && t.Scale > 6 {
			return decimal.AppendScientific(dst, c.Decimal(), t.Scale)
		}
		return decimal.Append(dst, c.Decimal(), t.Scale)
	case types.KindVariant:
		return variant.Of(c.Str()).AppendJSON(dst, p.Zone)
	case types.KindString, types.KindBinary:
		return append(dst, c.Str()...)
	case types.KindDate:
		return datetime.AppendDate(dst, int32(c.Int()))
	case types.KindTimestamp:
		return datetime.AppendTimestamp(dst, p.Zone.Wall(c.Int()))
	case types.KindTimestampNTZ:
		return datetime.AppendTimestamp(dst, c.Int())
	case types.KindYearMonth, types.KindDayTime:
		return datetime.AppendANSIInterval(dst, c.Int(), t)
	case types.KindInterval:
		return datetime.AppendInterval(dst, c.Interval())
	case types.KindArray:
		return append(p.appendElems(append(dst, '['), c), ']')
	case types.KindMap:
		return append(p.appendElems(append(dst, '{'), c), '}')
	case types.KindStruct:
		dst = append(dst, '{')
		for k := range t.Fields {
			dst = p.Append(separate(dst, k), c.Field(k))
		}
		return append(dst, '}')
	}
	return strconv.AppendInt(dst, c.Int(), 10)
}

func (p Printer) appendElems(dst []byte, c vector.Cell) []byte {
	elems := c.Elems()
	for i := range elems.Len() {
		if dst = separate(dst, i); c.Type().Kind == types.KindMap {
			dst = append(p.Append(dst, c.Keys().At(i)), " -> "...)
		}
		dst = p.Append(dst, elems.At(i))
	}
	return dst
}

func separate(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ", "...)
	}
	return dst
}
