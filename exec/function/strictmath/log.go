package strictmath

import "math"

// ln 2 in two parts. The first has bits to spare, so its product with any exponent is exact.
const ln2Hi, ln2Lo = 0x1.62e42feep-1, 1.90821492927058770002e-10

// Log is the natural logarithm.
func Log(x float64) float64 {
	if !positiveFinite(x) {
		return math.Log(x)
	}
	m, e := split(x)
	lead := head(m)
	if lead >= 0x1.6a09cp0 { // about √2
		m, e = mul(m, 0.5), e+1
	}
	f, whole, rest := m-1, mul(float64(e), ln2Hi), mul(float64(e), ln2Lo)
	if lead == 1 || lead >= 0x1.ffffep0 {
		return whole - (mul(f*f, 0.5-mul(1.0/3, f)) - rest - f)
	}
	s := f / (2 + f)
	s2 := s * s
	s4 := s2 * s2
	// The odd and the even terms of a series in s² for (2·atanh(s) - 2s) / s.
	odd := 6.666666666666735130e-01 + mul(s4, quadratic(s4, 2.857142874366239149e-01, 1.818357216161805012e-01, 1.479819860511658591e-01))
	even := quadratic(s4, 3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01)
	series := mul(s2, odd) + mul(s4, even)
	if lead >= 0x1.6147ap0 && lead <= 0x1.6b851p0 { // f is at its largest
		half := mul(0.5*f, f)
		return whole - (half - (mul(s, half+series) + rest) - f)
	}
	return whole - (mul(s, f-series) - rest - f)
}

// Log10 is whole for each power of ten that a DOUBLE holds exactly.
func Log10(x float64) float64 {
	if !positiveFinite(x) {
		return math.Log(x)
	}
	const twoHi, twoLo = 0x1.34413509f6p-2, 3.69423907715893078616e-13
	m, e := split(x)
	if e < 0 {
		m, e = m/2, e+1
	}
	return mul(float64(e), twoLo) + mul(math.Log10E, Log(m)) + mul(float64(e), twoHi)
}
