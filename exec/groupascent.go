package exec

import (
	"slices"

	"skep/exec/vector"
)

// While an integer key rises from each group to the next, as the id of an order does along its lines, a row belongs
// to the last group or to a new one. Nothing need be looked up.

// ascent is the first groups of a table, which came in that way.
type ascent struct {
	key, groups int
	over        bool // other rows have come
	words       []int64
	sequence    []int32
}

// ascend sets the rows' groups, unless they end the ascent.
func (t *groupTable) ascend(keys []*vector.Vector, groups []int32) bool {
	a, known := &t.ascent, t.len()
	if !a.over && known == 0 {
		a.key = slices.IndexFunc(keys, func(key *vector.Vector) bool {
			return key.Type.IsCounted() && slices.IsSorted(key.Words(&a.words))
		})
	}
	if a.over = a.over || a.key < 0 || len(groups) == 0 || keys[a.key].HasNulls(); a.over {
		return false
	}
	t.streaks.mark(keys, len(groups))
	firsts, continued := t.streaks.firsts, known > 0 && t.isLast(keys)
	fresh := firsts[vector.Count(continued):]
	if a.over = !risesAt(keys[a.key].Words(&a.words), firsts) ||
		known > 0 && !continued && keys[a.key].Int(0) <= t.keys.Cols[a.key].Int(known-1); a.over {
		return false
	}
	t.addUnindexed(keys, fresh)
	a.groups, a.sequence = t.len(), vector.Sequence(a.sequence, t.len()-len(firsts), t.len())
	t.streaks.spread(a.sequence, groups)
	return true
}

// isLast reports whether the first row of keys is of the last group.
func (t *groupTable) isLast(keys []*vector.Vector) bool {
	for k, key := range keys {
		if vector.Compare(key.Cell(0), t.keys.Cols[k].Cell(t.len()-1)) != 0 {
			return false
		}
	}
	return true
}

func risesAt(values []int64, rows []int32) bool {
	falls, before := 0, values[rows[0]]
	for _, row := range rows[1:] {
		falls, before = falls|vector.Count(values[row] <= before), values[row]
	}
	return falls == 0
}

// measure sets the range of one key among a run of the table's groups.
func (t *groupTable) measure(run *groupRun, key int) {
	values := t.keys.Cols[key]
	if key == t.ascent.key && run.hi <= t.ascent.groups {
		run.min, run.max = values.Int(run.lo), values.Int(run.hi-1)
	} else {
		run.measure(values)
	}
}
