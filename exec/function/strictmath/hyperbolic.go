package strictmath

import "math"

// flatFrom is where e^-x is lost beside e^x.
const flatFrom = 22

// halfExp is e^x / 2, which is finite a little further than e^x.
func halfExp(x float64) float64 {
	if head(x) < 0x1.62e42p9 {
		return 0.5 * Exp(x)
	}
	root := Exp(0.5 * x)
	return 0.5 * root * root
}

// Sinh is the hyperbolic sine.
func Sinh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size < 0x1p-28:
		return x
	case size >= flatFrom:
		return math.Copysign(halfExp(size), x)
	}
	t := math.Expm1(size)
	if size < 1 {
		return math.Copysign(0.5, x) * (mul(2, t) - t*t/(t+1))
	}
	return math.Copysign(0.5, x) * (t + t/(t+1))
}

// Cosh is the hyperbolic cosine.
func Cosh(x float64) float64 {
	switch size := math.Abs(x); {
	case head(size) < 0x1.62e43p-2:
		t := math.Expm1(size)
		return 1 + t*t/(2*(1+t))
	case size < flatFrom:
		t := Exp(size)
		return mul(0.5, t) + 0.5/t
	default:
		return halfExp(size)
	}
}

// Tanh is the hyperbolic tangent.
func Tanh(x float64) float64 {
	switch size := math.Abs(x); {
	case size >= flatFrom:
		return math.Copysign(1, x)
	case size >= 1:
		return math.Copysign(1-2/(math.Expm1(2*size)+2), x)
	default:
		t := math.Expm1(-2 * size)
		return math.Copysign(t/(t+2), x)
	}
}
