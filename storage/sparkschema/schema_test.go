package sparkschema

import (
	"math/rand/v2"
	"testing"

	"skep/exec/vector/vectortest"
	"skep/sql/types"
)

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	all := []*types.Type{
		types.Variant, types.YearMonth, types.IntervalOf(types.Hour, types.Hour),
		types.MapOf(&types.Type{Kind: types.KindString, Collation: "UTF8_LCASE"}, types.ArrayOf(&types.Type{Kind: types.KindString, Collation: "de_CI"})),
	}
	for range 100 {
		all = append(all, vectortest.Type(r, 3))
	}
	for _, want := range all {
		text, _ := Marshal([]types.Field{{Name: "a.b", Type: want, Comment: "c"}})
		if got, err := Unmarshal(text); err != nil || !got[0].Type.Equal(want) || got[0].Comment != "c" {
			t.Errorf("%s came back from %s as %v, %v", want, text, got, err)
		}
	}
}

func TestUnknownTypesAreRefused(t *testing.T) {
	for _, kind := range []string{`"decimal(50,2)"`, `"geometry"`, `null`, `{"type":"array"}`} {
		if got, err := Unmarshal(`{"type":"struct","fields":[{"name":"a","type":` + kind + `}]}`); err == nil {
			t.Errorf("%s was read as %v", kind, got)
		}
	}
}
