package coerce

import (
	"slices"
	"strings"

	"skep/sql/plan"
	"skep/sql/types"
)

// A join finds the type in which two others meet, or nil.
type join func(a, b *types.Type, env *plan.Env) *types.Type

// Tightest returns the type that holds both without changing what a value means, or nil.
func Tightest(a, b *types.Type, env *plan.Env) *types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindVoid || a.Equal(b):
		return b
	case a.Kind == types.KindString && b.Kind == types.KindString && a.Collation == b.Collation:
		return a.Unbound()
	case b.Kind == types.KindDecimal:
		if a.IsIntegral() && holds(b, DecimalFor(a)) {
			return b
		}
	case a.IsNumeric() && b.IsNumeric():
		if env.ANSI && b.Kind == types.KindFloat {
			return types.Double
		}
		return b
	case a.IsDatetime() && b.IsDatetime():
		if a.Kind == types.KindDate {
			return b
		}
		return types.Timestamp
	case a.IsANSIInterval() && a.Kind == b.Kind:
		return types.IntervalOf(min(a.Start, b.Start), max(a.End, b.End))
	}
	return joinNested(a, b, env, Tightest)
}

func joinNested(a, b *types.Type, env *plan.Env, rule join) *types.Type {
	left, right := a.Children(), b.Children()
	if !a.IsNested() || a.Kind != b.Kind || len(left) != len(right) {
		return nil
	}
	for i := range left {
		if left[i] = rule(left[i], right[i], env); left[i] == nil {
			return nil
		}
	}
	switch a.Kind {
	case types.KindArray:
		return types.ArrayOf(left[0])
	case types.KindMap:
		if mayGiveNull(a.Key, left[0]) || mayGiveNull(b.Key, left[0]) {
			return nil
		}
		return types.MapOf(left[0], left[1])
	}
	fields := make([]types.Field, len(left))
	for i, f := range a.Fields {
		if other := b.Fields[i].Name; f.Name != other && (env.CaseSensitive || !strings.EqualFold(f.Name, other)) {
			return nil
		}
		fields[i] = types.Field{Name: f.Name, Type: left[i]}
	}
	return types.StructOf(fields...)
}

// WiderWithoutStrings is Wider, except that a string meets only a string.
func WiderWithoutStrings(a, b *types.Type, env *plan.Env) *types.Type {
	if t := Tightest(a, b, env); t != nil {
		return t
	}
	switch {
	case isExact(a) && isExact(b):
		return widerDecimal(DecimalFor(a), DecimalFor(b))
	case a.IsNumeric() && b.IsNumeric():
		return types.Double
	}
	return joinNested(a, b, env, WiderWithoutStrings)
}

// Wider returns the type in which two meet in a UNION, a CASE or an IN, or nil.
func Wider(a, b *types.Type, env *plan.Env) *types.Type {
	if a.IsNested() && b.IsNested() {
		return joinNested(a, b, env, Wider)
	}
	if t := WiderWithoutStrings(a, b, env); t != nil {
		return t
	}
	if b.Kind == types.KindString {
		a, b = b, a
	}
	switch {
	case a.Kind != types.KindString || b.Kind == types.KindString || !isAtomic(b):
		return nil
	case !env.ANSI:
		if b.Kind == types.KindBinary || b.Kind == types.KindBoolean {
			return nil
		}
		return a.Unbound()
	case b.IsIntegral():
		return types.BigInt
	case b.IsNumeric():
		return types.Double
	case b.IsANSIInterval():
		return nil
	}
	return b
}

// Common is Wider for a list. That of none is VOID.
func Common(list []*types.Type, env *plan.Env) *types.Type {
	common := types.Void
	if !env.ANSI { // a string takes in types that do not meet each other, so it goes first
		if i := slices.IndexFunc(list, hasString); i >= 0 {
			common = list[i]
		}
	}
	for _, t := range list {
		if common = Wider(common, t, env); common == nil {
			return nil
		}
	}
	return common
}

func hasString(t *types.Type) bool {
	return t.Kind == types.KindString || t.Kind == types.KindArray && hasString(t.Elem)
}

// TypesOf returns the expressions' types.
func TypesOf(exprs []*plan.Expr) []*types.Type {
	list := make([]*types.Type, len(exprs))
	for i, e := range exprs {
		list[i] = e.Type
	}
	return list
}

// Comparison returns the type in which two operands are compared, or nil. Equality is =, != or <=>.
func Comparison(left, right *plan.Expr, equality bool, env *plan.Env) *types.Type {
	a, b := left.Type, right.Type
	switch {
	case SameShape(a, b):
		return a
	case isExact(a) && isExact(b) && (a.Kind == types.KindDecimal || b.Kind == types.KindDecimal):
		return widerDecimal(DecimalOperand(left), DecimalOperand(right))
	case a.IsNumeric() && b.IsNumeric():
		return Wider(a, b, env)
	case b.Kind == types.KindString || b.Kind == types.KindBoolean && a.Kind != types.KindString:
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindString && b.Kind != types.KindString && isAtomic(b):
		switch {
		case b.IsANSIInterval():
			return nil
		case b.Kind == types.KindDecimal:
			return types.Double
		case env.ANSI:
			return Wider(a, b, env)
		}
		return b
	case a.Kind == types.KindBoolean && b.IsNumeric() && equality && !env.ANSI:
		return b
	}
	return Tightest(a, b, env)
}
