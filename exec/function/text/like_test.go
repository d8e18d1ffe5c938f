package text

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	word := func(letters []rune) string {
		picked := make([]rune, r.IntN(7))
		for i := range picked {
			picked[i] = letters[r.IntN(len(letters))]
		}
		return string(picked)
	}
	for range 2000 {
		pattern := word([]rune("aé%_"))
		p, err := compileLike(pattern, '\\')
		if err != nil {
			t.Fatal(err)
		}
		re := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		for range 20 {
			if s := word([]rune("aéb")); p.matches(s) != re.MatchString(s) || p.matches(s) && !strings.Contains(s, p.needle()) {
				t.Fatalf("%q LIKE %q: got %v", s, pattern, p.matches(s))
			}
		}
	}
}
