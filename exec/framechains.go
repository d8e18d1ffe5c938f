package exec

import (
	"cmp"
	"slices"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
)

// An accumulator that commutes may merge its own groups in a chain, each into the next, which makes running totals of them.

func commutes(e *plan.Expr) bool {
	return e.Name == "sum" || e.Name == "count" || (e.Name == "min" || e.Name == "max") && e.Type.IsWord()
}

// computeChained gives each frame only the rows that it adds to the one before, and then merges that into it.
// before is nil, or has a group of rows that the first frame holds too.
func (a *frameAggregator) computeChained(frames extents, before function.Accumulator, out *vector.Vector) error {
	var starts, from, to []int32
	for lo := 0; lo < len(frames.start); lo += a.batchRows {
		hi := min(lo+a.batchRows, len(frames.start))
		starts, from, to = append(starts[:0], frames.start[lo:hi]...), from[:0], to[:0]
		for i := range int32(hi - lo) {
			if frames.extends(lo + int(i)) {
				if starts[i] = frames.end[lo+int(i)-1]; i > 0 {
					from, to = append(from, i-1), append(to, i)
				}
			}
		}
		state := a.newState()
		state.Grow(hi - lo)
		err := a.add(state, 0, extents{starts, frames.end[lo:hi]})
		if err == nil && frames.extends(lo) {
			err = state.Merge(before, []int32{int32(a.batchRows - 1)}, []int32{0})
		} else if err == nil && lo == 0 && before != nil {
			err = state.Merge(before, []int32{0}, []int32{0})
		}
		if err == nil {
			err = state.Merge(state, from, to)
		}
		if err == nil {
			err = state.Result(0, hi-lo, out)
		}
		if lo > 0 {
			before.Recycle()
		}
		if before = state; err != nil {
			return err
		}
	}
	return nil
}

// computeSliding takes frames that move only forward. It cuts those that overlap at one row: their parts
// before it are a chain backward, and the rest a chain forward.
func (a *frameAggregator) computeSliding(frames extents, out *vector.Vector) error {
	var heads, tails extents
	var from, to []int32
	for lo := 0; lo < len(frames.start); lo += a.batchRows {
		n := min(a.batchRows, len(frames.start)-lo)
		starts, ends := frames.start[lo:lo+n], frames.end[lo:lo+n]
		heads, tails = extents{starts, vector.Sized(heads.end, n)}, extents{vector.Sized(tails.start, n), ends}
		from, to = from[:0], to[:0]
		var cut int32
		for i := range int32(n) {
			if i > 0 && starts[i] < cut {
				heads.end[i-1], tails.start[i] = starts[i], ends[i-1]
				from, to = append(from, i-1), append(to, i)
			} else {
				cut, tails.start[i] = ends[i], ends[i]
			}
			heads.end[i] = cut
		}
		head, tail := a.newState(), a.newState()
		head.Grow(n)
		tail.Grow(n)
		err := cmp.Or(a.add(head, 0, heads), a.add(tail, 0, tails), tail.Merge(tail, from, to))
		slices.Reverse(from)
		slices.Reverse(to)
		if err = cmp.Or(err, head.Merge(head, to, from), head.Merge(tail, vector.Identity(n), vector.Identity(n))); err != nil {
			return err
		} else if err := head.Result(0, n, out); err != nil {
			return err
		}
		head.Recycle()
		tail.Recycle()
	}
	return nil
}
