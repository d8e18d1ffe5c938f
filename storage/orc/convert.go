package orc

import (
	"strconv"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
)

// conversion returns how to append a value as a type that is not simply wider, or nil. What does not fit is NULL, as in ORC's own readers.
func (s *streamSet) conversion(from, to *types.Type) func(out *vector.Vector, c vector.Cell) {
	switch {
	case from.IsIntegral() && to.IsIntegral():
		return func(out *vector.Vector, c vector.Cell) { appendNarrowed(out, c.Int()) }
	case from.Kind == types.KindString && to.IsIntegral():
		return func(out *vector.Vector, c vector.Cell) {
			if x, err := strconv.ParseInt(c.Str(), 10, 64); err == nil {
				appendNarrowed(out, x)
			} else {
				out.AppendNull()
			}
		}
	case from.IsFloating() && to.IsFloating():
		return func(out *vector.Vector, c vector.Cell) { out.AppendFloat(c.Float()) }
	case from.Kind == types.KindDecimal && to.IsFloating():
		return func(out *vector.Vector, c vector.Cell) { out.AppendFloat(decimal.Float(c.Decimal(), from.Scale, 64)) }
	case from.IsIntegral() && to.Kind == types.KindString:
		return func(out *vector.Vector, c vector.Cell) { out.AppendStr(strconv.FormatInt(c.Int(), 10)) }
	case from.Kind == types.KindDate && to.Kind == types.KindString:
		return func(out *vector.Vector, c vector.Cell) {
			out.AppendStr(string(datetime.AppendDate(nil, int32(c.Int()))))
		}
	case from.Kind == types.KindDate && to.Kind == types.KindTimestamp:
		zone := datetime.ZoneOf(s.Zone)
		return func(out *vector.Vector, c vector.Cell) { out.AppendInt(zone.Instant(c.Int() * datetime.Day)) }
	}
	return nil
}

func appendNarrowed(out *vector.Vector, x int64) {
	if spare := 64 - 8*out.Width(); x<<spare>>spare == x {
		out.AppendInt(x)
	} else {
		out.AppendNull()
	}
}

// converted reads a column as its own type, and converts each value.
func (s *streamSet) converted(n *node, to *types.Type) func(*vector.Vector, int) {
	convert, own := s.conversion(n.leaf, to), vector.New(n.leaf.Unbound())
	if convert == nil {
		return nil
	}
	read := s.leafValues(n, own.Type, true)
	return func(out *vector.Vector, n int) {
		own.Reset()
		read(own, n)
		for i := range n {
			if own.IsNull(i) {
				out.AppendNull()
			} else {
				convert(out, own.Cell(i))
			}
		}
	}
}
