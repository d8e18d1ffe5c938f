package exec

import (
	"math"
	"slices"
	"sort"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
)

// band narrows the candidates of a join without keys by its inequalities, as in x BETWEEN low AND high.
// The build rows are sorted by low, beside the greatest high so far, so those that may hold an x are one run.
// It errs only by giving too many, and the join's condition checks each.
type band struct {
	low, high *inequality // one may be nil

	rows        []int32
	lows, reach []int64 // of vector.OrderWord
}

// inequality is a term by which one side's value is at most the other's.
type inequality struct{ build, probe *plan.Expr }

const (
	// bandRowBytes is the most that a band takes for each row, while it is sorted.
	bandRowBytes = 72
	// bandShare is the part of a batch's rows below which to try every build row costs no more.
	bandShare = 128
)

// findBand returns nil if no term bounds the one side by the other.
func (j *hashJoin) findBand() *band {
	build, probe := plan.SetOf(j.buildCols), plan.SetOf(j.probeCols)
	only := func(side plan.ColSet, e *plan.Expr) bool { return side.Covers(e) && side.Touches(e) }
	var lows, highs []*inequality
	for _, term := range plan.Conjuncts(j.residual) {
		if !slices.Contains([]plan.Op{plan.OpLt, plan.OpLe, plan.OpGt, plan.OpGe}, term.Op) || term.Volatile() || !vector.HasOrderWords(term.Args[0].Type) {
			continue
		}
		less, more := term.Args[0], term.Args[1]
		if term.Op == plan.OpGt || term.Op == plan.OpGe {
			less, more = more, less
		}
		if only(build, less) && only(probe, more) {
			lows = append(lows, &inequality{less, more})
		} else if only(probe, less) && only(build, more) {
			highs = append(highs, &inequality{more, less})
		}
	}
	for _, low := range lows {
		for _, high := range highs {
			if low.build.Equal(high.build) || low.probe.Equal(high.probe) {
				return &band{low: low, high: high}
			}
		}
	}
	if len(lows)+len(highs) == 0 {
		return nil
	}
	return &band{low: append(lows, nil)[0], high: append(highs, nil)[0]}
}

// compile returns a program whose first column is one side's value in the low term, and whose last is that in the high.
func (b *band) compile(cols []plan.Column, side func(*inequality) *plan.Expr) (*eval.Program, error) {
	var exprs []*plan.Expr
	for _, term := range []*inequality{b.low, b.high} {
		if term != nil {
			exprs = append(exprs, side(term))
		}
	}
	return eval.Compile(exprs, cols)
}

// newBand returns nil if every pair must be tried. That includes a bound that raises, since other terms may guard it.
func (x *executor) newBand(j *hashJoin) (*band, error) {
	n := j.build.N
	if len(j.buildKeys) > 0 || j.member != nil || n <= x.BatchRows/bandShare || x.memory.Room() < bandRowBytes*int64(n) {
		return nil, nil
	}
	b := j.findBand()
	if b == nil {
		return nil, nil
	}
	program, err := b.compile(j.buildCols, func(term *inequality) *plan.Expr { return term.build })
	if err != nil {
		return nil, err
	}
	lows, highs := make([]int64, n), make([]int64, n)
	var view vector.BatchView
	for lo := 0; lo < n; lo += x.BatchRows {
		bounds, raised := program.Run(view.Of(j.build, lo, min(lo+x.BatchRows, n)))
		if err := x.task.Yield(); err != nil || raised != nil {
			return nil, err
		}
		low, high := bounds.Cols[0], bounds.Cols[len(bounds.Cols)-1]
		for i := range bounds.N {
			if !low.IsNull(i) && !high.IsNull(i) {
				b.rows, lows[lo+i], highs[lo+i] = append(b.rows, int32(lo+i)), low.OrderWord(i), high.OrderWord(i)
			}
		}
	}
	new(vector.Sorter).SortWords(b.rows, func(row int32) int64 { return lows[row] })
	b.lows, b.reach = make([]int64, len(b.rows)), make([]int64, len(b.rows))
	reach := int64(math.MinInt64)
	for i, row := range b.rows {
		reach = max(reach, highs[row])
		b.lows[i], b.reach[i] = lows[row], reach
	}
	return b, nil
}

// bandSearch is one worker's search of a band. Its cursors are at places in the band's rows.
type bandSearch struct {
	*band
	program *eval.Program
	ends    []int32 // by probe row
}

func (s *bandSearch) start(c *cursors, probe *vector.Batch) {
	c.rows, c.at, s.ends = c.rows[:0], c.at[:0], vector.Sized(s.ends, probe.N)
	bounds, raised := s.program.Run(probe)
	for row := range probe.N {
		lo, hi := 0, len(s.rows)
		if raised == nil {
			lo, hi = s.candidates(bounds.Cols[0], bounds.Cols[len(bounds.Cols)-1], row)
		}
		if lo < hi {
			c.rows, c.at, s.ends[row] = append(c.rows, int32(row)), append(c.at, int32(lo)), int32(hi)
		}
	}
}

func (b *band) candidates(above, below *vector.Vector, row int) (lo, hi int) {
	if above.IsNull(row) || below.IsNull(row) {
		return 0, 0
	}
	if hi = len(b.rows); b.low != nil {
		word := above.OrderWord(row)
		hi = sort.Search(hi, func(i int) bool { return b.lows[i] > word })
	}
	if b.high != nil {
		lo, _ = slices.BinarySearch(b.reach[:hi], below.OrderWord(row))
	}
	return lo, hi
}

// follow is as joinTable.follow.
func (s *bandSearch) follow(c *cursors, i, quota int, p *pairs) {
	row, at := c.rows[i], int(c.at[i])
	end := min(at+quota, int(s.ends[row]))
	for _, candidate := range s.rows[at:end] {
		p.probe, p.build = append(p.probe, row), append(p.build, candidate)
	}
	if c.at[i] = int32(end); c.at[i] == s.ends[row] {
		c.at[i] = -1
	}
}
