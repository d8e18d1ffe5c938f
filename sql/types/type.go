// Package types describes Spark's data types and single values of them.
package types

import "slices"

// Kind is a type's family.
type Kind uint8

// The kinds. Numeric ones are in the order in which they widen, DECIMAL apart.
const (
	KindVoid Kind = iota
	KindBoolean
	KindTinyInt
	KindSmallInt
	KindInt
	KindBigInt
	KindFloat
	KindDouble
	KindDecimal
	KindString
	KindBinary
	KindDate         // days from 1970-01-01
	KindTimestamp    // microseconds from the epoch
	KindTimestampNTZ // microseconds from 1970-01-01 00:00 on the wall clock
	KindYearMonth    // months
	KindDayTime      // microseconds
	KindInterval     // a CalendarInterval
	KindArray
	KindMap
	KindStruct
	KindVariant
)

// Unit is a field of a year-month or day-time interval.
type Unit uint8

// The units, largest first.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

// Bound says whether a string type was declared with a length.
type Bound uint8

// The string declarations.
const (
	Unbounded Bound = iota
	Char
	Varchar
)

// MaxPrecision is the most digits that a DECIMAL holds.
const MaxPrecision = 38

// Type is a data type. It is immutable; compare with Equal, not by pointer.
type Type struct {
	Kind             Kind
	Start, End       Unit   // year-month and day-time intervals
	Bound            Bound  // strings
	Length           int    // CHAR and VARCHAR
	Collation        string // strings; empty is UTF8_BINARY
	Precision, Scale int    // decimals
	Key              *Type  // maps
	Elem             *Type  // an array's elements, a map's values
	Fields           []Field
}

// Field is a member of a struct or a column of a table.
type Field struct {
	Name    string
	Type    *Type
	NotNull bool // as declared; nothing infers it
	Comment string
}

// The types without parameters, and the widest of each interval family.
var (
	Void         = &Type{Kind: KindVoid}
	Boolean      = &Type{Kind: KindBoolean}
	TinyInt      = &Type{Kind: KindTinyInt}
	SmallInt     = &Type{Kind: KindSmallInt}
	Int          = &Type{Kind: KindInt}
	BigInt       = &Type{Kind: KindBigInt}
	Float        = &Type{Kind: KindFloat}
	Double       = &Type{Kind: KindDouble}
	String       = &Type{Kind: KindString}
	Binary       = &Type{Kind: KindBinary}
	Date         = &Type{Kind: KindDate}
	Timestamp    = &Type{Kind: KindTimestamp}
	TimestampNTZ = &Type{Kind: KindTimestampNTZ}
	YearMonth    = IntervalOf(Year, Month)
	DayTime      = IntervalOf(Day, Second)
	Interval     = &Type{Kind: KindInterval}
	Variant      = &Type{Kind: KindVariant}
)

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) *Type {
	return &Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// IntervalOf returns INTERVAL start TO end; both units are of one family.
func IntervalOf(start, end Unit) *Type {
	if start <= Month {
		return &Type{Kind: KindYearMonth, Start: start, End: end}
	}
	return &Type{Kind: KindDayTime, Start: start, End: end}
}

// ArrayOf returns ARRAY<elem>.
func ArrayOf(elem *Type) *Type { return &Type{Kind: KindArray, Elem: elem} }

// MapOf returns MAP<key, value>.
func MapOf(key, value *Type) *Type { return &Type{Kind: KindMap, Key: key, Elem: value} }

// StructOf returns a STRUCT of the fields.
func StructOf(fields ...Field) *Type { return &Type{Kind: KindStruct, Fields: fields} }

// IsIntegral reports whether t is one of the four integer types.
func (t *Type) IsIntegral() bool { return t.Kind >= KindTinyInt && t.Kind <= KindBigInt }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t *Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumeric reports whether t is an integer, floating or decimal type.
func (t *Type) IsNumeric() bool { return t.Kind >= KindTinyInt && t.Kind <= KindDecimal }

// IsDatetime reports whether t is DATE or one of the timestamps.
func (t *Type) IsDatetime() bool { return t.Kind >= KindDate && t.Kind <= KindTimestampNTZ }

// IsANSIInterval reports whether t is a year-month or day-time interval.
func (t *Type) IsANSIInterval() bool { return t.Kind == KindYearMonth || t.Kind == KindDayTime }

// IsNested reports whether t is an array, a map or a struct.
func (t *Type) IsNested() bool { return t.Kind >= KindArray && t.Kind <= KindStruct }

// IsCounted reports whether t's values are integers that compare as t does:
// integers, dates, timestamps and ANSI intervals.
func (t *Type) IsCounted() bool { return t.IsIntegral() || t.IsDatetime() || t.IsANSIInterval() }

// Children returns the types directly within t: the element, the key and the value, or the fields'.
func (t *Type) Children() []*Type {
	switch t.Kind {
	case KindArray:
		return []*Type{t.Elem}
	case KindMap:
		return []*Type{t.Key, t.Elem}
	}
	var children []*Type
	for _, f := range t.Fields {
		children = append(children, f.Type)
	}
	return children
}

// Contains reports whether t, or any type within it, satisfies match.
func (t *Type) Contains(match func(*Type) bool) bool {
	return match(t) || slices.ContainsFunc(t.Children(), func(c *Type) bool { return c.Contains(match) })
}

// MapLeaves returns t with every type that is not nested replaced by f's result.
func (t *Type) MapLeaves(f func(*Type) *Type) *Type {
	switch t.Kind {
	case KindArray:
		return ArrayOf(t.Elem.MapLeaves(f))
	case KindMap:
		return MapOf(t.Key.MapLeaves(f), t.Elem.MapLeaves(f))
	case KindStruct:
		fields := slices.Clone(t.Fields)
		for i := range fields {
			fields[i].Type = fields[i].Type.MapLeaves(f)
		}
		return StructOf(fields...)
	}
	return f(t)
}

// Unbound returns t with CHAR and VARCHAR replaced by STRING, as expressions see them.
func (t *Type) Unbound() *Type {
	return t.MapLeaves(func(leaf *Type) *Type {
		if leaf.Bound == Unbounded {
			return leaf
		}
		return &Type{Kind: KindString, Collation: leaf.Collation}
	})
}

// Equal reports whether two types are the same, apart from fields' comments and NOT NULL.
func (t *Type) Equal(u *Type) bool {
	if t == u {
		return true
	}
	if t == nil || u == nil {
		return false
	}
	return t.Kind == u.Kind && t.Start == u.Start && t.End == u.End &&
		t.Bound == u.Bound && t.Length == u.Length && t.Collation == u.Collation &&
		t.Precision == u.Precision && t.Scale == u.Scale && t.Key.Equal(u.Key) && t.Elem.Equal(u.Elem) &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// IsWord reports whether every value of t fits an int64 that compares as t does.
func (t *Type) IsWord() bool { return t.IsCounted() || t.Kind == KindDecimal && t.Precision <= 18 }
