package exec

import (
	"slices"

	"skep/exec/vector"
	"skep/pool"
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
	c, runs := x.newSorter(memory, "sort", append(plan.Types(d.cols), types.Binary), -1)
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
	input := plan.WithReads(cols, plan.KeyExprs(keys)...)
	return x.before(d, input, func(_ *worker, next push) (push, error) {
		encoder, err := newKeyEncoder(keys, input)
		var out vector.Batch
		return func(b *vector.Batch) error {
			key, err := encoder.encode(b)
			if err != nil {
				return err
			}
			out = vector.Batch{Cols: append(append(out.Cols[:0], b.Cols[:len(cols)]...), key), N: b.N}
			return next(&out)
		}, err
	})
}

func (x *executor) emitSorted(c *collector, runs *sortedRuns, d *demand) error {
	open := func(_ *worker, next push) bucketStep {
		var sorter keySorter
		out := vector.NewBatch(plan.Types(d.cols))
		return func(all *vector.Batch, bucket []int32) error {
			sorter.sort(all.Cols[len(all.Cols)-1], bucket)
			for rows := range slices.Chunk(bucket, x.BatchRows) {
				out.Take(all, rows)
				if err := next(out); err != nil {
					return err
				}
			}
			return nil
		}
	}
	all, err := c.finish()
	if err != nil {
		return err
	} else if all == nil {
		return x.driveRanges(c, runs, d, func(w *worker, next push) rangeStep {
			step := open(w, next)
			return func(_ keyRange, read rangeReader) error { return read(step) }
		})
	}
	defer all.Recycle()
	buckets, err := x.dealRanges(c.whole, all.N, all.Cols[len(all.Cols)-1].Str)
	if err != nil {
		return err
	}
	return x.driveBuckets(all, buckets, d, open)
}

// dealRanges divides n rows into buckets by ascending ranges of their keys.
func (x *executor) dealRanges(account *pool.Account, n int, keyOf func(row int) string) ([][]int32, error) {
	splitters := sampleSplitters(keyOf, n, x.pieces(n, bucketBatches)-1)
	return x.deal(account, n, len(splitters)+1, func(lo int, chosen []int32) {
		for i := range chosen {
			bucket, _ := slices.BinarySearch(splitters, keyOf(lo+i))
			chosen[i] = int32(bucket)
		}
	})
}

// sortRows puts rows in the order of their keys, on all workers.
func (x *executor) sortRows(account *pool.Account, keys *vector.Vector, rows []int32) error {
	buckets, err := x.dealRanges(account, len(rows), func(i int) string { return keys.Str(int(rows[i])) })
	if err != nil {
		return err
	}
	err = x.each(len(buckets), len(rows), func(_ *pool.Task, i int) error {
		new(keySorter).sort(keys, vector.Compose(buckets[i], rows, buckets[i]))
		return nil
	})
	for _, bucket := range buckets {
		rows = rows[copy(rows, bucket):]
	}
	return err
}

// sampleSplitters returns up to n ascending keys that divide the rows about evenly.
func sampleSplitters(keyOf func(row int) string, rows, n int) []string {
	const oversampling = 16
	if n == 0 {
		return nil
	}
	sample := make([]string, (n+1)*oversampling)
	for i := range sample {
		sample[i] = keyOf(int(uint64(i) * 0x9e3779b97f4a7c15 >> 32 % uint64(rows)))
	}
	slices.Sort(sample)
	splitters := make([]string, n)
	for i := range splitters {
		splitters[i] = sample[(i+1)*oversampling]
	}
	return slices.Compact(splitters)
}
