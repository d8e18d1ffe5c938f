package collation_test

import (
	"bytes"
	"slices"
	"testing"

	"skep/sql/collation"
)

func TestEveryNameReadsBack(t *testing.T) {
	for _, spec := range collation.All() {
		if got, err := collation.Parse(spec.String()); err != nil || got != spec {
			t.Errorf("%s reads as %+v, %v", spec, got, err)
		}
	}
	for _, name := range []string{"", "xx", "unicode_ci_cs", "utf8_binary_ci", "en_rtrim_rtrim", "bo"} {
		if _, err := collation.Parse(name); err == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}

func TestOrder(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		want       int
	}{
		{"UTF8_LCASE", "ΟΔΟΣ", "οδος", 0},
		{"UTF8_LCASE", "İ", "i", 1},
		{"UTF8_BINARY_RTRIM", "x  ", "x", 0},
		{"UNICODE", "b", "B", -1},
		{"UNICODE", "Zoo", "apple", 1},
		{"UNICODE", "e\u0301", "é", 0},
		{"UNICODE_CI", "É", "é", 0},
		{"UNICODE_CI", "e", "é", -1},
		{"UNICODE_AI", "Ére", "Ere", 0},
		{"UNICODE_AI", "ére", "Ere", -1},
		{"UNICODE_CI_AI", "Straße", "strasse", 0},
		{"de", "äz", "af", 1},
		{"de", "ä", "z", -1},
		{"sv", "ä", "z", 1},
		{"no", "å", "z", 1},
		{"sr_Latn_SRB_CI_AI", "č", "c", 1},
		{"cs", "ch", "h", 1},
		{"tr_CI", "İ", "i", 0},
	} {
		of := collation.Of(c.name)
		got, byKey := of.Compare(c.a, c.b), bytes.Compare(of.AppendKey(nil, c.a), of.AppendKey(nil, c.b))
		if got != c.want || byKey != c.want {
			t.Errorf("%s: %q against %q is %d, and %d by keys; want %d", c.name, c.a, c.b, got, byKey, c.want)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		name, s, sub string
		want         []string
	}{
		{"UTF8_LCASE", "aAa", "AA", []string{"aA", "Aa"}},
		{"UTF8_LCASE", "İi", "i", []string{"i"}},
		{"UTF8_LCASE", "abc", "", nil},
		{"UNICODE_CI", "e É e\u0301", "é", []string{"É", "e\u0301"}},
		{"UNICODE_CI_AI", "Maße", "ASS", []string{"aß"}},
	} {
		var got []string
		for start, end := range collation.Of(c.name).Matches(c.s, c.sub) {
			got = append(got, c.s[start:end])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %q in %q gives %q, want %q", c.name, c.sub, c.s, got, c.want)
		}
	}
}
