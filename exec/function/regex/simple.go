package regex

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// asciiSet is a pattern that takes one character of a set, or a run of them. Most cleaning and splitting is of that kind.
type asciiSet struct {
	holds [256]bool
	runs  bool
}

var setSyntax = regexp.MustCompile(`^(?:\[\^?(?:[^\[\]\\]|\\[^Qc])+\]|\\[dDsSwWtnr[:punct:]])(\+?)$`)

// asSet asks the matcher about each character, so that the two cannot disagree. It gives nil for other patterns.
func (p *Pattern) asSet() *asciiSet {
	parts := setSyntax.FindStringSubmatch(p.source)
	if parts == nil {
		return nil
	}
	set := &asciiSet{runs: parts[1] != ""}
	for c := range rune(utf8.RuneSelf) {
		set.holds[c], _ = p.re.MatchString(string(c)) // one character cannot take it too long
	}
	return set
}

// isSimpleIn reports whether findSimply can do the matcher's work.
func (p *Pattern) isSimpleIn(s string) bool {
	if !p.literal && p.set == nil {
		return false
	}
	var bits byte
	for i := range len(s) {
		bits |= s[i]
	}
	return bits < utf8.RuneSelf
}

// findSimply returns the first match that starts at from or later. hi is 0 if there is none.
func (p *Pattern) findSimply(s string, from int) (lo, hi int) {
	if p.literal {
		if at := strings.Index(s[from:], p.source); at >= 0 {
			return from + at, from + at + len(p.source)
		}
		return 0, 0
	}
	for lo = from; lo < len(s); lo++ {
		if p.set.holds[s[lo]] {
			for hi = lo + 1; p.set.runs && hi < len(s) && p.set.holds[s[hi]]; {
				hi++
			}
			return lo, hi
		}
	}
	return 0, 0
}
