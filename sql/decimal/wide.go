package decimal

import "math/bits"

// wide is a signed 256-bit intermediate: a magnitude, lowest word first, and a sign.
type wide struct {
	w   [4]uint64
	neg bool
}

func widen(a Int128) wide {
	m := a.Abs()
	return wide{w: [4]uint64{m.Lo, uint64(m.Hi)}, neg: a.Hi < 0}
}

// narrow reports false if x has more than 38 digits.
func (x wide) narrow() (Int128, bool) {
	a := Int128{Lo: x.w[0], Hi: int64(x.w[1])}
	if x.w[2]|x.w[3] != 0 || a.Hi < 0 || a.Cmp(powers[MaxDigits]) >= 0 {
		return Int128{}, false
	}
	if x.neg {
		a = a.Neg()
	}
	return a, true
}

func (x wide) timesWord(m uint64) (_ wide, ok bool) {
	var carry uint64
	for i, word := range x.w {
		hi, lo := bits.Mul64(word, m)
		var c uint64
		x.w[i], c = bits.Add64(lo, carry, 0)
		carry = hi + c
	}
	return x, carry == 0
}

func (x wide) timesPow10(n int) (_ wide, ok bool) {
	for ok = true; n > 0 && ok; n -= 19 {
		x, ok = x.timesWord(powers[min(n, 19)].Lo)
	}
	return x, ok
}

func product(a, b Int128) wide {
	x, m := widen(a), b.Abs()
	x.neg = (a.Hi < 0) != (b.Hi < 0)
	low, _ := x.timesWord(m.Lo)
	if m.Hi == 0 {
		return low
	}
	high, _ := x.timesWord(uint64(m.Hi))
	high.w = [4]uint64{0, high.w[0], high.w[1], high.w[2]}
	return low.plus(high)
}

func (x wide) plus(y wide) wide {
	var carry uint64
	if x.neg == y.neg {
		for i := range x.w {
			x.w[i], carry = bits.Add64(x.w[i], y.w[i], carry)
		}
		return x
	}
	if x.smaller(y) {
		x, y = y, x
	}
	for i := range x.w {
		x.w[i], carry = bits.Sub64(x.w[i], y.w[i], carry)
	}
	return x
}

func (x wide) smaller(y wide) bool {
	for i := 3; i >= 0; i-- {
		if x.w[i] != y.w[i] {
			return x.w[i] < y.w[i]
		}
	}
	return false
}

// divide divides the magnitude by a positive d, and keeps the sign on the quotient.
func (x wide) divide(d Int128) (quotient wide, remainder Int128) {
	if d.Hi == 0 {
		var r uint64
		for i := 3; i >= 0; i-- {
			if r != 0 || x.w[i] != 0 {
				x.w[i], r = bits.Div64(r, x.w[i], d.Lo)
			}
		}
		return x, Int128{Lo: r}
	}
	// Long division by two words, shifted so that the divisor's top bit is set.
	s := uint(bits.LeadingZeros64(uint64(d.Hi)))
	d1, d0 := uint64(d.Hi)<<s|d.Lo>>(64-s), d.Lo<<s
	shifted := [4]uint64{x.w[0] << s, x.w[1]<<s | x.w[0]>>(64-s), x.w[2]<<s | x.w[1]>>(64-s), x.w[3]<<s | x.w[2]>>(64-s)}
	r1, r0 := x.w[3]>>(64-s), shifted[3]
	x.w[3] = 0
	for i := 2; i >= 0; i-- {
		x.w[i], r1, r0 = divideStep(r1, r0, shifted[i], d1, d0)
	}
	return x, Int128{Lo: r0>>s | r1<<(64-s), Hi: int64(r1 >> s)}
}

// divideStep divides three words by two. The estimate from the top words is at most 2 too large.
func divideStep(u2, u1, u0, d1, d0 uint64) (q, r1, r0 uint64) {
	q = ^uint64(0)
	if u2 < d1 {
		q, _ = bits.Div64(u2, u1, d1)
	}
	for ; ; q-- {
		carry, p0 := bits.Mul64(q, d0)
		p2, p1 := bits.Mul64(q, d1)
		p1, carry = bits.Add64(p1, carry, 0)
		var borrow uint64
		r0, borrow = bits.Sub64(u0, p0, 0)
		r1, borrow = bits.Sub64(u1, p1, borrow)
		if _, borrow = bits.Sub64(u2, p2+carry, borrow); borrow == 0 {
			return q, r1, r0
		}
	}
}

func (x wide) divideRounding(d Int128, mode Rounding) wide {
	q, r := x.divide(d)
	if !r.IsZero() && mode.away(r.Cmp(d.Sub(r)), x.neg, q.w[0]&1 == 1) {
		return q.plus(wide{w: [4]uint64{1}, neg: x.neg})
	}
	return q
}

// shift multiplies by 10^n, which rounds when n is negative.
func (x wide) shift(n int, mode Rounding) (Int128, bool) {
	if n >= 0 {
		if x.w == [4]uint64{} {
			return Int128{}, true
		}
		y, ok := x.timesPow10(n)
		a, fits := y.narrow()
		return a, ok && fits
	}
	for n = max(n, -100); n < -MaxDigits; n += 19 {
		var r Int128
		if x, r = x.divide(powers[19]); !r.IsZero() {
			x.w[0] |= 1 // far below the rounding digit, and keeps the value inexact
		}
	}
	return x.divideRounding(powers[-n], mode).narrow()
}
