package operator

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// openRows returns the operands and the results as slices of one length, which lets loops drop their bounds checks.
func openRows[T vector.Number](args []*vector.Vector, n int, out *vector.Vector) (xs, ys, rs []T) {
	fn.InheritNulls(out, args)
	return vector.Values[T](args[0])[:n], vector.Values[T](args[1])[:n], vector.Resize[T](out, n)
}

type integers struct {
	op     byte
	policy policy
	typ    *types.Type
	call   *fn.Call
}

func integerKernel[T vector.Integer](k integers) fn.Kernel {
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		xs, ys, rs := openRows[T](args, n, out)
		var suspect bool
		switch k.op {
		case '+':
			suspect = addAll(rs, xs, ys)
		case '-':
			suspect = subtractAll(rs, xs, ys)
		case '*':
			suspect = multiplyAll(rs, xs, ys) >= 8*out.Width()
		default:
			suspect = divideAll(k.op, rs, xs, ys)
		}
		for i := 0; suspect && i < n; i++ {
			if out.IsNull(i) {
				continue
			}
			if err := k.examine(int64(xs[i]), int64(ys[i]), int64(rs[i]), out, i); err != nil {
				return err
			}
		}
		return nil
	}
}

func addAll[T vector.Integer](rs, xs, ys []T) (overflowed bool) {
	var signs T
	xs, ys = xs[:len(rs)], ys[:len(rs)]
	for i, x := range xs {
		y := ys[i]
		r := x + y
		rs[i], signs = r, signs|(r^x)&(r^y)
	}
	return signs < 0
}

func subtractAll[T vector.Integer](rs, xs, ys []T) (overflowed bool) {
	var signs T
	xs, ys = xs[:len(rs)], ys[:len(rs)]
	for i, x := range xs {
		y := ys[i]
		r := x - y
		rs[i], signs = r, signs|(x^y)&(r^x)
	}
	return signs < 0
}

// multiplyAll returns a bound on the bits in a product's magnitude.
func multiplyAll[T vector.Integer](rs, xs, ys []T) int {
	var xBits, yBits T
	sign := 8*unsafe.Sizeof(xBits) - 1
	xs, ys = xs[:len(rs)], ys[:len(rs)]
	for i, x := range xs {
		y := ys[i]
		rs[i], xBits, yBits = x*y, xBits|(x^x>>sign), yBits|(y^y>>sign)
	}
	return bits.Len64(uint64(xBits)) + bits.Len64(uint64(yBits)) + 1
}

func divideAll[T vector.Integer](op byte, rs, xs, ys []T) (suspect bool) {
	xs, ys = xs[:len(rs)], ys[:len(rs)]
	for i, x := range xs {
		switch y := ys[i]; {
		case y == 0:
			suspect = true
		case op == '/':
			rs[i], suspect = x/y, suspect || y == -1
		default:
			r := x % y
			if op == positiveMod && r < 0 {
				r = (r + y) % y
			}
			rs[i] = r
		}
	}
	return suspect
}

// examine treats one row of a batch in which some row may have failed.
func (k integers) examine(x, y, r int64, out *vector.Vector, i int) error {
	exact, failed := decimal.FromInt64(r), false
	switch k.op {
	case '+':
		exact = decimal.FromInt64(x).Add(decimal.FromInt64(y))
	case '-':
		exact = decimal.FromInt64(x).Sub(decimal.FromInt64(y))
	case '*':
		exact = decimal.Product(x, y)
	default:
		if failed = y == 0; y == -1 && k.op == '/' {
			exact = decimal.FromInt64(x).Neg()
		}
	}
	switch overflowed := exact != decimal.FromInt64(r); {
	case !failed && (!overflowed || k.policy == wrap):
	case k.policy != raise:
		out.Nulls.Add(i)
	case failed:
		return byZero(k.op)
	default:
		return overflow(k.typ, fmt.Sprintf("%d %c %d, in %s,", x, k.op, y, k.call.Describe()))
	}
	return nil
}

