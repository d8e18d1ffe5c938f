package exec

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// bucketBatches is the size of the buckets into which rows are dealt to be sorted.
const bucketBatches = 16

// sort is a sample sort: rows are dealt into buckets by ranges of keys, and each bucket is a morsel
// that one worker sorts and pushes on. So there is no merge for a single worker to do.
func (x *executor) sort(n *plan.Sort, d *demand) error {
	memory := x.newMemory()
	defer memory.Close()
	c, runs := x.newSorter(memory, "sort", append(plan.Types(d.cols), types.Binary), ungrouped)
	defer runs.file.close()
	front := x.withSortKey(d.cols, n.Keys, c.sink(nil))
	front.filters = d.filters
	if err := x.run(n.Input, front); err != nil {
		return err
	}
	return x.emitSorted(c, runs, d)
}

// withSortKey returns d behind an operator that gives it cols and then the encoded keys.
func (x *executor) withSortKey(cols []plan.Column, keys []plan.SortKey, d *demand) *demand {
	return x.withGroupedKey(cols, keys, ungrouped, d)
}

const ungrouped = -1

// withGroupedKey also gives, before the key, the size of the part that its leading keys make.
func (x *executor) withGroupedKey(cols []plan.Column, keys []plan.SortKey, leading int, d *demand) *demand {
	input := plan.WithReads(cols, plan.KeyExprs(keys)...)
	return x.before(d, input, func(_ *worker, next push) (push, error) {
		encoder, err := newKeyEncoder(keys, leading, input)
		var out vector.Batch
		return func(b *vector.Batch) error {
			key, err := encoder.encode(b)
			if err != nil {
				return err
			}
			if out.Cols = append(out.Cols[:0], b.Cols[:len(cols)]...); leading != ungrouped {
				out.Cols = append(out.Cols, encoder.sizes)
			}
			out.Cols, out.N = append(out.Cols, key), b.N
			return next(&out)
		}, err
	})
}

func (x *executor) emitSorted(c *collector, runs *sortedRuns, d *demand) error {
	open := func(_ *worker, next push) bucketStep {
		var sorter vector.Sorter
		out := vector.NewBatch(plan.Types(d.cols))
		return func(all *vector.Batch, bucket []int32) error {
			sorter.Sort(all.Cols[len(all.Cols)-1], bucket)
			for rows := range slices.Chunk(bucket, x.BatchRows) {
				out.Take(all, rows)
				if err := next(out); err != nil {
					return err
				}
			}
			return nil
		}
	}
	all, err := c.pile()
	if err != nil {
		return err
	} else if all == nil {
		return x.driveRanges(c, runs, d, func(w *worker, next push) rangeStep {
			step := open(w, next)
			return func(_ keyRange, read rangeReader) error { return read(step) }
		})
	}
	defer all.recycle()
	dealt, buckets := c.newPile(), []spans{spansOf(all.batches)}
	defer dealt.recycle()
	if x.pieces(buckets[0].len(), bucketBatches) > 1 {
		if buckets, err = x.dealRanges(dealt, buckets[0]); err != nil {
			return err
		}
		all.recycle()
	}
	return c.driveBuckets(buckets, d, open)
}

// driveBuckets makes each bucket a morsel, whose rows are first copied together.
func (c *collector) driveBuckets(buckets []spans, d *demand, open func(w *worker, next push) bucketStep) error {
	buckets = slices.DeleteFunc(buckets, func(bucket spans) bool { return len(bucket) == 0 })
	src, copies := source{morsels: len(buckets)}, make([]*vector.Batch, len(c.hoards))
	for _, bucket := range buckets {
		src.rows += int64(bucket.len())
	}
	src.open = func(w *worker, next push) (func(int) error, error) {
		step, near := open(w, next), vector.NewBatch(c.types)
		copies[w.index] = near
		var rows []int32
		return func(m int) error {
			buckets[m].copyTo(near)
			if err := c.hoards[w.index].account.Set(near.Bytes()); err != nil {
				return err
			}
			rows = vector.Sequence(rows, 0, near.N)
			return step(near, rows)
		}, nil
	}
	err := c.x.drive(src, d)
	for i, near := range copies {
		near.Recycle()
		c.hoards[i].account.Release()
	}
	return err
}
