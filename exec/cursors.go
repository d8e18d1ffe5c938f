package exec

import (
	"slices"

	"skep/exec/vector"
)

// cursors is the probe rows that still have candidates, and the next candidate of each.
type cursors struct {
	rows, at []int32
	hashes   []uint64 // by probe row
	words    []int64
	touched  uint64
}

// start points c at the first candidate of each of n probe rows that has one.
func (t *joinTable) start(c *cursors, opts Options, keys []*vector.Vector, n int) {
	if t.dense != nil {
		key := keys[t.lead]
		c.rows = t.dense.pick(c.rows, key, &c.words)
		if c.at = vector.Sized(c.at, len(c.rows)); key.Width() == 4 {
			findSlots(t, c, vector.Values[int32](key))
		} else {
			findSlots(t, c, key.Words(&c.words))
		}
		if t.heads == nil {
			return
		}
		findHeads(c.at, t.heads)
		if !t.exact() && slices.Contains(c.at, -1) { // all rows of a value may have been left out
			c.keep(func(_, _ int32) bool { return true })
		}
		return
	}
	c.hashes = opts.hash(c.hashes, keys, n)
	c.rows, c.at = vector.Sized(c.rows, n), vector.Sized(c.at, n)
	found, mask := 0, uint64(len(t.heads)-1)
	for row, hash := range c.hashes {
		head := t.heads[hash&mask]
		c.rows[found], c.at[found] = int32(row), head-1
		found += vector.Count(head != 0)
	}
	if c.rows, c.at = c.rows[:found], c.at[:found]; len(t.next) > opts.cachedSlots() {
		// These loads do not wait for each other, as those of follow would.
		var touched uint64
		for _, at := range c.at {
			touched |= t.hashes[at] | uint64(t.next[at])
		}
		c.touched = touched
	}
}

func findSlots[T int32 | int64](t *joinTable, c *cursors, keys []T) {
	set, base, ranks, slots := t.dense.bits, t.dense.min, t.ranks, c.at[:len(c.rows)]
	if t.full {
		for i, row := range c.rows {
			slots[i] = int32(int64(keys[row]) - base)
		}
		return
	}
	for i, row := range c.rows {
		slots[i] = int32(rankIn(set, ranks, uint64(int64(keys[row])-base)))
	}
}

// findHeads is a loop of its own, and a short one, so that many of its loads overlap.
func findHeads(slots, heads []int32) {
	for i, slot := range slots {
		slots[i] = heads[slot] - 1
	}
}

// keep drops the cursors of rows for which wanted is false, and those at the end of their chains.
func (c *cursors) keep(wanted func(row, at int32) bool) {
	n := 0
	for i, row := range c.rows {
		if c.at[i] >= 0 && wanted(row, c.at[i]) {
			c.rows[n], c.at[n] = row, c.at[i]
			n++
		}
	}
	c.rows, c.at = c.rows[:n], c.at[:n]
}

// pairs is matches, or candidates, as rows of the probe batch and of the build side.
type pairs struct{ probe, build []int32 }

func (p *pairs) reset() { p.probe, p.build = p.probe[:0], p.build[:0] }

// warmedChains is how many chains are walked side by side.
const warmedChains = 32

// warm brings the first links of the chains of some cursors, from i on, into the cache. Their loads overlap, where follow waits for each.
func (t *joinTable) warm(c *cursors, i int) {
	const cachedRows, mostLinks = 1 << 17, 128
	if len(t.next) <= cachedRows {
		return
	}
	var buf [warmedChains]int32
	open := buf[:copy(buf[:], c.at[i:])]
	for links := 0; len(open) > 1 && links < mostLinks && (links == 0 || !t.sorted); links++ {
		n := 0
		for _, at := range open {
			open[n] = t.next[at] - 1
			if n += vector.Count(open[n] >= 0); t.hashes != nil {
				c.touched |= t.hashes[at]
			}
		}
		open = open[:n]
	}
}

// follow moves cursor i on by up to quota candidates, and adds them to p.
func (t *joinTable) follow(c *cursors, i, quota int, p *pairs) {
	row, at, probe, build := c.rows[i], c.at[i], p.probe, p.build
	if t.next == nil {
		c.at[i], p.probe, p.build = -1, append(probe, row), append(build, at)
		return
	}
	for ; at >= 0 && quota > 0; at = t.next[at] - 1 {
		if t.hashes == nil || t.hashes[at] == c.hashes[row] {
			probe, build = append(probe, row), append(build, at)
			quota--
		}
	}
	c.at[i], p.probe, p.build = at, probe, build
}
