package exec

import (
	"math"
	"slices"
	"sort"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/pool"
)

// band lays out each of a table's chains as one run of rows, where they are long. If the join has limits, a run is
// sorted by low, beside the greatest high so far, so the rows that may hold an x lie together in it.
// It errs only by giving too many, and the join's condition checks each.
type band struct {
	limits
	rows          []int32
	starts        []int32 // of each run in rows, by the head of its chain
	sorted, reach []int64 // beside rows
}

const (
	// bandRowBytes is the most that a band takes for each row, while it is sorted.
	bandRowBytes = 88
	// bandShare is the part of a batch's rows below which to follow a chain costs no more.
	bandShare = 128
)

// newBand takes the rows of j's table, which has left some out.
func (x *executor) newBand(j *hashJoin, l limits, leftOut vector.Bitmap) (*band, error) {
	n := j.build.N
	heads := vector.Lease[int32](n)
	defer vector.Recycle(heads)
	if err := x.eachRun(n, func(lo, hi int) {
		var c cursors
		j.table.start(&c, x.Options, new(vector.BatchView).Of(&vector.Batch{Cols: j.keys}, lo, hi).Cols, hi-lo)
		for row := lo; row < hi; row++ {
			heads[row] = int32(n) // in no run
		}
		for i, at := range c.rows {
			if row := lo + int(at); !leftOut.Has(row) && !l.nulls.Has(row) {
				heads[row] = c.at[i]
			}
		}
	}); err != nil {
		return nil, err
	}
	b := &band{limits: l, rows: make([]int32, n)}
	if b.starts = vector.OrderByBucket(b.rows, heads, n+1); !l.exist() {
		return b, nil
	}
	heads = heads[:0]
	for head := range n {
		if b.starts[head] < b.starts[head+1] {
			heads = append(heads, int32(head))
		}
	}
	b.sorted, b.reach, b.lows, b.highs = make([]int64, n), make([]int64, n), nil, nil
	pieces := x.pieces(n, morselBatches)
	return b, x.each(pieces, n, func(_ *pool.Task, piece int) error {
		var sorter vector.Sorter
		for _, head := range heads[piece*len(heads)/pieces : (piece+1)*len(heads)/pieces] {
			lo, hi, reach := b.starts[head], b.starts[head+1], int64(math.MinInt64)
			sorter.SortWords(b.rows[lo:hi], func(row int32) int64 { return l.lows[row] })
			for i := lo; i < hi; i++ {
				reach = max(reach, l.highs[b.rows[i]])
				b.sorted[i], b.reach[i] = l.lows[b.rows[i]], reach
			}
		}
		return nil
	})
}

// bandSearch is one worker's search of a band. Its cursors are at places in the band's rows.
type bandSearch struct {
	*band
	program *eval.Program // of the limits
	ends    []int32       // by probe row
}

// start moves cursors that are at the heads of chains to their first candidates.
func (s *bandSearch) start(c *cursors, probe *vector.Batch) {
	s.ends = vector.Sized(s.ends, probe.N)
	bounds, raised := s.program.Run(probe)
	for i, row := range c.rows {
		lo, hi := int(s.starts[c.at[i]]), int(s.starts[c.at[i]+1])
		if raised == nil && s.exist() {
			lo, hi = s.narrow(lo, hi, bounds.Cols[0], bounds.Cols[len(bounds.Cols)-1], int(row))
		}
		if c.at[i], s.ends[row] = int32(lo), int32(hi); lo == hi {
			c.at[i] = -1
		}
	}
	c.keep(func(_, _ int32) bool { return true })
}

func (b *band) narrow(lo, hi int, above, below *vector.Vector, row int) (_, _ int) {
	if above.IsNull(row) || below.IsNull(row) {
		return 0, 0
	}
	if b.low != nil {
		word := above.OrderWord(row)
		hi = lo + sort.Search(hi-lo, func(i int) bool { return b.sorted[lo+i] > word })
	}
	if b.high != nil {
		passed, _ := slices.BinarySearch(b.reach[lo:hi], below.OrderWord(row))
		lo += passed
	}
	return lo, hi
}

// follow is as joinTable.follow.
func (s *bandSearch) follow(c *cursors, i, quota int, p *pairs) {
	row, at, n := c.rows[i], int(c.at[i]), len(p.probe)
	end := min(at+quota, int(s.ends[row]))
	p.probe, p.build = vector.Sized(p.probe, n+end-at), append(p.build, s.rows[at:end]...)
	added := p.probe[n:]
	for k := range added {
		added[k] = row
	}
	if c.at[i] = int32(end); c.at[i] == s.ends[row] {
		c.at[i] = -1
	}
}
