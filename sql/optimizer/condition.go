package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
)

// Tools that write SQL for many databases wrap conditions in forms that hide a join's keys and a scan's bounds.

// plainConditions unwraps the condition of a filter or a join, whose parts are already simple.
func (o *optimizer) plainConditions(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		if cond := o.asCondition(n.Cond); cond != n.Cond {
			return filtered(n.Input, cond)
		}
	case *plan.Join:
		if cond := o.asCondition(n.Cond); cond != n.Cond {
			join := *n
			join.Cond = cond
			return &join
		}
	}
	return n
}

// asCondition returns an expression that is true just where e is. It may be NULL for false, and the reverse.
func (o *optimizer) asCondition(e *plan.Expr) *plan.Expr {
	if e.Op == plan.OpAnd || e.Op == plan.OpOr {
		if plain := nullSafeEqualities(e.MapOperands(o.asCondition)); plain != e {
			return o.simplify(plain)
		}
	}
	// flag = true is a bound as it is, and terms that can raise may be wrapped to keep them together.
	if inner := o.wrapped(e); inner != nil && inner.Op != plan.OpColumn && !mayRaise(inner) {
		return o.asCondition(inner)
	}
	return e
}

// wrapped returns the c of c IS TRUE, coalesce(c, false) or IF(c, 1, 0) = 1, and else nil.
func (o *optimizer) wrapped(e *plan.Expr) *plan.Expr {
	switch {
	case (e.Op == plan.OpSame || e.Op == plan.OpEq) && e.Args[1].Equal(plan.True),
		e.Op == plan.OpCoalesce && len(e.Args) == 2 && e.Args[1].Equal(plan.False):
		return e.Args[0]
	case e.Op == plan.OpCase:
		return firstBranchOnly(e, func(result *plan.Expr) *plan.Expr { return result })
	case e.Op.IsComparison() && e.Args[0].Op == plan.OpCase && e.Args[1].Op == plan.OpLiteral:
		return firstBranchOnly(e.Args[0], func(result *plan.Expr) *plan.Expr { return o.simplify(plan.Predicate(e.Op, result, e.Args[1])) })
	}
	return nil
}

// firstBranchOnly returns a CASE's first condition if that branch's result passes test and no other can, and else nil.
func firstBranchOnly(e *plan.Expr, test func(result *plan.Expr) *plan.Expr) *plan.Expr {
	if len(e.Args) < 3 {
		return nil
	}
	for i, result := range e.Args {
		if i%2 == 0 && i < len(e.Args)-1 {
			continue
		}
		if outcome := test(result); outcome.Op != plan.OpLiteral || outcome.Equal(plan.True) != (i == 1) {
			return nil
		}
	}
	return e.Args[0]
}

// nullSafeEqualities turns a = b OR a IS NULL AND b IS NULL into a <=> b.
func nullSafeEqualities(e *plan.Expr) *plan.Expr {
	if e.Op != plan.OpOr || e.Volatile() {
		return e
	}
	for i, nulls := range e.Args {
		if nulls.Op != plan.OpAnd || len(nulls.Args) != 2 || nulls.Args[0].Op != plan.OpIsNull || nulls.Args[1].Op != plan.OpIsNull {
			continue
		}
		for k, other := range e.Args {
			if equal := equalityOf(other, unwidened(nulls.Args[0].Args[0]), unwidened(nulls.Args[1].Args[0])); equal != nil {
				rest := slices.Clone(e.Args)
				rest[k] = plan.Predicate(plan.OpSame, equal.Args...)
				return nullSafeEqualities(plan.Or(slices.Delete(rest, i, i+1)...))
			}
		}
	}
	return e
}

// equalityOf returns the a = b in e, if e says nothing else but that they are not NULL.
func equalityOf(e, a, b *plan.Expr) *plan.Expr {
	is := func(x, want *plan.Expr) bool { return unwidened(x).Equal(want) }
	_, terms := divide(plan.Conjuncts(e), func(term *plan.Expr) bool {
		return term.Op == plan.OpIsNotNull && (is(term.Args[0], a) || is(term.Args[0], b))
	})
	if len(terms) != 1 || terms[0].Op != plan.OpEq {
		return nil
	}
	if x, y := terms[0].Args[0], terms[0].Args[1]; is(x, a) && is(y, b) || is(x, b) && is(y, a) {
		return terms[0]
	}
	return nil
}

func unwidened(e *plan.Expr) *plan.Expr {
	for e.Op == plan.OpCast && widens(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e
}

// listEqualities turns x = 1 OR x = 2 OR … into an IN, which is one search however long it is.
func listEqualities(e *plan.Expr) *plan.Expr {
	const fewest = 4
	if e.Op != plan.OpOr || len(e.Args) < fewest {
		return e
	}
	listable := func(term *plan.Expr) bool {
		if term.Op != plan.OpEq || term.Args[0].Op != plan.OpColumn || term.Args[1].Op != plan.OpLiteral {
			return false
		}
		t := term.Args[0].Type
		return t.Equal(term.Args[1].Type) && (t.IsCounted() || t.Equal(types.String))
	}
	lists := map[plan.ColID][]*plan.Expr{}
	for _, term := range e.Args {
		if listable(term) {
			lists[term.Args[0].Col] = append(lists[term.Args[0].Col], term.Args[1])
		}
	}
	var terms []*plan.Expr
	for _, term := range e.Args {
		if !listable(term) || len(lists[term.Args[0].Col]) < fewest {
			terms = append(terms, term)
		} else if list := lists[term.Args[0].Col]; list[0] == term.Args[1] {
			terms = append(terms, plan.Predicate(plan.OpIn, append([]*plan.Expr{term.Args[0]}, list...)...))
		}
	}
	if len(terms) == len(e.Args) {
		return e
	}
	return plan.Or(terms...)
}
