package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// regrouping gives, for each aggregate that can be computed from partial results, the function that combines them.
var regrouping = map[string]string{"sum": "sum", "count": "sum", "min": "min", "max": "max"}

// aggregateBeforeExpand computes grouping sets from the groups of the finest one, so that each input row is grouped
// once and not once for each set. That set must be among them: else a sum could overflow that the query never asked for.
func (o *optimizer) aggregateBeforeExpand(a *plan.Aggregate) plan.Node {
	expand, ok := a.Input.(*plan.Expand)
	if !ok || len(expand.Rows) < 2 || len(a.Keys) == 0 || slices.ContainsFunc(plan.Exprs(expand), isComputed) {
		return a
	}
	grouped := plan.SetOf(plan.ReadBy(plan.ItemExprs(a.Keys)...))
	keyAt := neededPositions(expand.Cols, grouped)
	rows := make([][]*plan.Expr, len(expand.Rows))
	for i, row := range expand.Rows {
		rows[i] = pick(row, keyAt)
	}
	finest := plan.ReadBy(slices.Concat(rows...)...)
	if len(finest) == 0 || !slices.ContainsFunc(rows, func(row []*plan.Expr) bool { return len(plan.ReadBy(row...)) == len(finest) }) ||
		slices.ContainsFunc(finest, func(c plan.Column) bool { return !interchangeable(c.Type) }) || anyVolatile(a.Keys) {
		return a
	}

	var common []plan.Item // the columns that are the same in every set
	for i, col := range expand.Cols {
		if !slices.ContainsFunc(expand.Rows, func(row []*plan.Expr) bool { return !row[i].Equal(expand.Rows[0][i]) }) {
			common = append(common, plan.Item{Col: col, Expr: expand.Rows[0][i]})
		}
	}
	inner := &plan.Aggregate{Input: expand.Input, Keys: plan.Pass(finest)}
	sets := &plan.Expand{Input: inner, Cols: pick(expand.Cols, keyAt), Rows: rows}
	outer, results := &plan.Aggregate{Input: sets, Keys: a.Keys}, plan.Pass(plan.ItemColumns(a.Keys))
	for _, agg := range a.Aggs {
		e := inlined(common)(agg.Expr)
		if e == nil || regrouping[e.Name] == "" || e.Agg.Distinct || e.Volatile() || !e.Env.ANSI && e.Name == "sum" && e.Type.Precision == 38 {
			return a // without ANSI, a partial sum that overflowed would be a NULL that the next sum skips
		}
		partial, carried := o.ids.Item(agg.Col.Name, e), o.ids.New(agg.Col.Name, e.Type)
		combined, err := e.Env.Call(regrouping[e.Name], carried.Ref())
		if err != nil || combined.Op != plan.OpAggregate {
			return a
		}
		inner.Aggs, sets.Cols = append(inner.Aggs, partial), append(sets.Cols, carried)
		for i := range rows {
			rows[i] = append(rows[i], partial.Col.Ref())
		}
		total := o.ids.Item(agg.Col.Name, combined)
		result := total.Col.Ref()
		if !result.Type.Equal(agg.Col.Type) {
			result = plan.Cast(result, agg.Col.Type, e.Env.CastMode(), e.Env)
		}
		outer.Aggs, results = append(outer.Aggs, total), append(results, plan.Item{Col: agg.Col, Expr: result})
	}
	return &plan.Project{Input: outer, Items: results}
}

func isComputed(e *plan.Expr) bool { return e.Op != plan.OpColumn && e.Op != plan.OpLiteral }
