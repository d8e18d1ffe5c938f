package exec

import (
	"math"
	"math/rand/v2"
	"testing"

	"skep/exec/vector"
	"skep/sql/types"
)

// The ways in which a table finds groups, other than among all of its slots.
var shortcuts = map[string]func(*groupTable) bool{
	"ascent": func(t *groupTable) bool { return t.ascent.groups > 100 },
	"array":  func(t *groupTable) bool { return t.codes.whole && t.unindexed },
	"reach":  func(t *groupTable) bool { return t.reach.absent > 0 },
}

// Each gives row i's value of a key. Those that are shifted are too far apart for an array.
var keyOrders = []struct {
	name, shortcut string
	value          func(r *rand.Rand, i int64) int64
}{
	{"rising", "ascent", func(_ *rand.Rand, i int64) int64 { return i / 3 << 22 }},
	{"falling from the greatest", "reach", func(_ *rand.Rand, i int64) int64 { return math.MaxInt64 - i/2<<22 }},
	{"rising from the least", "ascent", func(_ *rand.Rand, i int64) int64 { return math.MinInt64 + i<<22 }},
	{"nearly rising", "reach", func(r *rand.Rand, i int64) int64 { return (i + r.Int64N(40)) << 22 }},
	{"stretches that touch", "reach", func(_ *rand.Rand, i int64) int64 { return (i/1000*7%6*999 + i%1000) << 22 }},
	{"rising twice", "ascent", func(_ *rand.Rand, i int64) int64 { return i % 3000 << 22 }},
	{"rising with strays", "", func(r *rand.Rand, i int64) int64 { return (i - r.Int64N(i+1)*(r.Int64N(100)/99)) << 22 }},
	{"random", "", func(r *rand.Rand, _ int64) int64 { return r.Int64N(3000) << 22 }},
	{"close", "array", func(r *rand.Rand, _ int64) int64 { return r.Int64N(3000) - 1500 }},
	{"close and rising twice", "array", func(_ *rand.Rand, i int64) int64 { return i % 1000 * (1 + i/1000) }},
	{"spreading", "array", func(r *rand.Rand, i int64) int64 { return r.Int64N(2*i+1) - i }},
	{"close, then far", "array", func(r *rand.Rand, i int64) int64 { return r.Int64N(900) << (i / 1000 % 2 * r.Int64N(2) * 30) }},
}

func TestGroupsAreNumberedAsByAMap(t *testing.T) {
	type key struct {
		other, value int64
		null         bool
	}
	for _, order := range keyOrders {
		taken := order.shortcut == ""
		for seed := range uint64(12) {
			r, withNulls := rand.New(rand.NewPCG(seed, 1)), seed%3 == 2
			columns := []*types.Type{types.BigInt, types.BigInt}
			table, b := newGroupTable(Options{BatchRows: 16, CollideHashes: seed == 0}, columns), vector.NewBatch(columns)
			groups := map[key]int32{}
			for i := int64(0); i < 6000-4500*int64(vector.Count(seed == 0)); {
				b.Reset()
				keys := make([]key, 1+r.IntN(16))
				for row := range keys {
					k := key{other: r.Int64N(1 + int64(seed%2)), value: order.value(r, i)}
					b.Cols[1].AppendInt(k.other)
					if b.Cols[0].AppendInt(k.value); withNulls && r.IntN(500) == 0 {
						b.Cols[0].Nulls.Add(row)
						k.value, k.null = 0, true
					}
					keys[row], i = k, i+1
				}
				for row, group := range table.find(b.Cols, len(keys)) {
					if known, ok := groups[keys[row]]; ok && known != group {
						t.Fatalf("%s, seed %d: %v is in groups %d and %d", order.name, seed, keys[row], known, group)
					}
					groups[keys[row]] = group
					if held := table.keys.Cols[0].Cell(int(group)); vector.Compare(held, b.Cols[0].Cell(row)) != 0 {
						t.Fatalf("%s, seed %d: %v is in the group of %v", order.name, seed, keys[row], held.Value())
					}
				}
				taken = taken || shortcuts[order.shortcut](table)
			}
			if table.len() != len(groups) {
				t.Fatalf("%s, seed %d: %d groups for %d keys", order.name, seed, table.len(), len(groups))
			}
		}
		if !taken {
			t.Errorf("%s: the table never used its %s", order.name, order.shortcut)
		}
	}
}
