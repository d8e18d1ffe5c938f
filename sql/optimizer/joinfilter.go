package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
)

// filterIntoJoin moves a term to the side that it reads, unless the join pads that side: a row dropped
// there would come back as NULLs. On an inner join the other terms become its condition.
func filterIntoJoin(f *plan.Filter) plan.Node {
	original, ok := f.Input.(*plan.Join)
	if !ok || original.Cond.Volatile() {
		return f
	}
	join := *original
	left, right := outputSet(join.Left), outputSet(join.Right)
	join.Kind = withoutRejectedPadding(join.Kind, f.Cond, left, right)
	var toLeft, toRight, toCond, kept []*plan.Expr
	for _, term := range plan.Conjuncts(f.Cond) {
		switch {
		case term.Volatile():
			kept = append(kept, term)
		case left.Covers(term) && !join.Kind.Pads(plan.LeftSide):
			toLeft = append(toLeft, term)
		case right.Covers(term) && !join.Kind.Pads(plan.RightSide):
			toRight = append(toRight, term)
		case join.Kind == plan.InnerJoin:
			toCond = append(toCond, term)
		default:
			if onLeft, onRight, ok := onEitherKey(&join, term); ok {
				toLeft, toRight = append(toLeft, onLeft), append(toRight, onRight)
			} else {
				kept = append(kept, term)
			}
		}
	}
	if len(toLeft)+len(toRight)+len(toCond) == 0 && join.Kind == original.Kind {
		return f
	}
	join.Left, join.Right = filtered(join.Left, toLeft...), filtered(join.Right, toRight...)
	join.Cond = plan.And(append([]*plan.Expr{join.Cond}, toCond...)...)
	return filtered(&join, kept...)
}

// onEitherKey writes for each input of an outer join a term that reads only coalesce(a, b), where a = b is a key,
// as FULL JOIN ... USING gives. Rows that match then pass or fail together.
func onEitherKey(join *plan.Join, term *plan.Expr) (onLeft, onRight *plan.Expr, ok bool) {
	safe := join.Kind == plan.FullJoin || (join.Kind == plan.LeftJoin || join.Kind == plan.RightJoin) && !mayRaise(term)
	if !safe || term.Any(func(e *plan.Expr) bool { return e.Sub != nil }) {
		return nil, nil, false
	}
	left, right := outputSet(join.Left), outputSet(join.Right)
	onLeft, onRight = term, term
	for _, key := range plan.Conjuncts(join.Cond) {
		if key.Op != plan.OpEq && key.Op != plan.OpSame {
			continue
		}
		a, b := key.Args[0], key.Args[1]
		if !interchangeable(a.Type) || a.Type.Contains((*types.Type).IsFloating) { // the two zeros match, and differ as text
			continue
		}
		if !left.Covers(a) {
			a, b = b, a
		}
		if !left.Covers(a) || !right.Covers(b) || !becomesNull(a, left) || !becomesNull(b, right) {
			continue
		}
		with := func(own *plan.Expr) func(*plan.Expr) *plan.Expr {
			return func(e *plan.Expr) *plan.Expr {
				if e.Op == plan.OpCoalesce && len(e.Args) == 2 && slices.ContainsFunc(e.Args, a.Equal) && slices.ContainsFunc(e.Args, b.Equal) {
					return own
				}
				return e
			}
		}
		onLeft, onRight = onLeft.Rewrite(with(a)), onRight.Rewrite(with(b))
	}
	return onLeft, onRight, onLeft != term && left.Covers(onLeft) && right.Covers(onRight)
}

// withoutRejectedPadding returns the kind of join that leaves out the padded rows which cond would drop anyway.
func withoutRejectedPadding(kind plan.JoinKind, cond *plan.Expr, left, right plan.ColSet) plan.JoinKind {
	if kind < plan.LeftJoin || kind > plan.FullJoin {
		return kind
	}
	padsLeft := kind.Pads(plan.LeftSide) && !rejectsNulls(cond, left)
	padsRight := kind.Pads(plan.RightSide) && !rejectsNulls(cond, right)
	switch {
	case padsLeft && padsRight:
		return plan.FullJoin
	case padsLeft:
		return plan.RightJoin
	case padsRight:
		return plan.LeftJoin
	}
	return plan.InnerJoin
}

// unpadInputs makes an outer join beneath another join less outer, where that one drops its padded rows anyway.
func unpadInputs(n *plan.Join) plan.Node {
	join := *n
	for side, input := range map[plan.Side]*plan.Node{plan.LeftSide: &join.Left, plan.RightSide: &join.Right} {
		if !n.Kind.Preserves(side) {
			*input = unpadded(*input, n.Cond)
		}
	}
	if join.Left == n.Left && join.Right == n.Right {
		return n
	}
	return &join
}

