package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// minJoinedRows is the input below which a window's sort costs less than two more operators.
const minJoinedRows = 10000

// joinPartitionTotals computes aggregates over whole partitions by grouping the rows and joining them to their groups, with no sort.
func (o *optimizer) joinPartitionTotals(w *plan.Window) plan.Node {
	if len(w.Order) > 0 || slices.ContainsFunc(w.Funcs, needsWindow) || slices.ContainsFunc(plan.Exprs(w), (*plan.Expr).Volatile) ||
		slices.ContainsFunc(w.Partition, func(e *plan.Expr) bool { return e.Type.IsNested() || !interchangeable(e.Type) }) ||
		variesByLevel(w) || o.estimates.rows(w.Input) < minJoinedRows {
		return w
	}
	input := w.Input.Output()
	shared := &plan.Shared{Name: "rows of a window", Plan: o.through(w.Input, o.joinPasses)}
	rows, grouped := plan.NewRead(shared, o.ids), plan.NewRead(shared, o.ids)
	positions, inRows, inGrouped := plan.Positions(shared.Plan.Output()), map[plan.ColID]*plan.Expr{}, map[plan.ColID]*plan.Expr{}
	var items []plan.Item
	for _, col := range input {
		inRows[col.ID], inGrouped[col.ID] = rows.Cols[positions[col.ID]].Ref(), grouped.Cols[positions[col.ID]].Ref()
		items = append(items, plan.Item{Col: col, Expr: inRows[col.ID]})
	}
	totals := &plan.Aggregate{Input: grouped}
	var same []*plan.Expr
	for _, e := range w.Partition {
		key := o.ids.Item(e.Name, e.Substitute(inGrouped))
		totals.Keys, same = append(totals.Keys, key), append(same, plan.Predicate(plan.OpSame, e.Substitute(inRows), key.Col.Ref()))
	}
	for _, f := range w.Funcs {
		totals.Aggs = append(totals.Aggs, plan.Item{Col: f.Col, Expr: f.Expr.Substitute(inGrouped)})
	}
	join := &plan.Join{Kind: plan.LeftJoin, Left: rows, Right: totals, Cond: plan.And(same...), Build: plan.RightSide}
	return &plan.Project{Input: join, Items: append(items, plan.Pass(plan.ItemColumns(totals.Aggs))...)}
}

// needsWindow reports whether a function without a sort key depends on the order of the rows.
func needsWindow(f plan.WindowItem) bool {
	whole := f.Frame.Start.Kind == plan.Unbounded && (f.Frame.End.Kind == plan.Unbounded || f.Frame.End.Kind == plan.CurrentRow && !f.Frame.Rows)
	return !whole || f.Expr.Op != plan.OpAggregate || regrouping[f.Expr.Name] == "" || f.Expr.Agg.Distinct || f.Expr.Agg.Filter != nil ||
		!interchangeable(f.Expr.Type)
}
