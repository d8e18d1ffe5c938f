package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// A rule returns a replacement for one node, with the same columns, or the node itself.
type rule func(plan.Node) plan.Node

// on makes a rule from a function of one kind of node.
func on[N plan.Node](rewrite func(N) plan.Node) rule {
	return func(n plan.Node) plan.Node {
		if match, ok := n.(N); ok {
			return rewrite(match)
		}
		return n
	}
}

// bottomUp returns a pass that applies a rule once to each node, inputs first.
func bottomUp(apply rule) func(plan.Node) plan.Node {
	return func(root plan.Node) plan.Node { return plan.Transform(root, apply) }
}

// maxRounds bounds a fixed point. Stopping early loses speed, never correctness.
const maxRounds = 32

// fixedPoint returns a pass that applies rules from the root down, until none changes the plan.
func fixedPoint(rules ...rule) func(plan.Node) plan.Node {
	var descend func(plan.Node) plan.Node
	descend = func(n plan.Node) plan.Node {
		return plan.MapInputs(repeat(n, func(n plan.Node) plan.Node {
			for _, apply := range rules {
				n = apply(n)
			}
			return n
		}), descend)
	}
	return func(root plan.Node) plan.Node { return repeat(root, descend) }
}

// fixedPointAfter returns a pass that applies rules to what first changed.
func fixedPointAfter(first func(plan.Node) plan.Node, rules ...rule) func(plan.Node) plan.Node {
	return func(root plan.Node) plan.Node {
		if changed := first(root); changed != root {
			return fixedPoint(rules...)(changed)
		}
		return root
	}
}

func repeat(n plan.Node, step func(plan.Node) plan.Node) plan.Node {
	for range maxRounds {
		next := step(n)
		if next == n {
			break
		}
		n = next
	}
	return n
}

// validate checks that every node reads only what its inputs give, so a faulty pass is named rather than trusted.
func (o *optimizer) validate(n plan.Node, pass string) {
	inputs := plan.Inputs(n)
	for _, input := range inputs {
		o.validate(input, pass)
	}
	o.validated++
	for _, input := range inputs {
		for _, col := range input.Output() {
			o.givenTo[col.ID] = o.validated
		}
	}
	for _, e := range plan.Exprs(n) {
		e.Reads(func(col plan.Column) {
			if o.givenTo[col.ID] != o.validated {
				o.fail(sqlerr.InternalError.Errorf("After the pass %q, %s reads a column that its input lacks.", pass, e))
			}
		})
	}
}

// filtered returns the rows of n that meet all terms.
func filtered(n plan.Node, terms ...*plan.Expr) plan.Node {
	cond := plan.And(terms...)
	if cond == plan.True {
		return n
	}
	return &plan.Filter{Input: n, Cond: cond}
}

// exactly returns n with just the given columns, in their order.
func exactly(n plan.Node, cols []plan.Column) plan.Node {
	if slices.Equal(n.Output(), cols) {
		return n
	}
	return &plan.Project{Input: n, Items: plan.Pass(cols)}
}

// extended returns n with more columns.
func extended(n plan.Node, items ...plan.Item) plan.Node {
	return &plan.Project{Input: n, Items: append(plan.Pass(n.Output()), items...)}
}

// withInput returns a node that has one input, over another.
func withInput(n, input plan.Node) plan.Node {
	return plan.MapInputs(n, func(plan.Node) plan.Node { return input })
}

// divide returns the elements that satisfy match, and the others.
func divide[T any](all []T, match func(T) bool) (yes, no []T) {
	for _, x := range all {
		if match(x) {
			yes = append(yes, x)
		} else {
			no = append(no, x)
		}
	}
	return yes, no
}

func outputSet(n plan.Node) plan.ColSet { return plan.SetOf(n.Output()) }

// pairwise returns op applied to the columns in the same places of two lists.
func pairwise(op plan.Op, left, right []plan.Column) *plan.Expr {
	terms := make([]*plan.Expr, len(left))
	for i := range left {
		terms[i] = plan.Predicate(op, left[i].Ref(), right[i].Ref())
	}
	return plan.And(terms...)
}
