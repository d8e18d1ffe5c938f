package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
)

const maxAlternatives = 8

// splitJoinOnOr turns a join on a = b OR c = d, which would compare all pairs, into a hash join for each alternative.
func (o *optimizer) splitJoinOnOr(j *plan.Join) plan.Node {
	if j.Kind == plan.SingleJoin || j.Member != nil || j.Cond.Volatile() || j.Cond.Any(func(e *plan.Expr) bool { return e.Sub != nil }) {
		return j
	}
	alternatives := keysOfAlternatives(j)
	if len(alternatives) == 0 || !o.worthSplitting(j, alternatives) || variesByLevel(j) {
		return j
	}
	s := joinSplit{Join: j, ids: o.ids, alternatives: alternatives}
	left, right := &plan.Shared{Name: "left rows of a join", Plan: j.Left}, &plan.Shared{Name: "right rows of a join", Plan: j.Right}
	if j.Kind <= plan.FullJoin {
		union := &plan.Union{Cols: j.Output(), Inputs: s.pairs(left, right)}
		if j.Kind.Preserves(plan.LeftSide) {
			union.Inputs = append(union.Inputs, s.padded(left, right))
		}
		if j.Kind.Preserves(plan.RightSide) {
			union.Inputs = append(union.Inputs, s.padded(right, left))
		}
		return union
	}
	rows, matched := s.marked(j.Left, renaming{}, right)
	switch j.Kind {
	case plan.MarkJoin:
		return &plan.Project{Input: rows, Items: append(plan.Pass(j.Left.Output()), plan.Item{Col: j.Mark, Expr: matched})}
	case plan.AntiJoin:
		matched = plan.Predicate(plan.OpNot, matched)
	}
	return exactly(filtered(rows, matched), j.Output())
}

type joinSplit struct {
	*plan.Join
	ids          *plan.IDs
	alternatives []*plan.Expr // the keys of each
}

// renaming gives, for the columns of a join's inputs, those of one reading of them.
type renaming map[plan.ColID]*plan.Expr

func (s joinSplit) read(input *plan.Shared, names renaming) plan.Node {
	read := plan.NewRead(input, s.ids)
	for i, col := range input.Plan.Output() {
		names[col.ID] = read.Cols[i].Ref()
	}
	return read
}

// pairs returns an inner join for each alternative, which leaves out the pairs whose keys an earlier one has matched.
func (s joinSplit) pairs(left, right *plan.Shared) (joins []plan.Node) {
	var unmatched []*plan.Expr
	for _, keys := range s.alternatives {
		names := renaming{}
		join := &plan.Join{Kind: plan.InnerJoin, Left: s.read(left, names), Right: s.read(right, names), Build: s.Build}
		join.Cond = plan.And(keys, plan.And(unmatched...), s.Cond).Substitute(names)
		joins, unmatched = append(joins, conditionIntoInputs(join)), append(unmatched, plan.Predicate(plan.OpNot, plan.Coalesce(keys, plan.False)))
	}
	return joins
}

// marked returns rows with more columns, and a test of those for whether a row has a match in other.
func (s joinSplit) marked(rows plan.Node, names renaming, other *plan.Shared) (plan.Node, *plan.Expr) {
	var marks []*plan.Expr
	for _, keys := range s.alternatives {
		join := &plan.Join{Kind: plan.MarkJoin, Left: rows, Right: s.read(other, names), Build: plan.RightSide, Mark: s.ids.New("exists", types.Boolean)}
		join.Cond = plan.And(keys, s.Cond).Substitute(names)
		rows, marks = conditionIntoInputs(join), append(marks, join.Mark.Ref())
	}
	return rows, plan.Or(marks...)
}

// padded returns the rows of one input that have no match, with NULLs for the other's columns.
func (s joinSplit) padded(own, other *plan.Shared) plan.Node {
	names := renaming{}
	rows, matched := s.marked(s.read(own, names), names, other)
	for _, col := range other.Plan.Output() {
		names[col.ID] = plan.Null(col.Type)
	}
	project := &plan.Project{Input: filtered(rows, plan.Predicate(plan.OpNot, matched))}
	for _, col := range s.Output() {
		project.Items = append(project.Items, s.ids.Item(col.Name, names[col.ID]))
	}
	return project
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

// keysOfAlternatives returns, for a join without keys, what narrows each alternative of an OR, if all have something: its
// equalities, or else its terms on one side. They must not raise, since they will be computed for rows that the rest of
// the condition might have guarded.
func keysOfAlternatives(j *plan.Join) []*plan.Expr {
	keys, terms := j.Keys()
	left, right := outputSet(j.Left), outputSet(j.Right)
	for i := 0; len(keys) == 0 && i < len(terms); i++ {
		var all []*plan.Expr
		for _, alternative := range alternativesOf(terms[i]) {
			_, safe := divide(plan.Conjuncts(alternative), mayRaise)
			narrowing, _ := divide(safe, func(term *plan.Expr) bool {
				key, _ := plan.SplitKeys(term, left, right)
				return len(key) > 0
			})
			if len(narrowing) == 0 {
				narrowing, _ = divide(safe, func(term *plan.Expr) bool { return left.Covers(term) || right.Covers(term) })
			}
			all = append(all, plan.And(narrowing...))
		}
		if len(all) > 1 && len(all) <= maxAlternatives && !slices.Contains(all, plan.True) {
			return all
		}
	}
	return nil
}

// alternativesOf returns conditions of which one is true wherever e is.
func alternativesOf(e *plan.Expr) (all []*plan.Expr) {
	switch {
	case e.Op == plan.OpOr:
		for _, arg := range e.Args {
			all = append(all, alternativesOf(arg)...)
		}
	case e.Op == plan.OpIn && len(plan.ReadBy(e.Args[1:]...)) > 0:
		for _, listed := range e.Args[1:] {
			all = append(all, plan.Predicate(plan.OpEq, e.Args[0], listed))
		}
	default:
		all = append(all, e)
	}
	return all
}
