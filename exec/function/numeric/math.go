package numeric

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	fn "skep/exec/function"
	"skep/exec/function/strictmath"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

// The inverse hyperbolic functions are Spark's own formulas, which lose digits near 0 and for negative numbers.

var squaresOverflowFrom = math.Sqrt(math.MaxFloat64)

func asinh(x float64) float64 {
	if math.Abs(x) >= squaresOverflowFrom {
		return math.Copysign(strictmath.Log(math.Abs(x))+math.Ln2, x)
	}
	return strictmath.Log(x + math.Sqrt(float64(x*x)+1))
}

func acosh(x float64) float64 {
	switch {
	case x >= squaresOverflowFrom:
		return strictmath.Log(x) + math.Ln2
	case x < 1:
		return math.NaN()
	}
	return strictmath.Log(x + math.Sqrt(float64(x*x)-1))
}

func atanh(x float64) float64 { return 0.5 * (math.Log1p(x) - math.Log1p(-x)) }

// acos keeps the digits that Go's loses near 1, where short distances on a sphere lie.
func acos(x float64) float64 {
	if x > 0.5 {
		return 2 * math.Asin(math.Sqrt((1-x)/2))
	}
	return math.Acos(x)
}

func logarithm(above float64, f func(float64) float64) fn.Binder {
	return fn.Safe(fn.Try1(func(x float64) (float64, error) {
		if x <= above {
			return 0, fn.ErrNull
		}
		return f(x), nil
	}))
}

func logToBase(c *fn.Call) *plan.Expr {
	if c.Arity(1, 2); len(c.Args) == 1 {
		c.Args = []*plan.Expr{c.Call("e"), c.Args[0]}
	}
	return fn.Safe(fn.Try2(func(base, x float64) (float64, error) {
		if base <= 0 || x <= 0 {
			return 0, fn.ErrNull
		}
		return strictmath.Log(x) / strictmath.Log(base), nil
	}))(c)
}

func reciprocal(f func(float64) float64) fn.Binder {
	return fn.Map1(func(x float64) float64 { return 1 / f(x) })
}

// magnitude reads a DOUBLE or an ANSI interval.
func magnitude(c vector.Cell) float64 {
	if c.Type().IsFloating() {
		return c.Float()
	}
	return float64(c.Int())
}

var doubleOrInterval = coerce.OneOf(coerce.Type(types.Double), coerce.AnyYearMonth, coerce.AnyDayTime)

func sign(c *fn.Call) *plan.Expr {
	c.Want(doubleOrInterval)
	return fn.Map1(func(cell vector.Cell) float64 {
		x := magnitude(cell)
		if x == 0 || math.IsNaN(x) {
			return x
		}
		return math.Copysign(1, x)
	})(c)
}

func factorial(n int32) (int64, error) {
	if n < 0 || n > 20 {
		return 0, fn.ErrNull
	}
	product := int64(1)
	for i := range int64(n) {
		product *= i + 1
	}
	return product, nil
}

func isNaN(c *fn.Call) *plan.Expr { return plan.Coalesce(fn.Map1(math.IsNaN)(c), plan.False) }

func nanvl(c *fn.Call) *plan.Expr {
	floating := coerce.Type(types.Double, types.Float)
	c.Want(floating, floating)
	c.Unify(c.Args)
	return plan.If(c.Call("isnan", c.Args[0]), c.Args[1], c.Args[0])
}

func widthBucket(c *fn.Call) *plan.Expr {
	c.Want(doubleOrInterval, doubleOrInterval, doubleOrInterval, coerce.Type(types.BigInt))
	if c.Type(0).Kind != c.Type(1).Kind || c.Type(0).Kind != c.Type(2).Kind {
		c.Mismatch("DATA_DIFF_TYPES", "the value and the bounds must be all numbers or all intervals of one kind")
	}
	return c.Rows(types.BigInt, fn.Strict|fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		x, from, to, n := magnitude(args[0]), magnitude(args[1]), magnitude(args[2]), args[3].Int()
		if n <= 0 || n == math.MaxInt64 || from == to || math.IsNaN(x) || math.IsNaN(from+to) || math.IsInf(from, 0) || math.IsInf(to, 0) {
			return fn.ErrNull
		}
		if from > to {
			x, from, to = -x, -from, -to
		}
		switch {
		case x < from:
			out.AppendInt(0)
		case x >= to:
			out.AppendInt(n + 1)
		default:
			out.AppendInt(int64(float64(n)*(x-from)/(to-from)) + 1)
		}
		return nil
	})
}

func binary(x int64) string { return strconv.FormatUint(uint64(x), 2) }

// leadingNumber reads digits until the first that is none. Too large a number is the largest.
func leadingNumber(s string, base int) (x uint64, overflowed bool) {
	for _, r := range strings.ToLower(s) {
		digit := strings.IndexRune("0123456789abcdefghijklmnopqrstuvwxyz"[:base], r)
		if digit < 0 {
			break
		}
		high, low := bits.Mul64(x, uint64(base))
		if x = low + uint64(digit); high != 0 || x < low {
			return math.MaxUint64, true
		}
	}
	return x, false
}

// convertBase works in unsigned 64 bits, unless the target base is negative.
func convertBase(c *fn.Call) *plan.Expr {
	return fn.Try3(func(s string, from, to int32) (string, error) {
		base := int(max(to, -to))
		if s = strings.Trim(s, " "); s == "" || from < 2 || from > 36 || base < 2 || base > 36 {
			return "", fn.ErrNull
		}
		s, negative := strings.CutPrefix(s, "-")
		x, overflowed := leadingNumber(s, int(from))
		switch {
		case overflowed && c.Env.ANSI:
			return "", fn.Overflow(c.Describe())
		case negative && to > 0 && int64(x) < 0:
			x = math.MaxUint64
		case negative && to > 0:
			x = -x
		case to < 0 && int64(x) < 0:
			x, negative = -x, true
		}
		text := strings.ToUpper(strconv.FormatUint(x, base))
		if negative && to < 0 {
			return "-" + text, nil
		}
		return text, nil
	})(c)
}
