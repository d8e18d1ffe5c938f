package analyzer

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func (b *binder) subplan(at placed, q ast.Query, text string) plan.Node {
	if len(b.lambdas) > 0 {
		fail(at, sqlerr.UnsupportedSubqueryExpressionCategory.Sub("HIGHER_ORDER_FUNCTION"), "A lambda cannot hold a subquery.")
	}
	if sub := b.subqueries[text]; sub != nil && b.clause == "GROUP BY" {
		return sub
	}
	sub := b.finish(b.enclosed().query(q))
	if b.subqueries != nil && text != "" {
		b.subqueries[text] = sub
	}
	return sub
}

// predicatePlan is subplan for EXISTS and IN, where a setting can drop the row of a correlated aggregate of nothing.
func (b *binder) predicatePlan(at placed, q ast.Query, text string) plan.Node {
	sub := b.subplan(at, q, text)
	if !b.env.Flag("spark.sql.optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled") {
		return sub
	}
	return plan.Transform(sub, func(n plan.Node) plan.Node {
		all, ok := n.(*plan.Aggregate)
		if !ok || len(all.Keys) > 0 || len(plan.OuterColumns(all)) == 0 {
			return n
		}
		count := b.ids.Item("count", b.call(at, "count"))
		counted := &plan.Aggregate{Input: all.Input, Aggs: append(slices.Clip(all.Aggs), count)}
		return &plan.Project{Input: &plan.Filter{Input: counted, Cond: b.call(at, ">", count.Col.Ref(), plan.BigInt(0))}, Items: plan.Pass(all.Output())}
	})
}

func (b *binder) subquery(op plan.Op, t *types.Type, sub plan.Node, shown string) *plan.Expr {
	return &plan.Expr{Op: op, Type: t, Sub: sub, Label: func() string {
		var mentions []*plan.Expr
		outer := plan.SetOf(plan.OuterColumns(sub))
		plan.Visit(sub, func(n plan.Node) {
			for _, e := range plan.Exprs(n) {
				e.Any(func(x *plan.Expr) bool {
					if outer[x.Col] {
						mentions = append(mentions, x.Column().Ref())
					}
					return false
				})
			}
		})
		return plan.PrettyCall(shown, mentions...)
	}}
}

func (b *binder) scalarSubquery(e *ast.Subquery) *plan.Expr {
	sub := b.subplan(e, e.Query, e.Text)
	out := sub.Output()
	if len(out) != 1 {
		fail(e, sqlerr.InvalidSubqueryExpression.Sub("SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN"),
			"A subquery used as a value must have one column, not %d.", len(out))
	}
	scalar := b.subquery(plan.OpSubquery, out[0].Type, sub, "scalarsubquery")
	scalar.Pos = e.Pos
	return scalar
}

func (b *binder) inSubquery(e *ast.InSubquery) *plan.Expr {
	values, sub := b.arguments(e.Values), b.predicatePlan(e, e.Query, e.Text)
	out := sub.Output()
	if len(values) != len(out) {
		fail(e, sqlerr.DatatypeMismatch.Sub("IN_SUBQUERY_LENGTH_MISMATCH"), "IN has %d values on its left and %d columns in its subquery.", len(values), len(out))
	}
	common := make([]*types.Type, len(out))
	for i, col := range out {
		if isCollated(values[i].Type) || isCollated(col.Type) {
			pair := []*plan.Expr{values[i], col.Ref()}
			if !b.meet(e, pair) {
				fail(e, sqlerr.IndeterminateCollationInExpression, "The sides of IN have different collations. Choose one with COLLATE.")
			}
			values[i], col.Type = pair[0], pair[1].Type
		}
		if common[i] = coerce.Wider(values[i].Type, col.Type, b.env); common[i] == nil && coerce.SameShape(values[i].Type, col.Type) {
			common[i] = col.Type
		}
		if common[i] == nil {
			fail(e, sqlerr.DatatypeMismatch.Sub("IN_SUBQUERY_DATA_TYPE_MISMATCH"), "IN cannot compare %s with the subquery's %s.", values[i].Type, col.Type)
		}
		requireOrder(e, "IN", common[i])
		values[i] = coerce.To(values[i], common[i], b.env)
	}
	in := b.subquery(plan.OpInSubquery, types.Boolean, b.converted(sub, common), "listquery")
	list := in.Label
	in.Args, in.Label = values, func() string {
		if len(values) == 1 {
			return "(" + plan.Pretty(values[0]) + " IN (" + list() + "))"
		}
		var args []*plan.Expr
		for _, value := range values {
			args = append(args, plan.String("'"+plan.Pretty(value)+"'"), value)
		}
		return "(" + plan.PrettyCall("named_struct", args...) + " IN (" + list() + "))"
	}
	if len(values) == 1 && b.env.Flag("spark.sql.legacy.nullInEmptyListBehavior") && (b.clause != "WHERE" || values[0].Foldable()) {
		return plan.If(plan.Predicate(plan.OpIsNull, values[0]), plan.Null(types.Boolean), in).Labelled(in.Label)
	}
	return in
}

func requireOrder(at placed, what string, t *types.Type) {
	if !coerce.Orderable(t) {
		fail(at, sqlerr.DatatypeMismatch.Sub("INVALID_ORDERING_TYPE"), "%s cannot compare values of %s.", what, t)
	}
}

// converted returns n with its columns cast to the given types.
func (c *context) converted(n plan.Node, to []*types.Type) plan.Node {
	out := n.Output()
	if slices.EqualFunc(plan.Types(out), to, (*types.Type).Equal) {
		return n
	}
	items := make([]plan.Item, len(out))
	for i, col := range out {
		items[i] = c.ids.Item(col.Name, coerce.To(col.Ref(), to[i], c.env))
	}
	return &plan.Project{Input: n, Items: items}
}

func hasSubquery(e *plan.Expr) bool { return e.Any(func(x *plan.Expr) bool { return x.Sub != nil }) }

func substitute(n plan.Node, with map[plan.ColID]*plan.Expr) plan.Node {
	return plan.Transform(n, func(n plan.Node) plan.Node {
		return plan.MapExprs(n, func(e *plan.Expr) *plan.Expr { return e.Substitute(with) })
	})
}
