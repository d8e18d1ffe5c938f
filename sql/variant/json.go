package variant

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"

	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
)

// AppendJSON appends v as compact JSON, with timestamps in the zone.
func (v Value) AppendJSON(dst []byte, zone datetime.Zone) []byte {
	if !v.IsObject() && !v.IsArray() {
		return v.appendScalar(dst, zone)
	}
	brackets := "[]"
	if v.IsObject() {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range v.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.IsObject() {
			dst = append(AppendQuoted(dst, v.Key(i)), ':')
		}
		dst = v.At(i).AppendJSON(dst, zone)
	}
	return append(dst, brackets[1])
}

func (v Value) appendScalar(dst []byte, zone datetime.Zone) []byte {
	switch t, x := v.Scalar(); t.Kind {
	case types.KindVoid:
		return append(dst, "null"...)
	case types.KindBoolean:
		return strconv.AppendBool(dst, x.Bool())
	case types.KindBigInt, types.KindDecimal:
		return decimal.Append(dst, x.Decimal(), t.Scale)
	case types.KindFloat, types.KindDouble:
		return AppendFloat(dst, x.Float(), t)
	case types.KindString:
		return AppendQuoted(dst, x.Str())
	case types.KindBinary:
		dst = base64.StdEncoding.AppendEncode(append(dst, '"'), []byte(x.Str()))
	case types.KindDate:
		dst = datetime.AppendDate(append(dst, '"'), int32(x.Int()))
	case types.KindTimestampNTZ:
		dst = datetime.AppendTimestamp(append(dst, '"'), x.Int())
	default:
		minutes, sign := zone.Offset(x.Int())/datetime.Minute, '+'
		if minutes < 0 {
			minutes, sign = -minutes, '-'
		}
		dst = fmt.Appendf(datetime.AppendTimestamp(append(dst, '"'), zone.Wall(x.Int())), "%c%02d:%02d", sign, minutes/60, minutes%60)
	}
	return append(dst, '"')
}

// AppendFloat appends a FLOAT or DOUBLE as Spark's JSON has it: in quotes if it is not finite.
func AppendFloat(dst []byte, f float64, t *types.Type) []byte {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(types.AppendFloat(append(dst, '"'), f, 64), '"')
	case t.Kind == types.KindFloat:
		return types.AppendFloat(dst, f, 32)
	}
	return types.AppendFloat(dst, f, 64)
}

var shortEscapes = [128]byte{'"': '"', '\\': '\\', '\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r'}

// AppendQuoted appends a JSON string with exactly the escapes that Spark writes, which encoding/json does not.
func AppendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c < 128 && shortEscapes[c] != 0:
			dst = append(dst, '\\', shortEscapes[c])
		case c < ' ':
			dst = fmt.Appendf(dst, `\u%04X`, c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
