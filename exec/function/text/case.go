package text

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// casing maps text to one letter case.
type casing struct {
	first byte // of the ASCII letters that change
	full  func(language.Tag, ...cases.Option) cases.Caser
	// What each character becomes, once it has been met: another, or -1 if it becomes several or depends on its neighbours.
	single *[1 << 16]atomic.Int32
}

var (
	upperCase = casing{'a', cases.Upper, new([1 << 16]atomic.Int32)}
	lowerCase = casing{'A', cases.Lower, new([1 << 16]atomic.Int32)}
	titleCase = casing{'a', cases.Title, new([1 << 16]atomic.Int32)} // for one character
)

// change flips the ASCII letters a word at a time.
func (c casing) change(dst []byte, s string) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint64(append(dst, s...), 0)
	const ones, tops = 0x01010101_01010101, 0x80808080_80808080
	var all uint64
	for at := start; at < start+len(s); at += 8 {
		word := binary.LittleEndian.Uint64(dst[at:])
		letters := (word + ones*uint64(0x80-c.first)) &^ (word + ones*uint64(0x80-c.first-26)) & tops // those from first, but not from 26 on
		binary.LittleEndian.PutUint64(dst[at:], word^letters>>2)
		all |= word
	}
	if all&tops != 0 {
		return c.changeRunes(dst[:start], s)
	}
	return dst[:start+len(s)]
}

func (c casing) changeRunes(dst []byte, s string) []byte {
	start := len(dst)
	for _, r := range s {
		if r = c.of(r); r < 0 {
			return append(dst[:start], c.full(language.Und).String(s)...)
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func (c casing) of(r rune) rune {
	if int(r) >= len(c.single) {
		return -1
	}
	mapped := c.single[r].Load()
	if mapped == 0 {
		mapped = -1
		if runes := []rune(c.full(language.Und).String(string(r))); len(runes) == 1 && r != 'Σ' && r != utf8.RuneError && r != 0 {
			mapped = runes[0]
		}
		c.single[r].Store(mapped)
	}
	return mapped
}

func upper(dst []byte, s string) ([]byte, error) { return upperCase.change(dst, s), nil }

func lower(dst []byte, s string) ([]byte, error) { return lowerCase.change(dst, s), nil }

func initCap(dst []byte, s string) ([]byte, error) {
	for word := range strings.SplitAfterSeq(s, " ") {
		first := skip(word, 1)
		if dst = titleCase.change(dst, word[:first]); !strings.Contains(word, "Σ") {
			dst = lowerCase.change(dst, word[first:])
		} else { // whose small form depends on the letter before it
			dst = append(dst, lowerCase.change(nil, word)[len(lowerCase.change(nil, word[:first])):]...)
		}
	}
	return dst, nil
}
