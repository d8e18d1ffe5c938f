package text

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/language"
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

func TestCaseAgreesWithTheFullMapping(t *testing.T) {
	random, special := rand.New(rand.NewPCG(3, 4)), []rune("aZ ßİıΣςŉǅΐﬁẞⅣⓐ𐐀\u0345\u0307\ufffd")
	for range 20_000 {
		s := []string{"", "\xff", "é"}[random.IntN(3)]
		for range random.IntN(5) {
			s += string([]rune{special[random.IntN(len(special))], random.Int32N(0x600), random.Int32N(0xd000)}[random.IntN(3)])
		}
		for _, c := range []casing{upperCase, lowerCase} {
			if got, want := string(c.change(nil, s)), c.full(language.Und).String(s); got != want {
				t.Fatalf("%q gives %q, want %q", s, got, want)
			}
		}
	}
}
