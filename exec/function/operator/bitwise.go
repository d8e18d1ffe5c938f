package operator

import (
	"math/bits"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

// onIntegers applies f to two integers of any widths, and cuts the result to the first's.
func onIntegers(c *fn.Call, f func(a, b int64) int64) *plan.Expr {
	return c.Kernel(c.Type(0), fn.Strict|fn.Total, func(args []*vector.Vector, n int, out *vector.Vector) error {
		fn.InheritNulls(out, args)
		for i := range n {
			out.AppendInt(f(args[0].Int(i), args[len(args)-1].Int(i)))
		}
		return nil
	})
}

func bitwise(f func(a, b int64) int64) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		operands(c, coerce.Integral)
		return onIntegers(c, f)
	}
}

func complement(c *fn.Call) *plan.Expr {
	c.Want(coerce.Integral)
	c.Labelf("~%s", c.Args...)
	return onIntegers(c, func(a, _ int64) int64 { return ^a })
}

func shift(narrow func(x, by int32) int32, wide func(x int64, by int32) int64) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		if c.Is(0, types.KindBigInt) {
			return fn.Map2(wide)(c)
		}
		return fn.Map2(narrow)(c)
	}
}

func shiftLeft(c *fn.Call) *plan.Expr {
	return shift(func(x, by int32) int32 { return x << (by & 31) }, func(x int64, by int32) int64 { return x << (by & 63) })(c)
}

func shiftRight(c *fn.Call) *plan.Expr {
	return shift(func(x, by int32) int32 { return x >> (by & 31) }, func(x int64, by int32) int64 { return x >> (by & 63) })(c)
}

func shiftUnsigned(c *fn.Call) *plan.Expr {
	return shift(func(x, by int32) int32 { return int32(uint32(x) >> (by & 31)) },
		func(x int64, by int32) int64 { return int64(uint64(x) >> (by & 63)) })(c)
}

func bitCount(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	c.Require(0, coerce.OneOf(coerce.Integral, coerce.Type(types.Boolean)))
	return fn.Map1(func(x vector.Cell) int32 { return int32(bits.OnesCount64(uint64(x.Int()))) })(c)
}

func bitGet(c *fn.Call) *plan.Expr {
	c.Want(coerce.Integral, coerce.Type(types.Int))
	return fn.Try2(func(x vector.Cell, at int32) (int8, error) {
		if size := 8 * x.Vec.Width(); at < 0 || int(at) >= size {
			return 0, fn.InvalidParameter("BIT_POSITION_RANGE", "The bit position %d is not from 0 to %d.", at, size-1)
		}
		return int8(x.Int() >> at & 1), nil
	})(c)
}
