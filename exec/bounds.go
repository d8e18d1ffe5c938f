package exec

import (
	"math"

	"skep/sql/plan"
	"skep/sql/types"
)

// bound is a range that a column lies in. A NULL end is open.
type bound struct {
	col      plan.Column
	min, max types.Value
}

// boundsOf returns ranges that hold in every row where cond is true. They may be wider than cond.
func boundsOf(cond *plan.Expr) (bounds []bound) {
	for _, term := range plan.Conjuncts(cond) {
		if b, ok := boundOf(term); ok {
			bounds = append(bounds, b)
		}
	}
	return bounds
}

func boundOf(e *plan.Expr) (b bound, ok bool) {
	if e.Op == plan.OpOr {
		return hullOf(e.Args, boundOf)
	}
	if len(e.Args) == 0 || e.Args[0].Op != plan.OpColumn {
		return b, false
	}
	b.col = e.Args[0].Column()
	point := func(x *plan.Expr) (bound, bool) {
		return bound{b.col, x.Value, x.Value}, x.Op == plan.OpLiteral && !x.Value.IsNull()
	}
	switch e.Op {
	case plan.OpIsNotNull:
		return b, true
	case plan.OpEq, plan.OpSame, plan.OpIn:
		return hullOf(e.Args[1:], point)
	case plan.OpLt, plan.OpLe:
		b, ok = point(e.Args[1])
		if b.min = types.Null; ok && e.Op == plan.OpLt {
			b.max = nextTo(b.col.Type, b.max, -1)
		}
	case plan.OpGt, plan.OpGe:
		b, ok = point(e.Args[1])
		if b.max = types.Null; ok && e.Op == plan.OpGt {
			b.min = nextTo(b.col.Type, b.min, 1)
		}
	}
	return b, ok
}

// nextTo steps past a date or time, so that d < '2020-02-01' skips the files of February.
func nextTo(t *types.Type, v types.Value, step int64) types.Value {
	if n := v.Int(); t.IsDatetime() && n > math.MinInt32 && n != math.MaxInt32 && n != math.MaxInt64 {
		return types.IntValue(n + step)
	}
	return v
}

// hullOf returns the smallest bound around those of all alternatives, if they are on one column.
func hullOf(alternatives []*plan.Expr, of func(*plan.Expr) (bound, bool)) (hull bound, ok bool) {
	further := func(a, b types.Value, direction int) types.Value {
		if a.IsNull() || b.IsNull() {
			return types.Null
		}
		switch order, ok := types.Compare(hull.col.Type, a, b); {
		case !ok:
			return types.Null
		case order == direction:
			return a
		}
		return b
	}
	for i, e := range alternatives {
		b, ok := of(e)
		switch {
		case !ok || i > 0 && b.col.ID != hull.col.ID:
			return hull, false
		case i == 0:
			hull = b
		default:
			hull.min, hull.max = further(hull.min, b.min, -1), further(hull.max, b.max, 1)
		}
	}
	return hull, len(alternatives) > 0
}
