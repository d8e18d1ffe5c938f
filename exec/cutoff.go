package exec

import (
	"math"
	"sync/atomic"

	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/types"
	"skep/storage"
)

// cutoff is how far the first key of a top-N sort may go. It tightens as the sort meets better rows, while scans read it.
type cutoff struct {
	key  plan.SortKey
	bare bool                    // the key is a word and all that the rows hold, so one that ties with the last adds nothing
	last atomic.Pointer[lastRow] // nil until some worker has enough rows
}

// lastRow is the last of a worker's best rows.
type lastRow struct {
	encoded string         // all its keys
	first   *vector.Vector // of one row
}

func (c *cutoff) tighten(encoded string, first vector.Cell) {
	next := &lastRow{encoded, vector.New(first.Type())}
	next.first.AppendCell(first)
	for last := c.last.Load(); (last == nil || encoded < last.encoded) && !c.last.CompareAndSwap(last, next); {
		last = c.last.Load()
	}
}

// pick returns, in buf's memory, the rows of v that are not past the cutoff.
func (c *cutoff) pick(buf []int32, v *vector.Vector, words *[]int64) []int32 {
	last := c.last.Load()
	if last == nil || last.first.IsNull(0) && !c.key.NullsFirst {
		return vector.Sequence(buf, 0, v.Len())
	}
	rows, n, limit := vector.Sized(buf, v.Len()), 0, last.first.Cell(0)
	nullPasses := vector.Count(c.key.NullsFirst)
	if limit.IsNull() || !v.Type.IsWord() {
		for i := range rows {
			if rows[n] = int32(i); v.IsNull(i) {
				n += nullPasses
			} else if !limit.IsNull() {
				order := vector.Compare(v.Cell(i), limit)
				n += vector.Count(order == 0 || order > 0 == c.key.Desc)
			}
		}
		return rows[:n]
	}
	lo, hi := int64(math.MinInt64), last.first.Word(0)
	if c.key.Desc {
		lo, hi = hi, math.MaxInt64
	}
	nulls := v.Nulls
	for i, x := range v.Words(words) {
		if rows[n] = int32(i); nulls.Has(i) {
			n += nullPasses
		} else {
			n += vector.Count(uint64(x-lo) <= uint64(hi-lo))
		}
	}
	return rows[:n]
}

// lead lets a scan of a column start with the best of its splits, and skip those past the cutoff.
func (c *cutoff) lead(column int) *storage.Lead {
	return &storage.Lead{Column: column, Desc: c.key.Desc, NullsFirst: c.key.NullsFirst, Wanted: func() (b storage.Bound) {
		if last := c.last.Load(); last != nil && c.key.Desc {
			b.Min = c.furthest(last.first, 1)
		} else if last != nil {
			b.Max = c.furthest(last.first, -1)
		}
		return b
	}}
}

// furthest returns the worst value that is still of use. A step leads to the next better word.
func (c *cutoff) furthest(last *vector.Vector, step int64) types.Value {
	if !c.bare || last.IsNull(0) || last.Word(0) == math.MinInt64 || last.Word(0) == math.MaxInt64 {
		return last.Cell(0).Value()
	} else if last.Type.Kind == types.KindDecimal {
		return types.DecimalValue(decimal.FromInt64(last.Word(0) + step))
	}
	return types.IntValue(last.Word(0) + step)
}
