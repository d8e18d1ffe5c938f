package optimizer

import (
	"cmp"
	"slices"
	"strings"

	"skep/sql/plan"
)

// regrouping gives, for each aggregate that can be computed from partial results, the function that combines them.
var regrouping = map[string]string{"sum": "sum", "count": "sum", "min": "min", "max": "max"}

// maxCascadedSets bounds the search for each set's source, and the results that are kept.
const maxCascadedSets = 256

// level is the groups of one grouping set: its keys, and then the results.
type level struct {
	keys   []plan.Column // as the Expand's input has them
	groups *plan.Shared
}

// cascadeGroupingSets computes each grouping set from the groups of a finer one, so that an input row is grouped once.
// A set of all the keys must be among them: else a sum could overflow that the query never asked for.
func (o *optimizer) cascadeGroupingSets(a *plan.Aggregate) plan.Node {
	expand, _ := a.GroupingSets()
	if expand == nil || len(expand.Rows) < 2 || len(expand.Rows) > maxCascadedSets || slices.ContainsFunc(plan.Exprs(expand), isComputed) || variesByLevel(a) {
		return a
	}
	positions := plan.Positions(expand.Cols)
	rows := make([][]*plan.Expr, len(expand.Rows)) // by set, the values of a's keys
	for i, row := range expand.Rows {
		for _, key := range a.Keys {
			rows[i] = append(rows[i], row[positions[key.Col.ID]])
		}
	}
	finest, sets := plan.ReadBy(slices.Concat(rows...)...), make([][]plan.Column, len(rows))
	for i, row := range rows {
		sets[i] = plan.SetOf(plan.ReadBy(row...)).Keep(finest)
	}
	ordered := slices.SortedStableFunc(slices.Values(sets), func(a, b []plan.Column) int { return cmp.Compare(len(b), len(a)) })
	aggs, ok := o.regroupable(a.Aggs, expand)
	if !ok || len(finest) == 0 || len(ordered[0]) < len(finest) || slices.ContainsFunc(finest, func(c plan.Column) bool { return !interchangeable(c.Type) }) {
		return a
	}

	levels := []level{newLevel(finest, o.through(&plan.Aggregate{Input: expand.Input, Keys: plan.Pass(finest), Aggs: aggs}, o.joinPasses))}
	for _, keys := range ordered {
		if from := coarsestWith(levels, keys); len(from.keys) > len(keys) {
			levels = append(levels, o.coarsen(from, keys, aggs))
		}
	}
	union := &plan.Union{Cols: a.Output()}
	for i, row := range rows {
		read, keys, results := o.readLevel(coarsestWith(levels, sets[i]))
		var items []plan.Item
		for k, e := range slices.Concat(row, plan.Refs(results)) {
			items = append(items, o.ids.Item(union.Cols[k].Name, e.Substitute(keys)))
		}
		union.Inputs = append(union.Inputs, &plan.Project{Input: read, Items: items})
	}
	return union
}

func isComputed(e *plan.Expr) bool { return e.Op != plan.OpColumn && e.Op != plan.OpLiteral }

// regroupable writes aggregates over the input of an Expand, if all can be computed from partial results.
func (o *optimizer) regroupable(aggs []plan.Item, expand *plan.Expand) (below []plan.Item, ok bool) {
	common := commonToAllRows(expand)
	for _, agg := range aggs {
		e := inlined(common)(agg.Expr)
		if e == nil || regrouping[e.Name] == "" || e.Agg.Distinct || e.Volatile() || !e.Env.ANSI && e.Name == "sum" && e.Type.Precision == 38 {
			return nil, false // without ANSI, a partial sum that overflowed would be a NULL that the next sum skips
		}
		if combined, err := e.Env.Call(regrouping[e.Name], agg.Col.Ref()); err != nil || combined.Op != plan.OpAggregate {
			return nil, false
		}
		below = append(below, o.ids.Item(agg.Col.Name, e))
	}
	return below, true
}

func commonToAllRows(expand *plan.Expand) (common []plan.Item) {
	for i, col := range expand.Cols {
		if len(expand.Rows) > 0 && !slices.ContainsFunc(expand.Rows, func(row []*plan.Expr) bool { return !row[i].Equal(expand.Rows[0][i]) }) {
			common = append(common, plan.Item{Col: col, Expr: expand.Rows[0][i]})
		}
	}
	return common
}

func newLevel(keys []plan.Column, groups plan.Node) level {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	return level{keys, &plan.Shared{Name: "groups by (" + strings.Join(names, ", ") + ")", Plan: groups}}
}

// coarsestWith returns the last of the levels that has all the keys. The first has.
func coarsestWith(levels []level, keys []plan.Column) level {
	for _, l := range slices.Backward(levels[1:]) {
		if !slices.ContainsFunc(keys, func(key plan.Column) bool { return !slices.Contains(l.keys, key) }) {
			return l
		}
	}
	return levels[0]
}

func (o *optimizer) readLevel(l level) (read *plan.Read, keys map[plan.ColID]*plan.Expr, results []plan.Column) {
	read, keys = plan.NewRead(l.groups, o.ids), map[plan.ColID]*plan.Expr{}
	for i, key := range l.keys {
		keys[key.ID] = read.Cols[i].Ref()
	}
	return read, keys, read.Cols[len(l.keys):]
}

func (o *optimizer) coarsen(from level, keys []plan.Column, aggs []plan.Item) level {
	read, refs, partials := o.readLevel(from)
	groups := &plan.Aggregate{Input: read}
	for _, key := range keys {
		groups.Keys = append(groups.Keys, o.ids.Item(key.Name, refs[key.ID]))
	}
	items := plan.Pass(plan.ItemColumns(groups.Keys))
	if len(keys) == 0 { // without rows, not even the empty set has a group
		groups.Keys = []plan.Item{o.ids.Item("all", plan.Int(0))}
	}
	for i, agg := range aggs {
		total := o.ids.Item(agg.Col.Name, o.callIn(agg.Expr.Env, regrouping[agg.Expr.Name], partials[i].Ref()))
		result := total.Col.Ref()
		if !result.Type.Equal(agg.Col.Type) {
			result = plan.Cast(result, agg.Col.Type, agg.Expr.Env.CastMode(), agg.Expr.Env)
		}
		groups.Aggs, items = append(groups.Aggs, total), append(items, o.ids.Item(agg.Col.Name, result))
	}
	return newLevel(keys, &plan.Project{Input: groups, Items: items})
}
