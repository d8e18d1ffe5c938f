package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// sample favours runs of 0 and 9, which is where carries and halves are.
func sample(t *testing.T, r *rand.Rand) (a Int128, scale int, exact *big.Rat) {
	alphabet := []string{"0123456789", "09", "05", "9"}[r.IntN(4)]
	text := []byte{"+-"[r.IntN(2)]}
	for range 1 + r.IntN(MaxDigits) {
		text = append(text, alphabet[r.IntN(len(alphabet))])
	}
	a, err := Parse(string(text), MaxDigits, 0)
	if err != nil {
		t.Fatalf("Parse(%s): %v", text, err)
	}
	digits, _ := new(big.Int).SetString(string(text), 10)
	scale = r.IntN(MaxDigits + 1)
	return a, scale, new(big.Rat).SetFrac(digits, pow10(scale))
}

func TestArithmeticAgreesWithBigNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		a, sa, x := sample(t, r)
		b, sb, y := sample(t, r)
		scale := r.IntN(MaxDigits + 1)
		expect := func(op string, exact *big.Rat) func(Int128, bool) {
			return func(got Int128, ok bool) {
				want, _ := new(big.Int).SetString(new(big.Rat).Mul(exact, new(big.Rat).SetInt(pow10(scale))).FloatString(0), 10)
				if fits := want.CmpAbs(pow10(MaxDigits)) < 0; ok != fits || ok && string(Append(nil, got, 0)) != want.String() {
					t.Fatalf("%s %s %s at scale %d: got %s (%v), want %s", Append(nil, a, sa), op, Append(nil, b, sb), scale, Append(nil, got, 0), ok, want)
				}
			}
		}
		if got, want := a.Cmp(b), x.Cmp(new(big.Rat).Mul(y, new(big.Rat).SetFrac(pow10(sb), pow10(sa)))); got != want {
			t.Fatalf("%s against %s: got %d, want %d", Append(nil, a, 0), Append(nil, b, 0), got, want)
		}
		expect("rescale", x)(Rescale(a, sa, scale, HalfUp))
		text, _ := Scan(string(AppendScientific(nil, a, sa)))
		expect("parse", x)(text.At(scale))
		expect("+", new(big.Rat).Add(x, y))(Sum(a, sa, b, sb, scale))
		expect("*", new(big.Rat).Mul(x, y))(Multiply(a, sa, b, sb, scale))
		if b.IsZero() {
			continue
		}
		quotient := new(big.Rat).Quo(x, y)
		expect("/", quotient)(Divide(a, sa, b, sb, scale, HalfUp))
		whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		expect("%", new(big.Rat).Sub(x, whole.Mul(whole, y)))(Remainder(a, sa, b, sb, scale))
	}
}

func TestRoundings(t *testing.T) {
	inputs := []int64{25, 35, -25, 21, -21, 30}
	for mode, want := range map[Rounding][]int64{
		HalfUp: {3, 4, -3, 2, -2, 3}, HalfEven: {2, 4, -2, 2, -2, 3}, Floor: {2, 3, -3, 2, -3, 3},
		Ceiling: {3, 4, -2, 3, -2, 3}, Truncate: {2, 3, -2, 2, -2, 3},
	} {
		for i, x := range inputs {
			if got, _ := Rescale(FromInt64(x), 1, 0, mode); got != FromInt64(want[i]) {
				t.Errorf("rounding %d of %d tenths: got %s, want %d", mode, x, Append(nil, got, 0), want[i])
			}
		}
	}
}