func unpadded(n plan.Node, cond *plan.Expr) plan.Node {
	original, ok := n.(*plan.Join)
	if !ok || original.Kind < plan.LeftJoin || original.Kind > plan.FullJoin {
		return n
	}
	join := *original
	if join.Kind = withoutRejectedPadding(join.Kind, cond, outputSet(join.Left), outputSet(join.Right)); join.Kind == original.Kind {
		return n
	}
	return &join
}

// rejectsNulls reports whether cond is surely not true when all of cols are NULL.
func rejectsNulls(cond *plan.Expr, cols plan.ColSet) bool {
	switch cond.Op {
	case plan.OpAnd:
		return slices.ContainsFunc(cond.Args, func(term *plan.Expr) bool { return rejectsNulls(term, cols) })
	case plan.OpOr:
		return !slices.ContainsFunc(cond.Args, func(term *plan.Expr) bool { return !rejectsNulls(term, cols) })
	case plan.OpIsNotNull:
		return becomesNull(cond.Args[0], cols)
	}
	return becomesNull(cond, cols)
}

// becomesNull reports whether e is surely NULL when all of cols are.
func becomesNull(e *plan.Expr, cols plan.ColSet) bool {
	null := func(arg *plan.Expr) bool { return becomesNull(arg, cols) }
	switch {
	case e.Op == plan.OpColumn:
		return cols[e.Col]
	case e.Op == plan.OpLiteral:
		return e.Value.IsNull()
	case e.Op == plan.OpCast, e.Op == plan.OpNot, e.Op == plan.OpField, e.Op == plan.OpIn, e.Op == plan.OpTry:
		return null(e.Args[0])
	case e.Op.IsComparison() && e.Op != plan.OpSame, e.Op == plan.OpCall && e.Fn.Strict:
		return slices.ContainsFunc(e.Args, null)
	case e.Op == plan.OpCoalesce:
		return !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return !null(arg) })
	case e.Op == plan.OpCase:
		for i := 1; i < len(e.Args); i += 2 {
			if !null(e.Args[i]) {
				return false
			}
		}
		return null(e.Args[len(e.Args)-1])
	}
	return false
}

// conditionIntoInputs moves a term of a join's condition to the side that it reads, unless that side's rows are given even unmatched.
func conditionIntoInputs(n *plan.Join) plan.Node {
	if n.Cond.Equal(plan.True) {
		return n
	}
	join, terms := *n, plan.Conjuncts(n.Cond)
	move := func(side plan.Side, input *plan.Node) {
		if join.Kind.Preserves(side) {
			return
		}
		var moved []*plan.Expr
		cols := outputSet(*input)
		moved, terms = divide(terms, func(term *plan.Expr) bool { return cols.Covers(term) && !term.Volatile() })
		*input = filtered(*input, moved...)
	}
	move(plan.LeftSide, &join.Left)
	move(plan.RightSide, &join.Right)
	if join.Left == n.Left && join.Right == n.Right {
		return n
	}
	join.Cond = plan.And(terms...)
	return &join
}

// implyFilters adds, for an OR over several tables, what it says of each alone:
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) needs a.x = 1 OR a.x = 3.
func implyFilters(root plan.Node) plan.Node {
	return plan.Transform(root, on(func(n *plan.Join) plan.Node {
		terms := plan.Conjuncts(n.Cond)
		var implied []*plan.Expr
		for _, term := range terms {
			if term.Op != plan.OpOr || term.Volatile() {
				continue
			}
			for _, table := range slices.Concat(leaves(n.Left), leaves(n.Right)) {
				if cols := outputSet(table); !cols.Covers(term) {
					implied = append(implied, plan.Conjuncts(impliedOn(term, cols))...)
				}
			}
		}
		if len(implied) == 0 {
			return n
		}
		join := *n
		join.Cond = plan.And(append(terms, implied...)...)
		return &join
	}))
}

// leaves returns the inputs of a tree of inner joins.
func leaves(n plan.Node) []plan.Node {
	if join, ok := n.(*plan.Join); ok && join.Kind == plan.InnerJoin {
		return append(leaves(join.Left), leaves(join.Right)...)
	}
	return []plan.Node{n}
}

// impliedOn returns a condition on cols that is true wherever e is. It leaves out calls, which may rely on another term to guard them.
func impliedOn(e *plan.Expr, cols plan.ColSet) *plan.Expr {
	if e.Op != plan.OpAnd && e.Op != plan.OpOr {
		if cols.Covers(e) && !mayRaise(e) {
			return e
		}
		return plan.True
	}
	parts := make([]*plan.Expr, len(e.Args))
	for i, arg := range e.Args {
		if parts[i] = impliedOn(arg, cols); parts[i] == plan.True && e.Op == plan.OpOr {
			return plan.True
		}
	}
	if e.Op == plan.OpOr {
		return plan.Or(parts...)
	}
	return plan.And(parts...)
}

func mayRaise(e *plan.Expr) bool {
	return e.Any(func(x *plan.Expr) bool {
		return x.Fn != nil && !x.Fn.Total || x.Op == plan.OpCast && !widens(x.Args[0].Type, x.Type)
	})
}
