package exec

import (
	"slices"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
)

// hashJoin is a join whose build side is in memory. Without keys, all build rows form one chain: a nested loop.
type hashJoin struct {
	Options
	node                 *plan.Join
	buildSide, probeSide plan.Side
	buildKeys, probeKeys []*plan.Expr
	nullSafe             []bool
	residual             *plan.Expr

	outCols, buildCols, probeCols []plan.Column

	build   *vector.Batch // buildCols, then any keys that are not among them
	keys    []*vector.Vector
	sets    []*keySet // by key; nil where the key is not integer-like, or NULL matches
	table   *joinTable
	matched []vector.Bitmap // by worker: the build rows that found a match, if the join needs to know
}

// buildSideOf returns the side to hold in memory. Marks and the check for a second match need all of a left row's matches at once.
func buildSideOf(n *plan.Join) plan.Side {
	if n.Build == plan.LeftSide && n.Kind != plan.MarkJoin && n.Kind != plan.SingleJoin {
		return plan.LeftSide
	}
	return plan.RightSide
}

func newHashJoin(n *plan.Join, opts Options, outCols []plan.Column) *hashJoin {
	j := &hashJoin{Options: opts, node: n, buildSide: buildSideOf(n), probeSide: plan.LeftSide, outCols: outCols}
	if j.buildSide == plan.LeftSide {
		j.probeSide = plan.RightSide
	}
	keys, rest := n.Keys()
	j.addKeys(keys)
	j.residual = plan.And(rest...)
	used := plan.ReadBy(append(plan.Refs(outCols), plan.And(j.residual, n.Member))...)
	j.buildCols = plan.SetOf(j.input(j.buildSide).Output()).Keep(used)
	j.probeCols = plan.SetOf(j.input(j.probeSide).Output()).Keep(used)
	return j
}

func (j *hashJoin) addKeys(keys []plan.JoinKey) {
	for _, key := range keys {
		if j.buildSide == plan.LeftSide {
			key.Left, key.Right = key.Right, key.Left
		}
		j.probeKeys, j.buildKeys = append(j.probeKeys, key.Left), append(j.buildKeys, key.Right)
		j.nullSafe = append(j.nullSafe, key.NullSafe)
	}
}

func (j *hashJoin) input(side plan.Side) plan.Node {
	if side == plan.LeftSide {
		return j.node.Left
	}
	return j.node.Right
}

func (x *executor) join(n *plan.Join, d *demand) error {
	memory := x.memory.Part()
	defer memory.Close()
	j := newHashJoin(n, x.Options, d.cols)
	var membership *membership
	if n.Member != nil {
		membership = j.addMembership()
	}
	if err := x.buildJoin(j, memory, d.filters); err != nil {
		return err
	}
	if j.build.N == 0 && !n.Kind.Preserves(j.probeSide) {
		return nil
	}
	if membership != nil {
		if err := membership.index(x, memory.Account("hash join")); err != nil {
			return err
		}
	}

	j.probeCols = plan.WithReads(j.probeCols, j.probeKeys...)
	front := x.before(d, j.probeCols, func(w *worker, next push) (push, error) { return j.newProber(w, membership, next) })
	front.filters = j.probeFilters(d.filters)
	if err := x.run(j.input(j.probeSide), front); err != nil || j.matched == nil {
		return err
	}
	return x.emitBuildRows(j, d)
}

func (x *executor) buildJoin(j *hashJoin, memory *pool.Budget, filters []keyFilter) (err error) {
	var stored plan.ExprSet
	for _, col := range j.buildCols {
		stored.Add(col.Ref())
	}
	for _, key := range j.buildKeys {
		stored.Add(key)
	}
	if j.build, err = x.collect(memory, "hash join", j.input(j.buildSide), stored.List, j.inherited(filters, j.buildSide)); err != nil {
		return err
	}

	account := memory.Account("hash join")
	var unmatchable vector.Bitmap
	j.sets = make([]*keySet, len(j.buildKeys))
	for k, e := range j.buildKeys {
		key := j.build.Cols[stored.Find(e)]
		j.keys = append(j.keys, key)
		if !j.nullSafe[k] {
			unmatchable.Union(key.Nulls)
		}
		if e.Type.IsWord() && (!j.nullSafe[k] || !key.HasNulls()) {
			j.sets[k] = newKeySet(key)
			if err := account.Add(12 * int64(len(j.sets[k].bits))); err != nil {
				return err
			}
		}
	}
	var dense *keySet
	if len(j.sets) == 1 {
		dense = j.sets[0]
	}
	if kind := j.node.Kind; kind.Preserves(j.buildSide) || kind == plan.SemiJoin && j.buildSide == plan.LeftSide {
		j.matched = make([]vector.Bitmap, len(x.workers))
	}
	j.table, err = x.newJoinTable(account, j.keys, j.build.N, unmatchable, dense)
	return err
}

