package text

import (
	"slices"
	"strings"

	fn "skep/exec/function"
	"skep/sql/collation"
	"skep/sql/plan"
)

// searching picks a function's form for the collation of its strings, which the analyser has made the same.
func searching(binary fn.Binder, collated func(searcher) fn.Binder) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		of := c.SearchCollation()
		if of == nil {
			return binary(c)
		}
		return collated(searcher{of})(c)
	}
}

// searcher has the functions that look for one string in another, under a collation.
type searcher struct{ *collation.Collation }

// finds tests whether a match of sub is in an acceptable place. The empty string is everywhere.
func (k searcher) finds(accept func(start, after int) bool) fn.Binder {
	return fn.Map2(func(s, sub string) bool {
		s, sub = k.Trimmed(s), k.Trimmed(sub)
		for start, end := range k.Matches(s, sub) {
			if accept(start, len(s)-end) {
				return true
			}
		}
		return sub == ""
	})
}

func (k searcher) contains() fn.Binder { return k.finds(func(int, int) bool { return true }) }
func (k searcher) startsWith() fn.Binder {
	return k.finds(func(start, _ int) bool { return start == 0 })
}
func (k searcher) endsWith() fn.Binder { return k.finds(func(_, after int) bool { return after == 0 }) }

func (k searcher) position(sub, s string, from int32) int32 {
	if sub = k.Trimmed(sub); from < 1 || sub == "" {
		return locate(sub, s, from)
	}
	rest := s[skip(s, int(from)-1):]
	for start := range k.Matches(rest, sub) {
		return from + length(rest[:start])
	}
	return 0
}

func (k searcher) locate() fn.Binder { return locateFrom(k.position) }

func (k searcher) instr() fn.Binder {
	return fn.Map2(func(s, sub string) int32 { return k.position(sub, s, 1) })
}

// parts cuts s at the matches of a delimiter.
func (k searcher) parts(s, delimiter string) (parts []string) {
	from := 0
	for start, end := range k.Matches(s, delimiter) {
		if start >= from {
			parts, from = append(parts, s[from:start]), end
		}
	}
	return append(parts, s[from:])
}

func (k searcher) replace() fn.Binder {
	return fn.Append3(func(dst []byte, s, old, with string) ([]byte, error) {
		parts := k.parts(s, old)
		if err := fn.CheckBytes(dst, len(parts)-1, len(with)); err != nil {
			return dst, err
		}
		return append(dst, strings.Join(parts, with)...), nil
	})
}

func (k searcher) splitPart() fn.Binder {
	return fn.Try3(func(s, delimiter string, part int32) (string, error) {
		parts, at := k.parts(s, k.Trimmed(delimiter)), int(part)-1
		if part == 0 {
			return splitPart(s, delimiter, part)
		} else if part < 0 {
			at = len(parts) + int(part)
		}
		if at < 0 || at >= len(parts) {
			return "", nil
		}
		return parts[at], nil
	})
}

func (k searcher) substringIndex() fn.Binder {
	return fn.Map3(func(s, delimiter string, count int32) string {
		if delimiter = k.Trimmed(delimiter); delimiter == "" || count == 0 {
			return ""
		}
		var starts, ends []int
		for start, end := range k.Matches(s, delimiter) {
			starts, ends = append(starts, start), append(ends, end)
		}
		switch n := int(count); {
		case max(n, -n) > len(starts):
			return s
		case n > 0:
			return s[:starts[n-1]]
		default:
			return s[ends[len(ends)+n]:]
		}
	})
}

func (k searcher) characters(s string) (all []string) {
	for start, end := range k.Characters(s) {
		all = append(all, s[start:end])
	}
	return all
}

// member finds in set the character at one end of text, and says how many of text's it stands for: İ equals two.
func (k searcher) member(set, text []string, front bool) (at, count int) {
	for count = min(2, len(text)); count > 0; count-- {
		end := text[len(text)-count:]
		if front {
			end = text[:count]
		}
		joined := strings.Join(end, "")
		if at = slices.IndexFunc(set, func(c string) bool { return k.Same(c, joined) }); at >= 0 {
			return at, count
		}
	}
	return -1, 0
}

func (k searcher) translate() fn.Binder {
	return fn.Append3(func(dst []byte, s, from, to string) ([]byte, error) {
		for text, set := k.characters(s), k.characters(from); len(text) > 0; {
			at, count := k.member(set, text, true)
			if at < 0 {
				dst, text = append(dst, text[0]...), text[1:]
			} else {
				dst, text = append(dst, substringOf(to, int32(at)+1, 1)...), text[count:]
			}
		}
		return dst, nil
	})
}

// trim looks past the trailing spaces that the collation ignores, and keeps them unless they are to be dropped.
func (k searcher) trim(side, s, dropped string) string {
	body := s
	if !strings.Contains(dropped, " ") {
		body = k.Trimmed(s)
	}
	text, set := k.characters(body), k.characters(dropped)
	for count := 1; count > 0 && side != "TRAILING"; text = text[count:] {
		_, count = k.member(set, text, true)
	}
	for count := 1; count > 0 && side != "LEADING"; text = text[:len(text)-count] {
		_, count = k.member(set, text, false)
	}
	return strings.Join(text, "") + s[len(body):]
}

func findInSetOf(c *fn.Call) *plan.Expr {
	of := c.Collation()
	if of == nil {
		return fn.Map2(findInSet)(c)
	}
	return fn.Map2(func(word, list string) int32 {
		return int32(1 + slices.IndexFunc(strings.Split(list, ","), func(item string) bool { return of.Compare(item, word) == 0 }))
	})(c)
}
