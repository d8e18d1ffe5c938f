package types

import (
	"bytes"
	"math"
	"strconv"
)

// AppendFloat appends f as Java prints a float (bits 32) or a double (bits 64): 1.0, 0.001, 1.0E7, NaN.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		start := len(dst)
		dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
		if bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], f, 'e', -1, bits)
	if bytes.IndexByte(text, '.') < 0 {
		// Java prints two digits at least, and the closest two: 4.9E-324, not 5.0E-324.
		text = strconv.AppendFloat(buf[:0], f, 'e', 1, bits)
	}
	digits, exponent, _ := bytes.Cut(text, []byte("e"))
	dst = append(append(dst, digits...), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}
