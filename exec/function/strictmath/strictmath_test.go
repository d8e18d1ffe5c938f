package strictmath

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

// stepsApart counts the DOUBLEs from a to b. Zeros of two signs, and a number and NaN, are far apart.
func stepsApart(a, b float64) uint64 {
	if math.IsNaN(a) && math.IsNaN(b) {
		return 0
	}
	x, y := math.Float64bits(a), math.Float64bits(b)
	return max(x, y) - min(x, y)
}

func TestWholePowersAreWithinOneStep(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		x, n := 40*r.Float64()-20, r.IntN(60)
		exact := big.NewFloat(1).SetPrec(4000)
		for range n {
			exact.Mul(exact, big.NewFloat(x))
		}
		if want, _ := exact.Float64(); stepsApart(Pow(x, float64(n)), want) > 1 {
			t.Errorf("pow(%v, %d) is %v, want %v", x, n, Pow(x, float64(n)), want)
		}
	}
}

func TestSmallPowersOfTenAreExact(t *testing.T) {
	for n := range 23 {
		if x := math.Pow10(n); Pow(10, float64(n)) != x {
			t.Errorf("pow(10, %d) is %v", n, Pow(10, float64(n)))
		}
	}
}

func TestPowersOfTenHaveWholeLogarithms(t *testing.T) {
	for n := -300; n <= 300; n++ {
		if x, _ := strconv.ParseFloat(fmt.Sprint("1e", n), 64); Log10(x) != float64(n) {
			t.Errorf("log10(%v) is %v", x, Log10(x))
		}
	}
}

var edges = []float64{0, math.Copysign(0, -1), 1, -1, 2, -2, 0.5, -0.5, 3, -3, 1e300, -1e300, math.Inf(1), math.Inf(-1), math.NaN()}

func TestResultsAreNearGos(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	inputs := append([]float64{}, edges...)
	for range 5000 {
		inputs = append(inputs, math.Ldexp(r.Float64()-0.5, r.IntN(50)-39))
	}
	for name, pair := range map[string][2]func(float64) float64{
		"exp": {Exp, math.Exp}, "ln": {Log, math.Log}, "sinh": {Sinh, math.Sinh}, "cosh": {Cosh, math.Cosh}, "tanh": {Tanh, math.Tanh},
	} {
		for _, x := range inputs {
			if got, want := pair[0](x), pair[1](x); stepsApart(got, want) > 3 {
				t.Errorf("%s(%v) is %v, want about %v", name, x, got, want)
			}
		}
	}
}

func TestPowersOfEdgeValues(t *testing.T) {
	for _, x := range edges {
		for _, y := range edges {
			want := math.Pow(x, y)
			if math.IsNaN(y) || math.Abs(x) == 1 && math.IsInf(y, 0) {
				want = math.NaN()
			}
			if got := Pow(x, y); stepsApart(got, want) > 2 {
				t.Errorf("pow(%v, %v) is %v, want %v", x, y, got, want)
			}
		}
	}
}
