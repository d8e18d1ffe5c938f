package regex

import (
	"math"
	"strings"

	"github.com/dlclark/regexp2/v2/syntax"
)

// search finds a pattern in ASCII text. It backtracks as the library does, but over bytes, and tries a step
// only where its first character fits.
type search struct {
	start    *step
	barren   charSet  // no match starts with one of these
	anchored bool     // a match starts the text
	prefix   string   // of every match
	skips    *charSet // a match starts with any number of these, so none starts later in a run where one has failed

	text     string
	groups   []span
	saved    []span
	depth    int // steps in the turns of groups that repeat, which take stack
	patience int // at 0 the search is left to the library, which has a time limit and needs no stack
}

const (
	unbounded = math.MaxInt32
	mostSteps = 2000
	mostDepth = 5000
	mostWork  = 1 << 25
)

// newSearch returns nil if a pattern, in the library's dialect, is for the library alone.
func newSearch(pattern string, groups []span) *search {
	tree, err := syntax.Parse(pattern, syntax.ParseOptions{MaintainCaptureOrder: true})
	if err != nil {
		return nil
	}
	s := &search{groups: groups}
	c := &compiler{search: s, room: min(64+4*len(pattern), mostSteps)}
	last := &step{anything, func(at int) bool {
		groups[0].hi = at
		return true
	}}
	if s.start = c.compile(tree.Root.Children[0], last); c.room < 0 { // the root is group 0
		return nil
	}
	lead := leading(tree.Root)
	if greed, isRun := greeds[lead.T]; isRun && greed != lazy && lead.N == unbounded {
		s.skips = new(membersOf(lead))
	} else if lead.T == syntax.NtMulti {
		s.prefix = string(lead.Str)
	}
	s.barren = setOf(func(c rune) bool { return !s.start.first.chars[c] })
	s.anchored = lead.T == syntax.NtBeginning
	return s
}

// leading returns the part with which every match begins.
func leading(n *syntax.RegexNode) *syntax.RegexNode {
	switch {
	case n.T == syntax.NtCapture, n.T == syntax.NtConcatenate, n.T == syntax.NtAtomic, n.T == syntax.NtLoop && n.M > 0:
		return leading(n.Children[0])
	default:
		return n
	}
}

func (s *search) try(next *step, at int) bool { return next.first.has(s.text, at) && next.run(at) }

func (s *search) spend(work int) bool {
	s.patience -= work
	return s.patience > 0
}

// find sets the groups to the first match from a place on. If it gives up, it is not sure.
func (s *search) find(text string, from int) (found, sure bool) {
	s.text, s.patience = text, mostWork
	clear(s.groups[1:])
	for at := from; at <= len(text) && (at == 0 || !s.anchored); at++ {
		if s.prefix != "" {
			ahead := strings.Index(text[at:], s.prefix)
			if ahead < 0 {
				break
			}
			at += ahead
		}
		if !s.anchored {
			at = s.barren.span(text, at)
		}
		s.groups[0].lo = at
		if found = s.try(s.start, at); found || s.patience <= 0 {
			break
		}
		if s.skips != nil {
			at = max(at, s.skips.span(text, at)-1)
		}
	}
	s.text = "" // it is only lent
	return found, s.patience > 0
}
