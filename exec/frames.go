package exec

import (
	"cmp"
	"slices"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// fanOut is the children of a node in the tree of partial aggregates.
const fanOut = 16

// frameAggregator computes an aggregate over runs of rows, with nothing but its Accumulator.
type frameAggregator struct {
	worker    *worker
	batchRows int
	newState  function.Aggregate
	commutes  bool // its states are small, and two merge to the same in either order
	exact     bool // so do any number, as sums of floats do not
	args      *vector.Batch
	taken     *vector.Batch
	from, to  []int32 // scratch for add

	// levels[k] has a group for each aligned run of fanOut^(k+1) rows.
	levels []function.Accumulator
}

// aggregate resets out to the value of an aggregate over each row's frame. If earlier is not nil, all frames begin with
// their partitions, and the first partition has had the rows of its one group before.
func (w *windower) aggregate(e *plan.Expr, frames extents, earlier function.Accumulator, out *vector.Vector) error {
	if e.Agg.Distinct {
		return sqlerr.Unsupported("DISTINCT in a window function")
	}
	exprs, impl, err := aggregateOf(e)
	if err != nil {
		return err
	}
	args, err := w.values(w.rows, exprs...)
	if err != nil {
		return err
	}
	a := &frameAggregator{
		worker: w.worker, batchRows: w.BatchRows, newState: impl, commutes: commutes(e), exact: !e.Type.IsFloating(),
		args: &vector.Batch{Cols: args, N: w.rows.N}, taken: vector.NewBatch(exprTypes(exprs)),
	}
	distinct, places := distinctFrames(frames, &w.lists)
	results := vector.New(e.Type)
	if results.Width() > 0 { // out is then a copy
		results.Reserve(len(distinct.start), 0)
		defer results.Recycle()
	}
	switch {
	case earlier != nil:
		err = a.computeChained(distinct, earlier, results)
	case countsDistinct(e):
		err = w.countDistinct(args[0], distinct, results)
	default:
		err = a.compute(distinct, results)
	}
	if err != nil {
		return err
	}
	out.Take(results, places)
	return nil
}

// distinctFrames drops the frames that repeat the one before, and says where each row's frame went.
func distinctFrames(frames extents, lists *rowLists) (distinct extents, places []int32) {
	n := len(frames.start)
	distinct, places = extents{lists.take(n)[:0], lists.take(n)[:0]}, lists.take(n)
	for row, start := range frames.start {
		end, last := max(start, frames.end[row]), len(distinct.start)-1
		if last < 0 || distinct.start[last] != start || distinct.end[last] != end {
			distinct.start, distinct.end = append(distinct.start, start), append(distinct.end, end)
			last++
		}
		places[row] = int32(last)
	}
	return distinct, places
}

// compute appends the value of each frame to out, in the cheapest way.
func (a *frameAggregator) compute(frames extents, out *vector.Vector) error {
	direct, growing, widest := 0, 0, 0 // the rows that each way would add
	for i, start := range frames.start {
		width := int(frames.end[i] - start)
		direct, widest = direct+width, max(widest, width)
		if frames.extends(i) {
			width = int(frames.end[i] - frames.end[i-1])
		}
		growing += width
	}
	if a.commutes && growing < direct && growing <= 2*a.args.N {
		return a.computeChained(frames, nil, out)
	}
	if a.commutes && a.exact && direct > 4*(a.args.N+len(frames.start)) && widest <= fanOut*a.batchRows && slices.IsSorted(frames.start) && slices.IsSorted(frames.end) {
		return a.computeSliding(frames, out)
	}
	if budget := fanOut * (a.args.N + len(frames.start)); direct > budget {
		if growing <= budget {
			return a.computeGrowing(frames, out)
		}
		if err := a.buildLevels(widest); err != nil {
			return err
		}
	}
	for lo := 0; lo < len(frames.start); lo += a.batchRows {
		hi := min(lo+a.batchRows, len(frames.start))
		state := a.newState()
		state.Grow(hi - lo)
		if err := a.cover(state, 0, extents{frames.start[lo:hi], frames.end[lo:hi]}); err != nil {
			return err
		}
		if err := state.Result(0, hi-lo, out); err != nil {
			return err
		}
		state.Recycle()
	}
	return nil
}

// extends reports whether frame i is the one before it with more rows at the end.
func (e extents) extends(i int) bool {
	return i > 0 && e.start[i] == e.start[i-1] && e.end[i] >= e.end[i-1]
}

func (a *frameAggregator) computeGrowing(frames extents, out *vector.Vector) error {
	var state function.Accumulator
	var view vector.BatchView
	groups := make([]int32, a.batchRows)
	for i, end := range frames.end {
		from := int(frames.start[i])
		if frames.extends(i) {
			from = int(frames.end[i-1])
		} else {
			state = a.newState()
			state.Grow(1)
		}
		for ; from < int(end); from += a.batchRows {
			rows := view.Of(a.args, from, min(from+a.batchRows, int(end)))
			if err := state.Update(groups[:rows.N], rows.Cols); err != nil {
				return err
			}
		}
		err := state.Result(0, 1, out)
		if err == nil && i%64 == 0 {
			err = a.worker.task.Yield()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *frameAggregator) buildLevels(widest int) error {
	for size, nodes := fanOut, a.args.N/fanOut; size < widest && nodes > 0; size, nodes = size*fanOut, nodes/fanOut {
		var children extents
		for node := range int32(nodes) {
			children.start, children.end = append(children.start, node*fanOut), append(children.end, (node+1)*fanOut)
		}
		state := a.newState()
		state.Grow(nodes)
		if err := a.add(state, len(a.levels), children); err != nil {
			return err
		}
		a.levels = append(a.levels, state)
	}
	return nil
}

// cover adds to each group its run of a level's nodes, left to right: the ragged ends
// from this level, and the aligned middle from those above. Level 0 is the rows.
func (a *frameAggregator) cover(state function.Accumulator, level int, runs extents) error {
	if level == len(a.levels) {
		return a.add(state, level, runs)
	}
	n := len(runs.start)
	innerStart, innerEnd, above := make([]int32, n), make([]int32, n), extents{make([]int32, n), make([]int32, n)}
	for i, start := range runs.start {
		innerStart[i], innerEnd[i] = runs.end[i], runs.end[i]
		if lo, hi := (start+fanOut-1)/fanOut, runs.end[i]/fanOut; lo < hi {
			innerStart[i], innerEnd[i], above.start[i], above.end[i] = lo*fanOut, hi*fanOut, lo, hi
		}
	}
	if err := a.add(state, level, extents{runs.start, innerStart}); err != nil {
		return err
	}
	if err := a.cover(state, level+1, above); err != nil {
		return err
	}
	return a.add(state, level, extents{innerEnd, runs.end})
}

// add adds to each group every node of its run.
func (a *frameAggregator) add(state function.Accumulator, level int, runs extents) error {
	a.from, a.to = vector.Sized(a.from, a.batchRows), vector.Sized(a.to, a.batchRows)
	from, to, n := a.from, a.to[:len(a.from)], 0
	for group, start := range runs.start {
		for node, end := start, runs.end[group]; node < end; node++ {
			from[n], to[n] = node, int32(group)
			if n++; n < len(from) {
				continue
			}
			if err := a.addNodes(state, level, from, to); err != nil {
				return err
			}
			n = 0
		}
	}
	return a.addNodes(state, level, from[:n], to[:n])
}

func (a *frameAggregator) addNodes(state function.Accumulator, level int, nodes, groups []int32) (err error) {
	if len(nodes) > 0 && level == 0 {
		a.taken.Take(a.args, nodes)
		err = state.Update(groups, a.taken.Cols)
	} else if len(nodes) > 0 {
		err = state.Merge(a.levels[level-1], nodes, groups)
	}
	return cmp.Or(err, a.worker.task.Yield())
}
