package regex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2/syntax"
)

// charSet holds ASCII characters, and perhaps the end of the text.
type charSet struct {
	chars [utf8.RuneSelf]bool
	end   bool
}

func setOf(holds func(rune) bool) (set charSet) {
	for c := range set.chars {
		set.chars[c] = holds(rune(c))
	}
	return set
}

var anything = setOf(func(rune) bool { return true }).or(charSet{end: true})

func (s charSet) or(other charSet) charSet {
	set := setOf(func(c rune) bool { return s.chars[c] || other.chars[c] })
	set.end = s.end || other.end
	return set
}

func (s charSet) and(other charSet) charSet {
	set := setOf(func(c rune) bool { return s.chars[c] && other.chars[c] })
	set.end = s.end && other.end
	return set
}

func (s *charSet) has(text string, at int) bool {
	if at < len(text) {
		return s.chars[text[at]%utf8.RuneSelf]
	}
	return s.end
}

// span returns where the set's characters from at on end.
func (s *charSet) span(text string, at int) int {
	for at < len(text) && s.chars[text[at]%utf8.RuneSelf] {
		at++
	}
	return at
}

// step matches a part of a pattern, and all that follows it.
type step struct {
	first charSet // run is called only where the text has one of these
	run   func(at int) bool
}

// compiler turns the library's tree of a pattern into steps, from the last to the first.
type compiler struct {
	*search
	room int // for steps; negative once the pattern is found to be too large, or to have what no step does
}

func (c *compiler) refuse() *step {
	c.room = -1
	return &step{}
}

func (c *compiler) compile(n *syntax.RegexNode, next *step) *step {
	if c.room--; c.room < 0 {
		return next
	}
	switch n.T {
	case syntax.NtEmpty, syntax.NtUpdateBumpalong:
		return next
	case syntax.NtNothing:
		return &step{}
	case syntax.NtOne, syntax.NtNotone, syntax.NtSet:
		return &step{membersOf(n), func(at int) bool { return c.try(next, at+1) }}
	case syntax.NtMulti:
		word := string(n.Str)
		return &step{setOf(func(c rune) bool { return c == n.Str[0] }), func(at int) bool {
			return strings.HasPrefix(c.text[at:], word) && c.try(next, at+len(word))
		}}
	case syntax.NtConcatenate, syntax.NtGroup:
		for _, part := range slices.Backward(n.Children) {
			next = c.compile(part, next)
		}
		return next
	case syntax.NtAlternate:
		ways := make([]*step, len(n.Children))
		for i, way := range n.Children {
			ways[i] = c.compile(way, next)
		}
		return c.either(ways...)
	case syntax.NtLoop, syntax.NtLazyloop:
		return c.repeat(n, next)
	case syntax.NtCapture:
		return c.capture(n, next)
	case syntax.NtAtomic, syntax.NtPosLook, syntax.NtNegLook:
		return c.once(n, next)
	}
	if greed, ok := greeds[n.T]; ok {
		return c.run(n, greed, next)
	}
	return c.anchor(n.T, next)
}

// membersOf returns the characters that a node of one character, or a run of them, takes.
func membersOf(n *syntax.RegexNode) charSet {
	if n.Set != nil {
		return setOf(n.Set.CharIn)
	}
	return setOf(func(c rune) bool { return (c == n.Ch) != n.IsNotoneFamily() })
}

func (c *compiler) either(ways ...*step) *step {
	s := &step{run: func(at int) bool {
		return c.spend(len(ways)) && slices.ContainsFunc(ways, func(way *step) bool { return c.try(way, at) })
	}}
	for _, way := range ways {
		s.first = s.first.or(way.first)
	}
	return s
}

// greed is how a run of characters gives way to what follows it.
type greed uint8

const (
	greedy greed = iota
	lazy
	possessive
)

var greeds = map[syntax.NodeType]greed{
	syntax.NtOneloop: greedy, syntax.NtNotoneloop: greedy, syntax.NtSetloop: greedy,
	syntax.NtOnelazy: lazy, syntax.NtNotonelazy: lazy, syntax.NtSetlazy: lazy,
	syntax.NtOneloopatomic: possessive, syntax.NtNotoneloopatomic: possessive, syntax.NtSetloopatomic: possessive,
}

