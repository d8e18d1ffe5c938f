package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// Each scan reads a row group at least, so several pay only if they are few and the row groups many.
const maxExtremes, minRowGroups = 8, 8

// sortForExtremes gives the min and max of a table's column only its first and last row. A scan then reads
// the best row groups first, and skips those whose statistics cannot beat them. Other aggregates keep a scan of their own.
func (o *optimizer) sortForExtremes(a *plan.Aggregate) plan.Node {
	if len(a.Keys) > 0 || !isPlainScan(a.Input) {
		return a
	}
	others := slices.DeleteFunc(slices.Clone(a.Aggs), func(agg plan.Item) bool { return isPlainExtreme(agg.Expr) })
	readAnyway := plan.SetOf(plan.ReadBy(plan.ItemExprs(others)...))
	var ends []plan.Item
	for _, agg := range a.Aggs {
		if !isPlainExtreme(agg.Expr) {
			continue
		}
		if col := agg.Expr.Args[0]; readAnyway[col.Col] || !o.hasRange(col, a.Input) {
			others = append(others, agg)
		} else {
			ends = append(ends, agg)
		}
	}
	if len(ends) == 0 || len(ends) > maxExtremes || len(a.Aggs) > 1 && o.rowGroups(a.Input) < minRowGroups {
		return a
	}
	// Under a filter the best row groups may have no rows, and each scan might read them all.
	if hasFilter(a.Input) && (len(ends) > 2 || len(others) > 0) {
		return a
	}
	var parts []plan.Node
	if len(others) > 0 {
		parts = append(parts, &plan.Aggregate{Input: a.Input, Aggs: others})
	}
	for _, agg := range ends {
		input := plan.Copy(exactly(a.Input, plan.ReadBy(agg.Expr)), o.ids)
		key := plan.SortKey{Expr: input.Output()[0].Ref(), Desc: agg.Expr.Name == "max"}
		agg.Expr = agg.Expr.Substitute(map[plan.ColID]*plan.Expr{agg.Expr.Args[0].Col: key.Expr})
		first := &plan.Limit{Input: &plan.Sort{Input: input, Keys: []plan.SortKey{key}}, Count: 1}
		parts = append(parts, &plan.Aggregate{Input: first, Aggs: []plan.Item{agg}})
	}
	all := parts[0]
	for _, part := range parts[1:] {
		all = &plan.Join{Kind: plan.InnerJoin, Left: all, Right: part, Cond: plan.True}
	}
	return exactly(all, a.Output())
}

// hasRange reports whether the statistics of a column of n could tell its row groups apart.
func (o *optimizer) hasRange(col *plan.Expr, n plan.Node) bool {
	known := o.estimates.of(col, o.estimates.rows(n))
	return col.Type.IsWord() && known.min != known.max
}

// rowGroups takes a plain scan.
func (o *optimizer) rowGroups(n plan.Node) float64 {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return o.rowGroups(plan.Inputs(n)[0])
	}
	stats, err := scan.Table.Stats()
	if err != nil {
		o.fail(err)
		return 0
	}
	return stats.Groups
}

func hasFilter(n plan.Node) (found bool) {
	plan.Visit(n, func(n plan.Node) {
		_, filter := n.(*plan.Filter)
		found = found || filter
	})
	return found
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
