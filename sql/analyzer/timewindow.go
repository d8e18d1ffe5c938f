package analyzer

import (
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// window and session_window are no functions of one row: a SELECT that calls one reads an input with one more column.

func isTimeWindow(e *ast.Call) bool {
	return len(e.Parts) == 1 && (strings.EqualFold(e.Last(), "window") || strings.EqualFold(e.Last(), "session_window"))
}

// timeWindowIn finds the call in an item or a key that is one, or a field or an argument of one.
func timeWindowIn(list ...ast.Expr) *ast.Call {
	for _, e := range list {
		var found *ast.Call
		switch e := e.(type) {
		case *ast.Named:
			found = timeWindowIn(e.Expr)
		case *ast.Field:
			found = timeWindowIn(e.Base)
		case *ast.Cast:
			found = timeWindowIn(e.Expr)
		case *ast.Call:
			if found = e; !isTimeWindow(e) {
				found = timeWindowIn(e.Args...)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// timeWindow binds a call to the column that withTimeWindow added for it. It returns nil for any other call.
func (b *binder) timeWindow(e *ast.Call) *plan.Expr {
	if !isTimeWindow(e) {
		return nil
	}
	i := slices.IndexFunc(b.input.hidden, func(col column) bool { return col.window != nil })
	if i < 0 {
		check(e, sqlerr.Unsupported("%s other than as a key of GROUP BY or an item of the select list", e.Last()))
	}
	col, input := b.input.hidden[i], b.reading("GROUP BY", b.input)
	if !strings.EqualFold(col.Name, e.Last()) || !slices.EqualFunc(input.arguments(col.window.Args), input.arguments(e.Args), (*plan.Expr).Equal) {
		fail(e, sqlerr.Unclassified, "A SELECT takes one time window. Compute the other in a subquery.")
	}
	return col.Ref()
}

func (c *context) withTimeWindow(q *ast.Select, input relation) relation {
	var keys []ast.Expr
	if q.GroupBy != nil {
		keys = slices.Concat(mapped(q.GroupBy.Elements, func(g ast.Grouping) []ast.Expr { return g.Keys })...)
	}
	call := timeWindowIn(slices.Concat(keys, q.Items)...)
	if call == nil {
		return input
	}
	added := column{metadata: true, window: call}
	if name := strings.ToLower(call.Last()); name == "window" {
		windows := c.call(call, "#windows", c.reading("GROUP BY", input).arguments(call.Args)...)
		generate := c.generate(call, input.node, c.call(call, "explode", windows), []string{name})
		input.node, added.Column = generate, generate.Cols[0]
	} else {
		others := slices.DeleteFunc(slices.Clone(keys), func(e ast.Expr) bool { return timeWindowIn(e) != nil })
		if len(others) == len(keys) {
			check(call, sqlerr.Unsupported("session_window other than as a key of GROUP BY"))
		}
		input.node, added.Column = c.sessions(call, others, input)
	}
	input.hidden = append(slices.Clip(input.hidden), added)
	return input
}

// sessions gives each row its session: a run of the rows with its keys, none of which starts after all before it end.
func (c *context) sessions(at *ast.Call, keys []ast.Expr, input relation) (plan.Node, plan.Column) {
	if len(at.Args) != 2 {
		fail(at, sqlerr.WrongNumArgs.Sub("WITHOUT_SUGGESTION"), "session_window takes a time and a gap.")
	}
	b := c.reading("GROUP BY", input)
	start, gap, partition := b.expr(at.Args[0]), b.expr(at.Args[1]), b.arguments(keys)
	if !coerce.AnyTimestamp.Accepts(start.Type) {
		start = c.declared(at, start, types.Timestamp)
	}
	if gap.Type.Kind == types.KindString {
		gap = c.declared(at, gap, types.Interval)
	}
	end := c.call(at, "+", start, gap)
	var node plan.Node = &plan.Filter{Input: input.node, Cond: c.call(at, ">", end, start)}
	over := func(name string, arg *plan.Expr, order []plan.SortKey, frame plan.Frame) *plan.Expr {
		it := c.ids.Item(name, c.call(at, name, arg))
		node = &plan.Window{Input: node, Partition: partition, Order: order, Funcs: []plan.WindowItem{{Item: it, Frame: frame}}}
		return it.Col.Ref()
	}
	inTurn := []plan.SortKey{{Expr: start, NullsFirst: true}}
	reached := over("max", end, inTurn, plan.Frame{Rows: true, End: plan.FrameBound{Kind: plan.Offset, Rows: -1}})
	opening := plan.If(c.call(at, "<=", start, reached), plan.Null(start.Type), start)
	opened := over("max", opening, inTurn, plan.Frame{End: plan.FrameBound{Kind: plan.CurrentRow}})
	partition = append(slices.Clip(partition), opened)
	closed := over("max", end, nil, plan.Frame{Rows: true})
	session := c.ids.Item("session_window", c.structOf(at, []item{{name: "start", expr: opened}, {name: "end", expr: closed}}))
	return extend(node, []plan.Item{session}), session.Col
}
