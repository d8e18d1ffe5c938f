package exec

import (
	"math"
	"math/bits"

	"skep/exec/vector"
	"skep/sql/plan"
)

// keySet is the values of a join's integer-like key: their range and, if that is not too sparse, exactly which.
type keySet struct {
	min, max int64
	bits     []uint64 // by distance from min, with a spare word of zeros at the end; or nil
}

// newKeySet returns the set of v's values that are not NULL.
func newKeySet(v *vector.Vector) *keySet {
	s := &keySet{min: math.MaxInt64, max: math.MinInt64}
	words := v.Words(new([]int64))
	for i, x := range words {
		if !v.IsNull(i) {
			s.min, s.max = min(s.min, x), max(s.max, x)
		}
	}
	if s.min > s.max {
		return &keySet{bits: make([]uint64, 2)}
	}
	// A bitmap may cost 32 bytes a key, or up to 8 MB where the keys are few: it still beats hashing the other side.
	keys := uint64(len(words))
	if s.width() >= max(256*keys, min(1<<26, keys<<16)) {
		return s
	}
	s.bits = make([]uint64, s.width()>>6+2)
	for i, x := range words {
		if at := uint64(x - s.min); !v.IsNull(i) {
			s.bits[at>>6] |= 1 << (at & 63)
		}
	}
	return s
}

func (s *keySet) width() uint64 { return uint64(s.max - s.min) }

// ranks returns, for each word of the bitmap, how many keys come before it.
func (s *keySet) ranks() []int32 {
	ranks, total := make([]int32, len(s.bits)), int32(0)
	for i, word := range s.bits {
		ranks[i] = total
		total += int32(bits.OnesCount64(word))
	}
	return ranks
}

// pick returns, in buf's memory, the rows of v that may be in the set. words is v.Words.
func (s *keySet) pick(buf []int32, v *vector.Vector, words []int64) []int32 {
	rows, n := vector.Sized(buf, len(words)), 0
	if s.bits == nil {
		for i, x := range words {
			rows[n] = int32(i)
			n += vector.Count(uint64(x-s.min) <= s.width())
		}
		return vector.DropNulls(rows[:n], v)
	}
	set, base, spare := s.bits, s.min, uint64(len(s.bits)-1)
	for i, x := range words {
		at := uint64(x - base)
		rows[n] = int32(i)
		n += int(set[min(at>>6, spare)] >> (at & 63) & 1)
	}
	return vector.DropNulls(rows[:n], v)
}

// keyFilter says that a row is of use only if a column's value is in a set.
type keyFilter struct {
	col plan.ColID
	set *keySet
}

// filtersOn returns the filters on the given columns.
func filtersOn(filters []keyFilter, cols plan.ColSet) (kept []keyFilter) {
	for _, f := range filters {
		if cols[f.col] {
			kept = append(kept, f)
		}
	}
	return kept
}

// filtersThrough moves filters from defined columns to the columns that they are copies of.
func filtersThrough(filters []keyFilter, defs map[plan.ColID]*plan.Expr) (moved []keyFilter) {
	for _, f := range filters {
		if col, ok := keyColumn(defs[f.col]); ok {
			moved = append(moved, keyFilter{col, f.set})
		}
	}
	return moved
}

// keyColumn returns the column that has e's value, looking through casts that widen an integer.
func keyColumn(e *plan.Expr) (plan.ColID, bool) {
	if e == nil {
		return 0, false
	}
	if e.Op == plan.OpCast && e.Type.IsIntegral() && e.Args[0].Type.IsIntegral() && e.Args[0].Type.Kind <= e.Type.Kind {
		return keyColumn(e.Args[0])
	}
	return e.Col, e.Op == plan.OpColumn
}
