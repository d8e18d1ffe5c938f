package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMembersAgreeWithThePortableCode(t *testing.T) {
	bases := []int64{0, -70, 1 << 20, math.MinInt32, math.MinInt32 - 9, math.MaxInt32 - 600, math.MaxInt32 - 9, 1 << 32, math.MinInt64, math.MaxInt64 - 9}
	r, members := rand.New(rand.NewPCG(7, 8)), 0
	for range 2000 {
		set, base := make([]uint64, 2+r.IntN(8)), bases[r.IntN(len(bases))]
		for i := range len(set) - 1 {
			set[i] = r.Uint64()
		}
		var wide []int64
		var narrow []int32
		for range r.IntN(50) {
			x := base + r.Int64N(700) - 50 + []int64{0, 0, 1 << 31, 1 << 32, -1 << 32, r.Int64()}[r.IntN(6)]
			wide, narrow = append(wide, x), append(narrow, int32(x))
		}
		members += compareMembers(t, wide, base, set) + compareMembers(t, narrow, base, set)
	}
	if members == 0 {
		t.Error("no value was in its set")
	}
}

func compareMembers[T int32 | int64](t *testing.T, values []T, base int64, set []uint64) int {
	t.Helper()
	want := make([]int32, len(values))
	want = want[:membersFrom(want, values, 0, base, set)]
	if got := Members(nil, values, base, set); !slices.Equal(got, want) {
		t.Fatalf("of %v from %d in %x: got %v, want %v", values, base, set, got, want)
	}
	return len(want)
}

func TestGatherAgreesWithThePortableCode(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 10))
	for range 500 {
		memory, rows := make(Bitmap, 8), make([]int32, 64-r.IntN(2)*r.IntN(64))
		for i := range memory {
			memory[i] = r.Uint64()
		}
		for i := range rows {
			rows[i] = []int32{r.Int32N(512), r.Int32N(512), r.Int32(), -1}[r.IntN(4)]
		}
		if set := memory[:r.IntN(8)]; set.Gather(rows) != set.gatherEach(rows) {
			t.Fatalf("%v in %x: got %x, want %x", rows, set, set.Gather(rows), set.gatherEach(rows))
		}
	}
}

func TestWhereAgreesWithThePortableCode(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 9))
	for n := range 200 {
		flags, wanted, want := make([]bool, n), r.IntN(2) == 0, make([]int32, n)
		for i := range flags {
			flags[i] = r.IntN(1+n%4) == 0
		}
		if got, want := Where(nil, flags, wanted), want[:whereFrom(want, flags, 0, wanted)]; !slices.Equal(got, want) {
			t.Fatalf("%t in %v: got %v, want %v", wanted, flags, got, want)
		}
	}
}

func BenchmarkMembers(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	set, values, rows := make([]uint64, 1<<12), make([]int64, Size), make([]int32, Size)
	for i := range values {
		values[i], set[i] = r.Int64N(64<<12), r.Uint64()
	}
	b.Run("native", func(b *testing.B) {
		for b.Loop() {
			Members(rows, values, 0, set)
		}
	})
	b.Run("portable", func(b *testing.B) {
		for b.Loop() {
			membersFrom(rows, values, 0, 0, set)
		}
	})
}
