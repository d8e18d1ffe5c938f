package regex

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func findings(t *testing.T, p *Pattern, s string, limit int) string {
	t.Helper()
	var all []string
	found, err := p.matches(s)
	if err == nil {
		err = p.each(s, func(m match) bool {
			at, _ := m.characters(0)
			all = append(all, fmt.Sprint(at, m.group(0)))
			return true
		})
	}
	if err == nil {
		err = p.Split(s, limit, func(part string) { all = append(all, part) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%v %q", found, all)
}

// In a group, a pattern goes to the matcher.
func TestSimpleSearchesFindWhatTheMatcherDoes(t *testing.T) {
	r, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aab1 \n\t.|,-]^\\Zé")
	for _, source := range []string{
		"a", "ab", ",", "é", `\.`, `\|`, `\\`, `\s`, `\s+`, `\D`, `\W+`, `\t`, `[^a-z]`, `[^0-9]+`, `[,|\s]+`, `[\]^-]`, `[é.]`, `[\p{Alpha}&&b-z]`,
	} {
		simple, err := Compile(source)
		grouped, groupedErr := Compile("(?:" + source + ")")
		if err != nil || groupedErr != nil || !simple.isSimpleIn("") || grouped.isSimpleIn("") {
			t.Fatalf("%s is not searched in two ways: %v, %v", source, err, groupedErr)
		}
		for range 200 {
			text := make([]rune, r.IntN(9))
			for i := range text {
				text[i] = alphabet[r.IntN(len(alphabet))]
			}
			s, limit := string(text), r.IntN(4)
			if got, want := findings(t, simple, s, limit), findings(t, grouped, s, limit); got != want {
				t.Fatalf("%s in %q, limit %d: got %s, want %s", source, s, limit, got, want)
			}
		}
	}
}
