package eval

import (
	"cmp"
	"math"
	"strings"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/types"
)

func comparison(op plan.Op) function.Kernel {
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, b, op := args[0], args[1], op
		if op == plan.OpGt || op == plan.OpGe {
			a, b, op = b, a, op.Mirror()
		}
		result := vector.Resize[bool](out, n)
		words := a.IsWord() && b.IsWord()
		switch {
		case words && a.Width() == 8:
			compareWords(op, vector.Values[int64](a), vector.Values[int64](b), result)
		case words && a.Width() == 4:
			compareWords(op, vector.Values[int32](a), vector.Values[int32](b), result)
		case words && a.Width() == 2:
			compareWords(op, vector.Values[int16](a), vector.Values[int16](b), result)
		case words:
			compareWords(op, vector.Values[int8](a), vector.Values[int8](b), result)
		case a.Type.Kind == types.KindDouble:
			compareFloats(op, vector.Values[float64](a), vector.Values[float64](b), result)
		case a.Type.Kind == types.KindFloat:
			compareFloats(op, vector.Values[float32](a), vector.Values[float32](b), result)
		case a.IsBytes() && (op == plan.OpEq || op == plan.OpNe):
			for i := range result {
				result[i] = (a.Str(i) == b.Str(i)) == (op == plan.OpEq)
			}
		case a.Type.Kind == types.KindDecimal:
			compareDecimals(op, a, b, result)
		case a.IsBytes():
			for i := range result {
				result[i] = holds(op, strings.Compare(a.Str(i), b.Str(i)))
			}
		default:
			for i := range result {
				result[i] = holds(op, vector.Compare(a.Cell(i), b.Cell(i)))
			}
		}
		out.Nulls.Union(a.Nulls)
		out.Nulls.Union(b.Nulls)
		if op == plan.OpSame {
			for i := range out.Nulls.All() {
				result[i] = a.IsNull(i) && b.IsNull(i)
			}
			out.Nulls = out.Nulls[:0]
		}
		return nil
	}
}

func holds(op plan.Op, order int) bool {
	switch op {
	case plan.OpLt:
		return order < 0
	case plan.OpLe:
		return order <= 0
	case plan.OpNe:
		return order != 0
	}
	return order == 0
}

// compareDecimals takes vectors of which one or both are wide.
func compareDecimals(op plan.Op, a, b *vector.Vector, result []bool) {
	outcomes := [3]bool{holds(op, -1), holds(op, 0), holds(op, 1)}
	if !a.Wide {
		a, b, outcomes[0], outcomes[2] = b, a, outcomes[2], outcomes[0]
	}
	xs := vector.Values[decimal.Int128](a)[:len(result)]
	if b.Wide {
		for i, y := range vector.Values[decimal.Int128](b)[:len(xs)] {
			result[i] = outcomes[1+xs[i].Cmp(y)]
		}
		return
	}
	for i, y := range vector.Values[int64](b)[:len(xs)] {
		result[i] = outcomes[1+xs[i].Cmp(decimal.FromInt64(y))]
	}
}

// compareFloats mends the rows with a NaN, which the processor finds neither equal to nor above anything.
func compareFloats[T float32 | float64](op plan.Op, a, b []T, result []bool) {
	compareWords(op, a, b, result)
	for i, x := range b[:len(result)] {
		if math.IsNaN(float64(x)) {
			result[i] = holds(op, types.CompareFloats(float64(a[i]), float64(x)))
		}
	}
}

func compareWords[T cmp.Ordered](op plan.Op, a, b []T, result []bool) {
	a, b = a[:len(result)], b[:len(result)]
	switch op {
	case plan.OpLt:
		for i := range result {
			result[i] = a[i] < b[i]
		}
	case plan.OpLe:
		for i := range result {
			result[i] = a[i] <= b[i]
		}
	case plan.OpNe:
		for i := range result {
			result[i] = a[i] != b[i]
		}
	default:
		for i := range result {
			result[i] = a[i] == b[i]
		}
	}
}
