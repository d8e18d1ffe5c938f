package regex

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func findings(t *testing.T, p *Pattern, s string) string {
	t.Helper()
	var all []string
	found, err := p.matches(s)
	if err == nil {
		err = p.each(s, func(m match) bool {
			all = append(all, fmt.Sprint(m.groups))
			return true
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(found, all)
}

func agreesWithTheLibrary(t *testing.T, p *Pattern, s string) {
	t.Helper()
	library := *p
	library.quick, library.literal = nil, false
	if got, want := findings(t, p, s), findings(t, &library, s); got != want {
		t.Fatalf("%s in %.80q: got %.200s, want %.200s", p.source, s, got, want)
	}
}

func pick(r *rand.Rand, choices string) string {
	all := strings.Split(choices, " ")
	return all[r.IntN(len(all))]
}

func randomPattern(r *rand.Rand, depth int) string {
	var out strings.Builder
	for range 1 + r.IntN(3) {
		switch n := r.IntN(10); {
		case n == 0:
			out.WriteString(pick(r, `^ $ \b \B \z \Z \A (?i) (?m) (?s) (?<=a) (?<!ab) (?<=[ab]) (?<=a|1)`))
			continue
		case n < 4 && depth > 0:
			out.WriteString(pick(r, `( ( ( (?: (?: (?> (?= (?!`) + randomPattern(r, depth-1))
			for r.IntN(3) == 0 {
				out.WriteString("|" + randomPattern(r, depth-1))
			}
			out.WriteString(")")
		default:
			out.WriteString(pick(r, `a a b ab ba 1 A é . \s \w \W \d [ab] [^a] [^ab] [\w&&[^a]] \R`))
		}
		if r.IntN(2) == 0 {
			out.WriteString(pick(r, `* + + ? {2} {1,2} {0,3} {2,}`) + pick(r, `  ? +`))
		}
	}
	return out.String()
}

func TestSearchesFindWhatTheLibraryDoes(t *testing.T) {
	r, quick := rand.New(rand.NewPCG(1, 2)), 0
	const patterns = 4000
	for range patterns {
		p, err := Compile(randomPattern(r, 2))
		if err != nil {
			t.Fatal(err)
		} else if p.quick != nil {
			quick++
		}
		for range 30 {
			text := make([]byte, r.IntN(10))
			for i := range text {
				text[i] = "aaaabbbA1 \n\r"[r.IntN(12)]
			}
			agreesWithTheLibrary(t, p, string(text))
		}
	}
	if quick < patterns*2/3 {
		t.Errorf("only %d patterns had a search of their own", quick)
	}
}

func TestTheLibraryGoesOnWhereASearchGivesUp(t *testing.T) {
	p, err := Compile(`((a)|bc)+(?!(?:xy)*z)`)
	if err != nil {
		t.Fatal(err)
	}
	for _, long := range []string{strings.Repeat("abc", mostDepth), "a" + strings.Repeat("xy", 2*mostDepth) + "z"} {
		if _, sure := p.quick.find(long, 0); sure {
			t.Errorf("the search did not give up on %.20s", long)
		}
		agreesWithTheLibrary(t, p, "a bca "+long+" a")
	}
}

func TestTextBeyondASCII(t *testing.T) {
	for source, want := range map[string]string{`é`: "true [[{1 3}] [{4 6}]]", `(é)(x)?`: "true [[{1 4} {1 3} {3 4}] [{4 6} {4 6} {0 0}]]"} {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := findings(t, p, "aéxé"); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
