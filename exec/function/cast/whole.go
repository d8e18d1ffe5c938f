package cast

import (
	"math"
	"slices"

	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
)

// A loop converts a whole vector. It reports false if some row needs the general path.
type loop func(out, src *vector.Vector, n int) bool

// wholeVector returns the loop for the usual casts between numbers and between times, or nil.
func (k caster) wholeVector(from, to *types.Type) loop {
	switch {
	case from.Equal(to) || isText(from) && isText(to):
		return func(out, src *vector.Vector, n int) bool {
			out.Take(src, vector.Identity(n))
			return true
		}
	case from.IsDatetime() && from.Kind != types.KindDate && to.IsDatetime():
		return k.fromInstants
	case from.Kind == types.KindDouble && to.Kind == types.KindDecimal:
		return doublesToDecimals
	case from.Kind == types.KindDecimal && to.Kind == types.KindDouble && from.Scale <= 22:
		return decimalsToDoubles
	case to.Kind == types.KindDecimal && (from.IsIntegral() || from.Kind == types.KindDecimal):
		if up := to.Scale - from.Scale; up >= 0 && up <= min(18, to.Precision) {
			return toDecimals
		} else if up < 0 {
			return shortenDecimals
		}
	case to.IsIntegral() && (from.Kind == types.KindDecimal || from.Kind == types.KindDouble || from.IsIntegral() && from.Kind > to.Kind):
		return map[types.Kind]loop{
			types.KindTinyInt: narrow[int8], types.KindSmallInt: narrow[int16], types.KindInt: narrow[int32], types.KindBigInt: narrow[int64],
		}[to.Kind]
	case from.IsNumeric() && to.IsNumeric() && from.Kind < to.Kind && to.Kind != types.KindDecimal:
		return map[types.Kind]loop{
			types.KindSmallInt: widen[int16], types.KindInt: widen[int32], types.KindBigInt: widen[int64],
			types.KindFloat: widen[float32], types.KindDouble: widen[float64],
		}[to.Kind]
	}
	return nil
}

func widen[T vector.Number](out, src *vector.Vector, n int) bool {
	out.Nulls.Union(src.Nulls)
	to := vector.Resize[T](out, n)
	switch src.Type.Kind {
	case types.KindTinyInt:
		convertAll(to, vector.Values[int8](src))
	case types.KindSmallInt:
		convertAll(to, vector.Values[int16](src))
	case types.KindInt:
		convertAll(to, vector.Values[int32](src))
	case types.KindFloat:
		convertAll(to, vector.Values[float32](src))
	default:
		convertAll(to, vector.Values[int64](src))
	}
	return true
}

func convertAll[T, F vector.Number](to []T, from []F) {
	for i, x := range from[:len(to)] {
		to[i] = T(x)
	}
}

func toDecimals(out, src *vector.Vector, n int) bool {
	if src.Wide {
		return false
	}
	widen[int64](out, src, n)
	up := out.Type.Scale - src.Type.Scale
	if up == 0 && coerce.CanUpCast(src.Type, out.Type) {
		return true
	}
	factor, limit := int64(decimal.Pow10(up).Lo), int64(decimal.Pow10(min(out.Type.Precision, 18)-up).Lo)-1
	var outside int64
	values := vector.Values[int64](out)
	for i, x := range values {
		outside |= (limit - x) | (limit + x)
		values[i] = x * factor
	}
	return outside >= 0
}

// shorten sets rs to the values of src at a smaller scale.
func shorten(rs []int64, src *vector.Vector, scale int, mode decimal.Rounding) bool {
	if src.Wide {
		return decimal.ShortenWide(rs, vector.Values[decimal.Int128](src), src.Type.Scale-scale, mode)
	}
	return decimal.Shorten(rs, vector.Values[int64](src), src.Type.Scale-scale, mode)
}

func shortenDecimals(out, src *vector.Vector, n int) bool {
	out.Nulls.Union(src.Nulls)
	values, limit := vector.Resize[int64](out, n), int64(decimal.Pow10(min(out.Type.Precision, 18)).Lo)
	return shorten(values, src, out.Type.Scale, decimal.HalfUp) && !slices.ContainsFunc(values, func(x int64) bool { return x >= limit || x <= -limit })
}

// narrow drops the fractions of numbers that all fit T.
func narrow[T vector.Integer](out, src *vector.Vector, n int) bool {
	out.Nulls.Union(src.Nulls)
	if src.Type.Kind != types.KindDouble && src.Type.Scale == 0 {
		return src.Width() == 8 && narrowWords[T](out, vector.Values[int64](src)[:n])
	}
	var local [vector.Size]int64
	words := vector.Sized(local[:0], n)
	if src.Type.Kind == types.KindDouble {
		for i, x := range vector.Values[float64](src)[:n] {
			if words[i] = int64(x); !(math.Abs(x) < 1<<62) {
				return false
			}
		}
	} else if !shorten(words, src, 0, decimal.Truncate) {
		return false
	}
	return narrowWords[T](out, words)
}

func narrowWords[T vector.Integer](out *vector.Vector, words []int64) bool {
	var lost int64
	to := vector.Resize[T](out, len(words))
	for i, x := range words {
		to[i], lost = T(x), lost|(int64(T(x))^x)
	}
	return lost == 0
}

func doublesToDecimals(out, src *vector.Vector, n int) bool {
	out.Nulls.Union(src.Nulls)
	to, limit := vector.Resize[int64](out, n), int64(decimal.Pow10(min(out.Type.Precision, 18)).Lo)
	for i, f := range vector.Values[float64](src)[:n] {
		x, ok := decimal.FromFloat(f, out.Type.Scale)
		if to[i] = int64(x.Lo); !ok || !x.IsInt64() || to[i] >= limit || to[i] <= -limit {
			return false
		}
	}
	return true
}

// fromInstants converts timestamps of either kind to the other, or to dates.
func (k caster) fromInstants(out, src *vector.Vector, n int) bool {
	out.Nulls.Union(src.Nulls)
	zone, times := k.zone, vector.Values[int64](src)[:n]
	switch out.Type.Kind {
	case types.KindDate:
		if src.Type.Kind == types.KindTimestampNTZ {
			zone = datetime.Zone{}
		}
		days := vector.Resize[int32](out, n)
		for i, x := range times {
			days[i] = zone.Date(x)
		}
	case types.KindTimestamp:
		instants := vector.Resize[int64](out, n)
		for i, x := range times {
			instants[i] = zone.Instant(x)
		}
	default:
		walls := vector.Resize[int64](out, n)
		for i, x := range times {
			walls[i] = zone.Wall(x)
		}
	}
	return true
}

func decimalsToDoubles(out, src *vector.Vector, n int) bool {
	if src.Wide {
		return false
	}
	out.Nulls.Union(src.Nulls)
	to, divisor := vector.Resize[float64](out, n), math.Pow10(src.Type.Scale)
	var bits int64
	for i, x := range vector.Values[int64](src)[:len(to)] {
		bits |= x ^ x>>63
		to[i] = float64(x) / divisor
	}
	return bits < 1<<53
}
