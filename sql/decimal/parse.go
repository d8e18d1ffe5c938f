package decimal

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// The failures of parsing.
var (
	ErrSyntax   = errors.New("not a decimal number")
	ErrOverflow = errors.New("too many digits")
)

// Text is a number as written: its sign, its digits on both sides of the point, and its exponent.
type Text struct {
	Negative        bool
	Whole, Fraction string // Whole has no leading zeros
	Exponent        int
}

// Scan splits text such as -1.50 or .5E3. It allows no spaces.
func Scan(s string) (t Text, ok bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		t.Negative, s = s[0] == '-', s[1:]
	}
	t.Whole, s = cutDigits(s)
	if s != "" && s[0] == '.' {
		t.Fraction, s = cutDigits(s[1:])
	}
	if t.Whole == "" && t.Fraction == "" {
		return t, false
	}
	t.Whole = strings.TrimLeft(t.Whole, "0")
	if s == "" {
		return t, true
	}
	exponent, err := strconv.ParseInt(s[1:], 10, 32)
	t.Exponent = int(exponent)
	return t, err == nil && s[0]|0x20 == 'e'
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

// Shape returns the precision and scale of the DECIMAL that holds the number exactly. They may exceed 38.
func (t Text) Shape() (precision, scale int) {
	digits := len(t.Whole) + len(t.Fraction)
	if t.Whole == "" {
		digits = max(1, len(strings.TrimLeft(t.Fraction, "0")))
	}
	if scale = len(t.Fraction) - t.Exponent; scale < 0 {
		return digits - scale, 0
	}
	return max(digits, scale), scale
}

// At returns the number at a scale, rounded half up.
func (t Text) At(scale int) (a Int128, ok bool) {
	written := len(t.Whole) + len(t.Fraction)
	kept := len(t.Whole) + t.Exponent + scale
	digit := func(i int) byte {
		if i < len(t.Whole) {
			return t.Whole[i] - '0'
		}
		return t.Fraction[i-len(t.Whole)] - '0'
	}
	for i := range min(kept, written) {
		if a.Hi != 0 && !a.Fits(MaxDigits-1) {
			return a, false
		}
		hi, lo := bits.Mul64(a.Lo, 10)
		a = Int128{Lo: lo, Hi: a.Hi*10 + int64(hi)}.Add(Int128{Lo: uint64(digit(i))})
	}
	if kept >= 0 && kept < written && digit(kept) >= 5 {
		a = a.Add(Int128{Lo: 1})
	}
	if t.Negative {
		a = a.Neg()
	}
	return Rescale(a, 0, max(0, kept-written), HalfUp)
}

// Parse reads text as a DECIMAL(precision, scale). It fails with ErrSyntax or ErrOverflow.
func Parse(s string, precision, scale int) (Int128, error) {
	t, ok := Scan(s)
	if !ok {
		return Int128{}, ErrSyntax
	}
	a, ok := t.At(scale)
	if !ok || !a.Fits(precision) {
		return Int128{}, ErrOverflow
	}
	return a, nil
}

// ParseExact reads a literal, which decides its own precision and scale. With ErrOverflow, those are still returned.
func ParseExact(s string) (a Int128, precision, scale int, err error) {
	t, ok := Scan(s)
	if !ok {
		return a, 0, 0, ErrSyntax
	}
	if precision, scale = t.Shape(); precision > MaxDigits {
		return a, precision, scale, ErrOverflow
	}
	a, _ = t.At(scale)
	return a, precision, scale, nil
}

// FromFloat rounds the shortest text of f, as Spark does, rather than its binary value.
func FromFloat(f float64, scale int) (Int128, bool) {
	if x, ok := RoundFloat(f, scale); ok {
		return FromInt64(x), true
	}
	var buf [32]byte
	t, ok := Scan(string(strconv.AppendFloat(buf[:0], f, 'e', -1, 64)))
	if !ok {
		return Int128{}, false
	}
	return t.At(scale)
}

// RoundFloat is FromFloat for a value that is too far from a half, at that scale, for its text to matter.
func RoundFloat(f float64, scale int) (x int64, ok bool) {
	scaled := float64(f * math.Pow10(scale))
	nearest := math.RoundToEven(scaled)
	// The text and the product each lie within 2^-53 of their values.
	return int64(nearest), scale >= 0 && scale <= 22 && math.Abs(scaled-nearest)+math.Abs(scaled)*0x1p-50 < 0.5
}

// Float returns the nearest float of 32 or 64 bits.
func Float(a Int128, scale, size int) float64 {
	if x := int64(a.Lo); size == 64 && a.IsInt64() && x < 1<<53 && x > -1<<53 && scale <= 22 {
		return float64(x) / math.Pow10(scale) // both are exact, so there is one rounding
	}
	var buf [48]byte
	f, _ := strconv.ParseFloat(string(Append(buf[:0], a, scale)), size)
	return f
}

// AppendScientific appends a as Java's BigDecimal.toString does: as Append, but 1.0E-7 for a small number.
func AppendScientific(dst []byte, a Int128, scale int) []byte {
	places := a.Digits() - 1
	if places-scale >= -6 {
		return Append(dst, a, scale)
	}
	return strconv.AppendInt(append(Append(dst, a, places), 'E'), int64(places-scale), 10)
}
