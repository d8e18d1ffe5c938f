package exec

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
)

// sharedBatches is the size of a window's bucket that is too large for a cache.
const sharedBatches = 4 * bucketBatches

// windowBuckets deals whole partitions into buckets by hash. A bucket is a morsel that one worker sorts and computes,
// unless it is large.
func (x *executor) windowBuckets(n *plan.Window, c *collector, all *pile, d *demand, open func(w *worker, next push) *windower) (err error) {
	dealt, buckets := c.newPile(), []spans{spansOf(all.batches)}
	defer dealt.recycle()
	rows := buckets[0].len()
	if count := x.pieces(rows, morselBatches); count > 1 && len(n.Partition) > 0 {
		if buckets, err = x.dealPartitions(dealt, buckets[0], count); err != nil {
			return err
		}
		all.recycle()
	}
	share := max(rows/x.width(), bucketBatches*x.BatchRows)
	isLarge := func(bucket spans) bool { return bucket.len() > min(share, sharedBatches*x.BatchRows) }
	err = c.driveBuckets(slices.DeleteFunc(slices.Clone(buckets), isLarge), d, func(w *worker, next push) bucketStep { return open(w, next).step })
	if err != nil || !slices.ContainsFunc(buckets, isLarge) {
		return err
	}
	ranged := c.newPile()
	defer ranged.recycle()
	var large [][]spans
	for _, bucket := range buckets {
		if isLarge(bucket) {
			ranges, err := x.dealRanges(ranged, bucket)
			if err != nil {
				return err
			}
			large = append(large, slices.DeleteFunc(ranges, func(r spans) bool { return len(r) == 0 }))
		}
	}
	all.recycle()
	dealt.recycle()
	sorted := c.newSortedBuckets(n, open)
	defer sorted.pile.recycle()
	for _, ranges := range large {
		if err := sorted.add(ranges); err != nil {
			return err
		}
	}
	ranged.recycle()
	return sorted.emit(share, d)
}

func (x *executor) dealPartitions(p *pile, rows spans, count int) ([]spans, error) {
	return x.deal(p, rows, count, func(b *vector.Batch, chosen []int32) {
		sizes, keys := vector.Values[int32](b.Cols[len(b.Cols)-2]), b.Cols[len(b.Cols)-1]
		for row := range chosen {
			hash := vector.HashBytes(keys.Str(row)[:sizes[row]]) >> 32 * uint64(vector.Count(!x.CollideHashes))
			chosen[row] = int32(hash * uint64(count) >> 32)
		}
	})
}
