package operator

import (
	"math/bits"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

type decimals struct {
	op           byte
	policy       policy
	a, b, result *types.Type
	call         *fn.Call
}

func decimalArithmetic(c *fn.Call, op byte) *plan.Expr {
	k := decimals{op: op, policy: policyOf(c), a: c.Type(0), b: c.Type(1), call: c}
	if op == positiveMod {
		op = '%'
	}
	k.result = coerce.DecimalResult(op, k.a, k.b, c.Env)
	flags := k.policy.flags()
	if op != '/' && op != '%' && k.result.Precision < types.MaxPrecision {
		flags |= fn.Total
	}
	return c.Kernel(k.result, flags, func(args []*vector.Vector, n int, out *vector.Vector) error {
		if !args[0].Wide && !args[1].Wide && k.narrow(args, n, out) {
			return nil
		}
		out.Reset()
		return k.wide(args, n, out)
	})
}

// narrow computes in 64 bits, and reports whether that was exact. Every int64 fits a result type that can overflow.
func (k decimals) narrow(args []*vector.Vector, n int, out *vector.Vector) bool {
	upA, upB := k.result.Scale-k.a.Scale, k.result.Scale-k.b.Scale
	switch {
	case k.op == '*':
		xs, ys, rs := openRows[int64](args, n, out)
		return multiplyAll(rs, xs, ys) < 64 && (upA == k.b.Scale || decimal.Shorten(rs, rs, k.b.Scale-upA, decimal.HalfUp))
	case k.op == '/':
		return divideWords(args, n, out, upA+k.b.Scale)
	case k.op != '+' && k.op != '-' || min(upA, upB) < 0 || max(upA, upB) > 18:
		return false
	}
	xs, ys, rs := openRows[int64](args, n, out)
	switch {
	case upA+upB > 0:
		fx, fy := int64(decimal.Pow10(upA).Lo), int64(decimal.Pow10(upB).Lo)
		if k.op == '-' {
			return addScaled(rs, xs, ys, fx, -fy)
		}
		return addScaled(rs, xs, ys, fx, fy)
	case k.op == '+':
		return !addAll(rs, xs, ys)
	}
	return !subtractAll(rs, xs, ys)
}

// divideWords gives a wide result if it must. A word times 10^18 has 37 digits, so no quotient overflows.
func divideWords(args []*vector.Vector, n int, out *vector.Vector, up int) bool {
	if up < 0 || up > decimal.WordDigits {
		return false
	}
	xs, ys, rs := openRows[int64](args, n, out)
	zeros, ok := decimal.DivideWords(rs, xs, ys, up)
	if !ok {
		out.Reset()
		out.Widen()
		fn.InheritNulls(out, args)
		zeros = decimal.DivideWordsWide(vector.Resize[decimal.Int128](out, n), xs, ys, up)
	}
	for i := range out.Nulls.All() {
		zeros -= vector.Count(i < n && ys[i] == 0)
	}
	return zeros == 0
}

func addScaled(rs, xs, ys []int64, fx, fy int64) (exact bool) {
	var xBits, yBits int64
	xs, ys = xs[:len(rs)], ys[:len(rs)]
	for i, x := range xs {
		y := ys[i]
		rs[i], xBits, yBits = x*fx+y*fy, xBits|(x^x>>63), yBits|(y^y>>63)
	}
	return max(bits.Len64(uint64(xBits))+bits.Len64(uint64(fx)), bits.Len64(uint64(yBits))+bits.Len64(uint64(max(fy, -fy)))) < 62
}

func (k decimals) wide(args []*vector.Vector, n int, out *vector.Vector) error {
	fn.InheritNulls(out, args)
	divides := k.op != '+' && k.op != '-' && k.op != '*'
	for i := range n {
		x, y := args[0].Decimal(i), args[1].Decimal(i)
		r, ok := x, false
		if !out.IsNull(i) && (!divides || !y.IsZero()) {
			r, ok = k.compute(x, y)
		}
		switch {
		case ok && r.Fits(k.result.Precision):
			out.AppendDecimal(r)
		case k.policy != raise || out.IsNull(i):
			out.AppendNull()
		case divides && y.IsZero():
			return byZero(k.op)
		default:
			return fn.OutOfRange("The result of "+k.call.Describe(), k.result)
		}
	}
	return nil
}

func (k decimals) compute(x, y decimal.Int128) (decimal.Int128, bool) {
	sx, sy, scale := k.a.Scale, k.b.Scale, k.result.Scale
	switch k.op {
	case '+':
		return decimal.Sum(x, sx, y, sy, scale)
	case '-':
		return decimal.Sum(x, sx, y.Neg(), sy, scale)
	case '*':
		if x.IsInt64() && y.IsInt64() && scale == sx+sy {
			return decimal.Product(int64(x.Lo), int64(y.Lo)), true
		}
		return decimal.Multiply(x, sx, y, sy, scale)
	case '/':
		return decimal.Divide(x, sx, y, sy, scale, decimal.HalfUp)
	}
	r, ok := decimal.Remainder(x, sx, y, sy, scale)
	if k.op == positiveMod && r.Sign() < 0 && y.Sign() > 0 {
		return decimal.Sum(r, scale, y, sy, scale)
	}
	return r, ok
}

// digits returns a decimal's unscaled digits, or an integer or interval as one of scale 0.
func digits(c vector.Cell) decimal.Int128 {
	if c.Type().Kind == types.KindDecimal {
		return c.Decimal()
	}
	return decimal.FromInt64(c.Int())
}

func wholeQuotient(x, y vector.Cell) (int64, error) {
	if digits(y).IsZero() {
		if y.Type().IsANSIInterval() {
			return 0, sqlerr.IntervalDividedByZero.Errorf("An interval is divided by one of zero length.")
		}
		return 0, byZero('/')
	}
	q, ok := decimal.Divide(digits(x), x.Type().Scale, digits(y), y.Type().Scale, 0, decimal.Truncate)
	if !ok {
		return 0, fn.OutOfRange("The quotient", types.DecimalOf(types.MaxPrecision, 0))
	}
	return int64(q.Lo), nil
}
