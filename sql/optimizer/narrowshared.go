package optimizer

import (
	"slices"

	"skep/sql/plan"
)

// sharedUse is one reader of a shared query, and the condition that it puts on the rows at once.
type sharedUse struct {
	read *plan.Read
	cond *plan.Expr
}

// narrowShared plans each shared query again with just the rows and columns that its readers want.
// That is known only once they are optimised, so the outermost go first. It changes the optimiser's own nodes in place.
func (o *optimizer) narrowShared(root plan.Node) {
	for _, original := range slices.Backward(slices.Clone(o.sharedOrder)) {
		shared, output := o.shared[original], original.Plan.Output()
		uses := usesOf(shared, root)
		wanted := plan.ColSet{}
		var conds, terms []*plan.Expr
		for _, use := range uses {
			own := map[plan.ColID]*plan.Expr{}
			for i, col := range use.read.Cols {
				own[col.ID] = output[use.read.Ordinals[i]].Ref()
				wanted[own[col.ID].Col] = true
			}
			conds = append(conds, use.cond.Substitute(own))
			use.read.Alone = o.alone(root, original, *use.read, conds[len(conds)-1])
		}
		cols := wanted.Keep(output)
		for _, col := range cols {
			if term := impliedOn(plan.Or(conds...), plan.ColSet{col.ID: true}); term != plan.True {
				terms = append(terms, term)
			}
		}
		if o.err != nil || len(uses) == 0 || len(terms) == 0 && len(cols) == len(output) {
			continue
		}
		shared.Plan = o.query(exactly(filtered(original.Plan, terms...), cols))
		positions := plan.Positions(cols)
		for _, use := range uses {
			ordinals := make([]int, len(use.read.Cols))
			for i, at := range use.read.Ordinals {
				ordinals[i] = positions[output[at].ID]
			}
			use.read.Ordinals = ordinals
		}
	}
}

// alone returns the Alone of one of root's readers. cond is over the columns of the shared query.
func (o *optimizer) alone(root plan.Node, shared *plan.Shared, read plan.Read, cond *plan.Expr) func() (plan.Node, error) {
	env := o.env
	return func() (plan.Node, error) {
		compares := anyNode(root, comparesFloats)
		if anyNode(&plan.Read{From: shared}, func(n plan.Node) bool {
			inner, ok := n.(*plan.Read)
			return ok && inner.From.Once || isRandom(n) || compares && slices.ContainsFunc(plan.Exprs(n), isFloatStatistic)
		}) {
			return nil, nil
		}
		own := asRead(filtered(shared.Plan, cond), &read)
		if compares {
			own = withSteadySums(own)
		}
		return Optimize(own, env)
	}
}

// usesOf finds the readers of a shared query in root, its subqueries and the other shared queries.
func usesOf(shared *plan.Shared, root plan.Node) (uses []sharedUse) {
	seen := map[plan.Node]bool{}
	var visit func(n plan.Node, cond *plan.Expr)
	visit = func(n plan.Node, cond *plan.Expr) {
		if seen[n] {
			return
		}
		seen[n] = true
		below := plan.True
		switch n := n.(type) {
		case *plan.Read:
			if n.From == shared {
				uses = append(uses, sharedUse{n, cond})
			} else {
				visit(n.From.Plan, plan.True)
			}
		case *plan.Filter:
			terms, _ := divide(plan.Conjuncts(n.Cond), func(term *plan.Expr) bool {
				return !term.Volatile() && !term.Any(func(x *plan.Expr) bool { return x.Sub != nil })
			})
			below = plan.And(terms...)
		}
		for _, input := range plan.Inputs(n) {
			visit(input, below)
		}
		for _, e := range plan.Subqueries(n) {
			visit(e.Sub, plan.True)
		}
	}
	visit(root, plan.True)
	return uses
}
