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

// pile is rows in batches that it owns, and the memory that they are charged to.
type pile struct {
	batches []*vector.Batch
	account *pool.Account
}

func (p *pile) bytes() (size int64) {
	for _, b := range p.batches {
		size += b.Bytes()
	}
	return size
}

func (p *pile) recycle() {
	for _, b := range p.batches {
		b.Recycle()
	}
	p.batches = nil
	p.account.Release()
}

const (
	// slabBatches is how much is put in the order of its buckets at a time, within the cache.
	slabBatches = 32
	// spanRows is the least that a slab should have for each bucket.
	spanRows = 64
)

// chooser sets the bucket of each row.
type chooser func(rows *vector.Batch, chosen []int32)

// deal copies rows into p and returns them by bucket, each in its old order. A bucket is a run of rows in each of
// some slabs: gathered one by one, every value of it would miss the cache.
func (x *executor) deal(p *pile, rows spans, count int, choose chooser) ([]spans, error) {
	n, columns := rows.len(), rows[0].rows.Types()
	size := min(max(slabBatches*x.BatchRows, spanRows*count), ceilDiv(n, x.pieces(n, n)))
	slabs, starts := make([]*vector.Batch, ceilDiv(n, size)), make([][]int32, ceilDiv(n, size))
	if err := p.account.Add(rows.bytes(len(columns))); err != nil {
		return nil, err
	}
	if err := x.each(len(slabs), n, func(_ *pool.Task, i int) error {
		near := rows.cut(i*size, (i+1)*size).copyTo(vector.NewBatch(columns))
		defer near.Recycle()
		chosen, order := vector.Lease[int32](near.N), vector.Lease[int32](near.N)
		defer vector.Recycle(chosen)
		defer vector.Recycle(order)
		choose(near, chosen)
		starts[i] = vector.OrderByBucket(order, chosen, count)
		slabs[i] = copyOf(near, len(near.Cols), order)
		return nil
	}); err != nil {
		return nil, err
	}
	p.batches = append(p.batches, slabs...)
	buckets := make([]spans, count)
	if err := x.each(count, n, func(_ *pool.Task, bucket int) error {
		for i, slab := range slabs {
			buckets[bucket] = buckets[bucket].with(slab, int(starts[i][bucket]), int(starts[i][bucket+1]))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return buckets, p.account.Set(p.bytes())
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
