package cast

import (
	"math"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/types"
)

// Saturate converts as Java's (long) does: NaN is 0, and what is too large is the nearest.
func Saturate(f float64) int64 {
	switch {
	case f >= 1<<63:
		return math.MaxInt64
	case f <= -1<<63:
		return math.MinInt64
	case math.IsNaN(f):
		return 0
	}
	return int64(f)
}

// putInt appends x if the vector's width holds it.
func putInt(out *vector.Vector, x int64) error {
	if spare := 64 - 8*out.Width(); x<<spare>>spare != x {
		return errOverflow
	}
	out.AppendInt(x)
	return nil
}

func putExact(out *vector.Vector, x decimal.Int128, ok bool) error {
	if !ok || !x.IsInt64() {
		return errOverflow
	}
	return putInt(out, int64(x.Lo))
}

func putDecimal(out *vector.Vector, x decimal.Int128, scale int) error {
	x, ok := decimal.Rescale(x, scale, out.Type.Scale, decimal.HalfUp)
	if !ok || !x.Fits(out.Type.Precision) {
		return errOverflow
	}
	out.AppendDecimal(x)
	return nil
}

// exact returns the digits of a boolean, an integer or a decimal, whose scale is its type's.
func exact(c vector.Cell) decimal.Int128 {
	if c.Type().Kind == types.KindDecimal {
		return c.Decimal()
	}
	return decimal.FromInt64(c.Int())
}

// number converts between booleans and numbers, and from integers to their bytes.
func (k caster) number(from, to *types.Type) Converter {
	switch {
	case !from.IsNumeric() && from.Kind != types.KindBoolean:
		return nil
	case from.IsFloating():
		return func(out *vector.Vector, c vector.Cell) error { return k.putFloat(out, c.Float()) }
	case to.Kind == types.KindBinary:
		return func(out *vector.Vector, c vector.Cell) error {
			for shift := 8 * (c.Vec.Width() - 1); shift >= 0; shift -= 8 {
				out.Data = append(out.Data, byte(c.Int()>>shift))
			}
			out.EndRow()
			return nil
		}
	}
	return func(out *vector.Vector, c vector.Cell) error {
		switch x := exact(c); {
		case to.Kind == types.KindBoolean:
			vector.Append(out, !x.IsZero())
		case to.Kind == types.KindDecimal:
			return putDecimal(out, x, from.Scale)
		case to.IsFloating():
			out.AppendFloat(decimal.Float(x, from.Scale, 8*out.Width()))
		case k.mode == plan.CastLegacy:
			out.AppendInt(decimal.Wrap(x, from.Scale))
		default:
			whole, ok := decimal.Rescale(x, from.Scale, 0, decimal.Truncate)
			return putExact(out, whole, ok)
		}
		return nil
	}
}

func (k caster) putFloat(out *vector.Vector, f float64) error {
	switch to := out.Type; {
	case to.Kind == types.KindBoolean:
		vector.Append(out, f != 0)
	case to.IsFloating():
		out.AppendFloat(f)
	case to.Kind == types.KindDecimal:
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return function.ErrNull
		}
		x, ok := decimal.FromFloat(f, to.Scale)
		if !ok {
			return errOverflow
		}
		return putDecimal(out, x, to.Scale)
	case k.mode != plan.CastLegacy:
		if !(math.Abs(f) <= 1<<63) {
			return errOverflow
		}
		return putInt(out, Saturate(f))
	case out.Width() == 8:
		out.AppendInt(Saturate(f))
	default:
		out.AppendInt(min(max(Saturate(f), math.MinInt32), math.MaxInt32))
	}
	return nil
}
