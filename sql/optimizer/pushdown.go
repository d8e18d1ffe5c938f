package optimizer

import (
	"slices"

	"skep/sql/plan"
)

var pushdownRules = []rule{
	on(dropConstantFilter), on(mergeFilters), on(filterBelowProject), on(filterBelowAggregate), on(filterBelowUnion),
	on(filterBelowUnary), on(filterIntoJoin), on(conditionIntoInputs), on(unpadInputs),
	on(mergeProjects), on(limitBelowProject), on(dropLimitZero), on(dropSortBelowAggregate),
}

func noRows(n plan.Node) plan.Node { return &plan.Values{Cols: n.Output()} }

// dropConstantFilter is what makes a BI tool's WHERE 1=0 free.
func dropConstantFilter(f *plan.Filter) plan.Node {
	switch {
	case f.Cond.Op != plan.OpLiteral:
		return f
	case f.Cond.Value.Bool():
		return f.Input
	}
	return noRows(f)
}

func dropLimitZero(l *plan.Limit) plan.Node {
	if l.Count == 0 {
		return noRows(l)
	}
	return l
}

// mergeFilters keeps the inner terms first, as they may guard the outer ones: x <> 0, then 1 / x > 2.
func mergeFilters(f *plan.Filter) plan.Node {
	inner, ok := f.Input.(*plan.Filter)
	if !ok || inner.Cond.Volatile() {
		return f
	}
	return filtered(inner.Input, inner.Cond, f.Cond)
}

// sink moves the terms of f for which below gives a form to the input of the node beneath f.
// A volatile term stays, since it would see other rows there, or the same ones another number of times.
func sink(f *plan.Filter, below func(term *plan.Expr) *plan.Expr) plan.Node {
	var moved, kept []*plan.Expr
	for _, term := range plan.Conjuncts(f.Cond) {
		if form := below(term); form != nil && !term.Volatile() {
			moved = append(moved, form)
		} else {
			kept = append(kept, term)
		}
	}
	if len(moved) == 0 {
		return f
	}
	return filtered(withInput(f.Input, filtered(plan.Inputs(f.Input)[0], moved...)), kept...)
}

// maxInlinedSize stops a term from growing without bound through projections that each use a column twice.
const maxInlinedSize = 512

// inlined returns a function that writes a term in the expressions of items, if they define all that it reads.
func inlined(items []plan.Item) func(*plan.Expr) *plan.Expr {
	defs, defined := plan.Definitions(items), plan.SetOf(plan.ItemColumns(items))
	return func(term *plan.Expr) *plan.Expr {
		if !defined.Covers(term) {
			return nil
		}
		form := term.Substitute(defs)
		if size(form) > max(maxInlinedSize, size(term)) {
			return nil
		}
		return form
	}
}

// size counts an expression's parts other than constants.
func size(e *plan.Expr) (parts int) {
	e.Any(func(x *plan.Expr) bool {
		if x.Op != plan.OpLiteral {
			parts++
		}
		return false
	})
	return parts
}

func anyVolatile(items []plan.Item) bool {
	return slices.ContainsFunc(items, func(it plan.Item) bool { return it.Expr.Volatile() })
}

// filterBelowProject stops at a volatile projection: in SELECT rand() AS r ... WHERE r < 0.5, a second rand() is another number.
func filterBelowProject(f *plan.Filter) plan.Node {
	p, ok := f.Input.(*plan.Project)
	if !ok || anyVolatile(p.Items) {
		return f
	}
	return sink(f, inlined(p.Items))
}

// filterBelowAggregate drops whole groups early. Without keys it must not: the one group exists even with no rows.
func filterBelowAggregate(f *plan.Filter) plan.Node {
	a, ok := f.Input.(*plan.Aggregate)
	if !ok || len(a.Keys) == 0 || anyVolatile(a.Keys) {
		return f
	}
	return sink(f, inlined(slices.DeleteFunc(slices.Clone(a.Keys), func(it plan.Item) bool { return !interchangeable(it.Col.Type) })))
}

func filterBelowUnion(f *plan.Filter) plan.Node {
	u, ok := f.Input.(*plan.Union)
	if !ok || f.Cond.Volatile() {
		return f
	}
	return plan.MapInputs(u, func(input plan.Node) plan.Node {
		with := map[plan.ColID]*plan.Expr{}
		for i, col := range input.Output() {
			with[u.Cols[i].ID] = col.Ref()
		}
		return filtered(input, f.Cond.Substitute(with))
	})
}

// filterBelowUnary moves a term on columns that the node hands on, where dropping their rows changes no other row.
func filterBelowUnary(f *plan.Filter) plan.Node {
	var handedOn []plan.Item
	switch n := f.Input.(type) {
	case *plan.Sort, *plan.Generate:
		handedOn = plan.Pass(plan.Inputs(n)[0].Output())
	case *plan.Window:
		for _, e := range n.Partition {
			if e.Op == plan.OpColumn && interchangeable(e.Type) {
				handedOn = append(handedOn, plan.Item{Col: e.Column(), Expr: e})
			}
		}
	case *plan.Expand:
		handedOn = commonToAllRows(n)
	}
	if len(handedOn) == 0 || slices.ContainsFunc(plan.Exprs(f.Input), (*plan.Expr).Volatile) {
		return f
	}
	return sink(f, inlined(handedOn))
}

// mergeProjects joins two projections if one of them only renames, so that nothing is computed twice.
func mergeProjects(p *plan.Project) plan.Node {
	inner, ok := p.Input.(*plan.Project)
	if !ok || !onlyRenames(inner) && (!onlyRenames(p) || anyVolatile(inner.Items)) {
		return p
	}
	defs, items := plan.Definitions(inner.Items), slices.Clone(p.Items)
	for i := range items {
		items[i].Expr = items[i].Expr.Substitute(defs)
	}
	return &plan.Project{Input: inner.Input, Items: items}
}

func onlyRenames(p *plan.Project) bool {
	return !slices.ContainsFunc(p.Items, func(it plan.Item) bool { return it.Expr.Op != plan.OpColumn })
}

// limitBelowProject computes only the rows that are kept, and brings a limit next to its sort.
func limitBelowProject(l *plan.Limit) plan.Node {
	p, ok := l.Input.(*plan.Project)
	if !ok || l.Offset > 0 && anyVolatile(p.Items) {
		return l
	}
	return withInput(p, withInput(l, p.Input))
}

// dropSortBelowAggregate spares a view's ORDER BY where no result depends on it. Sums of floating-point numbers do.
func dropSortBelowAggregate(a *plan.Aggregate) plan.Node {
	if !plan.Ordered(a.Input) || slices.ContainsFunc(a.Aggs, func(it plan.Item) bool {
		return !slices.Contains([]string{"count", "sum", "avg", "min", "max"}, it.Expr.Name) || it.Expr.Type.IsFloating()
	}) || slices.ContainsFunc(plan.Exprs(a), (*plan.Expr).Volatile) {
		return a
	}
	return plan.MapInputs(a, unsorted)
}

func unsorted(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Sort:
		return unsorted(n.Input)
	case *plan.Project, *plan.Filter:
		if !slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) {
			return plan.MapInputs(n, unsorted)
		}
	}
	return n
}
