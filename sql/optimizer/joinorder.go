package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
)

const (
	// smallTable is the size below which neither order nor build side matters, so a join stays as it was written.
	smallTable = 1024
	// maxSearched is the most parts whose every order is tried. More are first joined greedily.
	maxSearched = 10
	// buildCost and probeCost weigh a join's input rows against its output rows.
	// A probe row is cheap, since the join's key filter drops it in the scan if it has no match.
	buildCost, probeCost = 2.0, 0.25
	// textCost is added to buildCost for each string of many values, which is copied and later fetched at random.
	textCost = 1.0
)

// orderJoins gives each tree of inner joins the shape that moves the fewest rows.
func (o *optimizer) orderJoins(n plan.Node) plan.Node {
	if _, ok := reorderable(n); !ok {
		return plan.MapInputs(n, o.orderJoins)
	}
	flat := flatJoin{renamed: map[plan.ColID]*plan.Expr{}}
	flat.add(n)
	large := slices.ContainsFunc(flat.inputs, func(input plan.Node) bool { return o.estimates.rows(input) > smallTable })
	if len(flat.inputs) == 2 || len(flat.inputs) > maxTables || !large && len(flat.inputs) == 3 {
		return plan.MapInputs(n, o.orderJoins)
	}
	for i, input := range flat.inputs {
		flat.inputs[i] = o.orderJoins(input)
	}
	g := newJoinGraph(o.estimates, flat.inputs, flat.terms)
	items := plan.Pass(n.Output())
	for i := range items {
		items[i].Expr = items[i].Expr.Substitute(flat.renamed)
	}
	return &plan.Project{Input: g.build(g.search()), Items: items}
}

// shape is a way to join a set of tables.
type shape struct {
	tables      tables
	left, right *shape // nil for one table
	rows, cost  float64
	texts       int  // its strings of many values
	linked      bool // some condition ties left to right
}

func (g *joinGraph) combine(left, right *shape) shape {
	s := shape{tables: left.tables | right.tables, left: left, right: right, texts: left.texts + right.texts}
	var match keyMatch
	fraction, keyed := 1.0, false
	g.between(left.tables, right.tables, func(l, r classMember) {
		match.add(l.estimate, r.estimate)
		match.leftRows, match.rightRows = max(match.leftRows, l.largest), max(match.rightRows, r.largest)
		keyed = true
	}, func(t joinTerm) {
		fraction *= t.selectivity
		s.linked, keyed = true, keyed || t.expr.Op == plan.OpSame || t.expr.Op == plan.OpEq
	})
	s.linked = s.linked || keyed
	pairs := left.rows * right.rows
	s.rows = max(pairs*match.fraction()*fraction, 1)
	held, probing := right, left
	if left.rows < right.rows {
		held, probing = left, right
	}
	s.cost = left.cost + right.cost + s.rows + (buildCost+textCost*float64(held.texts))*held.rows + probeCost*probing.rows
	if !keyed {
		s.cost += pairs
	}
	return s
}

func (g *joinGraph) search() *shape {
	parts := make([]*shape, len(g.inputs))
	for i, input := range g.inputs {
		parts[i] = &shape{tables: 1 << i, rows: g.estimates.rows(input), texts: g.texts(input)}
	}
	for len(parts) > 1 {
		if len(parts) <= maxSearched {
			if best := g.cheapest(parts); best != nil {
				return best
			}
		}
		parts = g.joinGreedily(parts)
	}
	return parts[0]
}

// texts counts an input's strings of many values. Those that it is filtered by are seldom wanted afterwards.
func (g *joinGraph) texts(input plan.Node) (n int) {
	tested := plan.ColSet{}
	if filter, ok := input.(*plan.Filter); ok {
		tested.AddReads(filter.Cond)
	}
	for _, col := range input.Output() {
		if col.Type.Kind == types.KindString && !tested[col.ID] && g.estimates.columns[col.ID].distinct > smallTable {
			n++
		}
	}
	return n
}

// cheapest tries every way to join the parts without a cross product. It returns nil if there is none.
func (g *joinGraph) cheapest(parts []*shape) *shape {
	best := make([]*shape, 1<<len(parts))
	for i, part := range parts {
		best[1<<i] = part
	}
	for set := range best {
		for left := (set - 1) & set; left > set^left; left = (left - 1) & set {
			if best[left] == nil || best[set^left] == nil {
				continue
			}
			if s := g.combine(best[set^left], best[left]); s.linked && (best[set] == nil || s.cost < best[set].cost) {
				best[set] = new(s)
			}
		}
	}
	return best[len(best)-1]
}

