package optimizer

import (
	"cmp"
	"math/bits"
	"slices"

	"skep/sql/plan"
)

// tables is a set of a joinGraph's inputs.
type tables uint64

const maxTables = 64

func (s tables) within(t tables) bool { return s&^t == 0 }

// joinGraph is a tree of inner joins without its shape.
type joinGraph struct {
	estimates *estimator
	inputs    []plan.Node
	classes   []equalClass
	terms     []joinTerm // the conditions that are no equality of two tables
}

// equalClass is expressions, each over one table, that are all equal.
type equalClass struct {
	tables  tables
	members []classMember // from the smallest table to the largest
}

type classMember struct {
	expr     *plan.Expr
	table    tables
	estimate columnEstimate
	largest  float64 // see member
}

type joinTerm struct {
	expr        *plan.Expr
	tables      tables
	selectivity float64
}

func reorderable(n plan.Node) (*plan.Join, bool) {
	join, ok := n.(*plan.Join)
	return join, ok && join.Kind == plan.InnerJoin && join.Build == plan.NoSide && !join.Cond.Volatile()
}

// flatJoin gathers the inputs and conditions of a tree of inner joins, looking through projections that only rename.
type flatJoin struct {
	inputs  []plan.Node
	terms   []*plan.Expr
	renamed map[plan.ColID]*plan.Expr
}

func (f *flatJoin) add(n plan.Node) {
	if join, ok := reorderable(n); ok {
		f.add(join.Left)
		f.add(join.Right)
		f.terms = append(f.terms, plan.Conjuncts(join.Cond.Substitute(f.renamed))...)
		return
	}
	if p, ok := n.(*plan.Project); ok && onlyRenames(p) {
		if _, ok := reorderable(p.Input); ok {
			f.add(p.Input)
			for _, it := range p.Items {
				f.renamed[it.Col.ID] = it.Expr.Substitute(f.renamed)
			}
			return
		}
	}
	f.inputs = append(f.inputs, n)
}

func newJoinGraph(e *estimator, inputs []plan.Node, terms []*plan.Expr) *joinGraph {
	g := &joinGraph{estimates: e, inputs: inputs}
	owner := map[plan.ColID]tables{}
	for i, input := range inputs {
		e.rows(input)
		for _, col := range input.Output() {
			owner[col.ID] = 1 << i
		}
	}
	tablesOf := func(x *plan.Expr) (set tables) {
		x.Reads(func(c plan.Column) { set |= owner[c.ID] })
		return set
	}
	member := func(x *plan.Expr) (classMember, bool) {
		table := tablesOf(x)
		if bits.OnesCount64(uint64(table)) != 1 {
			return classMember{}, false
		}
		return classMember{expr: x, table: table, estimate: e.of(x, e.rows(inputs[table.index()]))}, true
	}
	for _, term := range terms {
		selectivity := e.selectivity(term)
		if term.Op == plan.OpEq || term.Op == plan.OpSame {
			a, aOK := member(term.Args[0])
			if b, bOK := member(term.Args[1]); aOK && bOK && a.table != b.table {
				if term.Op == plan.OpEq {
					g.equate(a, b)
					continue
				}
				var match keyMatch
				match.add(a.estimate, b.estimate)
				selectivity = match.fraction()
			}
		}
		if set := tablesOf(term); bits.OnesCount64(uint64(set)) > 1 {
			g.terms = append(g.terms, joinTerm{term, set, selectivity})
		} else {
			g.restrict(max(set, 1), term)
		}
	}
	g.finishClasses()
	return g
}

func (s tables) index() int { return bits.TrailingZeros64(uint64(s)) }

func (g *joinGraph) restrict(table tables, term *plan.Expr) {
	g.inputs[table.index()] = filtered(g.inputs[table.index()], term)
}

func (g *joinGraph) equate(a, b classMember) {
	merged := equalClass{tables: a.table | b.table}
	for _, m := range []classMember{a, b} {
		same := func(other classMember) bool { return other.expr.Equal(m.expr) }
		if at := slices.IndexFunc(g.classes, func(c equalClass) bool { return slices.ContainsFunc(c.members, same) }); at >= 0 {
			merged.tables, merged.members = merged.tables|g.classes[at].tables, append(merged.members, g.classes[at].members...)
			g.classes = slices.Delete(g.classes, at, at+1)
		} else if !slices.ContainsFunc(merged.members, same) {
			merged.members = append(merged.members, m)
		}
	}
	g.classes = append(g.classes, merged)
}

// finishClasses makes members on one table equal there, since a join compares only one member of each side.
func (g *joinGraph) finishClasses() {
	for _, class := range g.classes {
		slices.SortStableFunc(class.members, func(a, b classMember) int { return cmp.Compare(a.estimate.rows, b.estimate.rows) })
		for _, m := range class.members {
			if first := class.member(m.table); first.expr != m.expr {
				g.restrict(m.table, plan.Predicate(plan.OpEq, first.expr, m.expr))
			}
		}
	}
}

// member returns the first member that is on one of the tables, with the rows of the largest table that has one.
func (c equalClass) member(among tables) (first classMember) {
	for _, m := range c.members {
		if m.table&among == 0 {
			continue
		}
		if first.expr == nil {
			first = m
		}
		first.largest = m.estimate.rows
	}
	return first
}

// between calls key and term for the conditions that a join of two sets of tables is the first to be able to check.
func (g *joinGraph) between(left, right tables, key func(l, r classMember), term func(joinTerm)) {
	for _, class := range g.classes {
		if class.tables&left != 0 && class.tables&right != 0 {
			key(class.member(left), class.member(right))
		}
	}
	for _, t := range g.terms {
		if t.tables.within(left|right) && !t.tables.within(left) && !t.tables.within(right) {
			term(t)
		}
	}
}
