// Package display prints values as Spark's Thrift server shows them to clients.
package display

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/sql/variant"
)

// Printer prints in one time zone. It is not safe for concurrent use.
type Printer struct {
	zone    datetime.Zone
	entries []span // of the maps being printed, innermost last
}

type span struct{ lo, hi int }

// New returns a printer that shows timestamps in zone.
func New(zone *time.Location) *Printer { return &Printer{zone: datetime.ZoneOf(zone)} }

// Append appends a value that is not NULL.
func (p *Printer) Append(dst []byte, c vector.Cell) []byte {
	switch t := c.Type(); t.Kind {
	case types.KindBoolean:
		return strconv.AppendBool(dst, c.Bool())
	case types.KindFloat, types.KindDouble:
		return types.AppendFloat(dst, c.Float(), 8*c.Vec.Width())
	case types.KindDecimal:
		return decimal.Append(dst, c.Decimal(), t.Scale)
	case types.KindVariant:
		return variant.Of(c.Str()).AppendJSON(dst, p.zone)
	case types.KindString, types.KindBinary:
		return append(dst, c.Str()...)
	case types.KindDate:
		return datetime.AppendDate(dst, int32(c.Int()))
	case types.KindTimestamp:
		return datetime.AppendTimestamp(dst, p.zone.Wall(c.Int()))
	case types.KindTimestampNTZ:
		return datetime.AppendTimestamp(dst, c.Int())
	case types.KindYearMonth:
		return datetime.AppendYearMonthWire(dst, int32(c.Int()))
	case types.KindDayTime:
		return datetime.AppendDayTimeWire(dst, c.Int())
	case types.KindInterval:
		return datetime.AppendInterval(dst, c.Interval())
	case types.KindArray:
		return p.appendArray(dst, c.Elems())
	case types.KindMap:
		return p.appendMap(dst, c)
	case types.KindStruct:
		return p.appendStruct(dst, c)
	default:
		return strconv.AppendInt(dst, c.Int(), 10)
	}
}

// appendInner appends a value within another. Strings are quoted and, as in Spark, not escaped.
func (p *Printer) appendInner(dst []byte, c vector.Cell) []byte {
	switch kind := c.Type().Kind; {
	case c.IsNull() || kind == types.KindVoid:
		return append(dst, "null"...)
	case kind == types.KindString:
		return append(append(append(dst, '"'), c.Str()...), '"')
	}
	return p.Append(dst, c)
}

func (p *Printer) appendArray(dst []byte, elems vector.Span) []byte {
	dst = append(dst, '[')
	for i := range elems.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = p.appendInner(dst, elems.At(i))
	}
	return append(dst, ']')
}

func (p *Printer) appendStruct(dst []byte, c vector.Cell) []byte {
	dst = append(dst, '{')
	for k, field := range c.Type().Fields {
		if k > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, '"'), field.Name...), `":`...)
		dst = p.appendInner(dst, c.Field(k))
	}
	return append(dst, '}')
}

// appendMap prints the entries, then again after them in the order of their text, and moves that copy down.
func (p *Printer) appendMap(dst []byte, c vector.Cell) []byte {
	start, outer := len(dst), len(p.entries)
	for i := range c.Keys().Len() {
		lo := len(dst)
		dst = p.appendInner(append(p.appendInner(dst, c.Keys().At(i)), ':'), c.Elems().At(i))
		p.entries = append(p.entries, span{lo, len(dst)})
	}
	entries, sorted := p.entries[outer:], len(dst)
	slices.SortFunc(entries, func(a, b span) int { return bytes.Compare(dst[a.lo:a.hi], dst[b.lo:b.hi]) })
	dst = append(dst, '{')
	for i, e := range entries {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, dst[e.lo:e.hi]...)
	}
	p.entries = p.entries[:outer]
	return append(append(dst[:start], dst[sorted:]...), '}')
}
