package exec

import (
	"math"
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
	"skep/storage"
)

// bound is a range that a column lies in. A NULL end is open.
type bound struct {
	col      plan.Column
	min, max types.Value
	pieces   []storage.Bound // if there are any, it lies in one of them too
}

// mostPieces keeps the test of a file's range quick.
const mostPieces = 64

// boundsOf returns ranges that hold in every row where cond is true. They may be wider than cond.
func boundsOf(cond *plan.Expr) (bounds []bound) {
	for _, term := range plan.Conjuncts(cond) {
		if term.Op == plan.OpOr {
			bounds = append(bounds, boundsOfAny(term.Args)...)
		} else if b, ok := rangeOf(term); ok {
			if b, ok = boundBeneath(term.Args[0], b); ok {
				bounds = append(bounds, b)
			}
		}
	}
	return bounds
}

// boundsOfAny returns a bound for each column that all of the alternatives confine.
func boundsOfAny(alternatives []*plan.Expr) []bound {
	hulls := perColumn(boundsOf(alternatives[0]))
	for _, alternative := range alternatives[1:] {
		bounds, common := perColumn(boundsOf(alternative)), hulls[:0]
		for _, hull := range hulls {
			if i := slices.IndexFunc(bounds, hull.sameColumn); i >= 0 {
				common = append(common, hull.around(bounds[i]))
			}
		}
		if hulls = common; len(hulls) == 0 {
			break
		}
	}
	return hulls
}

func (b bound) sameColumn(o bound) bool { return b.col.ID == o.col.ID }

// perColumn leaves one bound for each column, with the first end that is known on each side.
func perColumn(bounds []bound) (each []bound) {
	for _, b := range bounds {
		i := slices.IndexFunc(each, b.sameColumn)
		if i < 0 {
			each = append(each, b)
			continue
		}
		if each[i].min.IsNull() {
			each[i].min = b.min
		}
		if each[i].max.IsNull() {
			each[i].max = b.max
		}
	}
	return each
}

// rangeOf returns the range to which e confines its first operand. Of the column, only the type is set.
func rangeOf(e *plan.Expr) (b bound, ok bool) {
	if len(e.Args) == 0 || slices.ContainsFunc(e.Args[1:], func(x *plan.Expr) bool { return x.Op != plan.OpLiteral || x.Value.IsNull() }) {
		return b, false
	}
	b.col.Type = e.Args[0].Type
	switch e.Op {
	case plan.OpIsNotNull:
	case plan.OpEq, plan.OpSame, plan.OpIn:
		if len(e.Args) == 1 {
			return b, false
		}
		b.min, b.max = e.Args[1].Value, e.Args[1].Value
		for _, x := range e.Args[2:] {
			b = b.around(bound{min: x.Value, max: x.Value})
		}
	case plan.OpLt:
		b.max = nextTo(b.col.Type, e.Args[1].Value, -1)
	case plan.OpLe:
		b.max = e.Args[1].Value
	case plan.OpGt:
		b.min = nextTo(b.col.Type, e.Args[1].Value, 1)
	case plan.OpGe:
		b.min = e.Args[1].Value
	default:
		return b, false
	}
	return b, true
}

// nextTo steps past a date or time, so that d < '2020-02-01' skips the files of February.
func nextTo(t *types.Type, v types.Value, step int64) types.Value {
	if n := v.Int(); t.IsDatetime() && n > math.MinInt32 && n != math.MaxInt32 && n != math.MaxInt64 {
		return types.IntValue(n + step)
	}
	return v
}

// around returns a bound that holds both b and o.
func (b bound) around(o bound) bound {
	further := func(x, y types.Value, direction int) types.Value {
		if x.IsNull() || y.IsNull() {
			return types.Null
		}
		switch order, ok := types.Compare(b.col.Type, x, y); {
		case !ok:
			return types.Null
		case order == direction:
			return x
		}
		return y
	}
	pieces := slices.Concat(b.asPieces(), o.asPieces())
	if len(pieces) > mostPieces {
		pieces = nil
	}
	return bound{b.col, further(b.min, o.min, -1), further(b.max, o.max, 1), pieces}
}

func (b bound) asPieces() []storage.Bound {
	if b.pieces == nil {
		return []storage.Bound{{Min: b.min, Max: b.max}}
	}
	return b.pieces
}
