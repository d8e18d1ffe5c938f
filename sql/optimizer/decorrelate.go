package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// correlation is the columns of a join's left side that its right side reads.
type correlation struct {
	*optimizer
	outer  []plan.Column
	set    plan.ColSet
	source plan.Node // gives at least every combination of outer's values
}

// decorrelate returns a join whose right side no longer reads its left. source is a part of the left
// side that has all columns that the right one reads. The result may have more columns than the join.
func (o *optimizer) decorrelate(join plan.Join, source plan.Node) plan.Node {
	join.Lateral = false
	outer := outputSet(join.Left).Keep(plan.OuterColumns(join.Right))
	if len(outer) == 0 {
		return &join
	}
	c := &correlation{optimizer: o, outer: outer, set: plan.SetOf(outer), source: source}
	if right, terms, ok := c.pullUp(join.Right); ok {
		join.Right, join.Cond = right, plan.And(append(terms, join.Cond)...)
		return &join
	}
	if len(outputSet(source).Keep(outer)) < len(outer) {
		c.source = join.Left
	}
	if right, items := c.hoistKeys(join.Right); len(items) > 0 {
		join.Left, join.Right = extended(join.Left, items...), right
		return o.decorrelate(join, extended(c.source, items...))
	}
	if !repeatable(c.source) && len(plan.OuterColumns(join.Left)) == 0 {
		// The outer values must be those of the very rows that are joined.
		read := plan.NewRead(&plan.Shared{Name: "outer", Plan: join.Left, Once: true}, o.ids)
		read.Cols = join.Left.Output()
		join.Left, c.source = read, read
	}
	appends := join.Kind == plan.SingleJoin || join.Kind <= plan.LeftJoin && join.Cond.Equal(plan.True)
	if appends && oneRow(join.Right) {
		return c.appendRow(join.Left, join.Right)
	}
	right, values := c.bind(join.Right)
	join.Right, join.Cond = right, plan.And(pairwise(plan.OpSame, outer, values), join.Cond)
	return &join
}

// hoistKeys replaces each function of outer columns that n equates with a value of its own by a new outer column.
// Rows are then grouped by that value, where year(d) = year(outer.d) would pair each with every day of its year.
func (c *correlation) hoistKeys(n plan.Node) (_ plan.Node, items []plan.Item) {
	hoist := func(e *plan.Expr) *plan.Expr {
		if e.Op == plan.OpColumn || !c.set.Touches(e) || !c.set.Covers(e) || e.Volatile() || mayRaise(e) || e.Any(func(x *plan.Expr) bool { return x.Sub != nil }) {
			return e
		}
		items = append(items, c.ids.Item("key", e))
		return items[len(items)-1].Col.Ref()
	}
	n = plan.Transform(n, on(func(f *plan.Filter) plan.Node {
		terms := slices.Clone(plan.Conjuncts(f.Cond))
		for i, term := range terms {
			if term.Op == plan.OpEq && c.set.Touches(term.Args[0]) != c.set.Touches(term.Args[1]) && outputSet(f.Input).Touches(term) {
				terms[i] = term.MapOperands(hoist)
			}
		}
		return filtered(f.Input, terms...)
	}))
	return n, items
}

func (c *correlation) reaches(n plan.Node) bool { return len(c.set.Keep(plan.OuterColumns(n))) > 0 }

// pullUp takes out of n the filters that read outer columns, if nothing else does and nothing in between forbids it.
func (c *correlation) pullUp(n plan.Node) (rest plan.Node, terms []*plan.Expr, ok bool) {
	if !c.reaches(n) {
		return n, nil, true
	}
	if slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) {
		return nil, nil, false
	}
	switch n := n.(type) {
	case *plan.Sort:
		return c.pullUp(n.Input)
	case *plan.Filter:
		if rest, terms, ok = c.pullUp(n.Input); ok {
			pulled, kept := divide(plan.Conjuncts(n.Cond), c.set.Touches)
			return filtered(rest, kept...), append(terms, pulled...), true
		}
	case *plan.Project:
		if rest, terms, ok = c.pullUp(n.Input); ok && !slices.ContainsFunc(plan.ItemExprs(n.Items), c.set.Touches) {
			more := plan.WithReads(n.Output(), terms...)[len(n.Items):]
			return &plan.Project{Input: rest, Items: slices.Concat(n.Items, plan.Pass(outputSet(rest).Keep(more)))}, terms, true
		}
	case *plan.Join:
		return c.pullUpJoin(*n)
	}
	return nil, nil, false
}

