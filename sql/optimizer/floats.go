package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// minUnorderedRows is a table of which several workers may read parts, less room for a wrong estimate.
const minUnorderedRows = 8000

// steadyFloatSums makes two sums of the same floats equal, in a statement that may compare them.
// A plain sum's last digits depend on which worker met which rows. Elsewhere it stays, as it has Spark's digits
// whenever one worker meets all of a group's rows.
func (o *optimizer) steadyFloatSums(root plan.Node) plan.Node {
	var summing []plan.Node
	visitAll(root, func(n plan.Node) {
		if sumsInAnyOrder(n) {
			summing = append(summing, n)
		}
	})
	if len(summing) < 2 || !anyNode(root, comparesFloats) || !slices.ContainsFunc(summing, o.readsLargeTable) {
		return root
	}
	return withSteadySums(root)
}

func withSteadySums(root plan.Node) plan.Node {
	return replaceAll(root, func(n plan.Node, below rule) plan.Node {
		if n = below(n); !sumsInAnyOrder(n) {
			return n
		}
		return plan.MapExprs(n, func(e *plan.Expr) *plan.Expr {
			if !isFloatSum(e) {
				return e
			}
			steady := *e
			steady.Name, steady.Fn = "steady "+e.Name, e.Fn.Steady
			return &steady
		})
	})
}

func sumsInAnyOrder(n plan.Node) bool {
	_, groups := n.(*plan.Aggregate)
	window, isWindow := n.(*plan.Window)
	return (groups || isWindow && len(window.Order) == 0) && slices.ContainsFunc(plan.Exprs(n), isFloatSum)
}

func isFloatSum(e *plan.Expr) bool { return e.Op == plan.OpAggregate && e.Fn.Steady != nil }

// rounds reports whether e is an aggregate whose last digits may depend on the order of the rows.
func rounds(e *plan.Expr) bool {
	return e.Op == plan.OpAggregate && e.Type.IsFloating() && e.Name != "min" && e.Name != "max"
}

// isFloatStatistic reports whether an aggregate, such as a variance, rounds and has no steady form.
func isFloatStatistic(agg *plan.Expr) bool { return rounds(agg) && !isFloatSum(agg) }

func (o *optimizer) readsLargeTable(query plan.Node) bool {
	return anyNode(query, func(n plan.Node) bool {
		switch n.(type) {
		case *plan.Scan, *plan.Range:
			return o.estimates.rows(n) >= minUnorderedRows
		}
		return false
	})
}

// comparesFloats reports whether n compares or subtracts two floats that are no constants.
func comparesFloats(n plan.Node) bool {
	varying := func(e *plan.Expr) bool { return e.Type.IsFloating() && !e.Foldable() }
	switch n := n.(type) {
	case *plan.SetOp:
		return slices.ContainsFunc(plan.Refs(n.Output()), varying)
	case *plan.Aggregate:
		if slices.ContainsFunc(plan.ItemExprs(n.Keys), varying) {
			return true
		}
	}
	return slices.ContainsFunc(plan.Exprs(n), func(e *plan.Expr) bool {
		return e.Any(func(x *plan.Expr) bool {
			if x.Op == plan.OpInSubquery {
				return slices.ContainsFunc(x.Args, varying)
			}
			compares := x.Op >= plan.OpEq && x.Op <= plan.OpIn || x.Op == plan.OpCall && x.Name == "-"
			return compares && varying(x.Args[0]) && slices.ContainsFunc(x.Args[1:], varying)
		})
	})
}
