package vector

import (
	"iter"
	"math/bits"
)

// Bitmap is a set of rows. It ends at the last word that was ever set, so an empty set costs nothing.
type Bitmap []uint64

// Has reports whether row i is in the set.
func (b Bitmap) Has(i int) bool {
	w := uint(i) >> 6
	return w < uint(len(b)) && b[w]>>(uint(i)&63)&1 != 0
}

func (b Bitmap) bit(i int) uint64 {
	if w := uint(i) >> 6; w < uint(len(b)) {
		return b[w] >> (uint(i) & 63) & 1
	}
	return 0
}

// gatherEach is the portable Gather. It shifts by constants alone, which is quicker on amd64.
func (b Bitmap) gatherEach(rows []int32) (word uint64) {
	for i := len(rows) - 1; i >= 0; i-- {
		var from uint64
		if w := uint(rows[i]) >> 6; w < uint(len(b)) {
			from = b[w]
		}
		word = 2*word + uint64(Count(from&(1<<(rows[i]&63)) != 0))
	}
	return word
}

// Word returns the 64 rows from i on.
func (b Bitmap) Word(i int) (word uint64) {
	w, shift := i>>6, uint(i)&63
	if w < len(b) {
		word = b[w] >> shift
	}
	if w+1 < len(b) {
		word |= b[w+1] << (64 - shift)
	}
	return word
}

// AddWord adds row i+k for each bit k of word.
func (b *Bitmap) AddWord(i int, word uint64) {
	if word == 0 {
		return
	}
	w, shift := i>>6, uint(i)&63
	b.Add(i + bits.Len64(word) - 1)
	(*b)[w] |= word << shift
	if high := word >> (64 - shift); high != 0 {
		(*b)[w+1] |= high
	}
}

// Add puts row i in the set.
func (b *Bitmap) Add(i int) {
	for i>>6 >= len(*b) {
		*b = append(*b, 0)
	}
	(*b)[i>>6] |= 1 << (uint(i) & 63)
}

// Remove takes row i out of the set.
func (b Bitmap) Remove(i int) {
	if i>>6 < len(b) {
		b[i>>6] &^= 1 << (uint(i) & 63)
	}
}

// Union adds all of other's rows.
func (b *Bitmap) Union(other Bitmap) {
	shared := min(len(*b), len(other))
	for w, word := range other[:shared] {
		(*b)[w] |= word
	}
	*b = append(*b, other[shared:]...)
}

// All yields the rows in ascending order.
func (b Bitmap) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(w<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (b *Bitmap) trim() {
	for len(*b) > 0 && (*b)[len(*b)-1] == 0 {
		*b = (*b)[:len(*b)-1]
	}
}

func (b *Bitmap) truncate(n int) {
	*b = (*b)[:min(len(*b), (n+63)>>6)]
	if n>>6 < len(*b) {
		(*b)[n>>6] &= 1<<(uint(n)&63) - 1
	}
}
