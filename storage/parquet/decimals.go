package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/types"
)

func (l *leaf) toDecimal(to *types.Type) conversion {
	scale := l.natural.Scale
	asStored := l.natural.Kind == types.KindDecimal && scale == to.Scale && !l.unsigned
	switch {
	case asStored && l.physical == format.Int64:
		return nil
	case asStored && l.physical == format.Int32:
		return resized
	}
	return func(raw, out *vector.Vector) error {
		if asStored && l.physical == format.FixedLenByteArray && fixedDecimals(raw, l.length, out) {
			return nil
		}
		out.Reset()
		for i := range raw.Len() {
			d, ok := l.unscaled(raw, i), true
			if scale != to.Scale {
				d, ok = decimal.Rescale(d, scale, to.Scale, decimal.HalfUp)
			}
			if !ok || !d.Fits(to.Precision) {
				return fmt.Errorf("its column %s holds a value that does not fit %s", l.name, to)
			}
			out.AppendDecimal(d)
		}
		return nil
	}
}

// fixedDecimals converts big-endian values of one length. It reports false if some may not fit out's type.
func fixedDecimals(raw *vector.Vector, length int, out *vector.Vector) bool {
	if length < 1 || length > 16 || len(raw.Data) != length*raw.Len() {
		return false
	}
	raw.Reserve(0, len(raw.Data)+8) // a word is read at each value, however short
	data, values := raw.Data[:len(raw.Data)+8], vector.Resize[int64](out, raw.Len())
	tail, shift := max(0, length-8), uint(-8*length)&63
	var magnitude int64
	for i := range values {
		x := int64(binary.BigEndian.Uint64(data[i*length:])) >> shift
		if high := x; tail > 0 {
			if x = int64(binary.BigEndian.Uint64(data[i*length+tail:])); high != x>>63 {
				return wideDecimals(data, length, out)
			}
		}
		values[i], magnitude = x, max(magnitude, x^x>>63)
	}
	return decimal.FromInt64(^magnitude).Fits(out.Type.Precision)
}

func wideDecimals(data []byte, length int, out *vector.Vector) bool {
	n := out.Len()
	out.Truncate(0)
	out.Widen()
	out.Reserve(n, 0)
	values, shift := vector.Resize[decimal.Int128](out, n), uint(-8*length)&63
	var magnitude int64
	for i := range values {
		high := int64(binary.BigEndian.Uint64(data[i*length:])) >> shift
		values[i], magnitude = decimal.Int128{Hi: high, Lo: binary.BigEndian.Uint64(data[(i+1)*length-8:])}, max(magnitude, high^high>>63)
	}
	return decimal.Int128{Hi: ^magnitude}.Fits(out.Type.Precision)
}

func (l *leaf) unscaled(raw *vector.Vector, i int) (d decimal.Int128) {
	switch {
	case l.unsigned && l.physical == format.Int32:
		return decimal.Int128{Lo: uint64(uint32(raw.Int(i)))}
	case l.unsigned:
		return decimal.Int128{Lo: uint64(raw.Int(i))}
	case raw.Width() > 0:
		return decimal.FromInt64(raw.Int(i))
	}
	var padded [16]byte
	bigEndian := raw.Str(i)
	if bigEndian != "" && bigEndian[0] >= 0x80 {
		padded = [16]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}
	}
	size := min(len(bigEndian), len(padded))
	copy(padded[len(padded)-size:], bigEndian[len(bigEndian)-size:])
	return decimal.Int128{Hi: int64(binary.BigEndian.Uint64(padded[:])), Lo: binary.BigEndian.Uint64(padded[8:])}
}
