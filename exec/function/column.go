package function

import (
	"unsafe"

	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/types"
)

// The Go types of SQL types that have none of their own.
type (
	// Binary is a BINARY.
	Binary string
	// Date is a DATE.
	Date int32
	// Timestamp is a TIMESTAMP.
	Timestamp int64
	// Wall is a TIMESTAMP_NTZ.
	Wall int64
	// Months is a year-month interval.
	Months int32
	// Micros is a day-time interval.
	Micros int64
)

// Value lists the Go types that adapters pass and return. A Cell is an argument of any type.
type Value interface {
	vector.Number | bool | ~string | types.CalendarInterval | vector.Cell
}

// typeOf returns nil for a Cell.
func typeOf[T Value]() *types.Type {
	switch any((*T)(nil)).(type) {
	case *bool:
		return types.Boolean
	case *int8:
		return types.TinyInt
	case *int16:
		return types.SmallInt
	case *int32:
		return types.Int
	case *int64:
		return types.BigInt
	case *float32:
		return types.Float
	case *float64:
		return types.Double
	case *string:
		return types.String
	case *Binary:
		return types.Binary
	case *Date:
		return types.Date
	case *Timestamp:
		return types.Timestamp
	case *Wall:
		return types.TimestampNTZ
	case *Months:
		return types.YearMonth
	case *Micros:
		return types.DayTime
	case *types.CalendarInterval:
		return types.Interval
	}
	return nil
}

func wantOf[T Value]() coerce.Want {
	switch t := typeOf[T](); t {
	case nil:
		return coerce.Anything
	case types.YearMonth:
		return coerce.AnyYearMonth
	case types.DayTime:
		return coerce.AnyDayTime
	default:
		return coerce.Type(t)
	}
}

// view reads a slice as one of another type with the same layout.
func view[T, U any](s []U, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// column presents any vector as a slice, so that one loop serves all types.
type column[T Value] struct{ scratch []T }

func (c *column[T]) read(v *vector.Vector, n int) []T {
	if _, isCell := any((*T)(nil)).(*vector.Cell); isCell {
		c.scratch = vector.Sized(c.scratch, n)
		cells := view[vector.Cell](c.scratch, n)
		for i := range cells {
			cells[i] = v.Cell(i)
		}
		return c.scratch
	}
	if v.Width() > 0 {
		return view[T](v.Data, n)
	}
	c.scratch = vector.Sized(c.scratch, n)
	texts := view[string](c.scratch, n)
	for i := range texts {
		texts[i] = v.Str(i)
	}
	return c.scratch
}

// open returns where to put n results. Strings reach the vector on close.
func (c *column[T]) open(out *vector.Vector, n int) []T {
	switch out.Width() {
	case 0:
		c.scratch = vector.Sized(c.scratch, n)
		clear(c.scratch)
		return c.scratch
	case 1:
		vector.Resize[int8](out, n)
	case 2:
		vector.Resize[int16](out, n)
	case 4:
		vector.Resize[int32](out, n)
	case 8:
		vector.Resize[int64](out, n)
	default:
		vector.Resize[types.CalendarInterval](out, n)
	}
	if out.HasNulls() {
		clear(out.Data)
	}
	return view[T](out.Data, n)
}

func (c *column[T]) close(out *vector.Vector) {
	if out.Width() == 0 {
		for _, s := range view[string](c.scratch, len(c.scratch)) {
			out.AppendStr(s)
		}
	}
}

// InheritNulls makes out NULL wherever an argument is.
func InheritNulls(out *vector.Vector, args []*vector.Vector) {
	for _, arg := range args {
		out.Nulls.Union(arg.Nulls)
	}
}

// AsCalendar reads an interval of any of the three kinds.
func AsCalendar(c vector.Cell) types.CalendarInterval {
	switch c.Type().Kind {
	case types.KindYearMonth:
		return types.CalendarInterval{Months: int32(c.Int())}
	case types.KindDayTime:
		return types.CalendarInterval{Days: int32(c.Int() / datetime.Day), Micros: c.Int() % datetime.Day}
	}
	return c.Interval()
}
