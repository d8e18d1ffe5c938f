// Package coerce is the one table of which type becomes which, with ANSI mode on and off.
package coerce

import (
	"slices"
	"strings"

	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// To returns e as type t, through a cast in the session's mode that column names do not show. It checks nothing.
func To(e *plan.Expr, t *types.Type, env *plan.Env) *plan.Expr {
	if e.Type.Equal(t) {
		return e
	}
	cast := plan.Cast(e, t, env.CastMode(), env)
	if e.Type.Kind == types.KindVoid && e.Op == plan.OpLiteral {
		cast = plan.Null(t)
	}
	cast.Label = func() string { return plan.Pretty(e) }
	return cast
}

// All is To for each of exprs.
func All(exprs []*plan.Expr, t *types.Type, env *plan.Env) []*plan.Expr {
	cast := make([]*plan.Expr, len(exprs))
	for i, e := range exprs {
		cast[i] = To(e, t, env)
	}
	return cast
}

// Explicit returns the cast that a user wrote, or Spark's error if the mode forbids it. CHAR and VARCHAR become STRING.
func Explicit(e *plan.Expr, to *types.Type, mode plan.CastMode, env *plan.Env) (*plan.Expr, error) {
	if CanCast(e.Type, to, mode) {
		return plan.Cast(e, to.Unbound(), mode, env), nil
	}
	sub, advice := "CAST_WITHOUT_SUGGESTION", ""
	switch {
	case e.Type.Kind == types.KindDate && to.IsNumeric():
		sub, advice = "CAST_WITH_FUNC_SUGGESTION", " Use unix_date."
	case e.Type.IsNumeric() && to.Kind == types.KindDate:
		sub, advice = "CAST_WITH_FUNC_SUGGESTION", " Use date_from_unix_date."
	case mode == plan.CastANSI && CanCast(e.Type, to, plan.CastLegacy):
		sub, advice = "CAST_WITH_CONF_SUGGESTION", " It can with spark.sql.ansi.enabled=false."
	}
	return nil, sqlerr.DatatypeMismatch.Sub(sub).Errorf("%s, of type %s, cannot be cast to %s.%s", plan.Pretty(e), e.Type, to, advice)
}

const storePrefix = "store in "

// Store returns the cast of a value that is written to a column, whose overflow names the column.
func Store(e *plan.Expr, to *types.Type, mode plan.CastMode, env *plan.Env, column string) *plan.Expr {
	cast := plan.Cast(e, to, mode, env)
	cast.Name = storePrefix + column
	return cast
}

// StoredIn returns the column that Store made a cast for.
func StoredIn(cast *plan.Expr) (column string, ok bool) {
	return strings.CutPrefix(cast.Name, storePrefix)
}

// nested applies a rule for leaves to two types of the same shape.
func nested(from, to *types.Type, rule func(from, to *types.Type) bool) bool {
	return from.IsNested() && from.Kind == to.Kind && slices.EqualFunc(from.Children(), to.Children(), rule)
}

// SameShape reports whether two types differ at most in their fields' names.
func SameShape(a, b *types.Type) bool { return a.Equal(b) || nested(a, b, SameShape) }

func isExact(t *types.Type) bool { return t.IsIntegral() || t.Kind == types.KindDecimal }

// isAtomic is Spark's AtomicType.
func isAtomic(t *types.Type) bool {
	return t.Kind != types.KindVoid && t.Kind != types.KindInterval && !t.IsNested()
}

// CanCast reports whether CAST or TRY_CAST may be written from one type to another.
func CanCast(from, to *types.Type, mode plan.CastMode) bool {
	legacy := mode == plan.CastLegacy
	switch {
	case from.Kind == types.KindVoid || to.Kind == types.KindString:
		return true
	case to.Kind == types.KindVariant:
		return !from.Contains(func(t *types.Type) bool {
			return t.Kind == types.KindStruct || t.Kind == types.KindMap || t.Kind == types.KindInterval || t.IsANSIInterval()
		})
	case from.IsNested():
		if from.Kind == types.KindMap && to.Kind == types.KindMap && mode != plan.CastANSI && mayGiveNull(from.Key, to.Key) {
			return false
		}
		return nested(from, to, func(a, b *types.Type) bool { return CanCast(a, b, mode) })
	case from.Kind == to.Kind || from.Kind == types.KindVariant:
		return true
	case from.Kind == types.KindString:
		return to.Kind != types.KindVoid && !to.IsNested()
	}
	oldStyle := legacy && (from.Kind == types.KindDate || from.Kind == types.KindTimestamp)
	switch to.Kind {
	case types.KindBinary:
		return legacy && from.IsIntegral()
	case types.KindBoolean:
		return from.IsNumeric() || oldStyle
	case types.KindTimestamp:
		return from.IsDatetime() || from.IsNumeric() || legacy && from.Kind == types.KindBoolean
	case types.KindDate, types.KindTimestampNTZ:
		return from.IsDatetime()
	case types.KindYearMonth, types.KindDayTime:
		return isExact(from)
	}
	return to.IsNumeric() && (from.IsNumeric() || from.Kind == types.KindBoolean || from.Kind == types.KindTimestamp ||
		oldStyle || from.IsANSIInterval() && isExact(to))
}

// mayGiveNull reports whether a lenient cast can turn a value into NULL, which a map's key must not be.
func mayGiveNull(from, to *types.Type) bool {
	switch {
	case CanUpCast(from, to) || to.Kind == types.KindString:
		return false
	case from.Kind == types.KindString:
		return to.Kind != types.KindBinary
	case isExact(from) && to.Kind == types.KindDecimal:
		return whole(to) <= whole(DecimalFor(from))
	}
	return to.Kind == types.KindDecimal || from.IsFloating() && !to.IsFloating() || from.IsDatetime() != to.IsDatetime()
}

// CanUpCast reports whether every value of one type has a value in another, as views and strict inserts need.
func CanUpCast(from, to *types.Type) bool {
	switch {
	case from.Equal(to) || from.Kind == types.KindVoid:
		return true
	case to.Kind == types.KindString:
		return !from.IsNested()
	case from.Kind == types.KindDecimal || to.Kind == types.KindDecimal:
		return isExact(from) && isExact(to) && holds(DecimalFor(to), DecimalFor(from)) &&
			(to.Kind == types.KindDecimal || from.Precision < DecimalFor(to).Precision)
	case from.IsNumeric() && to.IsNumeric():
		return from.Kind < to.Kind
	case from.IsDatetime() && to.IsDatetime():
		return to.Kind != types.KindDate
	case from.IsANSIInterval():
		return from.Kind == to.Kind
	}
	return from.Kind == types.KindTimestamp && to.Kind == types.KindBigInt ||
		from.Kind == types.KindBigInt && to.Kind == types.KindTimestamp || nested(from, to, CanUpCast)
}

// CanStore reports whether the ANSI store assignment policy lets a column of one type take values of another.
func CanStore(from, to *types.Type) bool {
	return from.Kind == types.KindVoid || !from.IsNested() && (from.Kind == to.Kind || to.Kind == types.KindString) ||
		from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime() || nested(from, to, CanStore)
}

// Orderable reports whether values of t can be compared and sorted.
func Orderable(t *types.Type) bool {
	return !t.Contains(func(part *types.Type) bool {
		return part.Kind == types.KindMap || part.Kind == types.KindInterval || part.Kind == types.KindVariant
	})
}
