package exec

import (
	"math/bits"

	"skep/exec/vector"
)

// mostBloomKeys keeps a Bloom filter in a core's cache, at 16 to 32 bits a key.
const mostBloomKeys = 1 << 18

// bloom has two bits of one word set for each value, by its hash.
type bloom []uint64

func newBloom(keys int) bloom { return make(bloom, 1<<bits.Len(uint(keys/4+64))) }

func (b bloom) place(value int64) (word *uint64, wanted uint64) {
	hi, lo := bits.Mul64(uint64(value), 0x9e3779b97f4a7c15)
	hash := hi ^ lo
	return &b[hash>>32&uint64(len(b)-1)], 1<<(hash>>58) | 1<<(hash>>52&63)
}

// addToBloom is for one worker: a filter is too small to be worth sharing.
func addToBloom[T int64 | uint64](b bloom, values []T) {
	for _, x := range values {
		word, wanted := b.place(int64(x))
		*word |= wanted
	}
}

// bloomRows returns, in buf's memory, the places of the values that b may hold.
func bloomRows[T int64 | uint64](buf []int32, b bloom, values []T) []int32 {
	rows, n := vector.Sized(buf, len(values)), 0
	for i, x := range values {
		word, wanted := b.place(int64(x))
		rows[n] = int32(i)
		n += vector.Count(*word&wanted == wanted)
	}
	return rows[:n]
}

// addBloom gives a set that is too sparse for a bitmap a Bloom filter of v's values.
func (x *executor) addBloom(s *keySet, v *vector.Vector) error {
	if s.bits != nil || v.Len() >= mostBloomKeys {
		return nil
	}
	s.bloom = newBloom(v.Len())
	return x.eachRunAlone(v.Len(), overWords(v, func(_ int, words []int64) { addToBloom(s.bloom, words) }))
}

// hashSet is a Bloom filter of a join's key that is no integer, such as a string.
type hashSet struct{ bloom }

func (x *executor) newHashSet(v *vector.Vector) (hashSet, error) {
	s, hashes := hashSet{newBloom(v.Len())}, vector.Lease[uint64](v.Len())
	defer vector.Recycle(hashes)
	if err := x.eachRun(v.Len(), func(lo, hi int) {
		vector.Hash(hashes[lo:hi:hi], []*vector.Vector{new(vector.View).Of(v, lo, hi)}, hi-lo)
	}); err != nil {
		return s, err
	}
	addToBloom(s.bloom, hashes)
	return s, nil
}

func (s hashSet) pick(buf []int32, v *vector.Vector, _ *[]int64) []int32 {
	hashes := vector.Hash(vector.Lease[uint64](v.Len()), []*vector.Vector{v}, v.Len())
	defer vector.Recycle(hashes)
	return vector.DropNulls(bloomRows(buf, s.bloom, hashes), v)
}
