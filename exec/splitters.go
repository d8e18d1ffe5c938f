package exec

import (
	"math/bits"
	"slices"
	"strings"

	"skep/exec/vector"
)

// dealRanges divides rows into buckets by ascending ranges of their keys.
func (x *executor) dealRanges(p *pile, rows spans) ([]spans, error) {
	s := sampleSplitters(rows.key, rows.len(), x.pieces(rows.len(), bucketBatches)-1)
	return x.deal(p, rows, len(s.keys)+1, func(b *vector.Batch, chosen []int32) {
		keys := b.Cols[len(b.Cols)-1]
		for row := range chosen {
			chosen[row] = int32(s.below(keys.Str(row)))
		}
	})
}

// splitters is ascending keys. A search compares the words that follow their common prefix, and keys only at a tie.
type splitters struct {
	keys   []string
	prefix string
	words  []uint64
}

// sampleSplitters returns up to n keys that divide the rows about evenly.
func sampleSplitters(keyOf func(row int) string, rows, n int) splitters {
	const oversampling = 16
	if n == 0 {
		return splitters{}
	}
	sample := make([]string, (n+1)*oversampling)
	for i := range sample {
		sample[i] = keyOf(int(uint64(i) * 0x9e3779b97f4a7c15 >> 32 % uint64(rows)))
	}
	slices.Sort(sample)
	keys := make([]string, n)
	for i := range keys {
		keys[i] = sample[(i+1)*oversampling]
	}
	return newSplitters(slices.Compact(keys))
}

func newSplitters(keys []string) splitters {
	first, last, common := keys[0], keys[len(keys)-1], 0
	for common < min(len(first), len(last)) && first[common] == last[common] {
		common++
	}
	s := splitters{keys: keys, prefix: first[:common]}
	for _, key := range keys {
		s.words = append(s.words, vector.FirstWord(key[common:]))
	}
	return s
}

// below returns how many splitters are less than key.
func (s *splitters) below(key string) int {
	rest, shares := strings.CutPrefix(key, s.prefix)
	if !shares {
		return len(s.keys) * vector.Count(key > s.prefix)
	}
	word, at := vector.FirstWord(rest), 0
	for n := len(s.words); n > 0; n /= 2 { // without a branch, which would be mispredicted every other time
		_, less := bits.Sub64(s.words[at+n/2], word, 0)
		at += (n - n/2) & -int(less)
	}
	if at == len(s.words) || s.words[at] != word {
		return at
	}
	tied, _ := slices.BinarySearch(s.keys[at:], key)
	return at + tied
}
