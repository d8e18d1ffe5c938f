package types

import (
	"math"
	"slices"

	"skep/sql/decimal"
)

// CalendarInterval is a value of the legacy INTERVAL type, whose parts do not convert into each other.
type CalendarInterval struct {
	Months, Days int32
	Micros       int64
}

// Value is one value of a type that is known from context: a literal, a statistic, a partition's key.
// Rows are never processed as Values. The zero Value is NULL.
type Value struct {
	valid  bool
	lo, hi int64
	text   string
	elems  []Value
}

// Null is the NULL of every type.
var Null Value

// BoolValue returns a BOOLEAN.
func BoolValue(b bool) Value {
	if b {
		return IntValue(1)
	}
	return IntValue(0)
}

// IntValue returns a value of an integer, date, timestamp or ANSI interval type.
func IntValue(i int64) Value { return Value{valid: true, lo: i, hi: i >> 63} }

// FloatValue returns a FLOAT or a DOUBLE.
func FloatValue(f float64) Value { return Value{valid: true, lo: int64(math.Float64bits(f))} }

// DecimalValue returns a DECIMAL from its unscaled digits.
func DecimalValue(d decimal.Int128) Value { return Value{valid: true, lo: int64(d.Lo), hi: d.Hi} }

// StringValue returns a STRING, a BINARY or an encoded VARIANT.
func StringValue(s string) Value { return Value{valid: true, text: s} }

// IntervalValue returns a calendar interval.
func IntervalValue(c CalendarInterval) Value {
	return Value{valid: true, lo: c.Micros, hi: int64(c.Months)<<32 | int64(uint32(c.Days))}
}

// ListValue returns an array of the elements, a struct of the fields, or a map of alternating keys and values.
func ListValue(elems ...Value) Value { return Value{valid: true, elems: elems} }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return !v.valid }

// Bool undoes BoolValue. NULL gives false.
func (v Value) Bool() bool { return v.lo != 0 }

// Int undoes IntValue.
func (v Value) Int() int64 { return v.lo }

// Float undoes FloatValue.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.lo)) }

// Decimal undoes DecimalValue, and widens an IntValue.
func (v Value) Decimal() decimal.Int128 { return decimal.Int128{Lo: uint64(v.lo), Hi: v.hi} }

// Str undoes StringValue.
func (v Value) Str() string { return v.text }

// Interval undoes IntervalValue.
func (v Value) Interval() CalendarInterval {
	return CalendarInterval{Months: int32(v.hi >> 32), Days: int32(v.hi), Micros: v.lo}
}

// Elems undoes ListValue.
func (v Value) Elems() []Value { return v.elems }

// Identical reports whether two values have the same bits, which is stricter than SQL's equality.
func (v Value) Identical(w Value) bool {
	return v.valid == w.valid && v.lo == w.lo && v.hi == w.hi && v.text == w.text &&
		slices.EqualFunc(v.elems, w.elems, Value.Identical)
}
