package exec

import (
	"cmp"
	"slices"

	"skep/exec/vector"
	"skep/pool"
)

// Tables are mostly stored in the order of an id or a time, so workers meet different values of it. Groups whose value
// lies outside the ranges of all other workers are complete already, and need no merge.

// groupRun is the groups lo to hi-1 of a partial, which one morsel brought.
type groupRun struct {
	partial, lo, hi int
	min, max        int64 // of one key
	shared          bool  // the range does not set them apart: they have a NULL, or another partial may have some of them
}

// noteMorsel ends a run if the worker has gone on to another morsel.
func (p *partial) noteMorsel(w *worker) {
	if at := [2]int64{int64(w.pipeline), int64(w.position)}; at != p.morsel {
		if p.morsel = at; len(p.runEnds) == 0 || p.table.len() > p.runEnds[len(p.runEnds)-1] {
			p.runEnds = append(p.runEnds, p.table.len())
		}
	}
}

func runsOf(partials []*partial, size int) (runs []groupRun) {
	for i, p := range partials {
		lo := 0
		for _, end := range append(p.runEnds, p.table.len()) {
			for ; lo < end; lo = min(lo+size, end) {
				runs = append(runs, groupRun{partial: i, lo: lo, hi: min(lo+size, end)})
			}
		}
	}
	return runs
}

// markShared goes by one key. Runs that overlap, even through others, are shared unless all are of one partial.
func markShared(runs []groupRun) {
	slices.SortFunc(runs, func(a, b groupRun) int { return cmp.Compare(a.min, b.min) })
	for len(runs) > 0 {
		n, reach, mixed := 1, runs[0].max, false
		for ; n < len(runs) && runs[n].min <= reach; n++ {
			reach, mixed = max(reach, runs[n].max), mixed || runs[n].partial != runs[0].partial
		}
		for i := range runs[:n] {
			runs[i].shared = runs[i].shared || mixed
		}
		runs = runs[n:]
	}
}

// completeRuns returns the runs that need no merge and, by partial, the groups that do. It returns neither unless
// some key sets most groups apart.
func (g *grouping) completeRuns(partials []*partial, total int) (complete []groupRun, rest [][]int32, err error) {
	for k, key := range g.keys {
		if !key.IsCounted() {
			continue
		}
		runs := runsOf(partials, g.x.BatchRows)
		if err := g.x.each(len(runs), total, func(_ *pool.Task, i int) error {
			partials[runs[i].partial].table.measure(&runs[i], k)
			return nil
		}); err != nil {
			return nil, nil, err
		}
		markShared(runs)
		shared := 0
		for _, run := range runs {
			shared += (run.hi - run.lo) * vector.Count(run.shared)
		}
		if shared > total/2 {
			continue
		}
		rest = make([][]int32, len(partials))
		for _, run := range runs {
			for group := run.lo; run.shared && group < run.hi; group++ {
				rest[run.partial] = append(rest[run.partial], int32(group))
			}
		}
		return slices.DeleteFunc(runs, func(run groupRun) bool { return run.shared }), rest, nil
	}
	return nil, nil, nil
}

// measure takes in what lies in the slots of NULLs too, which only widens the range.
func (r *groupRun) measure(key *vector.Vector) {
	switch key.Width() {
	case 8:
		r.min, r.max = extremes(vector.Values[int64](key)[r.lo:r.hi])
	case 4:
		r.min, r.max = extremes(vector.Values[int32](key)[r.lo:r.hi])
	case 2:
		r.min, r.max = extremes(vector.Values[int16](key)[r.lo:r.hi])
	default:
		r.min, r.max = extremes(vector.Values[int8](key)[r.lo:r.hi])
	}
	for group := r.lo; key.HasNulls() && group < r.hi && !r.shared; group++ {
		r.shared = key.IsNull(group)
	}
}

func extremes[T vector.Integer](values []T) (least, greatest int64) {
	least, greatest = int64(values[0]), int64(values[0])
	for _, x := range values {
		least, greatest = min(least, int64(x)), max(greatest, int64(x))
	}
	return least, greatest
}