func (c *compiler) run(n *syntax.RegexNode, greed greed, next *step) *step {
	members, least, most := membersOf(n), n.M, n.N
	s := &step{first: members}
	if least == 0 {
		s.first = members.or(next.first)
	}
	s.run = func(at int) bool {
		text, shortest := c.text[:at+min(most, len(c.text)-at)], at+least
		if greed == lazy {
			for ; c.spend(1) && (at < shortest || !c.try(next, at)); at++ {
				if !members.has(text, at) {
					return false
				}
			}
			return true
		}
		end := members.span(text, at)
		if greed == possessive {
			shortest = max(shortest, end)
		}
		for c.spend(1 + end - at); end >= shortest && c.patience > 0; end-- {
			if c.try(next, end) {
				return true
			}
		}
		return false
	}
	return s
}

// repeat writes out the turns of a group. Dialects differ on one that repeats an empty match, so that is refused.
func (c *compiler) repeat(n *syntax.RegexNode, next *step) *step {
	body := n.Children[0]
	if n.N > 1 && body.ComputeMinLength() == 0 {
		return c.refuse()
	}
	optional := func(rest *step) *step {
		if n.T == syntax.NtLazyloop {
			return c.either(next, c.compile(body, rest))
		}
		return c.either(c.compile(body, rest), next)
	}
	rest := next
	if n.N == unbounded {
		var loop *step
		size := c.room
		loop = optional(&step{anything, func(at int) bool {
			if c.depth += size; c.depth > mostDepth {
				c.patience = 0
			}
			found := c.try(loop, at)
			c.depth -= size
			return found
		}})
		rest, size = loop, size-c.room
	}
	for i := n.M; n.N != unbounded && i < n.N && c.room >= 0; i++ {
		rest = optional(rest)
	}
	for i := 0; i < n.M && c.room >= 0; i++ {
		rest = c.compile(body, rest)
	}
	return rest
}

func (c *compiler) capture(n *syntax.RegexNode, next *step) *step {
	if n.M >= len(c.groups) || n.N != -1 {
		return c.refuse()
	}
	group, opened := &c.groups[n.M], 0
	body := c.compile(n.Children[0], &step{next.first, func(at int) bool {
		before := *group
		if *group = (span{opened, at}); next.run(at) {
			return true
		}
		*group = before
		return false
	}})
	return &step{body.first, func(at int) bool {
		before := opened
		opened = at
		found := body.run(at)
		opened = before
		return found
	}}
}

// once matches an atomic group or a look-around, into which a later failure does not go back.
func (c *compiler) once(n *syntax.RegexNode, next *step) *step {
	part, behind := n.Children[0], 0
	if n.Options&syntax.RightToLeft != 0 {
		if part.T != syntax.NtMulti && part.T != syntax.NtOne && part.T != syntax.NtNotone && part.T != syntax.NtSet {
			return c.refuse()
		}
		behind = max(1, len(part.Str))
	}
	var end int
	body := c.compile(part, &step{anything, func(at int) bool {
		end = at
		return true
	}})
	first, wanted, moves := next.first, n.T != syntax.NtNegLook, n.T == syntax.NtAtomic
	if moves {
		first = body.first
	} else if wanted && behind == 0 {
		first = first.and(body.first)
	}
	return &step{first, func(at int) bool {
		mark := len(c.saved)
		c.saved = append(c.saved, c.groups...)
		found := wanted == (at >= behind && c.try(body, at-behind))
		if moves {
			at = end
		}
		if found = found && c.try(next, at); !found {
			copy(c.groups, c.saved[mark:])
		}
		c.saved = c.saved[:mark]
		return found
	}}
}

var wordSet = setOf(syntax.IsWordChar)

func isBoundary(text string, at int) bool {
	return (at > 0 && wordSet.has(text, at-1)) != wordSet.has(text, at)
}

var anchors = map[syntax.NodeType]func(text string, at int) bool{
	syntax.NtBeginning:   func(_ string, at int) bool { return at == 0 },
	syntax.NtBol:         func(text string, at int) bool { return at == 0 || text[at-1] == '\n' },
	syntax.NtEol:         func(text string, at int) bool { return at == len(text) || text[at] == '\n' },
	syntax.NtEndZ:        func(text string, at int) bool { return at == len(text) || text[at:] == "\n" },
	syntax.NtBoundary:    isBoundary,
	syntax.NtNonboundary: func(text string, at int) bool { return !isBoundary(text, at) },
}

func (c *compiler) anchor(kind syntax.NodeType, next *step) *step {
	if kind == syntax.NtEnd {
		return &step{charSet{end: next.first.end}, next.run}
	}
	holds := anchors[kind]
	if holds == nil {
		return c.refuse()
	}
	return &step{next.first, func(at int) bool { return holds(c.text, at) && next.run(at) }}
}
