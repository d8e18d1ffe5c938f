package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
)

func (o *optimizer) simplifyAll(root plan.Node) plan.Node {
	return plan.Transform(root, func(n plan.Node) plan.Node {
		return o.plainConditions(plan.MapExprs(n, func(e *plan.Expr) *plan.Expr { return e.Rewrite(o.simplify) }))
	})
}

// simplify rewrites an expression whose operands are already simple.
func (o *optimizer) simplify(e *plan.Expr) *plan.Expr {
	if e.Op == plan.OpLiteral || e.Op == plan.OpColumn {
		return e
	}
	// An expression that raises stays as it is: it may sit in a branch that no row takes.
	if e.Op < plan.OpLambda && !e.Type.IsNested() && e.Foldable() {
		if value, err := o.env.Library.Fold(e); err == nil {
			return plan.Literal(e.Type, value)
		}
	}
	switch e.Op {
	case plan.OpAnd:
		return simplifyConnective(e, plan.Conjuncts(e), plan.False, plan.And)
	case plan.OpOr:
		return listEqualities(factorOr(simplifyConnective(e, plan.Disjuncts(e), plan.True, plan.Or)))
	case plan.OpNot:
		if negated, ok := negate(e.Args[0]); ok {
			return negated
		}
	case plan.OpCast:
		if e.Args[0].Type.Equal(e.Type) {
			return e.Args[0]
		} else if e.Type.Kind == types.KindDate {
			return withoutText(e)
		}
	case plan.OpCase:
		return simplifyCase(e)
	case plan.OpIn:
		return o.unwrapCast(e)
	}
	if e.Op.IsComparison() {
		return o.simplifyComparison(e)
	}
	return e
}

func isNullLiteral(e *plan.Expr) bool { return e.Op == plan.OpLiteral && e.Value.IsNull() }

func simplifyConnective(e *plan.Expr, terms []*plan.Expr, decisive *plan.Expr, connect func(...*plan.Expr) *plan.Expr) *plan.Expr {
	var distinct plan.ExprSet
	for _, term := range terms {
		if term.Equal(decisive) {
			return decisive
		}
		distinct.Add(term)
	}
	if slices.Equal(distinct.List, e.Args) {
		return e
	}
	return connect(distinct.List...)
}

// factorOr takes out the terms that all alternatives have: (a AND b) OR (a AND c) is a AND (b OR c).
// A join's key often hides there.
func factorOr(e *plan.Expr) *plan.Expr {
	if e.Op != plan.OpOr || e.Volatile() {
		return e
	}
	common := plan.Conjuncts(e.Args[0])
	for _, alternative := range e.Args[1:] {
		terms := plan.Conjuncts(alternative)
		if common, _ = divide(common, func(c *plan.Expr) bool { return slices.ContainsFunc(terms, c.Equal) }); len(common) == 0 {
			return e
		}
	}
	rests := make([]*plan.Expr, len(e.Args))
	for i, alternative := range e.Args {
		_, rest := divide(plan.Conjuncts(alternative), func(term *plan.Expr) bool { return slices.ContainsFunc(common, term.Equal) })
		if len(rest) == 0 {
			return plan.And(common...)
		}
		rests[i] = plan.And(rest...)
	}
	return plan.And(append(common, plan.Or(rests...))...)
}

// opposites holds for NaN too, as Spark orders it like any other value.
var opposites = map[plan.Op]plan.Op{
	plan.OpEq: plan.OpNe, plan.OpNe: plan.OpEq, plan.OpLt: plan.OpGe, plan.OpGe: plan.OpLt, plan.OpGt: plan.OpLe, plan.OpLe: plan.OpGt,
	plan.OpIsNull: plan.OpIsNotNull, plan.OpIsNotNull: plan.OpIsNull, plan.OpAnd: plan.OpOr, plan.OpOr: plan.OpAnd,
}

// negate returns NOT e with the NOT moved inward, if it can be.
func negate(e *plan.Expr) (*plan.Expr, bool) {
	if e.Op == plan.OpNot {
		return e.Args[0], true
	}
	opposite, ok := opposites[e.Op]
	if !ok {
		return nil, false
	}
	args := slices.Clone(e.Args)
	for i := 0; i < len(args) && (opposite == plan.OpAnd || opposite == plan.OpOr); i++ {
		if args[i], ok = negate(e.Args[i]); !ok {
			args[i] = plan.Predicate(plan.OpNot, e.Args[i])
		}
	}
	return plan.Predicate(opposite, args...), true
}

// simplifyCase drops the branches that a constant condition rules out.
func simplifyCase(e *plan.Expr) *plan.Expr {
	var args []*plan.Expr
	rest := e.Args
	for ; len(rest) > 1; rest = rest[2:] {
		if cond := rest[0]; cond.Op != plan.OpLiteral {
			args = append(args, cond, rest[1])
		} else if cond.Value.Bool() {
			rest = rest[1:]
			break
		}
	}
	switch args = append(args, rest[0]); {
	case len(args) == len(e.Args):
		return e
	case len(args) == 1 && args[0].Type.Equal(e.Type):
		return args[0]
	}
	return &plan.Expr{Op: plan.OpCase, Type: e.Type, Args: args}
}

// simplifyComparison leaves a constant on the right, where scans and estimates look for it.
func (o *optimizer) simplifyComparison(e *plan.Expr) *plan.Expr {
	if e.Args[0].Op == plan.OpLiteral && e.Args[1].Op != plan.OpLiteral {
		e = plan.Predicate(e.Op.Mirror(), e.Args[1], e.Args[0])
	}
	switch {
	case !isNullLiteral(e.Args[1]):
		return o.unwrapCast(e)
	case e.Op == plan.OpSame:
		return plan.Predicate(plan.OpIsNull, e.Args[0])
	}
	return plan.Null(types.Boolean)
}

// unwrapCast compares a value as it is, in place of widening it, if the constants convert to its type and back unchanged.
func (o *optimizer) unwrapCast(e *plan.Expr) *plan.Expr {
	cast := e.Args[0]
	if cast.Op != plan.OpCast || !widens(cast.Args[0].Type, cast.Type) {
		return e
	}
	args := []*plan.Expr{cast.Args[0]}
	for _, constant := range e.Args[1:] {
		if constant.Op != plan.OpLiteral {
			return e
		}
		narrow, ok := o.convert(constant, args[0].Type)
		if !ok {
			return e
		}
		if back, ok := o.convert(narrow, constant.Type); !ok || !back.Equal(constant) {
			return e
		}
		args = append(args, narrow)
	}
	return o.unwrapCast(plan.Predicate(e.Op, args...))
}

func (o *optimizer) convert(constant *plan.Expr, to *types.Type) (*plan.Expr, bool) {
	value, err := o.env.Library.Fold(plan.Cast(constant, to, plan.CastTry, o.env))
	return plan.Literal(to, value), err == nil
}

// wholeDigits holds the most digits of each integer type.
var wholeDigits = map[types.Kind]int{types.KindTinyInt: 3, types.KindSmallInt: 5, types.KindInt: 10, types.KindBigInt: 19}

// widens reports whether a cast keeps every value exactly.
func widens(from, to *types.Type) bool {
	switch {
	case from.IsIntegral() && to.IsIntegral():
		return from.Kind <= to.Kind
	case from.IsIntegral() && to.Kind == types.KindDecimal:
		return wholeDigits[from.Kind] <= to.Precision-to.Scale
	case from.Kind == types.KindDecimal && to.Kind == types.KindDecimal:
		return from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	}
	return false
}
