package exec

import (
	"math/bits"
	"slices"
	"strings"

	"skep/exec/vector"
	"skep/pool"
)

// dealRanges divides n rows into buckets by ascending ranges of their keys.
func (x *executor) dealRanges(account *pool.Account, n int, keyOf func(row int) string) ([][]int32, error) {
	s := sampleSplitters(keyOf, n, x.pieces(n, bucketBatches)-1)
	return x.deal(account, n, len(s.keys)+1, func(lo int, chosen []int32) {
		for i := range chosen {
			chosen[i] = int32(s.below(keyOf(lo + i)))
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
