package exec

import "skep/exec/vector"

// streaks finds the rows whose keys differ from those of the row before, as the first line of each order does.
// Only they need to be looked up.
type streaks struct {
	starts []bool // by row
	firsts []int32
}

const streakSample = 64

// find reports false, after a look at the first rows, if most of them start a streak.
func (s *streaks) find(keys []*vector.Vector, n int) bool {
	sample := min(n, streakSample)
	return s.mark(keys, sample) <= sample/2 && s.mark(keys, n) < n
}

func (s *streaks) mark(keys []*vector.Vector, n int) int {
	s.starts = vector.Sized(s.starts, n)
	clear(s.starts)
	for _, key := range keys {
		vector.MarkStarts(s.starts, key)
	}
	s.firsts = vector.Where(s.firsts, s.starts, true)
	return len(s.firsts)
}

// spread gives each row the group of its streak.
func (s *streaks) spread(ofStreaks, groups []int32) {
	streak := -1
	for row, starts := range s.starts[:len(groups)] {
		streak += vector.Count(starts)
		groups[row] = ofStreaks[streak]
	}
}