func (c *correlation) pullUpJoin(join plan.Join) (rest plan.Node, terms []*plan.Expr, ok bool) {
	if join.Left, terms, ok = c.pullUp(join.Left); !ok {
		return nil, nil, false
	}
	if join.Kind != plan.InnerJoin {
		own := c.reaches(join.Right) || c.set.Touches(plan.And(join.Cond, join.Member))
		return &join, terms, !own && !join.Kind.Pads(plan.LeftSide)
	}
	var fromRight []*plan.Expr
	join.Right, fromRight, ok = c.pullUp(join.Right)
	pulled, kept := divide(plan.Conjuncts(join.Cond), c.set.Touches)
	join.Cond = plan.And(kept...)
	return &join, slices.Concat(terms, fromRight, pulled), ok
}

// oneRow reports whether n gives exactly one row, in a form that appendRow knows.
func oneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return oneRow(n.Input)
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Values:
		return len(n.Rows) == 1 && len(n.Cols) == 0
	}
	return false
}

// appendRow adds to each row of left the columns of a oneRow query. Its projections can be
// computed after the join, where the outer columns are at hand.
func (c *correlation) appendRow(left, row plan.Node) plan.Node {
	switch row := row.(type) {
	case *plan.Project:
		return extended(c.appendRow(left, row.Input), row.Items...)
	case *plan.Aggregate:
		return c.appendAggregates(left, c.outer, row)
	}
	return left
}

// appendAggregates adds to each row of left, whose outer values are in keys, the results of an aggregation without keys.
// Outer values without rows have no group, and must get what the aggregates give for no rows: 0 for count.
func (c *correlation) appendAggregates(left plan.Node, keys []plan.Column, agg *plan.Aggregate) plan.Node {
	input, values := c.bind(agg.Input)
	grouped := &plan.Aggregate{Input: input, Keys: plan.Pass(values)}
	present := c.ids.Item("present", plan.True)
	items := plan.Pass(left.Output())
	for _, it := range agg.Aggs {
		inner := c.ids.Item(it.Col.Name, c.substitute(it.Expr, values))
		grouped.Aggs = append(grouped.Aggs, inner)
		value := inner.Col.Ref()
		if empty := c.emptyValue(it.Expr); empty != nil {
			value = plan.If(plan.Predicate(plan.OpIsNull, present.Col.Ref()), empty, value)
		}
		items = append(items, plan.Item{Col: it.Col, Expr: value})
	}
	join := &plan.Join{Kind: plan.LeftJoin, Left: left, Right: extended(grouped, present), Cond: pairwise(plan.OpSame, keys, values)}
	return &plan.Project{Input: join, Items: items}
}

// emptyValue returns an aggregate's value over no rows, or nil if that is known to be NULL.
func (c *correlation) emptyValue(agg *plan.Expr) *plan.Expr {
	switch agg.Name {
	case "sum", "avg", "min", "max":
		return nil
	case "count":
		return plan.BigInt(0)
	}
	none := &plan.Aggregate{Input: &plan.Values{Cols: plan.ReadBy(agg)}, Aggs: []plan.Item{c.ids.Item(agg.Name, agg)}}
	return &plan.Expr{Op: plan.OpSubquery, Type: agg.Type, Sub: plan.Copy(none, c.ids)}
}

// substitute makes e read values in place of the outer columns.
func (c *correlation) substitute(e *plan.Expr, values []plan.Column) *plan.Expr {
	with := make(map[plan.ColID]*plan.Expr, len(values))
	for i, col := range c.outer {
		with[col.ID] = values[i].Ref()
	}
	return e.Substitute(with)
}
