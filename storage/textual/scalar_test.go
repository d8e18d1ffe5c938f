package textual

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"skep/sql/decimal"
	"skep/sql/types"
)

func TestTheShortWayAgreesWithTheLong(t *testing.T) {
	r, s, taken := rand.New(rand.NewPCG(1, 1)), NewScalars(NewOptions(nil, Session{})), 0
	for range 20000 {
		text := make([]byte, r.IntN(1+r.IntN(22)))
		for i := range text {
			text[i] = "0123456789999999-.."[r.IntN(19)]
		}
		typ := []*types.Type{types.Int, types.BigInt, types.DecimalOf(5, 2), types.DecimalOf(38, 10), types.DecimalOf(3, 0)}[r.IntN(5)]
		got, ok := s.parsePlain(typ, string(text))
		if !ok {
			continue
		}
		taken++
		want, err := decimal.Parse(string(text), typ.Precision, typ.Scale)
		if typ.IsIntegral() {
			var x int64
			x, err = strconv.ParseInt(string(text), 10, map[*types.Type]int{types.Int: 32, types.BigInt: 64}[typ])
			want = decimal.FromInt64(x)
		}
		if err != nil || want != decimal.FromInt64(got) {
			t.Fatalf("%s as %s is %d, want %v, %v", text, typ, got, want, err)
		}
	}
	if taken < 1000 {
		t.Errorf("only %d numbers took the short way", taken)
	}
}
