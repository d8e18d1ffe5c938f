package exec

import (
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/types"
)

// sharedBatches is the size of a window's bucket that is too large for a cache.
const sharedBatches = 4 * bucketBatches

// windowBuckets deals whole partitions into buckets by hash. A bucket is a morsel that one worker computes.
// All sort a large one. If it is more than a worker's share, all pass its rows on too.
func (x *executor) windowBuckets(c *collector, all *vector.Batch, d *demand, open func(w *worker, next push) *windower) error {
	places := &vector.Batch{Cols: all.Cols[len(all.Cols)-2:], N: all.N}
	buckets, err := x.dealPartitions(c.whole, places)
	if err != nil {
		return err
	}
	changes := make([][]change, len(buckets))
	share := max(all.N/x.width(), bucketBatches*x.BatchRows)
	var usual, huge []int
	for i, bucket := range buckets {
		if len(bucket) > min(share, sharedBatches*x.BatchRows) {
			if changes[i], err = x.sortShared(c.whole, places, bucket); err != nil {
				return err
			}
		}
		if len(bucket) > share {
			huge = append(huge, i)
		} else if len(bucket) > 0 {
			usual = append(usual, i)
		}
	}
	err = x.drive(source{morsels: len(usual), rows: int64(all.N), open: func(w *worker, next push) (func(int) error, error) {
		win := open(w, next)
		step := c.gathered(w, win.step)
		return func(m int) error {
			if i := usual[m]; changes[i] != nil {
				return win.emitSorted(all, buckets[i], changes[i])
			}
			return step(all, buckets[usual[m]])
		}, nil
	}}, d)
	win := open(&worker{task: x.task}, nil)
	for _, i := range huge {
		var out *vector.Batch
		if err == nil {
			err = x.each(1, 0, func(*pool.Task, int) (err error) {
				out, err = win.computeSorted(all, buckets[i], changes[i])
				return err
			})
		}
		if err == nil {
			err = x.driveRows(int64(out.N), d, func() func(lo, hi int64) (*vector.Batch, error) {
				var view vector.BatchView
				return func(lo, hi int64) (*vector.Batch, error) { return view.Of(out, int(lo), int(hi)), nil }
			})
		}
	}
	return err
}

// dealPartitions takes the columns of sizes and keys, as does all that follows.
func (x *executor) dealPartitions(account *pool.Account, places *vector.Batch) ([][]int32, error) {
	count, sizes, keys := x.pieces(places.N, morselBatches), vector.Values[int32](places.Cols[0]), places.Cols[1]
	return x.deal(account, places.N, count, func(lo int, chosen []int32) {
		for i := range chosen {
			hash := vector.HashBytes(keys.Str(lo + i)[:sizes[lo+i]]) >> 32 * uint64(vector.Count(!x.CollideHashes))
			chosen[i] = int32(hash * uint64(count) >> 32)
		}
	})
}

// sortShared sorts rows on all workers, and returns their changes.
func (x *executor) sortShared(account *pool.Account, places *vector.Batch, rows []int32) ([]change, error) {
	ranges, err := x.dealRanges(account, len(rows), func(i int) string { return places.Cols[1].Str(int(rows[i])) })
	if err != nil {
		return nil, err
	}
	starts, changes := make([]int, len(ranges)+1), make([]change, len(rows))
	for i, members := range ranges {
		starts[i+1] = starts[i] + len(members)
	}
	columns := []*types.Type{types.Int, types.Binary}
	err = x.each(len(ranges), len(rows), func(_ *pool.Task, i int) error {
		members, near, sorted := vector.Compose(ranges[i], rows, ranges[i]), vector.NewBatch(columns), vector.NewBatch(columns)
		defer near.Recycle()
		near.AppendRows(places, members)
		order := vector.Sequence(nil, 0, len(members))
		new(vector.Sorter).Sort(near.Cols[1], order)
		sorted.Take(near, order)
		markChanges(changes[starts[i]:starts[i+1]], sorted.Cols)
		ranges[i] = vector.Compose(order, members, order)
		return nil
	})
	for i := 0; err == nil && i < len(ranges); i++ {
		if at := starts[i]; copy(rows[at:], ranges[i]) > 0 && at > 0 {
			changes[at] = changeAt(places.Cols, int(rows[at-1]), int(rows[at]))
		}
	}
	return changes, err
}

// change is how a row of a window differs from the one before it.
type change uint8

const (
	samePeers change = iota
	newPeers
	newPartition
)

func changeAt(places []*vector.Vector, before, row int) change {
	previous, key := places[1].Str(before), places[1].Str(row)
	if size := vector.Values[int32](places[0])[row]; int(size) > len(previous) || previous[:size] != key[:size] {
		return newPartition
	} else if previous != key {
		return newPeers
	}
	return samePeers
}

// markChanges fills and returns changes, for sorted rows.
func markChanges(changes []change, places []*vector.Vector) []change {
	for row := range changes {
		if changes[row] = newPartition; row > 0 {
			changes[row] = changeAt(places, row-1, row)
		}
	}
	return changes
}

// extents gives each row a run of rows.
type extents struct{ start, end []int32 }

// runsOf sets each row's extent to the rows around it that differ by less than least.
func (e *extents) runsOf(changes []change, least change) {
	n := len(changes)
	e.start, e.end = vector.Sized(e.start, n), vector.Sized(e.end, n)
	start, end := int32(0), int32(n)
	for row, c := range changes {
		if c >= least {
			start = int32(row)
		}
		e.start[row] = start
	}
	for row := n - 1; row >= 0; row-- {
		if e.end[row] = end; changes[row] >= least {
			end = int32(row)
		}
	}
}
