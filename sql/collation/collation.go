// Package collation names the collations of strings, and compares and searches under them.
package collation

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Collation is safe for concurrent use.
type Collation struct {
	Spec
	weighers sync.Pool
}

// weigher is one worker's scratch space: a collate.Collator is not safe to share.
type weigher struct {
	full, letters *collate.Collator // letters weighs neither accents nor case
	buffer        collate.Buffer
	a, b          []byte
}

var loaded sync.Map

// Of returns the collation that a type names. The empty name and Indeterminate compare bytes.
func Of(name string) *Collation {
	if c, ok := loaded.Load(name); ok {
		return c.(*Collation)
	}
	spec, err := Parse(name)
	if err != nil {
		spec = Spec{Base: Binary}
	}
	c := &Collation{Spec: spec}
	c.weighers.New = func() any { return newWeigher(spec) }
	loaded.Store(name, c)
	return c
}

// Tag returns the collation's language, which is undetermined unless Base is a locale.
func (s Spec) Tag() language.Tag {
	if s.Base == Unicode || !s.Linguistic() {
		return language.Und
	}
	return language.Raw.Make(s.Base)
}

func newWeigher(spec Spec) *weigher {
	if !spec.Linguistic() {
		return &weigher{}
	}
	tag := spec.Tag()
	// The library misses its rules for these, and has the same under another name.
	switch {
	case spec.Base == "no" || strings.HasPrefix(spec.Base, "nb"):
		tag = language.Make("nn")
	case spec.Base == "bs" || strings.HasPrefix(spec.Base, "sr_Latn"):
		tag = language.Croatian
	}
	at := func(strength string) *collate.Collator {
		return collate.New(tag, collate.OptionsFromTag(language.Make("und-u-ks-"+strength)))
	}
	switch letters := at("level1"); {
	case spec.IgnoreAccents:
		return &weigher{full: letters, letters: letters}
	case spec.IgnoreCase:
		return &weigher{full: at("level2"), letters: letters}
	default:
		return &weigher{full: at("level3"), letters: letters}
	}
}

func (w *weigher) weigh(by *collate.Collator, s string) []byte {
	w.buffer.Reset()
	return by.KeyFromString(&w.buffer, s)
}

// Trimmed returns s without the trailing spaces that the collation ignores.
func (s Spec) Trimmed(text string) string {
	if s.Trim {
		return strings.TrimRight(text, " ")
	}
	return text
}

// AppendKey appends bytes that compare as s does.
func (c *Collation) AppendKey(dst []byte, s string) []byte {
	w := c.weighers.Get().(*weigher)
	defer c.weighers.Put(w)
	return c.appendKey(dst, c.Trimmed(s), w)
}

func (c *Collation) appendKey(dst []byte, s string, w *weigher) []byte {
	switch c.Base {
	case Binary:
		return append(dst, s...)
	case Lowercase:
		return appendLower(dst, s)
	}
	dst = append(dst, w.weigh(w.full, s)...)
	if c.IgnoreAccents && !c.IgnoreCase {
		dst = w.appendCases(append(dst, 0, 0), s)
	}
	return dst
}

// appendCases adds the case of each letter. The library's own case level would count the accents too.
func (w *weigher) appendCases(dst []byte, s string) []byte {
	const weightSize = 2
	for _, r := range s {
		mark := byte(1)
		if unicode.IsUpper(r) {
			mark = 2
		}
		for range len(w.weigh(w.letters, string(r))) / weightSize {
			dst = append(dst, mark)
		}
	}
	return dst
}

// appendLower maps each character by itself, so that a final sigma equals any other.
func appendLower(dst []byte, s string) []byte {
	for _, r := range s {
		switch r {
		case 'İ':
			dst = append(dst, "i\u0307"...)
		case 'ς':
			dst = append(dst, "σ"...)
		default:
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
	}
	return dst
}

// Compare orders two strings.
func (c *Collation) Compare(a, b string) int { return c.compareWhole(c.Trimmed(a), c.Trimmed(b)) }

// Same reports whether two parts of strings are equal. Trailing spaces count.
func (c *Collation) Same(a, b string) bool { return c.compareWhole(a, b) == 0 }

func (c *Collation) compareWhole(a, b string) int {
	if a == b {
		return 0
	}
	w := c.weighers.Get().(*weigher)
	defer c.weighers.Put(w)
	w.a, w.b = c.appendKey(w.a[:0], a, w), c.appendKey(w.b[:0], b, w)
	return bytes.Compare(w.a, w.b)
}
