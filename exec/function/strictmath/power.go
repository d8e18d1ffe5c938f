package strictmath

import "math"

// curvature returns e^r - 1 - r, for r within ln(2)/2 of 0.
func curvature(r float64) float64 {
	r2 := r * r
	// The series is for (r·coth(r/2) - 2) / r².
	c := r - mul(r2, quadratic(r2, 1.66666666666666019037e-01, -2.77777777770155933842e-03,
		quadratic(r2, 6.61375632143793436117e-05, -1.65339022054652515390e-06, 4.13813679705723846039e-08)))
	return r * c / (2 - c)
}

// Exp is e to the power x.
func Exp(x float64) float64 {
	switch size := math.Abs(x); {
	case x > 7.09782712893383973096e+02:
		return math.Inf(1)
	case x < -7.45133219101941108420e+02:
		return 0
	case size < 0x1p-28 || math.IsNaN(x):
		return 1 + x
	case head(size) <= 0x1.62e42p-2:
		return 1 + (x + curvature(x))
	}
	e := int(mul(math.Log2E, x) + math.Copysign(0.5, x))
	hi, lo := x-mul(float64(e), ln2Hi), mul(float64(e), ln2Lo)
	return scale(1-(lo-curvature(hi-lo)-hi), e)
}

// Pow is x to the power y. Unlike Go's, no power of 1 to NaN or infinity is a number.
func Pow(x, y float64) float64 {
	size := math.Abs(x)
	switch {
	case y == 2:
		return x * x
	case math.IsNaN(y) || size == 1 && math.IsInf(y, 0):
		return math.NaN()
	case y == -1:
		return 1 / x
	case y == 0 || y == 1 || y == 0.5 || math.IsInf(y, 0) || size == 1 || !positiveFinite(size) || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	log := log2(size)
	result := exp2(wide{mul(head(y), log.hi), mul(y-head(y), log.hi) + mul(y, log.lo)}, y*(log.hi+log.lo))
	if x < 0 && y/2 != math.Trunc(y/2) {
		return -result
	}
	return result
}

// wide is a number in two parts, for more precision than one has.
type wide struct{ hi, lo float64 }

// regrouped returns a + b with a head as its first part.
func regrouped(a, b float64) wide {
	hi := head(a + b)
	return wide{hi, b - (hi - a)}
}

// log2 sums 2·atanh((m-c)/(m+c)) for the mantissa m, about a centre c of 1 or 1.5.
func log2(x float64) wide {
	m, e := split(x)
	centre, ofCentre := 1.0, wide{}
	if head(m) >= 0x1.bb67ap0 { // √3
		m, e = mul(m, 0.5), e+1
	} else if head(m) > 0x1.3988ep0 { // √1.5
		centre, ofCentre = 1.5, wide{0x1.2b8034p-1, 1.35003920212974897128e-08}
	}

	above, inverse := m-centre, 1/(m+centre)
	s, below := mul(above, inverse), head(head(m)+centre)
	sHi := head(s)
	sLo := mul(inverse, above-mul(sHi, below)-mul(sHi, m-(below-centre)))

	s2, hi2 := s*s, mul(sHi, sHi)
	// A series for (3·atanh(s)/s - 3 - s²) / s⁴.
	terms := 5.99999999999994648725e-01 + mul(s2, quadratic(s2, 4.28571428578550184252e-01, 3.33333329818377432918e-01,
		quadratic(s2, 2.72728123808534006489e-01, 2.30660745775561754067e-01, 2.06975017800338417784e-01)))
	tail := mul(s2*s2, terms) + mul(sLo, sHi+s)
	series := head(3 + hi2 + tail)
	product := regrouped(mul(sHi, series), mul(sLo, series)+mul(tail-(series-3-hi2), s))

	const factor, factorHi, factorLo = 2 / (3 * math.Ln2), 0x1.ec709ep-1, -7.02846165095275826516e-09
	hi, lo := mul(factorHi, product.hi), mul(factorLo, product.hi)+mul(product.lo, factor)+ofCentre.lo
	sum := head(hi + lo + ofCentre.hi + float64(e))
	return wide{sum, lo - (sum - float64(e) - ofCentre.hi - hi)}
}

// exp2 also takes its argument roughly, since the parts of a vast one may not be finite.
func exp2(x wide, roughly float64) float64 {
	if math.Abs(roughly) > 1100 {
		return math.Exp2(roughly)
	}
	e := 0.0
	if lead := head(x.hi + x.lo); math.Abs(lead) > 0.5 {
		e = math.Round(lead)
	}
	const twoHi, twoLo = 0x1.62e43p-1, -1.90465429995776804525e-09
	fraction := regrouped(x.hi-e, x.lo)
	hi, lo := mul(fraction.hi, twoHi), mul(fraction.lo, math.Ln2)+mul(fraction.hi, twoLo)
	r := hi + lo
	lost := lo - (r - hi)
	return scale(1+(r+(curvature(r)+(lost+mul(r, lost)))), int(e))
}
