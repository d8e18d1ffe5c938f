package collation

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"skep/sql/types"
)

// Characters returns the byte range of each character of s. Under a language's rules, one includes its accents.
func (c *Collation) Characters(s string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := 0, 0; start < len(s); start = end {
			for end < len(s) {
				r, size := utf8.DecodeRuneInString(s[end:])
				if end > start && !(c.Linguistic() && unicode.Is(unicode.Mn, r)) {
					break
				}
				end += size
			}
			if !yield(start, end) {
				return
			}
		}
	}
}

// outline is a text in a form in which a byte search finds every match, and perhaps more.
type outline struct {
	key      []byte
	from, to []int // where each character starts in the text and in key, and then the ends
}

func (c *Collation) outline(s string) (o outline) {
	w := c.weighers.Get().(*weigher)
	defer c.weighers.Put(w)
	for start, end := range c.Characters(s) {
		o.from, o.to = append(o.from, start), append(o.to, len(o.key))
		if c.Linguistic() {
			o.key = append(o.key, w.weigh(w.letters, s[start:end])...)
		} else {
			o.key = c.appendKey(o.key, s[start:end], w)
		}
	}
	o.from, o.to = append(o.from, len(s)), append(o.to, len(o.key))
	return o
}

// Matches returns, from the left, the byte range of every part of s that equals sub. They may overlap.
// Trailing spaces count, and the empty string has no matches.
func (c *Collation) Matches(s, sub string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if c.Base == Lowercase && types.IsASCII(s) && types.IsASCII(sub) {
			for at := 0; sub != "" && at+len(sub) <= len(s); at++ {
				if s[at]|0x20 == sub[0]|0x20 && strings.EqualFold(s[at:at+len(sub)], sub) && !yield(at, at+len(sub)) {
					return
				}
			}
			return
		}
		text, wanted := c.outline(s), c.outline(sub).key
		for at := 0; len(wanted) > 0; at++ {
			next := bytes.Index(text.key[at:], wanted)
			if next < 0 {
				return
			}
			at += next
			first, starts := slices.BinarySearch(text.to, at)
			last, ends := slices.BinarySearch(text.to, at+len(wanted))
			if !starts || !ends {
				continue
			}
			if start, end := text.from[first], text.from[last]; c.Same(s[start:end], sub) && !yield(start, end) {
				return
			}
		}
	}
}
