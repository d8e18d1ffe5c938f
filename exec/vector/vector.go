// Package vector holds columns of values, the unit in which all query work is done.
//
// A vector is reused: its owner resets and refills it, and everyone else only reads it, for the
// length of the call that it was lent for. Strings read from it point into its memory.
package vector

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"skep/sql/decimal"
	"skep/sql/types"
)

// Size is the usual most rows in a batch. Code must cope with any length.
const Size = 2048

// Fixed lists the Go types of fixed-width values. DATE and year-month intervals are int32; timestamps
// and day-time intervals are int64; DECIMAL is int64, or Int128 in a Wide vector; VOID is bool.
type Fixed interface {
	Number | ~bool | decimal.Int128 | types.CalendarInterval
}

// Integer lists the Go types of whole numbers.
type Integer interface {
	~int8 | ~int16 | ~int32 | ~int64
}

// Number lists the Go types with built-in arithmetic.
type Number interface {
	Integer | ~float32 | ~float64
}

// Vector is a column. Fixed-width types are always flat. Strings and nested types are flat, or in
// dictionary form, where row i is row Codes[i] of Dict; Str and Cell read both alike.
type Vector struct {
	Type *types.Type

	// Nulls holds the NULL rows, in either form. What such a row's slot holds is unspecified.
	Nulls Bitmap

	// Wide marks a DECIMAL held in 128 bits. The data decides the width, not the precision.
	Wide bool

	// Const says that all rows are the same. They are all present, so a kernel may ignore it.
	Const bool

	// Dict is flat. Every code is one of its rows, even in a NULL row.
	Dict  *Vector
	Codes []int32

	// Offsets delimits each row's bytes, or its rows in Children. It starts with 0.
	Offsets []int

	// Children are flat: an array's elements, a map's keys and values, or a struct's fields.
	Children []*Vector

	// Coded, if not nil, has the same rows in dictionary form. A reader sets it on a finished child, which must be flat.
	Coded *Vector

	// Data holds the fixed-width values, or all strings' bytes.
	Data []byte

	n      int
	width  int // of a value; 0 for strings and nested types
	stamp  uint64
	hashed *entryHashes // if it is sealed
}

var widths = [...]int{
	types.KindVoid: 1, types.KindBoolean: 1, types.KindTinyInt: 1, types.KindSmallInt: 2, types.KindInt: 4,
	types.KindBigInt: 8, types.KindFloat: 4, types.KindDouble: 8, types.KindDecimal: 8, types.KindDate: 4,
	types.KindTimestamp: 8, types.KindTimestampNTZ: 8, types.KindYearMonth: 4, types.KindDayTime: 8,
	types.KindInterval: 16, types.KindVariant: 0,
}

// New returns an empty, flat vector.
func New(t *types.Type) *Vector {
	v := &Vector{Type: t}
	for _, child := range t.Children() {
		v.Children = append(v.Children, New(child))
	}
	v.Reset()
	return v
}

// WidthOf returns the Width of a new vector of type t.
func WidthOf(t *types.Type) int { return widths[t.Kind] }

// Reset makes v empty, flat and narrow, and keeps its memory.
func (v *Vector) Reset() {
	v.n, v.width, v.stamp, v.hashed = 0, widths[v.Type.Kind], 0, nil
	v.Wide, v.Const, v.Dict, v.Coded = false, false, nil, nil
	v.Nulls, v.Data, v.Codes = v.Nulls[:0], v.Data[:0], v.Codes[:0]
	if v.width == 0 && v.Type.Kind != types.KindStruct {
		v.Offsets = append(v.Offsets[:0], 0)
	}
	for _, child := range v.Children {
		child.Reset()
	}
}

// Len returns the number of rows.
func (v *Vector) Len() int { return v.n }

// Width returns the bytes in one value, or 0 for strings and nested types.
func (v *Vector) Width() int { return v.width }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Nulls.Has(i) }

// HasNulls is false only if no row is NULL.
func (v *Vector) HasNulls() bool { return len(v.Nulls) > 0 }

// Values returns the values of a fixed-width vector. T must have the vector's width.
func Values[T Fixed](v *Vector) []T {
	var zero T
	if int(unsafe.Sizeof(zero)) != v.width {
		panic("vector: values read at the wrong width")
	}
	if v.n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), v.n)
}

// Resize gives a fixed-width vector n rows and returns its values. Added ones are for the caller to set.
func Resize[T Fixed](v *Vector, n int) []T {
	v.SetLen(n)
	return Values[T](v)
}

// SetLen is Resize for any fixed width, or for a nested vector whose children and offsets the caller sets.
func (v *Vector) SetLen(n int) {
	v.Data = Sized(v.Data, n*v.width)
	v.n = n
}

// Widen turns a narrow DECIMAL vector into a Wide one.
func (v *Vector) Widen() {
	if v.Wide {
		return
	}
	narrow := Values[int64](v)
	v.Wide, v.width = true, 16
	wide := Resize[decimal.Int128](v, v.n)
	for i, x := range slices.Backward(narrow) { // backward, as both may share memory
		wide[i] = decimal.FromInt64(x)
	}
}

// Str returns row i of a STRING, BINARY or VARIANT vector, without copying.
func (v *Vector) Str(i int) string {
	if v.Dict != nil {
		v, i = v.Dict, int(v.Codes[i])
	}
	b := v.Data[v.Offsets[i]:v.Offsets[i+1]]
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Decimal returns row i of a DECIMAL vector of either width.
func (v *Vector) Decimal(i int) decimal.Int128 {
	if v.Wide {
		return Values[decimal.Int128](v)[i]
	}
	return decimal.FromInt64(Values[int64](v)[i])
}

// Int returns row i of a vector of integers, dates, timestamps, ANSI intervals or booleans.
func (v *Vector) Int(i int) int64 {
	switch v.width {
	case 1:
		return int64(int8(v.Data[i]))
	case 2:
		return int64(Values[int16](v)[i])
	case 4:
		return int64(Values[int32](v)[i])
	}
	return Values[int64](v)[i]
}

// Float returns row i of a FLOAT or DOUBLE vector.
func (v *Vector) Float(i int) float64 {
	if v.width == 4 {
		return float64(Values[float32](v)[i])
	}
	return Values[float64](v)[i]
}

// SetDict turns an empty vector into n rows over dict, and returns the codes for the caller to set.
func (v *Vector) SetDict(dict *Vector, n int) []int32 {
	v.Dict, v.n = dict, n
	v.Codes = Sized(v.Codes, n)
	return v.Codes
}

var stamps atomic.Uint64

// Seal promises that v will not change until it is reset, so work done on it as a dictionary can be kept.
func (v *Vector) Seal() { v.stamp, v.hashed = stamps.Add(1), new(entryHashes) }

// Stamp identifies the contents of a sealed vector. It is 0 for any other.
func (v *Vector) Stamp() uint64 { return v.stamp }

// Bytes returns the memory that v owns.
func (v *Vector) Bytes() int64 {
	size := int64(cap(v.Data) + 8*cap(v.Offsets) + 8*cap(v.Nulls) + 4*cap(v.Codes))
	for _, child := range v.Children {
		size += child.Bytes()
	}
	return size
}

// ResizeStrings gives an empty string vector n rows, and returns their bytes and the end of each for the caller
// to set. If fewer bytes are used, Truncate(n) must follow.
func (v *Vector) ResizeStrings(n, bytes int) (data []byte, ends []int) {
	v.n, v.Data, v.Offsets = n, Sized(v.Data, bytes), Sized(v.Offsets, n+1)
	return v.Data, v.Offsets[1:]
}
