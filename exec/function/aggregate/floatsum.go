package aggregate

import (
	"math"

	fn "skep/exec/function"
	"skep/exec/vector"
)

type floatSum struct{ plainStates[maybe[float64]] }

func (a *floatSum) Update(groups []int32, args []*vector.Vector) error {
	xs, nulls, sums := vector.Values[float64](args[0])[:len(groups)], args[0].Nulls, a.states
	if len(sums) == 1 && len(nulls) == 0 && len(xs) > 0 {
		sum := sums[0].value
		for _, x := range xs {
			sum += x
		}
		sums[0] = maybe[float64]{sum, true}
		return nil
	}
	for i, g := range groups {
		if !nulls.Has(i) {
			s := &sums[g]
			s.value, s.seen = s.value+xs[i], true
		}
	}
	return nil
}

func (a *floatSum) Merge(other fn.Accumulator, from, to []int32) error {
	sums := other.(*floatSum).states
	for i, g := range to {
		s, o := &a.states[g], sums[from[i]]
		s.value, s.seen = s.value+o.value, s.seen || o.seen
	}
	return nil
}

func (a *floatSum) Result(lo, hi int, out *vector.Vector) error {
	for _, s := range a.states[lo:hi] {
		if !s.seen {
			out.Nulls.Add(out.Len())
		}
		vector.Append(out, s.value)
	}
	return nil
}

// compensated is a sum and what its additions rounded away. Together they are exact unless the terms span about
// thirty digits, so the order of the terms does not show in the result.
type compensated struct {
	sum, lost float64
	seen      bool
}

// add is Knuth's TwoSum.
func (c *compensated) add(x float64) {
	sum := c.sum + x
	taken := sum - c.sum
	c.lost += (c.sum - (sum - taken)) + (x - taken)
	c.sum, c.seen = sum, true
}

type steadySum struct{ plainStates[compensated] }

func (a *steadySum) Update(groups []int32, args []*vector.Vector) error {
	xs, nulls := vector.Values[float64](args[0])[:len(groups)], args[0].Nulls
	for i, g := range groups {
		if !nulls.Has(i) {
			a.states[g].add(xs[i])
		}
	}
	return nil
}

func (a *steadySum) Merge(other fn.Accumulator, from, to []int32) error {
	sums := other.(*steadySum).states
	for i, g := range to {
		if s, o := &a.states[g], sums[from[i]]; o.seen {
			s.add(o.sum)
			s.lost += o.lost
		}
	}
	return nil
}

func (a *steadySum) Result(lo, hi int, out *vector.Vector) error {
	for _, s := range a.states[lo:hi] {
		if !s.seen {
			out.Nulls.Add(out.Len())
		}
		if !math.IsNaN(s.lost) { // as it is after an infinity
			s.sum += s.lost
		}
		vector.Append(out, s.sum)
	}
	return nil
}
