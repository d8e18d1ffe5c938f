package coerce

import (
	"slices"
	"strings"

	"skep/sql/plan"
	"skep/sql/types"
)

// Want is what a parameter accepts: any of some types or families of types, the first preferred.
type Want []choice

type choice struct {
	name    string
	typ     *types.Type            // the type itself, or a family's default
	accepts func(*types.Type) bool // nil for a single type
	from    func(*types.Type) bool // what else becomes a family's default
}

func family(name string, usual *types.Type, accepts, from func(*types.Type) bool) Want {
	return Want{{name, usual, accepts, from}}
}

func is(kinds ...types.Kind) func(*types.Type) bool {
	return func(t *types.Type) bool { return slices.Contains(kinds, t.Kind) }
}

// The families.
var (
	Anything     = family("any type", types.Void, func(*types.Type) bool { return true }, is())
	Numeric      = family("a number", types.Double, (*types.Type).IsNumeric, is(types.KindString))
	Integral     = family("an integer", types.Int, (*types.Type).IsIntegral, is())
	AnyDecimal   = family("DECIMAL", types.DecimalOf(38, 18), is(types.KindDecimal), is(types.KindString))
	AnyTimestamp = family("TIMESTAMP", types.Timestamp, is(types.KindTimestamp, types.KindTimestampNTZ), is(types.KindString, types.KindDate))
	AnyYearMonth = family("a year-month interval", types.YearMonth, is(types.KindYearMonth), is())
	AnyDayTime   = family("a day-time interval", types.DayTime, is(types.KindDayTime), is())
	AnyArray     = family("an array", nil, is(types.KindArray), is())
	AnyMap       = family("a map", nil, is(types.KindMap), is())
	AnyStruct    = family("a struct", nil, is(types.KindStruct), is())
)

// Type wants any of the given types.
func Type(list ...*types.Type) Want {
	want := make(Want, len(list))
	for i, t := range list {
		want[i].typ = t
	}
	return want
}

// OneOf wants what any of wants does.
func OneOf(wants ...Want) Want { return slices.Concat(wants...) }

func (w Want) String() string {
	names := make([]string, len(w))
	for i, c := range w {
		if names[i] = c.name; c.accepts == nil {
			names[i] = c.typ.String()
		}
	}
	return strings.Join(names, " or ")
}

// Accepts reports whether t needs no cast.
func (w Want) Accepts(t *types.Type) bool {
	return slices.ContainsFunc(w, func(c choice) bool {
		if c.accepts != nil {
			return c.accepts(t)
		}
		return c.typ.Equal(t) || c.typ.Kind == types.KindString && t.Kind == types.KindString
	})
}

// Implicit returns the type to which an argument of type t is cast to meet a want, or nil if there is none.
func Implicit(t *types.Type, want Want, env *plan.Env) *types.Type {
	if want.Accepts(t) {
		return t
	}
	for _, c := range want {
		switch {
		case c.typ == nil:
		case t.Kind == types.KindVoid:
			return c.typ
		case c.accepts == nil:
			if converts(t, c.typ, env) {
				return c.typ
			}
		case c.from(t):
			return c.typ
		case c.typ.Kind == types.KindDecimal && t.IsNumeric():
			return DecimalFor(t)
		}
	}
	return nil
}

func converts(from, to *types.Type, env *plan.Env) bool {
	switch {
	case from.Kind == types.KindString && to.Kind != types.KindString:
		return env.ANSI && isAtomic(to) || to.IsNumeric() || to.IsDatetime() || to.Kind == types.KindBinary
	case from.IsNested():
		return nested(from, to, func(a, b *types.Type) bool { return converts(a, b, env) })
	case from.Kind == types.KindInterval && !env.ANSI:
		return to.Kind == types.KindInterval
	}
	return CanStore(from, to)
}
