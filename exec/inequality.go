package exec

import (
	"math"
	"slices"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
)

// inequality is a term by which one side's value is at most the other's.
type inequality struct{ build, probe *plan.Expr }

// limits is the terms of a join's condition that bound the probe side by the build side, as in x BETWEEN low AND high.
type limits struct {
	low, high *inequality // either may be nil

	lows, highs []int64       // by build row, of vector.OrderWord
	nulls       vector.Bitmap // the rows that can meet no x
}

func (l limits) exist() bool { return l.low != nil || l.high != nil }

// findLimits returns none if no term bounds the one side by the other.
func (j *hashJoin) findLimits() limits {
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
				return limits{low: low, high: high}
			}
		}
	}
	return limits{low: append(lows, nil)[0], high: append(highs, nil)[0]}
}

// compile returns a program whose first column is one side's value in the low term, and whose last is that in the high.
func (l limits) compile(cols []plan.Column, side func(*inequality) *plan.Expr) (*eval.Program, error) {
	var exprs []*plan.Expr
	for _, term := range []*inequality{l.low, l.high} {
		if term != nil {
			exprs = append(exprs, side(term))
		}
	}
	return eval.Compile(exprs, cols)
}

// measureLimits returns none if a bound raises, since other terms may guard it.
func (x *executor) measureLimits(j *hashJoin) (limits, error) {
	l, n := j.findLimits(), j.build.N
	if !l.exist() {
		return l, nil
	}
	program, err := l.compile(j.buildCols, func(term *inequality) *plan.Expr { return term.build })
	if err != nil {
		return l, err
	}
	l.lows, l.highs = make([]int64, n), make([]int64, n)
	var view vector.BatchView
	for lo := 0; lo < n; lo += x.BatchRows {
		bounds, raised := program.Run(view.Of(j.build, lo, min(lo+x.BatchRows, n)))
		if err := x.task.Yield(); err != nil || raised != nil {
			return limits{}, err
		}
		low, high := bounds.Cols[0], bounds.Cols[len(bounds.Cols)-1]
		for i := range bounds.N {
			if low.IsNull(i) || high.IsNull(i) {
				l.nulls.Add(lo + i)
			} else {
				l.lows[lo+i], l.highs[lo+i] = low.OrderWord(i), high.OrderWord(i)
			}
		}
	}
	return l, nil
}

// filters keeps the probe side's integer-like columns above the least low and below the greatest high.
func (l limits) filters() (filters []keyFilter) {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for row := range l.lows {
		if !l.nulls.Has(row) {
			least, greatest = min(least, l.lows[row]), max(greatest, l.highs[row])
		}
	}
	add := func(term *inequality, set *keySet) {
		if term == nil || !term.probe.Type.IsWord() || !term.build.Type.Equal(term.probe.Type) {
			return
		}
		if col, ok := keyColumn(term.probe); ok {
			filters = append(filters, keyFilter{col, set})
		}
	}
	add(l.low, &keySet{min: least, max: math.MaxInt64})
	add(l.high, &keySet{min: math.MinInt64, max: greatest})
	return filters
}
