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
	if a = a.Abs(); a.Hi == 0 && scale > 0 && scale <= 38 {
		return appendNarrow(dst, a.Lo, scale)
	}
	var buf [40]byte
	digits := appendMagnitude(buf[:0], a)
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

// appendNarrow writes the digits from the last, and so needs no second pass to place the point.
func appendNarrow(dst []byte, x uint64, scale int) []byte {
	var buf [41]byte
	i := len(buf)
	for range scale {
		i--
		buf[i], x = '0'+byte(x%10), x/10
	}
	i -= 2
	buf[i], buf[i+1], x = '0'+byte(x%10), '.', x/10
	for ; x > 0; x /= 10 {
		i--
		buf[i] = '0' + byte(x%10)
	}
	return append(dst, buf[i:]...)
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
