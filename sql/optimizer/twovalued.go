package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
)

// twoValued gives n's IN subqueries Spark's values: where the standard has NULL, both IN and NOT IN are false.
// A condition keeps the same rows either way. So that one on NOT column does too, such a column keeps its NULL.
func (o *optimizer) twoValued(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Filter, *plan.Join:
		return plan.MapExprs(n, withDecidedOperands)
	case *plan.Project:
		items := slices.Clone(n.Items)
		for i, it := range items {
			if items[i].Expr = decided(it.Expr); items[i].Expr != it.Expr && o.negated()[it.Col.ID] {
				items[i].Expr = withDecidedOperands(it.Expr)
			}
		}
		return &plan.Project{Input: n.Input, Items: items}
	default:
		return plan.MapExprs(n, decided)
	}
}

func decided(e *plan.Expr) *plan.Expr {
	return mapTerms(e, false, func(term *plan.Expr, negated bool) *plan.Expr {
		if term = term.MapOperands(decided); term.Op != plan.OpInSubquery || len(term.Args) == 1 && isWrittenNull(term.Args[0]) {
			return term
		}
		return plan.Coalesce(term, plan.Literal(types.Boolean, types.BoolValue(negated)))
	})
}

func withDecidedOperands(e *plan.Expr) *plan.Expr {
	return mapTerms(e, false, func(term *plan.Expr, _ bool) *plan.Expr { return term.MapOperands(decided) })
}

func isWrittenNull(e *plan.Expr) bool {
	return e.Op == plan.OpLiteral && e.Value.IsNull() || e.Op == plan.OpCast && isWrittenNull(e.Args[0])
}

// mapTerms replaces what e's AND, OR, NOT and comparisons with true or false are made of.
func mapTerms(e *plan.Expr, negated bool, f func(term *plan.Expr, negated bool) *plan.Expr) *plan.Expr {
	compared := func(with *plan.Expr) bool {
		return (e.Op == plan.OpEq || e.Op == plan.OpNe) && slices.ContainsFunc(e.Args, with.Equal)
	}
	switch {
	case e.Op == plan.OpNot:
		negated = !negated
	case compared(plan.True) || compared(plan.False):
		negated = negated != (compared(plan.False) == (e.Op == plan.OpEq))
	case e.Op != plan.OpAnd && e.Op != plan.OpOr:
		return f(e, negated)
	}
	return e.MapOperands(func(x *plan.Expr) *plan.Expr { return mapTerms(x, negated, f) })
}

// negatedColumns returns the columns that a plan reads under NOT, and those that they are made of.
func negatedColumns(root plan.Node) plan.ColSet {
	found, sources, seen := plan.ColSet{}, map[plan.ColID][]plan.ColID{}, map[*plan.Shared]bool{}
	var next []plan.ColID
	var read func(e *plan.Expr) *plan.Expr
	read = func(e *plan.Expr) *plan.Expr {
		return mapTerms(e, false, func(term *plan.Expr, negated bool) *plan.Expr {
			if term.Op == plan.OpColumn && negated {
				next = append(next, term.Col)
			}
			return term.MapOperands(read)
		})
	}
	var visit func(n plan.Node)
	visit = func(n plan.Node) {
		plan.MapExprs(n, read)
		switch n := n.(type) {
		case *plan.Project:
			for _, it := range n.Items {
				it.Expr.Reads(func(col plan.Column) { sources[it.Col.ID] = append(sources[it.Col.ID], col.ID) })
			}
		case *plan.Union:
			for _, input := range n.Inputs {
				for i, col := range input.Output() {
					sources[n.Cols[i].ID] = append(sources[n.Cols[i].ID], col.ID)
				}
			}
		case *plan.Read:
			for i, col := range n.Cols {
				sources[col.ID] = append(sources[col.ID], n.From.Plan.Output()[n.Ordinals[i]].ID)
			}
			if !seen[n.From] {
				seen[n.From] = true
				plan.Visit(n.From.Plan, visit)
			}
		}
	}
	for plan.Visit(root, visit); len(next) > 0; next = next[1:] {
		if !found[next[0]] {
			found[next[0]], next = true, append(next, sources[next[0]]...)
		}
	}
	return found
}
