package exec

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"skep/exec/vector"
	"skep/sql/plan"
)

// The optimiser takes values to be spread evenly, so a filter on a common one leaves far more rows than it expects.
// A join that finds itself holding the wrong input starts again with the other. It decides by counts of rows alone,
// so the order of its output is the same in every run.

const (
	// patientBatches is the input that a join holds, whatever it expects of the other.
	patientBatches = 64
	// longChain is the number of rows for each key from which a search should end at its first match.
	longChain = 16
	// narrowingRowBytes is the room to allow for a row of keys that cannot spill.
	narrowingRowBytes = 1 << 10

	noLimit int64 = math.MaxInt64
)

var errOutgrown = errors.New("a join's input has outgrown the other")

// buildSideOf returns the side that the plan would have in memory.
func buildSideOf(n *plan.Join) plan.Side {
	if n.Build == plan.LeftSide && canHoldLeft(n) {
		return plan.LeftSide
	}
	return plan.RightSide
}

// canHoldLeft is false for an IN whose left rows differ in the right rows that can make it NULL,
// and for a scalar subquery over sorted rows, which would lose their order.
func canHoldLeft(n *plan.Join) bool {
	if n.Member == nil {
		return n.Kind != plan.SingleJoin || !comesSorted(n.Left)
	}
	keys, rest := memberKeys(n)
	return len(keys) == 1 && len(rest) == 0 && n.Cond.Equal(plan.True)
}

func comesSorted(n plan.Node) bool {
	switch n.(type) {
	case *plan.Join, *plan.Project, *plan.Filter:
		return comesSorted(plan.Inputs(n)[0])
	}
	return plan.Ordered(n)
}

func (x *executor) join(n *plan.Join, d *demand) error {
	if keys, _ := n.Keys(); n.Build == plan.LeftSide && !canHoldLeft(n) && len(keys) > 0 && cheapToRepeat(n.Left) {
		return x.joinNarrowed(n, d)
	}
	op := x.current
	planned := cmp.Or(op.heldSide(), buildSideOf(n))
	most := noLimit
	if n.ProbeRows > 0 && op.heldSide() == plan.NoSide && canHoldLeft(n) && cheapToRepeat(n.Input(planned)) {
		most = max(int64(min(2*n.ProbeRows, 1e18)), int64(patientBatches*x.BatchRows))
	}
	if outgrown, err := x.joinHolding(n, planned, most, nil, d); !outgrown {
		return err
	}
	if !cheapToRepeat(n.Input(planned.Other())) {
		most = noLimit
	}
	if outgrown, err := x.joinHolding(n, planned.Other(), most, nil, d); !outgrown {
		return err
	}
	_, err := x.joinHolding(n, planned, noLimit, nil, d)
	return err
}

// joinNarrowed reads a few left rows only for their keys, so as to hold just the right rows that have one.
func (x *executor) joinNarrowed(n *plan.Join, d *demand) error {
	memory := x.memory.Part()
	defer memory.Close()
	j := newHashJoin(&plan.Join{Kind: plan.SemiJoin, Left: n.Left, Right: n.Right, Cond: n.Cond}, plan.LeftSide, x.Options, nil)
	c := x.newCollector(memory, "hash join", exprTypes(j.buildKeys))
	most := min(int64(patientBatches*x.BatchRows), x.room(memory)/narrowingRowBytes)
	err := x.run(n.Left, x.compute(j.buildKeys, x.atMost(most, c.sink(nil))))
	x.Profile.forgetRows(n.Left)
	if err == nil {
		var keys *vector.Batch
		if keys, err = c.finish(); err == nil {
			defer keys.Recycle()
			j.keys = keys.Cols
			err = x.describeKeys(j, memory.Elastic("hash join"))
		}
	}
	if err == nil || errors.Is(err, errOutgrown) {
		_, err = x.joinHolding(n, plan.RightSide, noLimit, j.filters, d)
	}
	return err
}

// cheapToRepeat reports whether n gives the same rows in each run, and its first without most of its work.
func cheapToRepeat(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan, *plan.Range, *plan.Values, *plan.Read, *plan.Filter, *plan.Project, *plan.Union, *plan.Join, *plan.Generate:
		return !slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) &&
			!slices.ContainsFunc(plan.Inputs(n), func(input plan.Node) bool { return !cheapToRepeat(input) })
	}
	return false
}

// atMost returns d behind a count that ends the pipeline with errOutgrown.
func (x *executor) atMost(rows int64, d *demand) *demand {
	if rows == noLimit {
		return d
	}
	var seen atomic.Int64
	return x.before(d, d.cols, func(_ *worker, next push) (push, error) {
		own := 0 // a filter leaves few rows of each batch, and all workers write to seen
		return func(b *vector.Batch) error {
			if own += b.N; own >= x.BatchRows {
				if seen.Add(int64(own)) > rows {
					return errOutgrown
				}
				own = 0
			}
			return next(b)
		}, nil
	})
}

// testsManyForEach reports whether j, which only asks if a left row has a match, would try each right row on many of them.
// With the right rows held, a left row's search ends at its first match.
func (j *hashJoin) testsManyForEach() bool {
	return j.node.ProbeRows > 0 && j.marksBuildRows() && j.residual != plan.True && j.fanOut() > longChain
}
