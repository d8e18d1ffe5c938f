package exec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSplittersAgreeWithABinarySearch(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 3))
		stem := make([]byte, r.IntN(12))
		random := func() string {
			key := slices.Clone(stem[:len(stem)-r.IntN(len(stem)+1)*(r.IntN(20)/19)])
			for range r.IntN(12) {
				key = append(key, []byte{0, 0, 0, 1, 255}[r.IntN(5)])
			}
			return string(key)
		}
		s := sampleSplitters(func(int) string { return random() }, 1000, r.IntN(40))
		for range 200 {
			key := random()
			if want, _ := slices.BinarySearch(s.keys, key); s.below(key) != want {
				t.Fatalf("seed %d: %d of %q are below %q, want %d", seed, s.below(key), s.keys, key, want)
			}
		}
	}
}
