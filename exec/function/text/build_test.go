package text

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCaseChangesEveryLetterAndNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		runes := make([]rune, random.IntN(30))
		for i := range runes {
			if runes[i] = random.Int32N(128); round%4 == 0 && random.IntN(9) == 0 {
				runes[i] = 'é'
			}
		}
		s := string(runes)
		upped, _ := upper([]byte("Kept"), s)
		lowered, _ := lower([]byte("Kept"), s)
		if string(upped) != "Kept"+strings.ToUpper(s) || string(lowered) != "Kept"+strings.ToLower(s) {
			t.Fatalf("%q gives %q and %q", s, upped, lowered)
		}
	}
}
