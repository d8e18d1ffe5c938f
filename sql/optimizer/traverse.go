package optimizer

import "skep/sql/plan"

// visitAll is plan.Visit that also enters each shared query, once.
func visitAll(root plan.Node, f func(plan.Node)) {
	entered := map[*plan.Shared]bool{}
	var visit func(plan.Node)
	visit = func(n plan.Node) {
		f(n)
		if read, ok := n.(*plan.Read); ok && !entered[read.From] {
			entered[read.From] = true
			plan.Visit(read.From.Plan, visit)
		}
	}
	plan.Visit(root, visit)
}

// anyNode reports whether a node of a query, or of the queries that it reads, satisfies match.
func anyNode(query plan.Node, match func(plan.Node) bool) (found bool) {
	visitAll(query, func(n plan.Node) { found = found || match(n) })
	return found
}

// replaceAll applies f to the nodes that visitAll meets, parents first. below gives a node over what f makes of all that it reads.
func replaceAll(root plan.Node, f func(n plan.Node, below rule) plan.Node) plan.Node {
	subqueries, shared := map[plan.Node]plan.Node{}, map[*plan.Shared]*plan.Shared{}
	var below rule
	replace := func(n plan.Node) plan.Node { return f(n, below) }
	below = func(n plan.Node) plan.Node {
		if read, ok := n.(*plan.Read); ok {
			from := read.From
			if shared[from] == nil {
				shared[from] = &plan.Shared{Name: from.Name, Plan: replace(from.Plan), Once: from.Once}
			}
			return &plan.Read{From: shared[from], Cols: read.Cols, Ordinals: read.Ordinals}
		}
		return plan.MapSubqueries(plan.MapInputs(n, replace), func(sub plan.Node) plan.Node {
			if subqueries[sub] == nil {
				subqueries[sub] = replace(sub)
			}
			return subqueries[sub]
		})
	}
	return replace(root)
}
