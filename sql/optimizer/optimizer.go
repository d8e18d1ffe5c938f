// Package optimizer rewrites an analysed plan into one that the executor can run, and run fast.
package optimizer

import (
	"sync"

	"skep/sql/plan"
)

// Optimize returns a faster plan with the same columns and rows.
func Optimize(root plan.Node, env *plan.Env) (plan.Node, error) {
	if plan.IsConstantRow(root) {
		return root, nil
	}
	o := newOptimizer(env)
	if readsNothing(root) {
		root = o.simplifyAll(root)
		return root, o.err
	}
	o.passes = []pass{
		{"simplify", o.simplifyAll},
		{"push down", fixedPoint(pushdownRules...)},
		{"imply filters", fixedPointAfter(implyFilters, pushdownRules...)},
		{"simplify again", fixedPointAfter(o.simplifyAll, pushdownRules...)},
		{"prune columns", pruneColumns},
		{"test distinct rows", bottomUp(on(o.testDistinctRows))},
		{"sort for extremes", bottomUp(on(o.sortForExtremes))},
		{"cascade grouping sets", bottomUp(on(o.cascadeGroupingSets))},
		{"join partitions' totals", bottomUp(on(o.joinPartitionTotals))},
	}
	o.joinPasses = []pass{
		{"place semi joins", o.placeSemiJoins},
		{"order joins", o.orderJoins},
		{"choose build sides", o.chooseBuildSides},
		{"prune columns again", pruneColumns},
		{"split joins on OR", bottomUp(on(o.splitJoinOnOr))},
	}
	return o.run(o.steadyFloatSums(o.mergeRepeats(root)))
}

// readsNothing reports whether n only computes expressions, as a health check or a script's step does.
func readsNothing(n plan.Node) bool {
	project, ok := n.(*plan.Project)
	if !ok {
		return false
	}
	input, ok := project.Input.(*plan.Values)
	return ok && len(input.Cols) == 0 && len(plan.Subqueries(n)) == 0
}

// Lower makes only the rewrites without which the executor could not run the plan.
func Lower(root plan.Node, env *plan.Env) (plan.Node, error) { return newOptimizer(env).run(root) }

// A pass rewrites a whole plan.
type pass struct {
	name  string
	apply func(plan.Node) plan.Node
}

type optimizer struct {
	env       *plan.Env
	ids       *plan.IDs
	estimates *estimator
	negated   func() plan.ColSet // see twoValued

	passes     []pass
	joinPasses []pass // they follow, and enter no Shared: a pass that makes one puts its query through them

	subqueries  map[plan.Node]plan.Node
	shared      map[*plan.Shared]*plan.Shared
	sharedOrder []*plan.Shared // each after those that it reads

	validated int                // nodes, over all passes
	givenTo   map[plan.ColID]int // the last of them whose inputs gave a column

	// err is the first failure. Rules go on after one, and their result is dropped.
	err error
}

func newOptimizer(env *plan.Env) *optimizer {
	o := &optimizer{env: env, ids: env.IDs, subqueries: map[plan.Node]plan.Node{}, shared: map[*plan.Shared]*plan.Shared{}}
	o.estimates = newEstimator(o.fail)
	return o
}

func (o *optimizer) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// call binds a built-in function that a rewrite needs.
func (o *optimizer) call(name string, args ...*plan.Expr) *plan.Expr {
	return o.callIn(o.env, name, args...)
}

func (o *optimizer) callIn(env *plan.Env, name string, args ...*plan.Expr) *plan.Expr {
	e, err := env.Call(name, args...)
	if err != nil {
		o.fail(err)
		return plan.BigInt(0)
	}
	return e
}

func (o *optimizer) run(root plan.Node) (plan.Node, error) {
	whole := o.inlineShared(root)
	o.givenTo = map[plan.ColID]int{}
	o.negated = sync.OnceValue(func() plan.ColSet { return negatedColumns(whole) })
	root = o.query(whole)
	if len(o.passes) > 0 {
		o.narrowShared(root)
	}
	return root, o.err
}

// query optimises a plan that reads no outer column: the statement's, a subquery's or a shared one.
func (o *optimizer) query(root plan.Node) plan.Node {
	output := root.Output()
	root = plan.Transform(o.unnest(root), o.innerQueries)
	o.validate(root, "unnest")
	return exactly(o.through(o.through(root, o.passes), o.joinPasses), output)
}

func (o *optimizer) through(root plan.Node, passes []pass) plan.Node {
	for _, p := range passes {
		if o.err != nil {
			return root
		}
		if next := p.apply(root); next != root {
			root = next
			o.validate(root, p.name)
		}
	}
	return root
}

// innerQueries optimises, once each, the queries that n uses and that run on their own.
func (o *optimizer) innerQueries(n plan.Node) plan.Node {
	if read, ok := n.(*plan.Read); ok {
		if o.shared[read.From] == nil {
			o.shared[read.From] = &plan.Shared{Name: read.From.Name, Plan: o.query(read.From.Plan)}
			o.sharedOrder = append(o.sharedOrder, read.From)
		}
		return &plan.Read{From: o.shared[read.From], Cols: read.Cols, Ordinals: read.Ordinals}
	}
	return plan.MapSubqueries(n, func(sub plan.Node) plan.Node {
		if o.subqueries[sub] == nil {
			o.subqueries[sub] = o.query(sub)
		}
		return o.subqueries[sub]
	})
}
