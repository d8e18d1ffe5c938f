package aggregate

import (
	"math"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func summand(c *fn.Call) *types.Type {
	if c.Is(0, types.KindTimestamp) {
		c.Args[0] = c.To(c.Args[0], types.Double)
	}
	c.Want(coerce.OneOf(coerce.Numeric, coerce.AnyYearMonth, coerce.AnyDayTime))
	return c.Type(0)
}

func sum(c *fn.Call) *plan.Expr {
	t := summand(c)
	switch {
	case t.IsFloating():
		c.Args[0] = c.To(c.Args[0], types.Double)
		e := c.Expr(types.Double, fn.Total, fn.Aggregate(func() fn.Accumulator { return &floatSum{} }))
		e.Fn.Steady = &plan.Function{Total: true, Impl: fn.Aggregate(func() fn.Accumulator { return &steadySum{} })}
		return e
	case t.IsIntegral():
		t = types.BigInt
	case t.Kind == types.KindDecimal:
		t = coerce.Bounded(t.Precision+10, t.Scale)
	}
	return c.Expr(t, 0, fn.Aggregate(func() fn.Accumulator { return &exactSum{call: c} }))
}

type exactSum struct {
	totals
	call *fn.Call
}

func (a *exactSum) Merge(other fn.Accumulator, from, to []int32) error {
	a.merge(&other.(*exactSum).totals, from, to)
	return nil
}

func (a *exactSum) Result(lo, hi int, out *vector.Vector) error {
	c, t := a.call, out.Type
	if out.Width() == 8 && !a.isLong && appendShort(out, a.short.states[lo:hi]) {
		return nil
	}
	for group := lo; group < hi; group++ {
		s := a.at(group)
		x := int64(s.sum.Lo)
		switch isDecimal := t.Kind == types.KindDecimal; {
		case !s.seen:
			out.AppendNull()
		case isDecimal && s.wraps == 0 && s.sum.Fits(t.Precision):
			out.AppendDecimal(s.sum)
		case !isDecimal && s.sum.IsInt64() && (out.Width() == 8 || x == int64(int32(x))):
			out.AppendInt(x)
		case c.NullOnError || isDecimal && !c.Env.ANSI:
			out.AppendNull()
		case isDecimal:
			return fn.OutOfRange(c.Describe(), t)
		case t.IsANSIInterval():
			return sqlerr.IntervalArithmeticOverflow.Sub("WITH_SUGGESTION").Errorf("%s overflows %s. Use try_sum to get NULL.", c.Describe(), t)
		case c.Env.ANSI:
			return fn.Overflow(c.Describe())
		default:
			out.AppendInt(x)
		}
	}
	return nil
}

// appendShort is Result where every sum is there and has at most 18 digits. If not, it appends nothing.
func appendShort(out *vector.Vector, totals []shortTotal) bool {
	start, limit, fits := out.Len(), int64(1e18), true
	if t := out.Type; t.Kind == types.KindDecimal && t.Precision < 18 {
		limit = int64(math.Pow10(t.Precision))
	}
	sums := vector.Resize[int64](out, start+len(totals))[start:]
	for i, s := range totals {
		sum := int64(s >> 1)
		sums[i], fits = sum, fits && s&1 != 0 && -limit < sum && sum < limit
	}
	if !fits {
		out.Truncate(start)
	}
	return fits
}

// average is a formula over sum and count, so that a query shares them. The sum is NULL whenever the count is 0.
func average(c *fn.Call) *plan.Expr {
	t, x, summing := summand(c), c.Args[0], "sum"
	if c.NullOnError {
		summing = "try_sum"
	}
	summed := x
	if t.Kind == types.KindBigInt { // its sum could overflow, and an average must not
		summed = c.To(x, coerce.DecimalFor(t))
	}
	total, n := c.Call(summing, summed), c.Call("count", x)
	switch {
	case t.Kind == types.KindDecimal:
		return c.Step(c.Name+" of decimals", fn.Lenient(decimalMean(t)), total, n)
	case t.IsANSIInterval():
		return c.Call("/", total, n)
	}
	return c.Step("mean", fn.Map2(func(total float64, n int64) float64 { return total / float64(n) }), total, n)
}

func decimalMean(of *types.Type) fn.Binder {
	t := coerce.Bounded(of.Precision+4, of.Scale+4)
	// Spark divides short decimals as doubles, which shows only at an exact half.
	asDoubles := func(n int64) bool { return t.Precision <= 15 && n%32 == 0 }
	divide := func(total decimal.Int128, n int64) (decimal.Int128, bool) {
		if asDoubles(n) {
			return decimal.FromFloat(decimal.Float(total, 0, 64)/float64(n)/math.Pow10(of.Scale), t.Scale)
		}
		return decimal.Divide(total, of.Scale, decimal.FromInt64(n), 0, t.Scale, decimal.HalfUp)
	}
	return func(c *fn.Call) *plan.Expr {
		e := c.Rows(t, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
			mean, ok := divide(args[0].Decimal(), args[1].Int())
			if !ok || !mean.Fits(t.Precision) {
				return fn.OutOfRange("The average", t)
			}
			out.AppendDecimal(mean)
			return nil
		})
		return fn.Shortcut(e, func(args []*vector.Vector, n int, out *vector.Vector) bool {
			if args[0].Wide {
				return false
			}
			fn.InheritNulls(out, args)
			means, totals, counts := vector.Resize[int64](out, n), vector.Values[int64](args[0]), vector.Values[int64](args[1])
			_, ok := decimal.DivideWords(means, totals, counts, t.Scale-of.Scale)
			for i := 0; ok && i < n; i++ {
				if asDoubles(counts[i]) && !out.IsNull(i) {
					mean, _ := divide(decimal.FromInt64(totals[i]), counts[i])
					means[i] = int64(mean.Lo)
				}
			}
			return ok
		})
	}
}
