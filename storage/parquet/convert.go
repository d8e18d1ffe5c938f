package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/types"
	"skep/storage"
)

// conversion fills an empty vector, of the type that the query reads, with a leaf's decoded values.
// It is nil where the two are laid out alike.
type conversion func(raw, out *vector.Vector) error

const (
	microsPerDay   = 24 * int64(time.Hour/time.Microsecond)
	julianEpochDay = 2440588
)

// plainConversion allows what Spark's reader does, unless that would change a value.
func (l *leaf) plainConversion(to *types.Type) (conversion, error) {
	from, raw := l.natural, rawTypes[l.physical]
	switch {
	case from == nil:
	case to.Kind == types.KindVoid:
		return func(_, _ *vector.Vector) error {
			return &storage.MismatchError{Column: l.name, Stored: l.String(), Wanted: to}
		}, nil // called only for a value
	case from.Kind == types.KindDecimal || from.IsIntegral() && to.Kind == types.KindDecimal:
		if to.Kind == types.KindDecimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale {
			return l.toDecimal(to), nil
		}
	case from.IsIntegral():
		return l.fromInteger(to)
	case from.Kind == types.KindDate && to.Kind == types.KindTimestampNTZ:
		return mapWords(func(days int64) int64 { return days * microsPerDay }), nil
	case from.IsDatetime() && to.IsIntegral() && to == raw: // the stored count, as of nanoseconds
		return nil, nil
	case from.Kind == types.KindTimestamp || from.Kind == types.KindTimestampNTZ:
		if to.Kind == types.KindTimestamp || to.Kind == types.KindTimestampNTZ {
			return l.toMicros(), nil
		}
	case from.IsFloating() && to.IsFloating() && to.Kind >= from.Kind && to != raw:
		return toFloat, nil
	case from.Kind == types.KindString && l.physical == format.FixedLenByteArray && l.length == 16 && to.Kind == types.KindString:
		return uuidText, nil
	case from.Kind == to.Kind, raw == types.Binary && !from.IsFloating() && (to.Kind == types.KindString || to.Kind == types.KindBinary):
		return nil, nil
	}
	return nil, &storage.MismatchError{Column: l.name, Stored: l.String(), Wanted: to}
}

func (l *leaf) fromInteger(to *types.Type) (conversion, error) {
	raw := rawTypes[l.physical]
	switch {
	case to.Kind == types.KindDouble && l.physical == format.Int32 && !l.unsigned:
		return toFloat, nil
	case !to.IsCounted() || to.IsDatetime() && to.Kind != types.KindDate:
	case l.unsigned && l.natural.Kind <= to.Kind && to.Kind == types.KindBigInt:
		return mapWords(func(x int64) int64 { return int64(uint32(x)) }), nil
	case !l.unsigned && vector.WidthOf(to) == vector.WidthOf(raw):
		return nil, nil
	case (l.physical == format.Int32 || l.unsigned) && to.IsIntegral() && l.natural.Kind <= to.Kind:
		return resized, nil
	case l.physical == format.Int32 && !l.unsigned && to.IsIntegral():
		return l.narrowed, nil
	}
	return nil, &storage.MismatchError{Column: l.name, Stored: l.String(), Wanted: to}
}

// narrowed reads TINYINT and SMALLINT of the writers that store them as a bare INT32. Spark wraps a value that is too large.
func (l *leaf) narrowed(raw, out *vector.Vector) error {
	limit := int32(1) << (8*out.Width() - 1)
	if slices.ContainsFunc(vector.Values[int32](raw), func(x int32) bool { return x < -limit || x >= limit }) {
		return &storage.MismatchError{Column: l.name, Stored: l.String(), Wanted: out.Type}
	}
	return resized(raw, out)
}

// resized keeps integers as they are, in another width.
func resized(raw, out *vector.Vector) error {
	switch {
	case raw.Width() == out.Width():
		out.SetLen(raw.Len())
		copy(out.Data, raw.Data)
	case raw.Width() == 8:
		for _, x := range vector.Values[int64](raw) {
			out.AppendInt(x)
		}
	case out.Width() == 1:
		fromInt32[int8](raw, out)
	case out.Width() == 2:
		fromInt32[int16](raw, out)
	default:
		fromInt32[int64](raw, out)
	}
	return nil
}

func fromInt32[T vector.Integer](raw, out *vector.Vector) {
	values := vector.Resize[T](out, raw.Len())
	for i, x := range vector.Values[int32](raw)[:len(values)] {
		values[i] = T(x)
	}
}

// mapWords converts to a type of 64 bits.
func mapWords(f func(int64) int64) conversion {
	return func(raw, out *vector.Vector) error {
		err := resized(raw, out)
		words := vector.Values[int64](out)
		for i, x := range words {
			words[i] = f(x)
		}
		return err
	}
}

func toFloat(raw, out *vector.Vector) error {
	for i := range raw.Len() {
		switch raw.Type.Kind {
		case types.KindBinary:
			out.AppendFloat(halfFloat(binary.LittleEndian.Uint16(vector.Bytes(raw.Str(i)))))
		case types.KindInt:
			out.AppendFloat(float64(raw.Int(i)))
		default:
			out.AppendFloat(raw.Float(i))
		}
	}
	return nil
}

func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	magnitude := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		magnitude = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		magnitude = math.Inf(1)
	case exponent == 31:
		return math.NaN()
	}
	return math.Copysign(magnitude, float64(int16(bits)))
}

func uuidText(raw, out *vector.Vector) error {
	for i := range raw.Len() {
		out.AppendStr(uuid.UUID(vector.Bytes(raw.Str(i))).String())
	}
	return nil
}

func (l *leaf) toMicros() conversion {
	switch {
	case l.physical == format.Int96:
		return func(raw, out *vector.Vector) error {
			micros := vector.Resize[int64](out, raw.Len())
			for i := range micros {
				b := raw.Data[12*i:][:12]
				day, nanos := int64(int32(binary.LittleEndian.Uint32(b[8:]))), int64(binary.LittleEndian.Uint64(b))
				micros[i] = (day-julianEpochDay)*microsPerDay + nanos/1000
			}
			return nil
		}
	case l.unit == time.Millisecond:
		return mapWords(func(millis int64) int64 { return millis * 1000 })
	case l.unit == time.Nanosecond:
		return mapWords(func(nanos int64) int64 { return datetime.FloorDiv(nanos, 1000) })
	}
	return nil
}
