package exec

import (
	"math"
	"slices"
	"strings"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/types"
)

// sortedBuckets is a window's large buckets. All workers sort each, by ranges of its keys. If the functions look no
// further than a row's peers and neighbours, each range is then a morsel, whatever the size of its partitions.
type sortedBuckets struct {
	x       *executor
	node    *plan.Window
	open    func(w *worker, next push) *windower
	pile    *pile
	buckets []*sortedBucket
	pieces  []*piece
	sorters chan *rangeSorter // one for each worker
}

func (c *collector) newSortedBuckets(n *plan.Window, open func(w *worker, next push) *windower) *sortedBuckets {
	s := &sortedBuckets{x: c.x, node: n, open: open, pile: c.newPile(), sorters: make(chan *rangeSorter, len(c.hoards))}
	for range c.hoards {
		s.sorters <- &rangeSorter{places: vector.NewBatch([]*types.Type{types.Int, types.Binary})}
	}
	return s
}

type sortedBucket struct {
	rows    spans
	changes []change
}

// add sorts a bucket.
func (s *sortedBuckets) add(ranges []spans) error {
	b, pieces, n := &sortedBucket{}, make([]*piece, len(ranges)), 0
	var size int64
	for i, r := range ranges {
		pieces[i], n = &piece{sortedBucket: b, lo: n, hi: n + r.len()}, n+r.len()
		size += r.bytes(len(r[0].rows.Cols) - 2)
	}
	if err := s.pile.account.Add(size + int64(n)); err != nil {
		return err
	}
	b.changes = make([]change, n)
	type edge struct {
		first, last string
		size        int32
	}
	sorted, edges := make([]*vector.Batch, len(ranges)), make([]edge, len(ranges))
	if err := s.x.each(len(ranges), n, func(_ *pool.Task, i int) error {
		near, own := ranges[i].copyTo(vector.NewBatch(ranges[i][0].rows.Types())), <-s.sorters
		defer near.Recycle()
		defer func() { s.sorters <- own }()
		columns := len(near.Cols) - 2
		own.order = vector.Sequence(own.order, 0, near.N)
		own.Sort(near.Cols[columns+1], own.order)
		sorted[i] = copyOf(near, columns, own.order)
		own.places.Take(&vector.Batch{Cols: near.Cols[columns:]}, own.order)
		sizes, keys := own.places.Cols[0], own.places.Cols[1]
		markChanges(b.changes[pieces[i].lo:pieces[i].hi], own.places.Cols)
		edges[i] = edge{strings.Clone(keys.Str(0)), strings.Clone(keys.Str(near.N - 1)), int32(sizes.Int(0))}
		return nil
	}); err != nil {
		return err
	}
	for i := 1; i < len(pieces); i++ {
		b.changes[pieces[i].lo] = changeOf(edges[i-1].last, edges[i].first, edges[i].size)
	}
	b.rows = spansOf(sorted)
	b.place(pieces)
	s.pile.batches, s.buckets, s.pieces = append(s.pile.batches, sorted...), append(s.buckets, b), append(s.pieces, pieces...)
	return nil
}

type rangeSorter struct {
	vector.Sorter
	order  []int32
	places *vector.Batch
}

// emit pushes on all rows with their values. share is the most that is worth one worker's while to pass on.
func (s *sortedBuckets) emit(share int, d *demand) error {
	margin, running, ok := marginOf(s.node)
	if !ok || margin > int64(morselBatches*s.x.BatchRows) {
		return s.emitWhole(share, d)
	} else if err := s.total(running); err != nil {
		return err
	}
	return s.drive(len(s.pieces), d, func(win *windower, near *vector.Batch, i int) error { return s.pieces[i].emit(win, near, int(margin)) })
}

func (s *sortedBuckets) drive(morsels int, d *demand, step func(win *windower, near *vector.Batch, i int) error) error {
	return s.x.drive(source{morsels: morsels, rows: math.MaxInt64, open: func(w *worker, next push) (func(int) error, error) {
		win := s.open(w, next)
		near := vector.NewBatch(plan.Types(win.cols))
		return func(m int) error { return step(win, near, m) }, nil
	}}, d)
}

// computeRows is compute for the rows lo to hi-1 of a bucket.
func (b *sortedBucket) computeRows(win *windower, near *vector.Batch, lo, hi int, e *excerpt) (*vector.Batch, error) {
	rows := b.rows.cut(lo, hi)
	if err := win.account.Set(rows.bytes(len(near.Cols)) + int64(hi-lo)*windowRowBytes); err != nil {
		return nil, err
	}
	return win.compute(rows.copyTo(near), b.changes[lo:hi], e)
}

// emitWhole gives each bucket to one worker. All pass on the rows of one that is more than a share.
func (s *sortedBuckets) emitWhole(share int, d *demand) error {
	usual := slices.DeleteFunc(slices.Clone(s.buckets), func(b *sortedBucket) bool { return len(b.changes) > share })
	err := s.drive(len(usual), d, func(win *windower, near *vector.Batch, i int) error {
		out, err := usual[i].computeRows(win, near, 0, len(usual[i].changes), nil)
		if err != nil {
			return err
		}
		return win.pushRange(out, 0, out.N)
	})
	win := s.open(&worker{task: s.x.task}, nil)
	for _, b := range s.buckets {
		if err != nil || len(b.changes) <= share {
			continue
		}
		var out *vector.Batch
		if err = s.x.each(1, 0, func(*pool.Task, int) (err error) {
			out, err = b.computeRows(win, vector.NewBatch(plan.Types(win.cols)), 0, len(b.changes), nil)
			return err
		}); err == nil {
			err = s.x.driveRows(int64(out.N), d, func() func(lo, hi int64) (*vector.Batch, error) {
				var view vector.BatchView
				return func(lo, hi int64) (*vector.Batch, error) { return view.Of(out, int(lo), int(hi)), nil }
			})
		}
	}
	return err
}
