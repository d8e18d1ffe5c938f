package decimal

import (
	"math/bits"
	"strconv"
)

// Append appends a as plain text with scale digits after the point: 1.50, 0.0000001000.
func Append(dst []byte, a Int128, scale int) []byte {
	if a.Hi < 0 {
		dst = append(dst, '-')
	}
	var buf [40]byte
	digits := appendMagnitude(buf[:0], a.Abs())
	if scale == 0 {
		return append(dst, digits...)
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst = append(append(dst, digits[:whole]...), '.')
		return append(dst, digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func appendMagnitude(dst []byte, a Int128) []byte {
	if a.Hi == 0 {
		return strconv.AppendUint(dst, a.Lo, 10)
	}
	high, low := bits.Div64(uint64(a.Hi), a.Lo, 1e19)
	dst = strconv.AppendUint(dst, high, 10)
	var tail [19]byte
	for i := len(tail) - 1; i >= 0; i-- {
		tail[i] = '0' + byte(low%10)
		low /= 10
	}
	return append(dst, tail[:]...)
}
