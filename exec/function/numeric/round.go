package numeric

import (
	"math"
	"strconv"
	"strings"

	fn "skep/exec/function"
	"skep/exec/function/cast"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// roundAt keeps places digits after the point, which may be fewer than none, and returns the result at scale to.
func roundAt(x decimal.Int128, from, places, to int, mode decimal.Rounding) (decimal.Int128, bool) {
	places = min(places, from)
	x, ok := decimal.Rescale(x, from, places, mode)
	x, fits := decimal.Rescale(x, places, to, mode)
	return x, ok && fits
}

func round(mode decimal.Rounding) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Want(coerce.Numeric, coerce.Type(types.Int))
		t, places := c.Type(0), int(c.Const(1).Int())
		switch t.Kind {
		case types.KindDecimal:
			return roundDecimal(c, places, mode)
		case types.KindFloat:
			return fn.Map2(func(x float32, _ int32) float32 { return float32(roundFloat(float64(x), places, mode)) })(c)
		case types.KindDouble:
			return fn.Map2(func(x float64, _ int32) float64 { return roundFloat(x, places, mode) })(c)
		}
		return c.Rows(t, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
			r, _ := roundAt(decimal.FromInt64(args[0].Int()), 0, places, 0, mode)
			if out.AppendInt(int64(r.Lo)); c.Env.ANSI && decimal.FromInt64(out.Int(out.Len()-1)) != r {
				return fn.Overflow(c.Describe())
			}
			return nil
		})
	}
}

func roundDecimal(c *fn.Call, places int, mode decimal.Rounding) *plan.Expr {
	from := c.Type(0)
	scale := max(0, min(from.Scale, places))
	t := coerce.Bounded(max(from.Precision-from.Scale+1, 1-places)+scale, scale)
	e := c.Rows(t, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		r, ok := roundAt(args[0].Decimal(), from.Scale, places, scale, mode)
		if !ok {
			return sqlerr.NumericValueOutOfRange.Sub("WITHOUT_SUGGESTION").Errorf("The result of %s does not fit %s.", c.Describe(), t)
		}
		out.AppendDecimal(r)
		return nil
	})
	return fn.Shortcut(e, func(args []*vector.Vector, n int, out *vector.Vector) bool {
		fn.InheritNulls(out, args)
		if args[0].Wide {
			return places >= 0 && decimal.ShortenWide(vector.Resize[int64](out, n), vector.Values[decimal.Int128](args[0]), from.Scale-scale, mode)
		}
		rs := vector.Resize[int64](out, n)
		if places >= 0 {
			return decimal.Shorten(rs, vector.Values[int64](args[0]), from.Scale-scale, mode)
		}
		if !decimal.Shorten(rs, vector.Values[int64](args[0]), from.Scale-places, mode) {
			return false
		}
		unit, overflowed := int64(decimal.Pow10(-places).Lo), false
		for i, r := range rs {
			rs[i] *= unit
			overflowed = overflowed || rs[i]^r < 0
		}
		return !overflowed
	})
}

// roundFloat rounds the shortest text of x, so that 2.675 goes up although the nearest double is below it.
func roundFloat(x float64, places int, mode decimal.Rounding) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	if rounded, ok := decimal.RoundFloat(x, places); ok {
		return float64(rounded) / math.Pow10(places)
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	digits, _ := decimal.Parse(mantissa, 18, 17)
	places = min(places, 17-exponent)
	digits, _ = decimal.Rescale(digits, 17-exponent, places, mode)
	rounded, _ := strconv.ParseFloat(strconv.FormatInt(int64(digits.Lo), 10)+"e"+strconv.Itoa(-places), 64)
	return rounded
}

// directed is ceil or floor.
func directed(mode decimal.Rounding, f func(float64) float64) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		if c.Arity(1, 2); len(c.Args) == 2 {
			if !c.Is(1, types.KindInt) || !c.Args[1].Foldable() || c.Const(1).IsNull() {
				c.Fail(sqlerr.NonFoldableArgument.Errorf("The scale of %s must be a constant INT.", c.Name))
			}
			c.Coerce(0, coerce.AnyDecimal)
			return roundDecimal(c, int(c.Const(1).Int()), mode)
		}
		if c.Name != "ceiling" {
			c.Shown = strings.ToUpper(c.Name)
		}
		switch t := c.Type(0); {
		case t.IsIntegral():
			return c.To(c.Args[0], types.BigInt)
		case t.Kind == types.KindDecimal && t.Scale == 0:
			return c.Args[0]
		case t.Kind == types.KindDecimal:
			return roundDecimal(c, 0, mode)
		}
		return fn.Map1(func(x float64) int64 { return cast.Saturate(f(x)) })(c)
	}
}
