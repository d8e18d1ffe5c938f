package numeric

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestWholePowersAreTheClosestDouble(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		x, n := 40*r.Float64()-20, r.IntN(60)
		exact := big.NewFloat(1).SetPrec(4000)
		for range n {
			exact.Mul(exact, big.NewFloat(x))
		}
		if want, _ := exact.Float64(); exactPow(x, float64(n)) != want {
			t.Errorf("pow(%v, %d) is %v, want %v", x, n, exactPow(x, float64(n)), want)
		}
	}
}

func TestPowersOfTenHaveWholeLogarithms(t *testing.T) {
	for n := -300; n <= 300; n++ {
		if x, _ := strconv.ParseFloat(fmt.Sprint("1e", n), 64); exactLog10(x) != float64(n) {
			t.Errorf("log10(%v) is %v", x, exactLog10(x))
		}
	}
}
