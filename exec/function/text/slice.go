package text

import (
	"math"
	"strings"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func length(s string) int32 { return int32(utf8.RuneCountInString(s)) }

func byteLength[S ~string](s S) int32 { return int32(len(s)) }

func bitLength(c *fn.Call) *plan.Expr {
	return c.Call("*", c.Call("octet_length", c.Args...), plan.Int(8))
}

// skip returns the byte offset after n characters, or the end.
func skip(s string, n int) int {
	at := 0
	for ; n > 0 && at < len(s); n-- {
		if s[at] < utf8.RuneSelf {
			at++
		} else {
			_, size := utf8.DecodeRuneInString(s[at:])
			at += size
		}
	}
	return at
}

// bounds turns SQL's position, which counts from 1 or back from the end, into a range from 0.
func bounds(position, n int32, total int) (from, to int) {
	from = max(0, int(position)-1)
	if position < 0 {
		from = total + int(position)
	}
	return max(0, from), max(0, from+max(0, int(n)))
}

func substringOf(s string, position, n int32) string {
	total := 0
	if position < 0 {
		total = utf8.RuneCountInString(s)
	}
	from, to := bounds(position, n, total)
	if s = s[skip(s, from):]; to-from >= len(s) {
		return s
	}
	return s[:skip(s, to-from)]
}

func bytesOf(s fn.Binary, position, n int32) fn.Binary {
	from, to := bounds(position, n, len(s))
	return s[min(from, len(s)):min(to, len(s))]
}

func substring(c *fn.Call) *plan.Expr { return orBinary(fn.Map3(substringOf), fn.Map3(bytesOf))(c) }

func left(c *fn.Call) *plan.Expr { return c.Call("substring", c.Args[0], plan.Int(1), c.Args[1]) }

func right(s string, n int32) string {
	if n <= 0 {
		return ""
	}
	return substringOf(s, -n, n)
}

func substringIndex(s, delimiter string, count int32) string {
	if delimiter == "" || count == 0 {
		return ""
	}
	if count > 0 {
		at := -1
		for range count {
			next := strings.Index(s[at+1:], delimiter)
			if next < 0 {
				return s
			}
			at += 1 + next
		}
		return s[:at]
	}
	end := len(s)
	for range -int(count) {
		at := strings.LastIndex(s[:end], delimiter)
		if at < 0 {
			return s
		}
		end = at + len(delimiter) - 1
	}
	return s[end+1:]
}

func overlayWith[S ~string](cut func(S, int32, int32) S, size func(S) int32) fn.Binder {
	return fn.Safe(fn.Append4(func(dst []byte, s, with S, at, n int32) ([]byte, error) {
		if n < 0 {
			n = size(with)
		}
		return append(append(append(dst, cut(s, 1, at-1)...), with...), cut(s, at+n, math.MaxInt32)...), nil
	}))
}

func overlay(c *fn.Call) *plan.Expr {
	if c.Is(0, types.KindBinary) != c.Is(1, types.KindBinary) && !c.Is(0, types.KindVoid) && !c.Is(1, types.KindVoid) {
		c.Mismatch("DATA_DIFF_TYPES", "it cannot mix STRING and BINARY")
	}
	return orBinary(overlayWith(substringOf, length), fn.Returning(types.Binary, overlayWith(bytesOf, byteLength[fn.Binary])))(c)
}

// trim takes the characters to drop first, and the string last.
func trim(side string, cut func(s, set string) string) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		if c.Arity(1, 2); len(c.Args) == 1 {
			return fn.Map1(func(s string) string { return cut(s, " ") })(c)
		}
		c.Labelf("TRIM("+side+" %s FROM %s)", c.Args...)
		if of := c.SearchCollation(); of != nil {
			return fn.Map2(func(set, s string) string { return searcher{of}.trim(side, s, set) })(c)
		}
		return fn.Map2(func(set, s string) string { return cut(s, set) })(c)
	}
}

func btrim(c *fn.Call) *plan.Expr {
	if c.Arity(1, 2); len(c.Args) == 1 {
		return c.Call("trim", c.Args...)
	}
	return c.Call("trim", c.Args[1], c.Args[0])
}

// locate counts characters from 1, and gives 0 when sub is absent.
func locate(sub, s string, from int32) int32 {
	if from < 1 {
		return 0
	}
	if sub == "" {
		return 1
	}
	before, _, found := strings.Cut(s[skip(s, int(from)-1):], sub)
	if !found {
		return 0
	}
	return from + length(before)
}

func locateFrom(locate func(sub, s string, from int32) int32) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		found := fn.Map3(locate)(c)
		if _, given := c.Literal(2); given {
			return found
		}
		return plan.If(plan.Predicate(plan.OpIsNull, c.Args[2]), plan.Int(0), found)
	}
}

func findInSet(word, list string) int32 {
	at := int32(0)
	for item := range strings.SplitSeq(list, ",") {
		if at++; item == word {
			return at
		}
	}
	return 0
}

func search(test func(s, sub string) bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		either := coerce.Type(types.String, types.Binary)
		c.Want(either, either)
		return fn.Map2(test)(c)
	}
}

func contains(c *fn.Call) *plan.Expr {
	general := search(strings.Contains)(c)
	if sub, ok := c.Literal(1); ok {
		return c.Kernel(types.Boolean, fn.Strict|fn.Total, sifting(sub.Str(), func(s string) bool { return strings.Contains(s, sub.Str()) }))
	}
	return general
}

func splitPart(s, delimiter string, part int32) (string, error) {
	if part == 0 {
		return "", sqlerr.InvalidIndexOfZero.Errorf("Parts are counted from 1, or back from -1.")
	}
	count := 1
	if delimiter != "" {
		count += strings.Count(s, delimiter)
	}
	at := int(part) - 1
	if part < 0 {
		at = count + int(part)
	}
	if at < 0 || at >= count {
		return "", nil
	}
	for range at {
		_, s, _ = strings.Cut(s, delimiter)
	}
	if delimiter != "" {
		s, _, _ = strings.Cut(s, delimiter)
	}
	return s, nil
}

// writeVarchar checks a value for a column of limited length. Only spaces may be cut off.
func writeVarchar(s string, limit int32) (string, error) {
	end := skip(s, int(limit))
	if strings.TrimRight(s[end:], " ") != "" {
		return "", sqlerr.ExceedLimitLength.Errorf("A value of %d characters is too long for a CHAR or VARCHAR of %d.", length(s), limit)
	}
	return s[:end], nil
}

func writeChar(dst []byte, s string, limit int32) ([]byte, error) {
	s, err := writeVarchar(s, limit)
	if err != nil {
		return dst, err
	}
	return repeat(append(dst, s...), " ", limit-length(s))
}
