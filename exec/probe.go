package exec

import (
	"slices"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
)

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

func (j *hashJoin) newProber(w *worker, next push) (push, error) {
	p := &prober{hashJoin: j, worker: w, next: next, out: j.newOutput()}
	var err error
	if p.program, err = eval.Compile(j.probeKeys, j.probeCols); err != nil {
		return nil, err
	}
	if p.matcher, err = j.newMatcher(w, j.table, j.residual); err != nil {
		return nil, err
	}
	step := p.emitPairs
	switch {
	case j.marksBuildRows():
		step = p.markBuildRows
	case j.node.Kind == plan.MarkJoin:
		if step, err = p.newMarker(j.member); err != nil {
			return nil, err
		}
	case j.node.Kind.Tests():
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
		if j.carry != nil {
			outcome := &j.carry.batches[w.position.morsel()]
			outcome.recall(p.found)
			defer outcome.remember(p.found)
		}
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
			if again := p.noteMatched(matches.build); again && p.node.Kind == plan.SingleJoin {
				return errTooManyRows()
			}
		}
		return p.next(p.out.combine(b, matches, p.table.unique))
	})
	if err != nil || !padded {
		return err
	}
	return p.emitProbeRows(b, false)
}

// noteMatched reports, if the join allows one match, whether a row has had one already.
func (p *prober) noteMatched(rows []int32) (again bool) {
	matched, single := &p.matched[p.worker.index], p.node.Kind == plan.SingleJoin
	for _, row := range rows {
		again = again || single && matched.Has(int(row))
		matched.Add(int(row))
	}
	return again
}

func (p *prober) emitProbeRows(b *vector.Batch, found bool) error {
	if p.rows = vector.Where(p.rows, p.found, found); len(p.rows) == 0 || p.provisional {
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
	if p.seen != nil {
		p.seen.note(p.matcher.keys[0])
	}
	matched := &p.matched[p.worker.index]
	if p.matcher.residual != nil || p.table.unique {
		return p.matcher.all(func(matches pairs) error {
			p.noteMatched(matches.build)
			return nil
		})
	}
	// The rows of a key match together, so a search that meets a marked one has nothing to add.
	if p.table.exact() {
		p.matcher.cursors.keep(func(_, at int32) bool { return !matched.Has(int(at)) })
	}
	clear(p.found) // it may hold what an earlier piece found
	return p.matcher.inRounds(p.found, func(matches pairs) {
		for i, row := range matches.probe {
			if at := int(matches.build[i]); p.found[row] || matched.Has(at) {
				p.found[row] = true
			} else {
				matched.Add(at)
			}
		}
	})
}

// markPosition returns where the mark is among the columns to give, or -1.
func (j *hashJoin) markPosition() int {
	return slices.IndexFunc(j.outCols, func(c plan.Column) bool { return c.ID == j.node.Mark.ID })
}
