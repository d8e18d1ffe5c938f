package exec

import (
	"skep/exec/vector"
	"skep/pool"
)

// pieces returns into how many to divide rows, so that each has at most that many batches and all workers get a few.
func (x *executor) pieces(rows, mostBatches int) int {
	const leastBatches, perWorker = 1, 4
	return 1 + max(rows/(mostBatches*x.BatchRows), min(rows/(leastBatches*x.BatchRows), perWorker*(x.width()-1)))
}

// deal is bucketRows on all workers. choose sets the buckets of the rows from lo on.
func (x *executor) deal(account *pool.Account, n, buckets int, choose func(lo int, chosen []int32)) ([][]int32, error) {
	if err := account.Add(8 * int64(n)); err != nil {
		return nil, err
	}
	if buckets == 1 {
		return [][]int32{vector.Sequence(make([]int32, 0, n), 0, n)}, nil
	}
	chosen, dealt := vector.Lease[int32](n), make([]int32, n)
	defer vector.Recycle(chosen)
	cursors := make([][]int32, x.width()) // by stripe of the rows, and by bucket: its count, and later its place in dealt
	eachBatch := func(visit func(cursor []int32, lo int, chosen []int32)) error {
		size := ceilDiv(n, len(cursors))
		return x.each(len(cursors), n, func(t *pool.Task, stripe int) (err error) {
			for lo, end := stripe*size, min(n, (stripe+1)*size); lo < end && err == nil; lo += x.BatchRows {
				visit(cursors[stripe], lo, chosen[lo:min(lo+x.BatchRows, end)])
				err = t.Yield()
			}
			return err
		})
	}
	const cacheLine = 16
	for i := range cursors {
		cursors[i] = make([]int32, buckets+cacheLine)
	}
	if err := eachBatch(func(counts []int32, lo int, chosen []int32) {
		choose(lo, chosen)
		for _, bucket := range chosen {
			counts[bucket]++
		}
	}); err != nil {
		return nil, err
	}
	lists, end := make([][]int32, buckets), int32(0)
	for bucket := range lists {
		start := end
		for _, cursor := range cursors {
			cursor[bucket], end = end, end+cursor[bucket]
		}
		lists[bucket] = dealt[start:end:end]
	}
	return lists, eachBatch(func(cursor []int32, lo int, chosen []int32) {
		for i, bucket := range chosen {
			dealt[cursor[bucket]] = int32(lo + i)
			cursor[bucket]++
		}
	})
}

// bucketRows returns the rows below n that fall in each bucket, ascending.
func bucketRows(n, buckets int, bucketOf func(row int) int) [][]int32 {
	sizes := make([]int, buckets)
	for row := range n {
		sizes[bucketOf(row)]++
	}
	lists, rest := make([][]int32, buckets), make([]int32, n)
	for i, size := range sizes {
		lists[i], rest = rest[:0:size], rest[size:]
	}
	for row := range n {
		bucket := bucketOf(row)
		lists[bucket] = append(lists[bucket], int32(row))
	}
	return lists
}
