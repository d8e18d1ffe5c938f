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
	"skep/sql/types"
)

// timeLimit ends one search, as a pattern can backtrack for longer than any query should run.
const timeLimit = 5 * time.Second

// Pattern is a compiled expression, for one goroutine.
type Pattern struct {
	re      *regexp2.Regexp
	quick   *search // or nil
	source  string
	literal bool // it has no special character, so a plain search finds it
	groups  int
	found   []span // the groups of the last match
}

// span is where a group lies, in bytes. One that took no part is empty.
type span struct{ lo, hi int }

// match is good only while it is visited.
type match struct {
	text   string
	groups []span
}

func (m match) group(number int) string { return m.text[m.groups[number].lo:m.groups[number].hi] }

// decoded is a string as the library takes it.
type decoded struct {
	runes   []rune
	offsets []int // of each rune, and of the end
}

var scratch = sync.Pool{New: func() any { return new(decoded) }}

// Compile reads a pattern in Java's dialect.
func Compile(source string) (*Pattern, error) {
	t := translator{rest: unquoted(source)}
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
	if p.found = make([]span, 1+p.groups); !p.literal {
		p.quick = newSearch(translated, p.found)
	}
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
	} else if p.quick != nil && types.IsASCII(s) {
		if found, sure := p.quick.find(s, 0); sure {
			return found, nil
		}
	}
	found, err := p.re.MatchString(s)
	return found, p.failure(err)
}

// each visits the matches in s until visit returns false.
func (p *Pattern) each(s string, visit func(match) bool) error {
	if !p.literal && (p.quick == nil || !types.IsASCII(s)) {
		return p.eachByLibrary(s, 0, visit)
	}
	for from := 0; from <= len(s); from = max(p.found[0].hi, p.found[0].lo+1) {
		if found, sure := p.find(s, from); !sure {
			return p.eachByLibrary(s, from, visit)
		} else if !found || !visit(match{s, p.found}) {
			break
		}
	}
	return nil
}

func (p *Pattern) find(s string, from int) (found, sure bool) {
	if !p.literal {
		return p.quick.find(s, from)
	}
	at := strings.Index(s[from:], p.source)
	p.found[0] = span{from + at, from + at + len(p.source)}
	return at >= 0, true
}

// eachByLibrary is each from a character on.
func (p *Pattern) eachByLibrary(s string, from int, visit func(match) bool) error {
	d := scratch.Get().(*decoded)
	defer scratch.Put(d)
	d.runes, d.offsets = d.runes[:0], d.offsets[:0]
	for at, r := range s {
		d.runes, d.offsets = append(d.runes, r), append(d.offsets, at)
	}
	d.offsets = append(d.offsets, len(s))
	return p.failure(p.re.FindRunesMatches(d.runes, from, func(m regexp2.MatchView) bool {
		for group := range p.found {
			lo, n, _ := m.GroupRange(group)
			p.found[group] = span{d.offsets[lo], d.offsets[lo+n]}
		}
		return visit(match{s, p.found})
	}))
}

// Split cuts s at the matches, into at most limit parts if that is positive, and visits them.
func (p *Pattern) Split(s string, limit int, visit func(part string)) error {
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
	err := p.each(s, func(m match) bool {
		if cut := m.groups[0]; cut.hi > 0 && limit != 1 {
			visit(s[from:cut.lo])
			from, limit = cut.hi, limit-1
		}
		return limit != 1
	})
	visit(s[from:])
	return err
}
