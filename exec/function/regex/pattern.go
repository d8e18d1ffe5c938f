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
	set     *asciiSet // or nil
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

	lo, hi int // in place of the view, if hi is not 0: the text is ASCII, and the pattern has no group
}

// characters returns where a group starts, and its length. One that took no part is empty.
func (m *match) characters(group int) (lo, n int) {
	if m.hi == 0 {
		lo, n, _ = m.GroupRange(group)
	} else if group == 0 {
		lo, n = m.lo, m.hi-m.lo
	}
	return lo, n
}

// bounds returns where a group lies, in bytes.
func (m *match) bounds(group int) (lo, hi int) {
	lo, n := m.characters(group)
	if len(m.offsets) == 0 {
		return lo, lo + n
	}
	return m.offsets[lo], m.offsets[lo+n]
}

func (m *match) group(number int) string {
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
	p := &Pattern{re: re, source: source, literal: source != "" && regexp.QuoteMeta(source) == source, groups: len(re.GetGroupNumbers()) - 1}
	p.set = p.asSet()
	return p, nil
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
	} else if p.isSimpleIn(s) {
		_, hi := p.findSimply(s, 0)
		return hi > 0, nil
	}
	found, err := p.re.MatchString(s)
	return found, p.failure(err)
}

// each visits the matches in s until visit returns false.
func (p *Pattern) each(s string, visit func(match) bool) error {
	if !p.isSimpleIn(s) {
		return p.eachByMatcher(s, visit)
	}
	for lo, hi := p.findSimply(s, 0); hi > 0 && visit(match{text: s, lo: lo, hi: hi}); {
		lo, hi = p.findSimply(s, hi)
	}
	return nil
}

func (p *Pattern) eachByMatcher(s string, visit func(match) bool) error {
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
	return p.failure(p.re.FindRunesMatches(runes, 0, func(m regexp2.MatchView) bool { return visit(match{MatchView: m, text: s, offsets: offsets}) }))
}

// Split cuts s at the matches, into at most limit parts if that is positive, and visits them.
func (p *Pattern) Split(s string, limit int, visit func(part string)) (err error) {
	if limit <= 0 {
		limit = -1
	}
	if p.source == "" && s != "" {
		for _, part := range strings.SplitN(s, "", limit) {
			visit(part)
		}
		return nil
	}
	from := 0
	if p.literal || p.isSimpleIn(s) {
		for lo, hi := p.findSimply(s, 0); hi > 0 && limit != 1; lo, hi = p.findSimply(s, hi) {
			visit(s[from:lo])
			from, limit = hi, limit-1
		}
	} else {
		err = p.eachByMatcher(s, func(m match) bool {
			if lo, hi := m.bounds(0); hi > 0 && limit != 1 {
				visit(s[from:lo])
				from, limit = hi, limit-1
			}
			return limit != 1
		})
	}
	visit(s[from:])
	return err
}
