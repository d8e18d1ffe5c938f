package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// bind returns a plan that gives n's rows for all combinations of outer values at once, and the added columns
// that say which combination a row belongs to. This is Neumann and Kemper's unnesting of arbitrary queries:
// the join with the distinct outer values sinks until nothing beneath it reads them.
func (c *correlation) bind(n plan.Node) (plan.Node, []plan.Column) {
	if !c.reaches(n) {
		domain := c.domain()
		return &plan.Join{Kind: plan.InnerJoin, Left: n, Right: domain, Cond: plan.True}, domain.Output()
	}
	if bound, values, ok := c.bindByEquality(n); ok {
		return bound, values
	}
	switch n := n.(type) {
	case *plan.Sort:
		return c.bind(n.Input)
	case *plan.Limit:
		return c.bindLimit(n)
	case *plan.Join:
		return c.bindJoin(*n)
	case *plan.Union:
		return c.bindUnion(n)
	case *plan.Values:
		return c.bindUnary(&plan.Expand{Input: plan.OneRow(), Cols: n.Cols, Rows: n.Rows})
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			domain := c.domain()
			return c.appendAggregates(domain, domain.Output(), n), domain.Output()
		}
	case *plan.Recursive:
		c.fail(sqlerr.Unsupported("a recursive CTE that reads a column of an enclosing query"))
		return n, c.outer
	}
	return c.bindUnary(n)
}

// domain returns the distinct combinations of the outer values, in new columns.
func (c *correlation) domain() plan.Node {
	items := make([]plan.Item, len(c.outer))
	for i, col := range c.outer {
		items[i] = c.ids.Item(col.Name, col.Ref())
	}
	return plan.Copy(&plan.Aggregate{Input: c.source, Keys: items}, c.ids)
}

// bindByEquality needs no domain: where each outer column must equal an expression of n's own, that one is its value.
func (c *correlation) bindByEquality(n plan.Node) (plan.Node, []plan.Column, bool) {
	rest, terms, ok := c.pullUp(n)
	if !ok {
		return nil, nil, false
	}
	own := outputSet(rest)
	items := make([]plan.Item, len(c.outer))
	for i, col := range c.outer {
		for k, term := range terms {
			keys, _ := plan.SplitKeys(term, plan.ColSet{col.ID: true}, own)
			if len(keys) == 1 && keys[0].Left.Op == plan.OpColumn && interchangeable(col.Type) {
				items[i], terms[k] = c.ids.Item(col.Name, keys[0].Right), plan.True
				if !keys[0].NullSafe {
					terms[k] = plan.Predicate(plan.OpIsNotNull, keys[0].Right)
				}
				break
			}
		}
		if items[i].Expr == nil {
			return nil, nil, false
		}
	}
	values := plan.ItemColumns(items)
	return filtered(extended(rest, items...), c.substitute(plan.And(terms...), values)), values, true
}

// interchangeable reports whether equal values of t cannot be told apart, as 'a' and 'A' can under a collation.
func interchangeable(t *types.Type) bool {
	return !t.Contains(func(t *types.Type) bool { return t.Collation != "" })
}

func (c *correlation) bindUnary(n plan.Node) (plan.Node, []plan.Column) {
	input, values := c.bind(plan.Inputs(n)[0])
	n = plan.MapExprs(withInput(n, input), func(e *plan.Expr) *plan.Expr { return c.substitute(e, values) })
	switch n := n.(type) {
	case *plan.Project:
		return &plan.Project{Input: input, Items: slices.Concat(n.Items, plan.Pass(values))}, values
	case *plan.Aggregate:
		return &plan.Aggregate{Input: input, Keys: slices.Concat(n.Keys, plan.Pass(values)), Aggs: n.Aggs}, values
	case *plan.Window:
		return &plan.Window{Input: input, Partition: slices.Concat(n.Partition, plan.Refs(values)), Order: n.Order, Funcs: n.Funcs}, values
	case *plan.Expand:
		copies := c.newValues()
		expand := &plan.Expand{Input: input, Cols: slices.Concat(n.Cols, copies)}
		for _, row := range n.Rows {
			expand.Rows = append(expand.Rows, slices.Concat(row, plan.Refs(values)))
		}
		return expand, copies
	}
	return n, values
}

func (c *correlation) newValues() []plan.Column {
	cols := make([]plan.Column, len(c.outer))
	for i, col := range c.outer {
		cols[i] = c.ids.New(col.Name, col.Type)
	}
	return cols
}

// bindLimit numbers the rows of each combination, in the order of the sort beneath if there is one.
func (c *correlation) bindLimit(n *plan.Limit) (plan.Node, []plan.Column) {
	if lowered := limitBelowProject(n); lowered != plan.Node(n) {
		return c.bind(lowered)
	}
	input, values := c.bind(n.Input)
	var order []plan.SortKey
	if sort, ok := n.Input.(*plan.Sort); ok {
		for _, key := range sort.Keys {
			key.Expr = c.substitute(key.Expr, values)
			order = append(order, key)
		}
	}
	numbered, number := c.numbered(input, values, order)
	place := plan.Cast(number.Ref(), types.BigInt, plan.CastANSI, c.env)
	terms := []*plan.Expr{plan.Predicate(plan.OpGt, place, plan.BigInt(n.Offset))}
	if n.Count != plan.NoLimit {
		terms = append(terms, plan.Predicate(plan.OpLe, place, plan.BigInt(n.Offset+n.Count)))
	}
	return filtered(numbered, terms...), values
}

func (c *correlation) bindUnion(n *plan.Union) (plan.Node, []plan.Column) {
	values := c.newValues()
	union := &plan.Union{Cols: slices.Concat(n.Cols, values)}
	for _, input := range n.Inputs {
		bound, own := c.bind(input)
		union.Inputs = append(union.Inputs, exactly(bound, slices.Concat(input.Output(), own)))
	}
	return union, values
}

// bindJoin binds one side if every result row comes from a row of it and the other reads no outer column, and else both.
func (c *correlation) bindJoin(join plan.Join) (plan.Node, []plan.Column) {
	var values []plan.Column
	var result plan.Node = &join
	condValues := &values
	switch {
	case !c.reaches(join.Right) && !join.Kind.Pads(plan.LeftSide):
		join.Left, values = c.bind(join.Left)
	case !c.reaches(join.Left) && (join.Kind == plan.InnerJoin || join.Kind == plan.RightJoin):
		join.Right, values = c.bind(join.Right)
	default:
		var left, right []plan.Column
		join.Left, left = c.bind(join.Left)
		join.Right, right = c.bind(join.Right)
		join.Cond, values, condValues = plan.And(pairwise(plan.OpSame, left, right), join.Cond), left, &left
		if join.Kind.Pads(plan.LeftSide) {
			either := make([]plan.Item, len(left))
			for i := range left {
				either[i] = c.ids.Item(left[i].Name, plan.Coalesce(left[i].Ref(), right[i].Ref()))
			}
			result, values = extended(&join, either...), plan.ItemColumns(either)
		}
	}
	join.Cond = c.substitute(join.Cond, *condValues)
	if join.Member != nil {
		join.Member = c.substitute(join.Member, *condValues)
	}
	return result, values
}
