package decimal

import (
	"cmp"
	"math/bits"
	"sort"
)

// MaxDigits is the most digits of a result. Operations report false for a longer one.
const MaxDigits = 38

var powers = func() (p [MaxDigits + 1]Int128) {
	p[0].Lo = 1
	for i := 1; i < len(p); i++ {
		hi, lo := bits.Mul64(p[i-1].Lo, 10)
		p[i] = Int128{Lo: lo, Hi: p[i-1].Hi*10 + int64(hi)}
	}
	return p
}()

// Pow10 returns 10^n, for n from 0 to 38. Up to 18, it is an int64.
func Pow10(n int) Int128 { return powers[n] }

// Fits reports whether a has at most that many digits.
func (a Int128) Fits(precision int) bool {
	m := a.Abs()
	return m.Hi >= 0 && m.Cmp(powers[precision]) < 0
}

// Digits counts a's digits. Zero has one.
func (a Int128) Digits() int { return max(1, sort.Search(len(powers), a.Fits)) }

// Sign returns -1, 0 or 1.
func (a Int128) Sign() int { return a.Cmp(Int128{}) }

// Product returns a * b, which always fits.
func Product(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
}

// Rounding says what becomes of dropped digits.
type Rounding uint8

// The roundings.
const (
	HalfUp Rounding = iota // a half goes away from zero
	HalfEven
	Floor
	Ceiling
	Truncate
)

// away reports whether an inexact magnitude grows. half compares the dropped part with a half.
func (mode Rounding) away(half int, negative, odd bool) bool {
	switch mode {
	case HalfUp:
		return half >= 0
	case HalfEven:
		return half > 0 || half == 0 && odd
	case Floor:
		return negative
	case Ceiling:
		return !negative
	}
	return false
}

// quotient divides by one word, which spares the usual values a wide intermediate.
func quotient(a Int128, d uint64, mode Rounding) (q Int128) {
	m := a.Abs()
	r := uint64(m.Hi)
	if r >= d {
		q.Hi, r = int64(r/d), r%d
	}
	if q.Lo, r = bits.Div64(r, m.Lo, d); r != 0 && mode.away(cmp.Compare(r, d-r), a.Hi < 0, q.Lo&1 == 1) {
		q = q.Add(Int128{Lo: 1})
	}
	if a.Hi < 0 {
		return q.Neg()
	}
	return q
}

// times reports whether the product has at most 126 bits. It then fits 38 digits, and the sum of two fits an Int128.
func (a Int128) times(word uint64) (Int128, bool) {
	m := a.Abs()
	carry, lo := bits.Mul64(m.Lo, word)
	over, hi := bits.Mul64(uint64(m.Hi), word)
	hi, carry = bits.Add64(hi, carry, 0)
	if m = (Int128{Lo: lo, Hi: int64(hi)}); a.Hi < 0 {
		m = m.Neg()
	}
	return m, over|carry|hi>>62 == 0
}

// Rescale moves a from one scale to another. Either may be negative.
func Rescale(a Int128, from, to int, mode Rounding) (Int128, bool) {
	if n := to - from; n < 0 && n >= -18 {
		return quotient(a, powers[-n].Lo, mode), true
	} else if n >= 0 && n <= 18 {
		if x, ok := a.times(powers[n].Lo); ok {
			return x, true
		}
	}
	return widen(a).shift(to-from, mode)
}

// Sum returns a + b at the given scale.
func Sum(a Int128, aScale int, b Int128, bScale, scale int) (Int128, bool) {
	common := max(aScale, bScale)
	if common-min(aScale, bScale) <= 18 {
		x, xFits := a.times(powers[common-aScale].Lo)
		if y, yFits := b.times(powers[common-bScale].Lo); xFits && yFits {
			return Rescale(x.Add(y), common, scale, HalfUp)
		}
	}
	x, _ := widen(a).timesPow10(common - aScale)
	y, _ := widen(b).timesPow10(common - bScale)
	return x.plus(y).shift(scale-common, HalfUp)
}

// Multiply returns a * b at the given scale.
func Multiply(a Int128, aScale int, b Int128, bScale, scale int) (Int128, bool) {
	if a.IsInt64() {
		a, b = b, a
	}
	if x, fits := a.times(b.Abs().Lo); fits && b.IsInt64() {
		if b.Hi < 0 {
			x = x.Neg()
		}
		return Rescale(x, aScale+bScale, scale, HalfUp)
	}
	return product(a, b).shift(scale-aScale-bScale, HalfUp)
}

// Divide returns a / b at the given scale. b is not zero.
func Divide(a Int128, aScale int, b Int128, bScale, scale int, mode Rounding) (Int128, bool) {
	n := scale - aScale + bScale
	if n >= 0 && n <= 2*18 && a.IsInt64() && b.IsInt64() {
		if x := Product(int64(a.Lo), int64(powers[n-min(n, 18)].Lo)); x.IsInt64() {
			return quotient(Product(int64(x.Lo), int64(powers[min(n, 18)].Lo)*(b.Hi|1)), b.Abs().Lo, mode), true
		}
	}
	x, ok := widen(a).timesPow10(n)
	if !ok {
		return Int128{}, false
	}
	x.neg = (a.Hi < 0) != (b.Hi < 0)
	if n >= 0 {
		return x.divideRounding(b.Abs(), mode).narrow()
	}
	x, _ = x.timesWord(100)
	x, r := x.divide(b.Abs())
	if !r.IsZero() {
		x.w[0] |= 1
	}
	return x.shift(n-2, mode)
}

// Remainder returns a % b, with a's sign, at the given scale. b is not zero.
func Remainder(a Int128, aScale int, b Int128, bScale, scale int) (Int128, bool) {
	common := max(aScale, bScale)
	x, _ := widen(a).timesPow10(common - aScale)
	if d, ok := Rescale(b.Abs(), bScale, common, HalfUp); ok { // or else it exceeds a
		_, r := x.divide(d)
		x.w = widen(r).w
	}
	return x.shift(scale-common, HalfUp)
}

// Wrap returns the low 64 bits of a's whole part.
func Wrap(a Int128, scale int) int64 {
	whole, _ := Rescale(a, scale, 0, Truncate)
	return int64(whole.Lo)
}