func overflow(t *types.Type, what string) error {
	switch t.Kind {
	case types.KindTinyInt, types.KindSmallInt:
		return sqlerr.BinaryArithmeticOverflow.Errorf("%s overflows %s. Use a wider type or a try_ function.", what, t)
	case types.KindYearMonth, types.KindDayTime:
		return sqlerr.IntervalArithmeticOverflow.Sub("WITH_SUGGESTION").Errorf("%s overflows %s. Use a try_ function to get NULL.", what, t)
	}
	return fn.Overflow(what)
}

func floatKernel[T float32 | float64](op byte, p policy) fn.Kernel {
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		xs, ys, rs := openRows[T](args, n, out)
		xs, ys = xs[:len(rs)], ys[:len(rs)]
		switch op {
		case '+':
			for i := range rs {
				rs[i] = xs[i] + ys[i]
			}
		case '-':
			for i := range rs {
				rs[i] = xs[i] - ys[i]
			}
		case '*':
			for i := range rs {
				rs[i] = xs[i] * ys[i]
			}
		default:
			return divideFloats(op, p, rs, xs, ys, out)
		}
		return nil
	}
}

func divideFloats[T float32 | float64](op byte, p policy, rs, xs, ys []T, out *vector.Vector) error {
	for i, y := range ys {
		switch {
		case y == 0 && p == raise && !out.IsNull(i):
			return byZero(op)
		case y == 0:
			out.Nulls.Add(i)
		case op == '/':
			rs[i] = xs[i] / y
		default:
			if rs[i] = T(math.Mod(float64(xs[i]), float64(y))); op == positiveMod && rs[i] < 0 {
				rs[i] = T(math.Mod(float64(rs[i]+y), float64(y)))
			}
		}
	}
	return nil
}

// changeSign negates every value, or else only the negative ones.
func changeSign(c *fn.Call, always bool) *plan.Expr {
	t, flags := c.Type(0), fn.Strict|fn.Total
	if t.Kind == types.KindInterval {
		return fn.Map1(negateCalendar)(c)
	}
	checked := t.IsANSIInterval() || t.IsIntegral() && c.Env.ANSI
	if checked {
		flags = fn.Strict
	}
	e := c.Kernel(t, flags, func(args []*vector.Vector, n int, out *vector.Vector) error {
		fn.InheritNulls(out, args)
		for i := range n {
			switch v := args[0]; {
			case t.IsFloating() && always:
				out.AppendFloat(-v.Float(i))
			case t.IsFloating():
				out.AppendFloat(math.Abs(v.Float(i)))
			case t.Kind == types.KindDecimal && always:
				out.AppendDecimal(v.Decimal(i).Neg())
			case t.Kind == types.KindDecimal:
				out.AppendDecimal(v.Decimal(i).Abs())
			case !always && v.Int(i) >= 0:
				out.AppendInt(v.Int(i))
			case !checked || v.Int(i) != -1<<(8*v.Width()-1) || out.IsNull(i):
				out.AppendInt(-v.Int(i))
			case t.IsIntegral():
				return fn.Overflow(c.Describe())
			default:
				return overflow(t, c.Describe())
			}
		}
		return nil
	})
	return fn.Shortcut(e, func(args []*vector.Vector, n int, out *vector.Vector) bool {
		fn.InheritNulls(out, args)
		switch v := args[0]; {
		case t.IsFloating():
		case v.Width() == 8:
			return flipIntegers(vector.Resize[int64](out, n), vector.Values[int64](v), always)
		case v.Width() == 4:
			return flipIntegers(vector.Resize[int32](out, n), vector.Values[int32](v), always)
		}
		return false
	})
}

// flipIntegers reports false at the one value that has no opposite.
func flipIntegers[T int32 | int64](rs, xs []T, always bool) bool {
	var stuck T
	for i, x := range xs[:len(rs)] {
		if rs[i], stuck = -x, stuck|x&-x; !always {
			rs[i] = max(x, -x)
		}
	}
	return stuck >= 0
}
