package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// merged is one aggregation that does the work of several, which group the same rows by the same keys.
type merged struct {
	input      plan.Node
	keys, aggs plan.ExprSet
	members    int
	wanted     bool // for the sake of one of them
	shared     *plan.Shared
}

// member says where an aggregation's columns are among those of a merged one.
type member struct {
	of       *merged
	ordinals []int
}

// mergeRepeats computes once what a statement aggregates twice, in repeated subqueries or through a view.
func (o *optimizer) mergeRepeats(root plan.Node) plan.Node {
	all, wanted := mergeable(root)
	if len(all) < 2 {
		return root
	}
	members, inputs, byInput := map[plan.Node]member{}, plan.NewQuerySet(o.ids), map[int][]*merged{}
	repeated := false
	for _, a := range all {
		if members[a].of != nil || len(plan.OuterColumns(a)) > 0 || variesByLevel(a) || anyNode(a, isRandom) {
			continue
		}
		input := inputs.Add(a.Input)
		at := slices.IndexFunc(byInput[input], func(m *merged) bool { return m.suits(a, wanted[a]) })
		if at < 0 {
			at, byInput[input] = len(byInput[input]), append(byInput[input], &merged{input: a.Input})
		}
		m := byInput[input][at]
		members[a], m.wanted = m.add(a), m.wanted || wanted[a]
		repeated = repeated || m.isUsed()
	}
	if !repeated {
		return root
	}
	return replaceAll(root, func(n plan.Node, below rule) plan.Node {
		m := members[n].of
		if m == nil || !m.isUsed() {
			return below(n)
		}
		if m.shared == nil {
			query := below(&plan.Aggregate{Input: m.input, Keys: o.named(m.keys.List), Aggs: o.named(m.aggs.List)})
			m.shared = &plan.Shared{Name: "repeated aggregate", Plan: plan.Copy(query, o.ids)}
		}
		return &plan.Read{From: m.shared, Cols: n.Output(), Ordinals: members[n].ordinals}
	})
}

// mergeable returns the aggregations to compare, and those that others should join. No join can narrow a shared query's
// scans, so these are the ones that run in full anyway, and those of which two runs would not compare as equal.
func mergeable(root plan.Node) (all []*plan.Aggregate, wanted map[*plan.Aggregate]bool) {
	wanted = map[*plan.Aggregate]bool{}
	var rounding []*plan.Aggregate
	visitAll(root, func(n plan.Node) {
		if groups := orderedGroups(n); groups != nil {
			wanted[groups] = true
		}
		a, ok := n.(*plan.Aggregate)
		if !ok || len(plan.Subqueries(a)) > 0 { // such a subquery could be merged with a, which needs its value
			return
		}
		if all = append(all, a); len(a.Keys) == 0 {
			wanted[a] = true
			if groups := allGroups(a.Input); groups != nil && !slices.ContainsFunc(plan.ItemExprs(groups.Aggs), holdsRows) {
				wanted[groups] = true
			}
		} else if slices.ContainsFunc(plan.ItemExprs(a.Aggs), isFloatStatistic) {
			rounding = append(rounding, a)
		}
	})
	if len(rounding) > 1 && anyNode(root, comparesFloats) {
		for _, a := range rounding {
			wanted[a] = true
		}
	}
	keyCounts := map[int]bool{}
	for a := range wanted {
		keyCounts[len(a.Keys)] = true
	}
	return slices.DeleteFunc(all, func(a *plan.Aggregate) bool { return !keyCounts[len(a.Keys)] }), wanted
}

// orderedGroups returns the aggregation whose groups n numbers or takes the first of, or nil. Their order varies between runs.
func orderedGroups(n plan.Node) *plan.Aggregate {
	switch n := n.(type) {
	case *plan.Limit:
		if sort, ok := belowProjects(n.Input).(*plan.Sort); ok {
			return allGroups(sort.Input)
		}
	case *plan.Window:
		if len(n.Partition) == 0 {
			return allGroups(n.Input)
		}
	case *plan.Project:
		if isRandom(n) {
			return allGroups(n.Input)
		}
	}
	return nil
}

// allGroups returns the aggregation that n's rows are, or nil if there is none or a filter might spare it some keys.
func allGroups(n plan.Node) *plan.Aggregate {
	switch n := belowProjects(n).(type) {
	case *plan.Aggregate:
		return n
	case *plan.Filter:
		if a := allGroups(n.Input); a != nil && plan.SetOf(plan.ItemColumns(a.Aggs)).Covers(n.Cond) {
			return a
		}
	}
	return nil
}

func belowProjects(n plan.Node) plan.Node {
	if project, ok := n.(*plan.Project); ok {
		return belowProjects(project.Input)
	}
	return n
}

// holdsRows reports whether an aggregate may cost much more than a sum.
func holdsRows(agg *plan.Expr) bool { return regrouping[agg.Name] == "" || agg.Agg.Distinct }

func (m *merged) isUsed() bool { return m.wanted && m.members > 1 }

// over returns a's items as expressions over m's input.
func (m *merged) over(a *plan.Aggregate, items []plan.Item) []*plan.Expr {
	exprs, columns, ours := plan.ItemExprs(items), map[plan.ColID]*plan.Expr{}, m.input.Output()
	for i, col := range a.Input.Output() {
		columns[col.ID] = ours[i].Ref()
	}
	for i := 0; i < len(exprs) && a.Input != m.input; i++ {
		exprs[i] = exprs[i].Substitute(columns)
	}
	return exprs
}

// suits reports whether a, which has the same input, has m's keys and work in common with it.
func (m *merged) suits(a *plan.Aggregate, wanted bool) bool {
	var keys plan.ExprSet
	for _, key := range m.over(a, a.Keys) {
		if keys.Add(key); m.keys.Find(key) < 0 {
			return false
		}
	}
	if len(keys.List) != len(m.keys.List) {
		return false
	}
	aggs := m.over(a, a.Aggs)
	if wanted && m.wanted && slices.ContainsFunc(aggs, func(e *plan.Expr) bool { return m.aggs.Find(e) >= 0 }) {
		return true
	}
	onlyScans := len(a.Keys) == 0 && len(plan.Inputs(belowProjects(a.Input))) == 0
	return !onlyScans && !slices.ContainsFunc(aggs, holdsRows) && !slices.ContainsFunc(m.aggs.List, holdsRows)
}

func (m *merged) add(a *plan.Aggregate) member {
	m.members++
	var ordinals []int
	for _, key := range m.over(a, a.Keys) {
		ordinals = append(ordinals, m.keys.Add(key))
	}
	for _, agg := range m.over(a, a.Aggs) {
		ordinals = append(ordinals, len(m.keys.List)+m.aggs.Add(agg))
	}
	return member{m, ordinals}
}

func (o *optimizer) named(exprs []*plan.Expr) []plan.Item {
	items := make([]plan.Item, len(exprs))
	for i, e := range exprs {
		if items[i] = (plan.Item{Col: e.Column(), Expr: e}); e.Op != plan.OpColumn {
			items[i] = o.ids.Item(e.Name, e)
		}
	}
	return items
}
