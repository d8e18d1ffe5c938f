package exec

import (
	"slices"

	"skep/exec/vector"
)

// Where all keys are integers of small ranges, each has one place in the cache's array. Once that holds every group,
// a key that it lacks is new, and the slots are left unfilled until keys outgrow it.

// adopt fills the empty array with a table's groups, and reports whether they all have a place.
func (c *codeCache) adopt(opts Options, groups *vector.Batch) bool {
	if slices.ContainsFunc(groups.Cols, func(key *vector.Vector) bool { return !key.IsWord() }) {
		return false
	}
	var view vector.BatchView
	for lo := 0; lo < groups.N; lo += opts.BatchRows {
		keys := view.Of(groups, lo, min(groups.N, lo+opts.BatchRows))
		if !c.combine(keys.Cols, keys.N) {
			return false
		}
		for i, combination := range c.combinations {
			c.groups[combination] = int32(lo + i + 1)
		}
	}
	return true
}

// assign sets the groups, and numbers the new ones from known on. It returns the first row of each.
func (c *codeCache) assign(groups []int32, known int) []int32 {
	if c.gather(groups) {
		return nil
	}
	array, firsts, n := c.groups, vector.Sized(c.missing, len(groups)), 0
	for row, combination := range c.combinations[:len(groups)] {
		firsts[n] = int32(row)
		isNew := vector.Count(array[combination] == 0)
		n += isNew
		array[combination] |= int32((known + n) & -isNew)
		groups[row] = array[combination] - 1
	}
	c.missing = firsts
	return firsts[:n]
}