// inherited returns the filters from above the join that one side's rows must pass: those on its own
// columns, unless dropping its row would pad the other's, and those on the other side's keys, unless it is preserved.
func (j *hashJoin) inherited(filters []keyFilter, side plan.Side) (kept []keyFilter) {
	if !j.node.Kind.Pads(side) {
		kept = filtersOn(filters, plan.SetOf(j.input(side).Output()))
	}
	if j.node.Kind.Preserves(side) || j.node.Member != nil {
		return kept
	}
	own, other := j.buildKeys, j.probeKeys
	if side == j.probeSide {
		own, other = other, own
	}
	equal := map[plan.ColID]*plan.Expr{}
	for k, key := range other {
		if col, ok := keyColumn(key); ok {
			equal[col] = own[k]
		}
	}
	return append(kept, filtersThrough(filters, equal)...)
}

func (j *hashJoin) probeFilters(above []keyFilter) []keyFilter {
	filters := j.inherited(above, j.probeSide)
	if j.node.Kind.Preserves(j.probeSide) {
		return filters
	}
	for k, set := range j.sets {
		if col, ok := keyColumn(j.probeKeys[k]); ok && set != nil {
			filters = append(filters, keyFilter{col, set})
		}
	}
	return filters
}

// emitBuildRows gives the build rows that matched, for a semi join, or else those that did not.
func (x *executor) emitBuildRows(j *hashJoin, d *demand) error {
	var matched vector.Bitmap
	for _, part := range j.matched {
		matched.Union(part)
	}
	return x.driveRows(int64(j.build.N), d, func() func(lo, hi int64) (*vector.Batch, error) {
		out, rows := newCombiner(d.cols, nil, j.buildCols, j.build), make([]int32, 0, x.BatchRows)
		return func(lo, hi int64) (*vector.Batch, error) {
			rows = rows[:0]
			for row := int(lo); row < int(hi); row++ {
				if matched.Has(row) == (j.node.Kind == plan.SemiJoin) {
					rows = append(rows, int32(row))
				}
			}
			return out.combine(nil, pairs{build: rows}, false), nil
		}
	})
}

// prober is one worker's side of a join.
type prober struct {
	*hashJoin
	worker  *worker
	next    push
	program *eval.Program // the keys
	matcher *matcher
	out     *combiner
	found   []bool // by probe row
	rows    []int32
}

func (j *hashJoin) newProber(w *worker, membership *membership, next push) (push, error) {
	p := &prober{hashJoin: j, worker: w, next: next, out: newCombiner(j.outCols, j.probeCols, j.buildCols, j.build)}
	var err error
	if p.program, err = eval.Compile(j.probeKeys, j.probeCols); err != nil {
		return nil, err
	}
	if p.matcher, err = j.newMatcher(w, j.table, j.residual); err != nil {
		return nil, err
	}
	step := p.emitPairs
	switch kind := j.node.Kind; {
	case kind == plan.MarkJoin:
		if step, err = p.newMarker(membership); err != nil {
			return nil, err
		}
	case (kind == plan.SemiJoin || kind == plan.AntiJoin) && j.buildSide == plan.LeftSide:
		step = p.markBuildRows
	case kind == plan.SemiJoin || kind == plan.AntiJoin:
		step = p.emitByExistence
	}
	return func(b *vector.Batch) error {
		keys, err := p.program.Run(b)
		if err != nil {
			return err
		}
		p.found = vector.Sized(p.found, b.N)
		clear(p.found)
		p.matcher.start(b, keys.Cols)
		return step(b)
	}, nil
}

func (p *prober) emitPairs(b *vector.Batch) error {
	padded := p.node.Kind.Preserves(p.probeSide)
	err := p.matcher.all(func(matches pairs) error {
		if padded {
			for _, row := range matches.probe {
				if p.found[row] && p.node.Kind == plan.SingleJoin {
					return errTooManyRows()
				}
				p.found[row] = true
			}
		}
		if p.matched != nil {
			p.noteMatched(matches.build)
		}
		return p.next(p.out.combine(b, matches, p.table.unique))
	})
	if err != nil || !padded {
		return err
	}
	return p.emitProbeRows(b, false)
}

func (p *prober) noteMatched(rows []int32) {
	matched := &p.matched[p.worker.index]
	for _, row := range rows {
		matched.Add(int(row))
	}
}

func (p *prober) emitProbeRows(b *vector.Batch, found bool) error {
	if p.rows = vector.Where(p.rows, p.found, found); len(p.rows) == 0 {
		return nil
	}
	return p.next(p.out.combine(b, pairs{probe: p.rows}, true))
}

func (p *prober) emitByExistence(b *vector.Batch) error {
	if err := p.matcher.any(p.found); err != nil {
		return err
	}
	return p.emitProbeRows(b, p.node.Kind == plan.SemiJoin)
}

func (p *prober) markBuildRows(*vector.Batch) error {
	if p.table.dense != nil && p.matcher.residual == nil {
		// A chain is matched whole, so one whose head is marked need not be walked again.
		matched := p.matched[p.worker.index]
		p.matcher.cursors.keep(func(_, at int32) bool { return !matched.Has(int(at)) })
	}
	return p.matcher.all(func(matches pairs) error {
		p.noteMatched(matches.build)
		return nil
	})
}

// markPosition returns where the mark is among the columns to give, or -1.
func (j *hashJoin) markPosition() int {
	return slices.IndexFunc(j.outCols, func(c plan.Column) bool { return c.ID == j.node.Mark.ID })
}
