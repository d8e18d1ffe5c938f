package aggregate

import (
	"math/rand/v2"
	"testing"

	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/types"
)

// Sums pass from short to long in the middle of a batch or of a merge, also of totals with themselves.
func TestTotalsAreExactAtEverySize(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		groups, shift := 1+r.IntN(12), r.IntN(10)
		var got [2]totals
		var want [2][]total
		for side := range got {
			got[side].Grow(groups)
			want[side] = make([]total, groups)
		}
		for step := range 20 {
			side, source := r.IntN(2), r.IntN(2)
			from, to := make([]int32, r.IntN(6)), []int32(nil)
			for i := range from {
				from[i], to = r.Int32N(int32(groups)), append(to, r.Int32N(int32(groups)))
			}
			if r.IntN(3) == 0 {
				got[side].merge(&got[source], from, to)
				for i, group := range to {
					if other := want[source][from[i]]; other.seen {
						want[side][group].add(other.sum)
					}
				}
			} else {
				v := vector.New(types.BigInt)
				for _, group := range to {
					if x := int64(r.Uint64()) >> shift; r.IntN(8) == 0 {
						v.AppendNull()
					} else {
						v.AppendInt(x)
						want[side][group].add(decimal.FromInt64(x))
					}
				}
				if err := got[side].Update(to, []*vector.Vector{v}); err != nil {
					t.Fatal(err)
				}
			}
			for group, sum := range want[side] {
				if got[side].at(group) != sum {
					t.Fatalf("seed %d, step %d, group %d: got %v, want %v", seed, step, group, got[side].at(group), sum)
				}
			}
		}
	}
}
