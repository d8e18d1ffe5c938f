package exec

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"skep/exec/vector"
	"skep/sql/plan"
)

// keySet is the values of a join's integer-like key: their range and, if that is not too sparse, exactly which.
type keySet struct {
	min, max int64
	bits     []uint64 // by distance from min, with a spare word of zeros at the end; or nil
	bloom    bloom    // or nil: in place of bits
	sorted   bool     // the values came in ascending order, and none was NULL
}

// newKeySet returns the set of v's values that are not NULL.
func (x *executor) newKeySet(v *vector.Vector) (*keySet, error) {
	s := &keySet{min: math.MaxInt64, max: math.MinInt64, sorted: true}
	var mu sync.Mutex
	err := x.eachRunOfWords(v, func(lo int, words []int64) {
		least, greatest := words[0], words[len(words)-1]
		sorted := !v.HasNulls() && v.Word(max(0, lo-1)) <= least && slices.IsSorted(words)
		if !sorted {
			least, greatest = math.MaxInt64, math.MinInt64
			for i, word := range words {
				if !v.IsNull(lo + i) {
					least, greatest = min(least, word), max(greatest, word)
				}
			}
		}
		mu.Lock()
		defer mu.Unlock()
		s.min, s.max, s.sorted = min(s.min, least), max(s.max, greatest), s.sorted && sorted
	})
	if s.min > s.max {
		return &keySet{bits: make([]uint64, 2)}, err
	}
	// A bitmap may cost 32 bytes a key, or up to 8 MB where the keys are few: it still beats hashing the other side.
	if keys := uint64(v.Len()); err != nil || s.width() >= max(256*keys, min(1<<26, keys<<18)) {
		return s, err
	}
	s.bits = vector.Zeros[uint64](int(s.width()>>6 + 2))
	if !s.sorted && !x.worthSharing(v.Len()) {
		return s, x.eachRunAlone(v.Len(), overWords(v, func(lo int, words []int64) {
			set, base := s.bits, s.min
			for i, word := range words {
				if at := uint64(word - base); !v.IsNull(lo + i) {
					set[at>>6] |= 1 << (at & 63)
				}
			}
		}))
	}
	return s, x.eachRunOfWords(v, func(lo int, words []int64) {
		var slot, gathered uint64 // keys mostly ascend, so many fall in one word
		for i, word := range words {
			if v.IsNull(lo + i) {
				continue
			}
			at := uint64(word - s.min)
			if at>>6 != slot {
				setBits(&s.bits[slot], gathered)
				slot, gathered = at>>6, 0
			}
			gathered |= 1 << (at & 63)
		}
		setBits(&s.bits[slot], gathered)
	})
}

func setBits(word *uint64, wanted uint64) {
	if wanted&^atomic.LoadUint64(word) != 0 {
		atomic.OrUint64(word, wanted)
	}
}

// eachRunOfWords is eachRun over the values of a vector whose type IsWord.
func (x *executor) eachRunOfWords(v *vector.Vector, work func(lo int, words []int64)) error {
	return x.eachRun(v.Len(), overWords(v, work))
}

func overWords(v *vector.Vector, work func(lo int, words []int64)) func(lo, hi int) {
	return func(lo, hi int) {
		buf := vector.Lease[int64](hi - lo)
		work(lo, new(vector.View).Of(v, lo, hi).Words(&buf))
		vector.Recycle(buf)
	}
}

func (s *keySet) width() uint64 { return uint64(s.max - s.min) }

// len returns the number of keys in the bitmap.
func (s *keySet) len() (n int) {
	for _, word := range s.bits {
		n += bits.OnesCount64(word)
	}
	return n
}

// ranks returns, for each word of the bitmap, how many keys come before it.
func (s *keySet) ranks() []int32 {
	ranks, total := vector.Lease[int32](len(s.bits)), int32(0)
	for i, word := range s.bits {
		ranks[i] = total
		total += int32(bits.OnesCount64(word))
	}
	return ranks
}

// pick returns, in buf's memory, the rows of v that may be in the set. words is scratch for Vector.Words.
func (s *keySet) pick(buf []int32, v *vector.Vector, words *[]int64) []int32 {
	switch {
	case s.bits != nil && v.Width() == 4:
		return vector.DropNulls(vector.Members(buf, vector.Values[int32](v), s.min, s.bits), v)
	case s.bits != nil:
		return vector.DropNulls(vector.Members(buf, v.Words(words), s.min, s.bits), v)
	case s.bloom != nil:
		return vector.DropNulls(bloomRows(buf, s.bloom, v.Words(words)), v)
	}
	rows, n := vector.Sized(buf, v.Len()), 0
	for i, x := range v.Words(words) {
		rows[n] = int32(i)
		n += vector.Count(uint64(x-s.min) <= s.width())
	}
	return vector.DropNulls(rows[:n], v)
}

// keyFilter says that a row is of use only if a column's value is in a set.
type keyFilter struct {
	col plan.ColID
	set valueSet
}

// valueSet is a join's *keySet or hashSet, or a sort's *cutoff.
type valueSet interface {
	pick(buf []int32, v *vector.Vector, words *[]int64) []int32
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
