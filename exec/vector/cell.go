package vector

import (
	"strings"

	"skep/sql/decimal"
	"skep/sql/types"
)

// Cell points at one value of a vector. It serves code that is generic over types; whole-vector loops are faster.
type Cell struct {
	Vec *Vector
	Row int
}

// Cell returns row i.
func (v *Vector) Cell(i int) Cell { return Cell{v, i} }

func (c Cell) flat() Cell {
	if c.Vec.Dict != nil {
		return Cell{c.Vec.Dict, int(c.Vec.Codes[c.Row])}
	}
	return c
}

// Type returns the value's type.
func (c Cell) Type() *types.Type { return c.Vec.Type }

// IsNull reports whether the value is NULL.
func (c Cell) IsNull() bool { return c.Vec.IsNull(c.Row) }

// Bool returns a BOOLEAN.
func (c Cell) Bool() bool { return c.Vec.Data[c.Row] != 0 }

// Int returns an integer, date, timestamp or ANSI interval.
func (c Cell) Int() int64 { return c.Vec.Int(c.Row) }

// Float returns a FLOAT or DOUBLE.
func (c Cell) Float() float64 { return c.Vec.Float(c.Row) }

// Decimal returns a DECIMAL's unscaled digits.
func (c Cell) Decimal() decimal.Int128 { return c.Vec.Decimal(c.Row) }

// Str returns a STRING, BINARY or VARIANT, without copying.
func (c Cell) Str() string { return c.Vec.Str(c.Row) }

// Interval returns a calendar interval.
func (c Cell) Interval() types.CalendarInterval { return Values[types.CalendarInterval](c.Vec)[c.Row] }

// Field returns field k of a struct.
func (c Cell) Field(k int) Cell {
	c = c.flat()
	return Cell{c.Vec.Children[k], c.Row}
}

// Elems returns an array's elements or a map's values.
func (c Cell) Elems() Span { return c.child(len(c.Vec.Children) - 1) }

// Keys returns a map's keys.
func (c Cell) Keys() Span { return c.child(0) }

func (c Cell) child(k int) Span {
	c = c.flat()
	return Span{c.Vec.Children[k], c.Vec.Offsets[c.Row], c.Vec.Offsets[c.Row+1]}
}

// Span is rows Lo to Hi-1 of a flat vector.
type Span struct {
	Vec    *Vector
	Lo, Hi int
}

// Len returns the number of rows.
func (s Span) Len() int { return s.Hi - s.Lo }

// At returns the i-th row, from 0.
func (s Span) At(i int) Cell { return Cell{s.Vec, s.Lo + i} }

// Value copies the cell out of its vector.
func (c Cell) Value() types.Value {
	if c.IsNull() {
		return types.Null
	}
	var elems []types.Value
	switch t := c.Type(); t.Kind {
	case types.KindFloat, types.KindDouble:
		return types.FloatValue(c.Float())
	case types.KindDecimal:
		return types.DecimalValue(c.Decimal())
	case types.KindString, types.KindBinary, types.KindVariant:
		return types.StringValue(strings.Clone(c.Str()))
	case types.KindInterval:
		return types.IntervalValue(c.Interval())
	case types.KindStruct:
		for k := range t.Fields {
			elems = append(elems, c.Field(k).Value())
		}
	case types.KindArray, types.KindMap:
		for i := range c.Elems().Len() {
			for k := range c.Vec.Children {
				elems = append(elems, c.child(k).At(i).Value())
			}
		}
	default:
		return types.IntValue(c.Int())
	}
	return types.ListValue(elems...)
}

// AppendValue adds a row to a flat vector.
func (v *Vector) AppendValue(x types.Value) {
	switch t := v.Type; {
	case x.IsNull():
		v.AppendNull()
	case t.IsFloating():
		v.AppendFloat(x.Float())
	case t.Kind == types.KindDecimal:
		v.AppendDecimal(x.Decimal())
	case t.Kind == types.KindInterval:
		Append(v, x.Interval())
	case t.IsNested():
		for i, elem := range x.Elems() {
			v.Children[i%len(v.Children)].AppendValue(elem)
		}
		v.EndRow()
	case v.width == 0:
		v.AppendStr(x.Str())
	default:
		v.AppendInt(x.Int())
	}
}

// Of returns a vector of the given values.
func Of(t *types.Type, values ...types.Value) *Vector {
	v := New(t)
	for _, x := range values {
		v.AppendValue(x)
	}
	return v
}
