package function

import "skep/exec/vector"

// Counts is a BIGINT for each group: all of an Accumulator but its Update.
type Counts []int64

// Grow implements Accumulator.
func (c *Counts) Grow(n int) {
	if old := len(*c); n > old {
		*c = vector.Regrown(*c, n)
		clear((*c)[old:])
	}
}

func (c *Counts) counts() Counts { return *c }

// Merge adds those of another Accumulator that embeds Counts.
func (c *Counts) Merge(other Accumulator, from, to []int32) error {
	own, others := *c, other.(interface{ counts() Counts }).counts()
	for i, g := range to {
		own[g] += others[from[i]]
	}
	return nil
}

// Result implements Accumulator.
func (c *Counts) Result(lo, hi int, out *vector.Vector) error {
	start := out.Len()
	copy(vector.Resize[int64](out, start+hi-lo)[start:], (*c)[lo:hi])
	return nil
}

// Bytes implements Accumulator.
func (c *Counts) Bytes() int64 { return 8 * int64(cap(*c)) }

// Recycle implements Accumulator.
func (c *Counts) Recycle() {
	vector.Recycle(*c)
	*c = nil
}
