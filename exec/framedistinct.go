package exec

import (
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// countsDistinct reports whether countDistinct can compute an aggregate.
func countsDistinct(e *plan.Expr) bool {
	return e.Name == "approx_count_distinct" && !e.Args[0].Type.IsNested() && e.Args[0].Type.Collation == ""
}

// countDistinct appends the number of each frame's distinct values. It moves the ends of one frame to those of the next.
func (w *windower) countDistinct(values *vector.Vector, frames extents, out *vector.Vector) error {
	table, ids := newGroupTable(w.Options, []*types.Type{values.Type}), w.lists.take(w.rows.N)
	defer table.recycle()
	var view vector.View
	for lo := 0; lo < len(ids); lo += w.BatchRows {
		hi := min(lo+w.BatchRows, len(ids))
		copy(ids[lo:], table.find([]*vector.Vector{view.Of(values, lo, hi)}, hi-lo))
		if err := w.worker.task.Yield(); err != nil {
			return err
		}
	}
	counts, distinct := w.lists.take(table.len()), 0
	clear(counts)
	change := func(from, to, by int32) {
		for row := from; row < to; row++ {
			if count := &counts[ids[row]]; !values.IsNull(int(row)) {
				distinct += vector.Count(*count+by > 0) - vector.Count(*count > 0)
				*count += by
			}
		}
	}
	var start, end int32
	for i := range frames.start {
		if frames.start[i] == frames.end[i] {
			out.AppendInt(0)
			continue
		}
		change(end, frames.end[i], 1)
		change(frames.start[i], start, 1)
		change(start, frames.start[i], -1)
		change(frames.end[i], end, -1)
		start, end = frames.start[i], frames.end[i]
		out.AppendInt(int64(distinct))
	}
	return nil
}
