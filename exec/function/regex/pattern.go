// Package regex holds Java's regular expressions, and the functions that take one.
package regex

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"

	fn "skep/exec/function"
	"skep/sql/sqlerr"
)

// timeLimit ends one search, as a pattern can backtrack for longer than any query should run.
const timeLimit = 5 * time.Second

// Pattern is a compiled expression.
type Pattern struct {
	re      *regexp2.Regexp
	source  string
	literal bool // it has no special character, so a plain search finds it
	groups  int
}

// decoded is a string as the matcher takes it.
type decoded struct {
	runes   []rune
	offsets []int // of each rune and of the end, unless all are one byte long
}

var scratch = sync.Pool{New: func() any { return new(decoded) }}

// match is good only while it is visited.
type match struct {
	regexp2.MatchView
	text    string
	offsets []int
}

// bounds returns where a group lies, in bytes. One that took no part is empty.
func (m match) bounds(group int) (lo, hi int) {
	lo, n, _ := m.GroupRange(group)
	if len(m.offsets) == 0 {
		return lo, lo + n
	}
	return m.offsets[lo], m.offsets[lo+n]
}

func (m match) group(number int) string {
	lo, hi := m.bounds(number)
	return m.text[lo:hi]
}

// Compile reads a pattern in Java's dialect.
func Compile(source string) (*Pattern, error) {
	t := translator{rest: source}
	translated := t.sequence()
	if t.rest != "" {
		t.fail("a ) closes nothing")
	}
	re, err := regexp2.Compile(translated, regexp2.OptionMaintainCaptureOrder())
	if t.err != nil {
		err = t.err
	}
	if err != nil {
		return nil, fn.InvalidParameter("PATTERN", "'%s' is not a valid regular expression: %v.", source, err)
	}
	re.MatchTimeout = timeLimit
	return &Pattern{re: re, source: source, literal: source != "" && regexp.QuoteMeta(source) == source, groups: len(re.GetGroupNumbers()) - 1}, nil
}

// CompileIgnoringCase is Compile for strings under UTF8_LCASE.
func CompileIgnoringCase(source string) (*Pattern, error) {
	if source == "" {
		return Compile(source)
	}
	return Compile("(?ui)" + source)
}

func (p *Pattern) failure(err error) error {
	if err == nil {
		return nil
	}
	return sqlerr.Unsupported("a search for '%s' that takes over %s or backtracks without bound; simplify the pattern", p.source, timeLimit)
}

func (p *Pattern) matches(s string) (bool, error) {
	if p.literal {
		return strings.Contains(s, p.source), nil
	}
	found, err := p.re.MatchString(s)
	return found, p.failure(err)
}

// each visits the matches in s until visit returns false.
func (p *Pattern) each(s string, visit func(match) bool) error {
	d := scratch.Get().(*decoded)
	defer scratch.Put(d)
	runes, offsets := d.runes[:0], d.offsets[:0]
	for _, r := range s {
		runes = append(runes, r)
	}
	if len(runes) < len(s) {
		for at := range s {
			offsets = append(offsets, at)
		}
		offsets = append(offsets, len(s))
	}
	d.runes, d.offsets = runes, offsets
	return p.failure(p.re.FindRunesMatches(runes, 0, func(m regexp2.MatchView) bool { return visit(match{m, s, offsets}) }))
}

// Split cuts s at the matches, into at most limit parts if that is positive.
func (p *Pattern) Split(s string, limit int) (parts []string, err error) {
	if limit <= 0 {
		limit = -1
	}
	if p.literal || p.source == "" && s != "" {
		return strings.SplitN(s, p.source, limit), nil
	}
	from := 0
	err = p.each(s, func(m match) bool {
		if len(parts) == limit-1 {
			return false
		}
		if lo, hi := m.bounds(0); hi > 0 {
			parts, from = append(parts, s[from:lo]), hi
		}
		return true
	})
	return append(parts, s[from:]), err
}
