package decimal

import "math/bits"

// The functions here do for a slice of one-word values what Rescale and Divide do for any one value.
// They report false, with results unspecified, if some value needs those.

// WordDigits is the most digits by which they move the point.
const WordDigits = 18

// Shorten drops digits from each of xs. rs may be xs.
func Shorten(rs, xs []int64, digits int, mode Rounding) bool {
	if digits < 1 || digits > WordDigits || mode == HalfEven {
		return false
	}
	d := powers[digits].Lo
	// What is added to a magnitude before it is truncated.
	ofPositive := [...]uint64{HalfUp: d / 2, Ceiling: d - 1, Truncate: 0}[mode]
	ofNegative := [...]uint64{HalfUp: d / 2, Floor: d - 1, Truncate: 0}[mode]
	// Multiplying by a reciprocal that is rounded up is exact below 2^63 (Granlund and Montgomery).
	shift := uint(bits.Len64(d) - 1)
	reciprocal, _ := bits.Div64(1<<shift, 0, d)
	var all uint64
	for i, x := range xs[:len(rs)] {
		sign := x >> 63
		magnitude := uint64((x^sign)-sign) + (ofPositive&^uint64(sign) | ofNegative&uint64(sign))
		q, _ := bits.Mul64(magnitude, reciprocal+1)
		rs[i], all = (int64(q>>(shift&63))^sign)-sign, all|magnitude
	}
	return all < 1<<63
}

// ShortenWide is Shorten for values that fit a word only afterwards.
func ShortenWide(rs []int64, xs []Int128, digits int, mode Rounding) bool {
	if digits < 1 || digits > WordDigits {
		return false
	}
	for i, x := range xs[:len(rs)] {
		q := quotient(x, powers[digits].Lo, mode)
		if rs[i] = int64(q.Lo); !q.IsInt64() {
			return false
		}
	}
	return true
}

// DivideWords sets each result to x * 10^up / y, rounded half up. Where y is zero, it only counts that.
func DivideWords(rs, xs, ys []int64, up int) (zeros int, ok bool) {
	factor, ys := powers[up].Lo, ys[:len(rs)]
	for i, x := range xs[:len(rs)] {
		xSign, ySign := x>>63, ys[i]>>63
		hi, lo := bits.Mul64(uint64((x^xSign)-xSign), factor)
		d := uint64((ys[i] ^ ySign) - ySign)
		if d == 0 {
			rs[i], zeros = 0, zeros+1
			continue
		} else if hi >= d {
			return 0, false
		}
		q, r := bits.Div64(hi, lo, d)
		if q >= 1<<62 {
			return 0, false
		}
		_, below := bits.Sub64(r, d-r, 0)
		sign := xSign ^ ySign
		rs[i] = (int64(q+1-below) ^ sign) - sign
	}
	return zeros, true
}

// DivideWordsWide is DivideWords for quotients of any size.
func DivideWordsWide(rs []Int128, xs, ys []int64, up int) (zeros int) {
	factor, ys := int64(powers[up].Lo), ys[:len(rs)]
	for i, x := range xs[:len(rs)] {
		if sign := ys[i] >> 63; ys[i] == 0 {
			rs[i], zeros = Int128{}, zeros+1
		} else {
			rs[i] = quotient(Product(x, factor*(sign|1)), uint64((ys[i]^sign)-sign), HalfUp)
		}
	}
	return zeros
}
