package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// sortForExtremes gives the min and max of a table's column only its first and last row. A scan then reads
// the best row groups first, and skips those whose statistics cannot beat them.
func (o *optimizer) sortForExtremes(a *plan.Aggregate) plan.Node {
	if len(a.Keys) > 0 || len(a.Aggs) == 0 || len(a.Aggs) > 2 || !isPlainScan(a.Input) {
		return a
	}
	cols := plan.ReadBy(plan.ItemExprs(a.Aggs)...)
	if len(cols) != 1 || slices.ContainsFunc(a.Aggs, func(agg plan.Item) bool { return !isPlainExtreme(agg.Expr) }) {
		return a
	}
	if known := o.estimates.of(cols[0].Ref(), o.estimates.rows(a.Input)); !cols[0].Type.IsWord() || known.min == known.max {
		return a
	}
	ends := &plan.Union{Cols: []plan.Column{o.ids.New(cols[0].Name, cols[0].Type)}}
	for _, agg := range a.Aggs {
		input := plan.Copy(exactly(a.Input, cols), o.ids)
		key := plan.SortKey{Expr: input.Output()[0].Ref(), Desc: agg.Expr.Name == "max"}
		ends.Inputs = append(ends.Inputs, &plan.Limit{Input: &plan.Sort{Input: input, Keys: []plan.SortKey{key}}, Count: 1})
	}
	return plan.MapExprs(&plan.Aggregate{Input: ends, Aggs: a.Aggs}, func(e *plan.Expr) *plan.Expr {
		return e.Substitute(map[plan.ColID]*plan.Expr{cols[0].ID: ends.Cols[0].Ref()})
	})
}

func isPlainExtreme(e *plan.Expr) bool {
	return (e.Name == "min" || e.Name == "max") && e.Args[0].Op == plan.OpColumn && e.Agg.Filter == nil
}

// isPlainScan reports whether n only filters and projects a table, and does so alike each time.
func isPlainScan(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan:
		return true
	case *plan.Filter, *plan.Project:
		return !slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) && len(plan.Subqueries(n)) == 0 && isPlainScan(plan.Inputs(n)[0])
	}
	return false
}