// joinGreedily joins the two parts that give the fewest rows, by a cross product only if no two are linked.
func (g *joinGraph) joinGreedily(parts []*shape) []*shape {
	var best *shape
	for i, left := range parts {
		for _, right := range parts[i+1:] {
			if s := g.combine(left, right); best == nil || s.linked && !best.linked || s.linked == best.linked && s.rows < best.rows {
				best = new(s)
			}
		}
	}
	return append(slices.DeleteFunc(parts, func(part *shape) bool { return part == best.left || part == best.right }), best)
}

func (g *joinGraph) build(s *shape) plan.Node {
	if s.left == nil {
		return g.inputs[s.tables.index()]
	}
	var terms []*plan.Expr
	g.between(s.left.tables, s.right.tables,
		func(l, r classMember) { terms = append(terms, plan.Predicate(plan.OpEq, l.expr, r.expr)) },
		func(t joinTerm) { terms = append(terms, t.expr) })
	join := &plan.Join{Kind: plan.InnerJoin, Left: g.build(s.left), Right: g.build(s.right), Cond: plan.And(terms...)}
	g.estimates.known[join] = s.rows
	return join
}

// chooseBuildSides has each join hold its smaller input in memory, unless a hint chose.
func (o *optimizer) chooseBuildSides(n plan.Node) plan.Node {
	chosen := plan.MapInputs(n, o.chooseBuildSides)
	original, ok := n.(*plan.Join)
	if !ok || original.Build != plan.NoSide {
		return chosen
	}
	join := *chosen.(*plan.Join)
	left, right := o.estimates.rows(original.Left), o.estimates.rows(original.Right)
	join.Build, join.ProbeRows = plan.RightSide, left
	if left < right && (right > smallTable || filters(join.Left)) {
		join.Build, join.ProbeRows = plan.LeftSide, right
	}
	return &join
}

// filters reports whether n is a filtered table, whose keys can narrow the scans of a join's other side.
func filters(n plan.Node) bool {
	f, ok := n.(*plan.Filter)
	if ok {
		_, ok = f.Input.(*plan.Scan)
	}
	return ok
}

// testDistinctRows gives an EXISTS each of its rows once, if they mostly repeat and its keys leave a condition to check for each pair.
func (o *optimizer) testDistinctRows(j *plan.Join) plan.Node {
	const manyRows, repeats = 1e4, 16
	if !j.Kind.Tests() || j.Cond.Volatile() {
		return j
	}
	cols := j.Right.Output()
	inexact := func(c plan.Column) bool { return !c.Type.IsWord() && !c.Type.Equal(types.String) } // a group could hide -0.0 behind 0.0
	if _, rest := j.Keys(); len(rest) == 0 || len(cols) == 0 || slices.ContainsFunc(cols, inexact) {
		return j
	}
	join := *j
	join.Right = &plan.Aggregate{Input: j.Right, Keys: plan.Pass(cols)}
	if rows := o.estimates.rows(j.Right); rows < manyRows || rows < repeats*o.estimates.rows(join.Right) {
		return j
	}
	return &join
}

// placeSemiJoins moves a semi or anti join down to the one table that it tests, unless the inner joins in between leave fewer rows to test.
func (o *optimizer) placeSemiJoins(root plan.Node) plan.Node {
	return plan.Transform(root, on(func(semi *plan.Join) plan.Node {
		if _, ok := reorderable(semi.Left); !ok || semi.Kind != plan.SemiJoin && semi.Kind != plan.AntiJoin || semi.Cond.Volatile() {
			return semi
		}
		tested := outputSet(semi.Left).Keep(plan.ReadBy(semi.Cond))
		for _, table := range leaves(semi.Left) {
			if len(outputSet(table).Keep(tested)) == len(tested) && o.estimates.rows(table) <= 2*o.estimates.rows(semi.Left) {
				moved := *semi
				moved.Left = table
				return replaceLeaf(semi.Left, table, &moved)
			}
		}
		return semi
	}))
}

func replaceLeaf(n, leaf, with plan.Node) plan.Node {
	if n == leaf {
		return with
	}
	if join, ok := n.(*plan.Join); !ok || join.Kind != plan.InnerJoin {
		return n
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return replaceLeaf(input, leaf, with) })
}
