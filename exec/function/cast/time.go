package cast

import (
	"math"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/types"
)

func (k caster) datetime(from, to *types.Type) Converter {
	switch {
	case from.IsDatetime() && to.IsDatetime():
		return k.betweenDatetimes
	case from.Kind == types.KindDate:
		return func(*vector.Vector, vector.Cell) error { return function.ErrNull }
	case from.Kind == types.KindTimestamp:
		return k.fromTimestamp
	case to.Kind == types.KindTimestamp:
		return k.toTimestamp
	}
	return nil
}

func (k caster) betweenDatetimes(out *vector.Vector, c vector.Cell) error {
	var ok bool
	x := c.Int()
	switch c.Type().Kind {
	case types.KindDate:
		if x, ok = datetime.Join(x, 0); !ok {
			return errOverflow
		}
	case types.KindTimestamp:
		x = k.zone.Wall(x)
	}
	switch out.Type.Kind {
	case types.KindDate:
		x = datetime.FloorDiv(x, datetime.Day)
	case types.KindTimestamp:
		x = k.zone.Instant(x)
	}
	return putInt(out, x)
}

// fromTimestamp counts seconds from the epoch.
func (k caster) fromTimestamp(out *vector.Vector, c vector.Cell) error {
	if out.Type.IsIntegral() {
		return putInt(out, datetime.FloorDiv(c.Int(), datetime.Second))
	}
	return k.putFloat(out, float64(c.Int())/1e6)
}

func (k caster) toTimestamp(out *vector.Vector, c vector.Cell) error {
	switch from := c.Type(); {
	case from.Kind == types.KindBoolean:
		return putInt(out, c.Int())
	case from.IsFloating():
		f := c.Float()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return errInvalid
		}
		if k.mode != plan.CastLegacy && math.Abs(f*1e6) > 1<<63 {
			return errOverflow
		}
		return putInt(out, Saturate(f*1e6))
	case from.Kind == types.KindDecimal:
		micros, _ := decimal.Rescale(c.Decimal(), from.Scale, 6, decimal.Truncate)
		return putInt(out, int64(micros.Lo))
	}
	micros, ok := datetime.MulExact(c.Int(), datetime.Second)
	if !ok {
		micros = math.MaxInt64 ^ c.Int()>>63
	}
	return putInt(out, micros)
}

// interval converts ANSI intervals. As a number, one counts its last unit.
func (k caster) interval(from, to *types.Type) Converter {
	if !from.IsANSIInterval() {
		unit := decimal.FromInt64(datetime.UnitLength(to.End))
		return func(out *vector.Vector, c vector.Cell) error {
			x, ok := decimal.Multiply(exact(c), from.Scale, unit, 0, 0)
			if to.End != types.Second && x.IsInt64() {
				x = decimal.FromInt64(int64(x.Lo) - int64(x.Lo)%int64(unit.Lo))
			}
			return putExact(out, x, ok)
		}
	}
	return func(out *vector.Vector, c vector.Cell) error {
		switch x := c.Int(); {
		case to.IsANSIInterval() && to.End == types.Second:
			return putInt(out, x)
		case to.IsANSIInterval():
			return putInt(out, x-x%datetime.UnitLength(to.End))
		case to.IsIntegral():
			return putInt(out, x/datetime.UnitLength(from.End))
		case from.End == types.Second:
			return putDecimal(out, decimal.FromInt64(x), 6)
		default:
			return putDecimal(out, decimal.FromInt64(x/datetime.UnitLength(from.End)), 0)
		}
	}
}
