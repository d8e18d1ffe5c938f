package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// pruneColumns drops what no result column depends on.
func pruneColumns(root plan.Node) plan.Node { return pruneTo(root, root.Output()) }

func pruneTo(n plan.Node, cols []plan.Column) plan.Node {
	return exactly(prune(n, plan.SetOf(cols)), cols)
}

// prune returns n with at least those of its columns that are needed, and adds to needed what it reads.
// One set serves the whole descent, as a node adds only columns from beneath it.
func prune(n plan.Node, needed plan.ColSet) plan.Node {
	switch n := n.(type) {
	case *plan.Union:
		at := neededPositions(n.Cols, needed)
		union := &plan.Union{Cols: pick(n.Cols, at)}
		for _, input := range n.Inputs {
			union.Inputs = append(union.Inputs, pruneTo(input, pick(input.Output(), at)))
		}
		return union
	case *plan.Recursive:
		return plan.MapInputs(n, pruneColumns)
	case *plan.Join:
		if n.Kind == plan.LeftJoin && len(needed.Keep(n.Right.Output())) == 0 && matchesOnce(n) {
			return prune(n.Left, needed)
		}
	}
	n = withoutUnneeded(n, needed)
	needed.AddReads(plan.Exprs(n)...)
	n = plan.MapInputs(n, func(input plan.Node) plan.Node { return prune(input, needed) })
	switch n := n.(type) {
	case *plan.Project:
		if !slices.ContainsFunc(n.Items, func(it plan.Item) bool { return !it.Passes() }) {
			return n.Input
		}
	case *plan.Window:
		if len(n.Funcs) == 0 {
			return n.Input
		}
	}
	return n
}

// matchesOnce reports whether a join's right side is groups, and its keys name one of them.
func matchesOnce(j *plan.Join) bool {
	keys, _ := j.Keys()
	var fixed []*plan.Expr
	for _, key := range keys {
		fixed = append(fixed, key.Right)
	}
	for n := j.Right; ; {
		switch at := n.(type) {
		case *plan.Filter:
			n = at.Input
		case *plan.Project:
			defs := plan.Definitions(at.Items)
			for i, e := range fixed {
				fixed[i] = e.Substitute(defs)
			}
			n = at.Input
		case *plan.Aggregate:
			return !slices.ContainsFunc(at.Keys, func(key plan.Item) bool { return !slices.ContainsFunc(fixed, key.Col.Ref().Equal) })
		default:
			return false
		}
	}
}

// withoutUnneeded drops the columns that n defines and nothing reads.
func withoutUnneeded(n plan.Node, needed plan.ColSet) plan.Node {
	items := func(all []plan.Item) []plan.Item { return pick(all, neededPositions(plan.ItemColumns(all), needed)) }
	switch n := n.(type) {
	case *plan.Scan:
		at := neededPositions(n.Cols, needed)
		return &plan.Scan{Name: n.Name, Table: n.Table, Cols: pick(n.Cols, at), Ordinals: pick(n.Ordinals, at)}
	case *plan.Read:
		at := neededPositions(n.Cols, needed)
		return &plan.Read{From: n.From, Cols: pick(n.Cols, at), Ordinals: pick(n.Ordinals, at)}
	case *plan.Expand:
		at := neededPositions(n.Cols, needed)
		expand := &plan.Expand{Input: n.Input, Cols: pick(n.Cols, at)}
		for _, row := range n.Rows {
			expand.Rows = append(expand.Rows, pick(row, at))
		}
		return expand
	case *plan.Project:
		return &plan.Project{Input: n.Input, Items: items(n.Items)}
	case *plan.Aggregate:
		return &plan.Aggregate{Input: n.Input, Keys: n.Keys, Aggs: items(n.Aggs)}
	case *plan.Window:
		funcs, _ := divide(n.Funcs, func(f plan.WindowItem) bool { return needed[f.Col.ID] })
		return &plan.Window{Input: n.Input, Partition: n.Partition, Order: n.Order, Funcs: funcs}
	}
	return n
}

func neededPositions(cols []plan.Column, needed plan.ColSet) (at []int) {
	for i, col := range cols {
		if needed[col.ID] {
			at = append(at, i)
		}
	}
	return at
}

func pick[T any](all []T, at []int) []T {
	picked := make([]T, len(at))
	for i, from := range at {
		picked[i] = all[from]
	}
	return picked
}
