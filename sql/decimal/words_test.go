package decimal

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// word favours the values next to a half or a whole of some digit, and the ends of the range.
func word(r *rand.Rand) int64 {
	unit := int64(powers[r.IntN(WordDigits+1)].Lo)
	x := int64(r.Uint64()) >> r.IntN(64)
	return []int64{x, x / unit * unit, x/unit*unit + unit/2, math.MaxInt64}[r.IntN(4)] + r.Int64N(3) - 1
}

func TestWordsAgreeWithSingleValues(t *testing.T) {
	r, shortened, divided := rand.New(rand.NewPCG(3, 4)), 0, 0
	for range 200_000 {
		xs, ys, rs, wide := []int64{word(r)}, []int64{word(r)}, make([]int64, 1), make([]Int128, 1)
		x, y, digits, mode := FromInt64(xs[0]), FromInt64(ys[0]), r.IntN(WordDigits+1), Rounding(r.IntN(5))
		if want, _ := widen(x).shift(-digits, mode); Shorten(rs, xs, digits, mode) {
			if shortened++; FromInt64(rs[0]) != want {
				t.Fatalf("%d less %d digits in mode %d: got %d, want %v", xs[0], digits, mode, rs[0], want)
			}
		}
		product := Product(xs[0], ys[0])
		if want, _ := widen(product).shift(-digits, mode); ShortenWide(rs, []Int128{product}, digits, mode) && FromInt64(rs[0]) != want {
			t.Fatalf("%v less %d digits in mode %d: got %d, want %v", product, digits, mode, rs[0], want)
		}
		zeros, ok := DivideWords(rs, xs, ys, digits)
		if wideZeros := DivideWordsWide(wide, xs, ys, digits); y.IsZero() != (zeros == 1) || wideZeros != zeros {
			t.Fatalf("%d / %d counts %d and %d zeros", xs[0], ys[0], zeros, wideZeros)
		} else if y.IsZero() {
			continue
		}
		if want, _ := Divide(x, 0, y, 0, digits, HalfUp); wide[0] != want || ok && FromInt64(rs[0]) != want {
			t.Fatalf("%d / %d at scale %d: got %d and %v, want %v", xs[0], ys[0], digits, rs[0], wide[0], want)
		} else if ok {
			divided++
		}
	}
	if shortened < 50_000 || divided < 50_000 {
		t.Errorf("only %d values were shortened and %d divided", shortened, divided)
	}
}

func TestFloatsRoundAsTheirText(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 200_000 {
		f, scale := float64(word(r))/math.Pow10(r.IntN(24)), r.IntN(24)
		text, _ := Scan(strconv.FormatFloat(f, 'e', -1, 64))
		want, fits := text.At(scale)
		if got, ok := FromFloat(f, scale); ok != fits || ok && got != want {
			t.Fatalf("%v at scale %d: got %v, want %v", f, scale, got, want)
		}
	}
}
