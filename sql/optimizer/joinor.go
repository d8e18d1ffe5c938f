package optimizer

import (
	"slices"

	"skep/sql/plan"
)

const maxAlternatives = 8

// splitJoinOnOr turns an inner join on a = b OR c = d, which would compare all pairs, into a hash join for each alternative.
// Each leaves out the pairs whose keys an earlier one has matched.
func (o *optimizer) splitJoinOnOr(j *plan.Join) plan.Node {
	if j.Kind != plan.InnerJoin || j.Cond.Volatile() || j.Cond.Any(func(e *plan.Expr) bool { return e.Sub != nil }) {
		return j
	}
	alternatives := keysOfAlternatives(j)
	if len(alternatives) == 0 || !o.worthSplitting(j, alternatives) || variesByLevel(j) {
		return j
	}
	left, right := &plan.Shared{Name: "left rows of a join", Plan: j.Left}, &plan.Shared{Name: "right rows of a join", Plan: j.Right}
	union, terms := &plan.Union{Cols: j.Output()}, []*plan.Expr{}
	for _, keys := range alternatives {
		part := &plan.Join{Kind: plan.InnerJoin, Left: plan.NewRead(left, o.ids), Right: plan.NewRead(right, o.ids), Build: j.Build}
		own := map[plan.ColID]*plan.Expr{}
		for i, col := range part.Output() {
			own[union.Cols[i].ID] = col.Ref()
		}
		part.Cond = plan.And(keys, plan.And(terms...), j.Cond).Substitute(own)
		union.Inputs, terms = append(union.Inputs, part), append(terms, plan.Predicate(plan.OpNot, plan.Coalesce(keys, plan.False)))
	}
	return union
}

// worthSplitting reports whether the hash joins would meet far fewer rows and pairs than a nested loop.
func (o *optimizer) worthSplitting(j *plan.Join, alternatives []*plan.Expr) bool {
	const fewPairs, gain = 1e6, 8
	left, right, work := o.estimates.rows(j.Left), o.estimates.rows(j.Right), 0.0
	for _, keys := range alternatives {
		work += left + right + o.estimates.rows(&plan.Join{Kind: plan.InnerJoin, Left: j.Left, Right: j.Right, Cond: keys})
	}
	return left*right > max(fewPairs, gain*work)
}

// keysOfAlternatives returns, for a join without keys, the equalities of each alternative of an OR, if all have some.
// They must not raise, since they will be computed for rows that the rest of the condition might have guarded.
func keysOfAlternatives(j *plan.Join) []*plan.Expr {
	keys, terms := j.Keys()
	left, right := outputSet(j.Left), outputSet(j.Right)
	for i := 0; len(keys) == 0 && i < len(terms); i++ {
		var all []*plan.Expr
		for _, alternative := range plan.Disjuncts(terms[i]) {
			equalities, _ := divide(plan.Conjuncts(alternative), func(term *plan.Expr) bool {
				key, _ := plan.SplitKeys(term, left, right)
				return len(key) > 0 && !mayRaise(term)
			})
			all = append(all, plan.And(equalities...))
		}
		if len(all) <= maxAlternatives && !slices.Contains(all, plan.True) {
			return all
		}
	}
	return nil
}
