package numeric

import "math"

// Go's Pow and Exp are off by up to several units in the last place, where Java's are nearly always the closest
// DOUBLE. One step of Newton's method, on a logarithm of twice the precision, makes up the difference.

// wide is the sum of two numbers, of which the second is within the rounding error of the first.
type wide struct{ hi, lo float64 }

func (a wide) plus(b wide) wide {
	sum := a.hi + b.hi
	part := sum - a.hi
	return normal(sum, (a.hi-(sum-part))+(b.hi-part)+a.lo+b.lo)
}

func (a wide) times(b wide) wide {
	product := float64(a.hi * b.hi) // the conversion forbids fusing
	return normal(product, math.FMA(a.hi, b.hi, -product)+a.hi*b.lo+a.lo*b.hi)
}

func normal(large, small float64) wide {
	sum := large + small
	return wide{sum, small - (sum - large)}
}

const (
	ln2High       = 0x1.62e42fefa39efp-1
	twoThirdsHigh = 0x1.5555555555555p-1
)

// wideLog sums the series of 2·atanh((m-1)/(m+1)) for the mantissa m of a positive number.
func wideLog(x float64) wide {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	divisor := wide{hi: m}.plus(wide{hi: 1})
	s := wide{hi: (m - 1) / divisor.hi}
	s.lo = (math.FMA(-s.hi, divisor.hi, m-1) - s.hi*divisor.lo) / divisor.hi
	square, tail := s.times(s), 0.0
	for k := 27.0; k >= 5; k -= 2 {
		tail = (tail + 2/k) * square.hi
	}
	series := wide{twoThirdsHigh, 2.0/3 - twoThirdsHigh}.plus(wide{hi: tail}).times(square).plus(wide{hi: 2}).times(s)
	return wide{ln2High, math.Ln2 - ln2High}.times(wide{hi: float64(exponent)}).plus(series)
}

// refined corrects an estimate of a number whose logarithm is known.
func refined(estimate float64, logarithm wide) float64 {
	size := math.Abs(estimate)
	if !(size > 0x1p-1000 && size < 0x1p1023) {
		return estimate
	}
	own := wideLog(size)
	return math.FMA(estimate, logarithm.plus(wide{-own.hi, -own.lo}).hi, estimate)
}

func exactPow(x, y float64) float64 {
	if y == 2 || y == 0.5 || y == 0 || x == 0 || math.Abs(y) > 0x1p900 || math.IsInf(x, 0) {
		return math.Pow(x, y)
	}
	return refined(math.Pow(x, y), wideLog(math.Abs(x)).times(wide{hi: y}))
}

func exactExp(x float64) float64 { return refined(math.Exp(x), wide{hi: x}) }

// exactLog10 is whole for each power of ten.
func exactLog10(x float64) float64 {
	if math.IsInf(x, 0) || !(x > 0) {
		return math.Log10(x)
	}
	const high = 0x1.bcb7b1526e50ep-2
	return wideLog(x).times(wide{high, math.Log10E - high}).hi
}
