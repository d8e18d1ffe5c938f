package optimizer

import "skep/sql/plan"

// lowerSetOp makes INTERSECT a semi join and EXCEPT an anti join, in which NULL matches NULL.
// For ALL, the copies of a row are numbered on both sides, and the n-th matches only the n-th.
func (o *optimizer) lowerSetOp(n *plan.SetOp) plan.Node {
	left, right, kind := n.Left, n.Right, plan.SemiJoin
	if n.Except {
		kind = plan.AntiJoin
	}
	if n.All {
		left, _ = o.numbered(left, left.Output(), nil)
		right, _ = o.numbered(right, right.Output(), nil)
	} else {
		left = plan.Distinct(left) // first, so that it is small enough to be the build side
	}
	join := &plan.Join{Kind: kind, Left: left, Right: right, Cond: pairwise(plan.OpSame, left.Output(), right.Output())}
	return exactly(join, n.Output())
}

// numbered adds a column that counts the rows of each partition from 1.
func (o *optimizer) numbered(n plan.Node, partition []plan.Column, order []plan.SortKey) (plan.Node, plan.Column) {
	number := o.ids.Item("row_number", o.call("row_number"))
	frame := plan.Frame{Rows: true, End: plan.FrameBound{Kind: plan.CurrentRow}}
	return &plan.Window{
		Input: n, Partition: plan.Refs(partition), Order: order, Funcs: []plan.WindowItem{{Item: number, Frame: frame}},
	}, number.Col
}
