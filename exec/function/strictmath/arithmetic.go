// Package strictmath gives the results of Java's StrictMath, which Spark calls, to the last bit.
//
// Java defines them by the methods of Sun's fdlibm 5.3, whose coefficients and order of roundings are therefore followed here.
// They are not always the closest DOUBLE: exp(1) is 2.7182818284590455.
package strictmath

import "math"

// mul rounds its product, which a compiler would otherwise fuse with an addition on some processors.
func mul(a, b float64) float64 { return float64(a * b) }

// quadratic is a + bx + cx². Another in c's place makes a longer polynomial.
func quadratic(x, a, b, c float64) float64 { return a + mul(x, b+mul(x, c)) }

// head keeps the first 21 bits of x, so that the product of two heads is exact. The methods choose their cases by it too.
func head(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ (1<<32 - 1)) }

// split returns m from 1 to under 2, and e, such that a positive finite x is m·2^e.
func split(x float64) (m float64, e int) {
	if x < 0x1p-1022 {
		x, e = x*0x1p54, -54
	}
	bits := math.Float64bits(x)
	return math.Float64frombits(bits&(1<<52-1) | 1023<<52), e + int(bits>>52) - 1023
}

// scale is math.Ldexp, without its cost in the usual range.
func scale(x float64, e int) float64 {
	if e < -1000 || e > 1000 {
		return math.Ldexp(x, e)
	}
	return mul(x, math.Float64frombits(uint64(e+1023)<<52))
}

func positiveFinite(x float64) bool { return x > 0 && x <= math.MaxFloat64 }
