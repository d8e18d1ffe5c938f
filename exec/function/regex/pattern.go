// Package regex holds Java's regular expressions, and the functions that take one.
package regex

import (
	"regexp"
	"strings"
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
func (p *Pattern) each(s string, visit func(m *regexp2.Match) bool) error {
	m, err := p.re.FindStringMatch(s)
	for m != nil && visit(m) {
		m, err = p.re.FindNextMatch(m)
	}
	return p.failure(err)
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
	err = p.each(s, func(m *regexp2.Match) bool {
		if len(parts) == limit-1 {
			return false
		}
		if at, n := m.ByteRange(); at+n > 0 {
			parts, from = append(parts, s[from:at]), at+n
		}
		return true
	})
	return append(parts, s[from:]), err
}
