// Package json reads and writes JSON as Spark does, for files and for functions. Spark accepts more than
// the standard, and keeps duplicate keys, their order and numbers' digits, so the parser is our own.
package json

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Kind is the sort of a JSON value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Integer
	Float
	String
	Array
	Object
)

// maxDepth is Jackson's limit on nesting.
const maxDepth = 1000

// Syntax says what a parser accepts beyond the standard.
type Syntax struct {
	SingleQuotes, ControlChars, Comments, UnquotedNames, LeadingZeros, NonNumeric, AnyEscape bool
}

// entry is a value, followed in its document by all the values within it.
type entry struct {
	kind      Kind
	size      int32  // the entries of this value, itself included
	key, text string // a string's text is unescaped; that of others is as written
}

// Node is a parsed value. It is good until its parser's next Parse.
type Node []entry

// Kind returns the value's sort.
func (n Node) Kind() Kind { return n[0].kind }

// Text returns a string's content, or any other value as it was written.
func (n Node) Text() string { return n[0].text }

// Members yields an object's names and values, or an array's elements with empty names.
func (n Node) Members() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for rest := n[1:n[0].size]; len(rest) > 0; rest = rest[rest[0].size:] {
			if !yield(rest[0].key, rest[:rest[0].size]) {
				return
			}
		}
	}
}

// Parser parses one document at a time.
type Parser struct {
	Syntax
	src     string
	at      int
	entries []entry
}

// Parse reads the first value of src and returns the text after it. The node is nil if there is only space.
func (p *Parser) Parse(src string) (n Node, rest string, err error) {
	p.src, p.at, p.entries = src, 0, p.entries[:0]
	if p.peek(); p.at == len(src) {
		return nil, "", nil
	}
	if !p.value("", 0) {
		return nil, "", fmt.Errorf("it is not JSON from byte %d on", min(p.at, len(src))+1)
	}
	return p.entries, src[p.at:], nil
}

// peek skips space and returns the next byte, or 0 at the end.
func (p *Parser) peek() byte {
	for p.at < len(p.src) {
		switch c := p.src[p.at]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			p.at++
		case c != '/' || !p.Comments || !p.comment("//", "\n") && !p.comment("/*", "*/"):
			return c
		}
	}
	return 0
}

func (p *Parser) comment(open, end string) bool {
	body, ok := strings.CutPrefix(p.src[p.at:], open)
	if ok {
		_, after, _ := strings.Cut(body, end)
		p.at = len(p.src) - len(after)
	}
	return ok
}

func (p *Parser) take(c byte) bool {
	found := p.peek() == c
	if found {
		p.at++
	}
	return found
}

func (p *Parser) isQuote(c byte) bool { return c == '"' || c == '\'' && p.SingleQuotes }

func (p *Parser) value(key string, depth int) (ok bool) {
	c, self := p.peek(), len(p.entries)
	start, e := p.at, entry{key: key}
	p.entries = append(p.entries, e)
	switch {
	case p.isQuote(c):
		e.kind = String
		e.text, ok = p.quoted()
	case c == '[':
		e.kind, ok = Array, depth < maxDepth && p.members(']', depth+1)
	case c == '{':
		e.kind, ok = Object, depth < maxDepth && p.members('}', depth+1)
	default:
		e.kind, ok = p.classify(p.word("+-."))
	}
	if e.size = int32(len(p.entries) - self); e.kind != String {
		e.text = p.src[start:min(p.at, len(p.src))]
	}
	p.entries[self] = e
	return ok
}

func (p *Parser) members(end byte, depth int) bool {
	p.at++
	for first := true; !p.take(end); first = false {
		if !first && !p.take(',') {
			return false
		}
		key, ok := "", true
		if end == '}' && p.isQuote(p.peek()) {
			key, ok = p.quoted()
		} else if end == '}' {
			key = p.word("_$@#*+-")
			ok = p.UnquotedNames && key != ""
		}
		if !ok || end == '}' && !p.take(':') || !p.value(key, depth) {
			return false
		}
	}
	return true
}

// word takes letters, digits and the given signs.
func (p *Parser) word(signs string) string {
	start := p.at
	for ; p.at < len(p.src); p.at++ {
		if c := p.src[p.at]; c-'0' > 9 && (c|0x20)-'a' > 25 && c < 0x80 && strings.IndexByte(signs, c) < 0 {
			break
		}
	}
	return p.src[start:p.at]
}

func (p *Parser) classify(word string) (Kind, bool) {
	switch word {
	case "null":
		return Null, true
	case "true", "false":
		return Bool, true
	case "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF":
		return Float, p.NonNumeric
	}
	rest := strings.TrimPrefix(word, "-")
	digits := func() bool {
		before := len(rest)
		rest = strings.TrimLeft(rest, "0123456789")
		return len(rest) < before
	}
	skip := func(set string) bool {
		found := rest != "" && strings.IndexByte(set, rest[0]) >= 0
		if found {
			rest = rest[1:]
		}
		return found
	}
	if len(rest) > 1 && rest[0] == '0' && rest[1]-'0' <= 9 && !p.LeadingZeros || !digits() {
		return Null, false
	}
	if rest == "" {
		return Integer, true
	}
	ok := !skip(".") || digits()
	if skip("eE") {
		skip("+-")
		ok = ok && digits()
	}
	return Float, ok && rest == ""
}

func (p *Parser) quoted() (text string, ok bool) {
	quote, start := p.src[p.at], p.at+1
	var unescaped []byte
	for p.at++; p.at < len(p.src); p.at++ {
		switch c := p.src[p.at]; {
		case c == quote:
			if text, p.at = p.src[start:p.at], p.at+1; unescaped != nil {
				text = string(append(unescaped, text...))
			}
			return text, true
		case c < ' ' && !p.ControlChars:
			return "", false
		case c == '\\':
			if unescaped, ok = p.escape(append(unescaped, p.src[start:p.at]...)); !ok {
				return "", false
			}
			start = p.at + 1
		}
	}
	return "", false
}

// escape appends what the backslash at hand stands for, and moves to the escape's last byte.
func (p *Parser) escape(dst []byte) ([]byte, bool) {
	if r, ok := p.codeUnit(p.at); ok {
		p.at += 5
		if low, ok := p.codeUnit(p.at + 1); ok && utf16.DecodeRune(r, low) != unicode.ReplacementChar {
			r, p.at = utf16.DecodeRune(r, low), p.at+6
		} else if utf16.IsSurrogate(r) {
			r = '?'
		}
		return append(dst, string(r)...), true
	}
	if p.at++; p.at == len(p.src) {
		return nil, false
	}
	c := p.src[p.at]
	if i := strings.IndexByte(`"\/btnfr`, c); i >= 0 {
		return append(dst, "\"\\/\b\t\n\f\r"[i]), true
	}
	return append(dst, c), c != 'u' && (p.AnyEscape || p.isQuote(c))
}

func (p *Parser) codeUnit(at int) (rune, bool) {
	if at+6 > len(p.src) || p.src[at:at+2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(p.src[at+2:at+6], 16, 16)
	return rune(unit), err == nil
}
