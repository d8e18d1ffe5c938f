package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// maxCopiedNodes keeps a chain of CTEs, each read twice by the next, from doubling the plan at every link.
const maxCopiedNodes = 32

// inlineShared replaces a Read by its query, where that lets filters into it at no great cost.
func (o *optimizer) inlineShared(root plan.Node) plan.Node {
	readers := map[*plan.Shared]int{}
	visitAll(root, func(n plan.Node) {
		if read, ok := n.(*plan.Read); ok {
			readers[read.From]++
		}
	})
	if len(readers) == 0 {
		return root
	}

	rewritten := map[*plan.Shared]*plan.Shared{}
	var inline func(plan.Node) plan.Node
	inline = func(root plan.Node) plan.Node {
		return plan.Transform(root, func(n plan.Node) plan.Node {
			read, ok := n.(*plan.Read)
			if !ok {
				return plan.MapSubqueries(n, inline)
			}
			if rewritten[read.From] == nil {
				rewritten[read.From] = &plan.Shared{Name: read.From.Name, Plan: inline(read.From.Plan), Once: read.From.Once}
			}
			from := rewritten[read.From]
			switch {
			case readers[read.From] == 1:
				return asRead(from.Plan, read)
			case read.From.Once || worthKeeping(from.Plan):
				return &plan.Read{From: from, Cols: read.Cols, Ordinals: read.Ordinals}
			}
			return asRead(plan.Copy(from.Plan, o.ids), read)
		})
	}
	return inline(root)
}

// asRead gives a query's columns the ids that its reader has for them.
func asRead(query plan.Node, read *plan.Read) plan.Node {
	output, items := query.Output(), make([]plan.Item, len(read.Cols))
	for i, col := range read.Cols {
		items[i] = plan.Item{Col: col, Expr: output[read.Ordinals[i]].Ref()}
	}
	return &plan.Project{Input: query, Items: items}
}

// worthKeeping reports whether a query that is read more than once should run once, into memory.
func worthKeeping(query plan.Node) bool {
	nodes, condenses := 0, false
	plan.Visit(query, func(n plan.Node) {
		nodes++
		switch n.(type) {
		case *plan.Aggregate, *plan.Window, *plan.SetOp:
			condenses = true
		}
	})
	return !variesByLevel(query) && (condenses || nodes > maxCopiedNodes || !repeatable(query))
}

// variesByLevel reports whether a query reads the last level of a recursion around it.
func variesByLevel(query plan.Node) (varies bool) {
	within := map[*plan.Recursion]bool{}
	plan.Visit(query, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Recursive:
			within[n.Of] = true
		case *plan.Previous:
			varies = varies || !within[n.Of]
		}
	})
	return varies
}

// repeatable reports whether two runs of a query give the same rows, though workers may bring them in another order.
func repeatable(query plan.Node) bool {
	same := true
	plan.Visit(query, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Limit, *plan.Window:
			same = false
		case *plan.Aggregate:
			same = same && !slices.ContainsFunc(plan.ItemExprs(n.Aggs), func(agg *plan.Expr) bool { return regrouping[agg.Name] == "" || rounds(agg) }) &&
				!slices.ContainsFunc(n.Output(), func(col plan.Column) bool { return !interchangeable(col.Type) })
		}
		same = same && !isRandom(n)
	})
	return same
}

func isRandom(n plan.Node) bool { return slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) }
