package exec

import (
	"slices"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// combiner makes batches of chosen columns from pairs of probe and build rows.
type combiner struct {
	build        *vector.Batch
	inProbe      []int // where each column is in the probe batch, or -1
	inBuild      []int
	inMatch      []int // inProbe, and for a key of the build side the probe side's, which is at hand
	taken, shown vector.Batch
	nulls        []*vector.Vector
}

func newCombiner(cols, probeCols, buildCols []plan.Column, build *vector.Batch) *combiner {
	inProbe := positionsIn(probeCols, cols)
	return &combiner{
		build: build, inProbe: inProbe, inMatch: slices.Clone(inProbe), inBuild: positionsIn(buildCols, cols),
		taken: *vector.NewBatch(plan.Types(cols)), shown: vector.Batch{Cols: make([]*vector.Vector, len(cols))},
		nulls: make([]*vector.Vector, len(cols)),
	}
}

// newOutput returns the combiner of the join's own columns.
func (j *hashJoin) newOutput() *combiner {
	c := newCombiner(j.outCols, j.probeCols, j.buildCols, j.build)
	outAt, probeAt := plan.Positions(j.outCols), plan.Positions(j.probeCols)
	for k, key := range j.buildKeys {
		twin := j.probeKeys[k]
		if key.Op != plan.OpColumn || twin.Op != plan.OpColumn || !key.Type.IsCounted() || !key.Type.Equal(twin.Type) {
			continue
		}
		if at, wanted := outAt[key.Col]; wanted {
			c.inMatch[at] = probeAt[twin.Col]
		}
	}
	return c
}

// combine returns a row for each pair. A side whose rows are nil gives NULLs.
// distinct says that the probe rows ascend without repeats, so that all of them need no copy.
func (c *combiner) combine(probe *vector.Batch, p pairs, distinct bool) *vector.Batch {
	c.shown.N = max(len(p.probe), len(p.build))
	inProbe := c.inMatch
	if p.build == nil {
		inProbe = c.inProbe
	}
	for i, v := range c.taken.Cols {
		switch fromProbe := inProbe[i] >= 0 && p.probe != nil; {
		case fromProbe && distinct && len(p.probe) == probe.N:
			v = probe.Cols[inProbe[i]]
		case fromProbe:
			v.Take(probe.Cols[inProbe[i]], p.probe)
		case c.inBuild[i] >= 0 && p.build != nil:
			v.Take(c.build.Cols[c.inBuild[i]], p.build)
		default:
			if c.nulls[i] == nil {
				c.nulls[i] = vector.Of(v.Type, types.Null)
			}
			v.Repeat(c.nulls[i].Cell(0), c.shown.N)
		}
		c.shown.Cols[i] = v
	}
	return &c.shown
}

// matcher is one worker's search of a joinTable for the pairs that meet a condition.
type matcher struct {
	Options
	worker *worker
	table  *joinTable
	band   *bandSearch // if not nil, it takes the place of the table's chains

	residual *eval.Predicate // or nil
	operands *combiner

	probe   *vector.Batch
	keys    []*vector.Vector
	cursors cursors
	pairs   pairs
	unequal []bool
	picks   []int32
}

func (j *hashJoin) newMatcher(w *worker, table *joinTable, residual *plan.Expr) (m *matcher, err error) {
	m = &matcher{Options: j.Options, worker: w, table: table}
	if j.band != nil && table == j.table {
		m.band = &bandSearch{band: j.band}
		if m.band.program, err = j.band.compile(j.probeCols, func(term *inequality) *plan.Expr { return term.probe }); err != nil {
			return nil, err
		}
	}
	if len(plan.Conjuncts(residual)) > 0 {
		cols := plan.ReadBy(residual)
		m.operands = newCombiner(cols, j.probeCols, j.buildCols, j.build)
		m.residual, err = eval.CompilePredicate(residual, cols)
	}
	return m, err
}

// start begins the search for a batch, whose keys are given.
func (m *matcher) start(probe *vector.Batch, keys []*vector.Vector) {
	m.probe, m.keys = probe, keys
	if m.table.start(&m.cursors, m.Options, keys, probe.N); m.band != nil {
		m.band.start(&m.cursors, probe)
	}
}

// confirm keeps, in place, the candidates that match.
func (m *matcher) confirm(p pairs) (pairs, error) {
	if !m.table.exact() {
		m.unequal = vector.Sized(m.unequal, len(p.probe))
		clear(m.unequal)
		collided := false
		for k, key := range m.keys {
			if m.table.dense == nil || k != m.table.lead {
				collided = vector.MarkUnequal(m.unequal, key, p.probe, m.table.keys[k], p.build) || collided
			}
		}
		if collided {
			m.picks = vector.Where(m.picks, m.unequal, false)
			p = p.only(m.picks)
		}
	}
	if m.residual != nil && len(p.probe) > 0 {
		picks, err := m.residual.Select(m.operands.combine(m.probe, p, m.table.unique))
		if err != nil {
			return p, err
		}
		p = p.only(picks)
	}
	return p, m.worker.task.Yield()
}

func (p pairs) only(picks []int32) pairs {
	return pairs{vector.Compose(p.probe, p.probe, picks), vector.Compose(p.build, p.build, picks)}
}

// all gives visit every match, a batch at a time, in the order of the probe rows.
func (m *matcher) all(visit func(pairs) error) error {
	flush := func(p pairs) error {
		p, err := m.confirm(p)
		if err != nil || len(p.probe) == 0 {
			return err
		}
		return visit(p)
	}
	c := &m.cursors
	if m.table.unique {
		return flush(pairs{c.rows, c.at})
	}
	m.pairs.reset()
	for i := range c.rows {
		if i%warmedChains == 0 && m.band == nil {
			m.table.warm(c, i)
		}
		for c.at[i] >= 0 {
			if quota := m.BatchRows - len(m.pairs.probe); m.band != nil {
				m.band.follow(c, i, quota, &m.pairs)
			} else {
				m.table.follow(c, i, quota, &m.pairs)
			}
			if len(m.pairs.probe) == m.BatchRows {
				if err := flush(m.pairs); err != nil {
					return err
				}
				m.pairs.reset()
			}
		}
	}
	return flush(m.pairs)
}

// any sets found for each probe row that has a match.
func (m *matcher) any(found []bool) error {
	if m.table.exact() && m.residual == nil {
		for _, row := range m.cursors.rows {
			found[row] = true
		}
		return nil
	}
	return m.inRounds(found, func(p pairs) {
		for _, row := range p.probe {
			found[row] = true
		}
	})
}

// inRounds takes a few candidates of every probe row in turn, so a long chain is left as soon as visit sets the row's done.
func (m *matcher) inRounds(done []bool, visit func(pairs)) error {
	c := &m.cursors
	for round := 0; len(c.rows) > 0; round++ {
		m.pairs.reset()
		quota := min(1<<min(round, 12), max(1, m.BatchRows/len(c.rows)))
		for i := range c.rows {
			if m.band != nil {
				m.band.follow(c, i, quota, &m.pairs)
			} else {
				m.table.follow(c, i, quota, &m.pairs)
			}
		}
		p, err := m.confirm(m.pairs)
		if err != nil {
			return err
		}
		visit(p)
		c.keep(func(row, _ int32) bool { return !done[row] })
	}
	return nil
}
