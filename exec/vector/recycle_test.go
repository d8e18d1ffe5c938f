package vector_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"skep/exec/vector"
)

func TestLeasesNeverShareMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	held := make([][]int32, 16)
	for step := range 1000 {
		i, n := r.IntN(len(held)), r.IntN(1<<r.IntN(14))
		if slices.ContainsFunc(held[i], func(x int32) bool { return x != int32(i) }) {
			t.Fatalf("step %d: another holder wrote to a lease", step)
		}
		kept, fill := min(n, len(held[i])), int32(i)
		if r.IntN(2) == 0 {
			held[i] = vector.Regrown(held[i], n)
		} else {
			vector.Recycle(held[i])
			if held[i], kept, fill = vector.Zeros[int32](n), n, 0; cap(held[i]) > max(16, n+n/4+1) {
				t.Fatalf("step %d: %d values took the room of %d", step, n, cap(held[i]))
			}
		}
		if len(held[i]) != n || slices.ContainsFunc(held[i][:kept], func(x int32) bool { return x != fill }) {
			t.Fatalf("step %d: got %d values, want %d that start with %d times %d", step, len(held[i]), n, kept, fill)
		}
		for k := range held[i][:cap(held[i])] {
			held[i][:cap(held[i])][k] = int32(i)
		}
	}
}
