package exec

import (
	"math"
	"math/rand/v2"
	"testing"

	"skep/exec/vector"
	"skep/sql/types"
)

// Each gives row i's value of a key. They are too far apart for an array.
var keyOrders = []struct {
	name    string
	ordered bool
	value   func(r *rand.Rand, i int64) int64
}{
	{"rising", true, func(_ *rand.Rand, i int64) int64 { return i / 3 << 22 }},
	{"falling from the greatest", true, func(_ *rand.Rand, i int64) int64 { return math.MaxInt64 - i/2<<22 }},
	{"rising from the least", true, func(_ *rand.Rand, i int64) int64 { return math.MinInt64 + i<<22 }},
	{"nearly rising", true, func(r *rand.Rand, i int64) int64 { return (i + r.Int64N(40)) << 22 }},
	{"stretches that touch", true, func(_ *rand.Rand, i int64) int64 { return (i/1000*7%6*999 + i%1000) << 22 }},
	{"rising twice", false, func(_ *rand.Rand, i int64) int64 { return i % 3000 << 22 }},
	{"rising with strays", false, func(r *rand.Rand, i int64) int64 { return (i - r.Int64N(i+1)*(r.Int64N(100)/99)) << 22 }},
	{"random", false, func(r *rand.Rand, _ int64) int64 { return r.Int64N(3000) << 22 }},
}

func TestGroupsAreNumberedAsByAMap(t *testing.T) {
	type key struct {
		other, value int64
		null         bool
	}
	for _, order := range keyOrders {
		for seed := range uint64(12) {
			r, withNulls := rand.New(rand.NewPCG(seed, 1)), seed%3 == 2
			columns := []*types.Type{types.BigInt, types.BigInt}
			table, b := newGroupTable(Options{BatchRows: 16, CollideHashes: seed == 0}, columns), vector.NewBatch(columns)
			groups, narrowed := map[key]int32{}, false
			for i := int64(0); i < 6000-4500*int64(vector.Count(seed == 0)); {
				b.Reset()
				keys := make([]key, 1+r.IntN(16))
				for row := range keys {
					k := key{other: r.Int64N(1 + int64(seed%2)), value: order.value(r, i)}
					b.Cols[0].AppendInt(k.other)
					if b.Cols[1].AppendInt(k.value); withNulls && r.IntN(500) == 0 {
						b.Cols[1].Nulls.Add(row)
						k.value, k.null = 0, true
					}
					keys[row], i = k, i+1
				}
				for row, group := range table.find(b.Cols, len(keys)) {
					if known, ok := groups[keys[row]]; ok && known != group {
						t.Fatalf("%s, seed %d: %v is in groups %d and %d", order.name, seed, keys[row], known, group)
					}
					groups[keys[row]] = group
				}
				narrowed = narrowed || table.reach.absent > 0
			}
			if table.len() != len(groups) {
				t.Fatalf("%s, seed %d: %d groups for %d keys", order.name, seed, table.len(), len(groups))
			} else if order.ordered && !narrowed {
				t.Errorf("%s, seed %d: no group ever left the slots", order.name, seed)
			}
		}
	}
}
