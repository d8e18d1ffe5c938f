package exec

import (
	"math"
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
	"skep/storage"
)

// bound is a range that a value lies in. Its Column is not set.
type bound struct {
	of *plan.Expr // in the end, a column or a field within a column's structs
	storage.Bound
}

func between(of *plan.Expr, least, greatest types.Value) bound {
	return bound{of, storage.Bound{Min: least, Max: greatest}}
}

// storedAt returns the column that e is, or is a field of, and the way there.
func storedAt(e *plan.Expr) (col plan.ColID, path []int, ok bool) {
	if e.Op == plan.OpField {
		col, path, ok = storedAt(e.Args[0])
		return col, append(path, e.Index), ok
	}
	return e.Col, nil, e.Op == plan.OpColumn
}

// mostPieces keeps the test of a file's range quick.
const mostPieces = 64

// boundsOf returns ranges that hold in every row where cond is true. They may be wider than cond.
func boundsOf(cond *plan.Expr) (bounds []bound) {
	for _, term := range plan.Conjuncts(cond) {
		if term.Op == plan.OpOr {
			bounds = append(bounds, boundsOfAny(term.Args)...)
		} else if b, ok := rangeOf(term); ok {
			if b, ok = b.beneath(); ok {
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

func (b bound) sameColumn(o bound) bool { return b.of.Equal(o.of) }

// perColumn leaves one bound for each column, with the first end that is known on each side.
func perColumn(bounds []bound) (each []bound) {
	for _, b := range bounds {
		i := slices.IndexFunc(each, b.sameColumn)
		if i < 0 {
			each = append(each, b)
			continue
		}
		if each[i].Min.IsNull() {
			each[i].Min = b.Min
		}
		if each[i].Max.IsNull() {
			each[i].Max = b.Max
		}
	}
	return each
}

// rangeOf returns the range to which e confines its first operand, or itself if it is a stored boolean.
func rangeOf(e *plan.Expr) (b bound, ok bool) {
	if _, _, stored := storedAt(e); stored {
		return between(e, types.BoolValue(true), types.BoolValue(true)), true
	} else if len(e.Args) == 0 || slices.ContainsFunc(e.Args[1:], func(x *plan.Expr) bool { return x.Op != plan.OpLiteral || x.Value.IsNull() }) {
		return b, false
	}
	b.of = e.Args[0]
	switch e.Op {
	case plan.OpIsNotNull:
	case plan.OpNot:
		b.Min, b.Max = types.BoolValue(false), types.BoolValue(false)
	case plan.OpCall:
		return prefixRange(e)
	case plan.OpEq, plan.OpSame, plan.OpIn:
		if len(e.Args) == 1 {
			return b, false
		}
		b.Min, b.Max = e.Args[1].Value, e.Args[1].Value
		for _, x := range e.Args[2:] {
			b = b.around(between(b.of, x.Value, x.Value))
		}
	case plan.OpLt:
		b.Max = nextTo(b.of.Type, e.Args[1].Value, -1)
	case plan.OpLe:
		b.Max = e.Args[1].Value
	case plan.OpGt:
		b.Min = nextTo(b.of.Type, e.Args[1].Value, 1)
	case plan.OpGe:
		b.Min = e.Args[1].Value
	default:
		return b, false
	}
	return b, true
}

// beneath turns b into a bound on what is stored.
func (b bound) beneath() (bound, bool) {
	if _, _, stored := storedAt(b.of); stored {
		return b, true
	} else if d, arg, ok := daysBeneath(b); ok {
		return d.boundOn(arg).beneath()
	} else if whole, ok := boundOnWholeText(b); ok {
		return whole.beneath()
	}
	return boundThrough(b)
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
		switch order, ok := types.Compare(b.of.Type, x, y); {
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
	return bound{b.of, storage.Bound{Min: further(b.Min, o.Min, -1), Max: further(b.Max, o.Max, 1), Pieces: pieces}}
}

func (b bound) asPieces() []storage.Bound {
	if b.Pieces == nil {
		return []storage.Bound{b.Bound}
	}
	return b.Pieces
}
