package exec

import (
	"math/bits"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// count(DISTINCT) of integers groups by blocks of 64 values, with a bit for each. Ids lie close together, so there are
// far fewer blocks than values, and they stay in the cache.

func countsIntegers(e *plan.Expr) bool {
	return e.Agg.Distinct && e.Name == "count" && len(e.Args) == 1 && e.Args[0].Type.IsCounted()
}

// blocker replaces a batch's last column with each value's block and its bit. A NULL has no bit.
type blocker struct {
	blocks, bits *vector.Vector
	words        []int64
	out          vector.Batch
}

func newBlocker() *blocker {
	return &blocker{blocks: vector.New(types.BigInt), bits: vector.New(types.BigInt)}
}

func (s *blocker) split(b *vector.Batch) *vector.Batch {
	last := len(b.Cols) - 1
	blocks, bits := vector.Resize[int64](s.blocks, b.N), vector.Resize[int64](s.bits, b.N)
	for i, x := range b.Cols[last].Words(&s.words)[:b.N] {
		blocks[i], bits[i] = x>>6, 1<<(x&63)
	}
	s.out = vector.Batch{Cols: append(append(s.out.Cols[:0], b.Cols[:last]...), s.blocks, s.bits), N: b.N}
	s.blocks.Nulls = s.blocks.Nulls[:0]
	s.blocks.Nulls.Union(b.Cols[last].Nulls)
	for i := range s.blocks.Nulls.All() {
		if i < b.N {
			bits[i] = 0
		}
	}
	return &s.out
}

// bitUnion counts the bits that any of a group's rows has.
type bitUnion struct{ function.Counts }

func newBitUnion() function.Accumulator { return &bitUnion{} }

func (a *bitUnion) Update(groups []int32, args []*vector.Vector) error {
	for i, x := range vector.Values[int64](args[0])[:len(groups)] {
		a.Counts[groups[i]] |= x
	}
	return nil
}

func (a *bitUnion) Merge(other function.Accumulator, from, to []int32) error {
	words := other.(*bitUnion).Counts
	for i, g := range to {
		a.Counts[g] |= words[from[i]]
	}
	return nil
}

func (a *bitUnion) Result(lo, hi int, out *vector.Vector) error {
	start := out.Len()
	counts := vector.Resize[int64](out, start+hi-lo)[start:]
	for i, word := range a.Counts[lo:hi] {
		counts[i] = int64(bits.OnesCount64(uint64(word)))
	}
	return nil
}
