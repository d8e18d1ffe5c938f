// Package decimal is the 128-bit integer arithmetic behind DECIMAL. A decimal is its
// unscaled digits; the scale belongs to the type.
package decimal

import "math/bits"

// Int128 is a signed integer in two's complement, laid out as Arrow's decimal128.
type Int128 struct {
	Lo uint64
	Hi int64
}

// FromInt64 widens i.
func FromInt64(i int64) Int128 { return Int128{Lo: uint64(i), Hi: i >> 63} }

// IsInt64 reports whether int64(a.Lo) is all of a.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// IsZero reports whether a is 0.
func (a Int128) IsZero() bool { return a == Int128{} }

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Cmp(b Int128) int { return a.exceeds(b) - b.exceeds(a) }

// exceeds returns 1 or 0, with no branch on the data.
func (a Int128) exceeds(b Int128) int {
	_, borrow := bits.Sub64(b.Lo, a.Lo, 0)
	_, borrow = bits.Sub64(uint64(b.Hi)^1<<63, uint64(a.Hi)^1<<63, borrow)
	return int(borrow)
}

// Add returns a + b, wrapping around.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return Int128{Lo: lo, Hi: a.Hi + b.Hi + int64(carry)}
}

// Sub returns a - b, wrapping around.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return Int128{Lo: lo, Hi: a.Hi - b.Hi - int64(borrow)}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns a's magnitude.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}
