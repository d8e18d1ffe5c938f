package regex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	wordChars  = `a-zA-Z0-9_`
	spaceChars = ` \t\n\x0B\f\r`
	lineEnds   = `\n\r\u0085\u2028\u2029`
)

// Java's anchors know all ends of lines, where .NET's know \n, and never stand within \r\n.
const (
	oneLineEnd  = `[\r\u0085\u2028\u2029]|(?<!\r)\n`
	atLineStart = `(?:(?<![^` + lineEnds + `])(?!(?<=\r)\n|\z))`
	atLineEnd   = `(?=` + oneLineEnd + `|\z)`
	atLastEnd   = `(?=(?:\r\n|` + oneLineEnd + `)?\z)`
)

// escapeClasses are Java's shorthands, which are ASCII where .NET's are Unicode. A capital letter negates one.
var escapeClasses = map[byte]string{
	'd': `0-9`, 'w': wordChars, 's': spaceChars,
	'h': ` \t\xA0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000`, 'v': lineEnds + `\x0B\f`,
}

var namedClasses = map[string]string{
	"Lower": `a-z`, "Upper": `A-Z`, "ASCII": `\x00-\x7F`, "Alpha": `a-zA-Z`, "Digit": `0-9`, "Alnum": `a-zA-Z0-9`,
	"Punct": `!-/:-@\x5B-\x60{-~`, "Graph": `!-~`, "Print": ` -~`, "Blank": ` \t`, "Cntrl": `\x00-\x1F\x7F`,
	"XDigit": `0-9a-fA-F`, "Space": spaceChars, "Alphabetic": `\p{L}\p{Nl}`, "Letter": `\p{L}`,
	"Lowercase": `\p{Ll}`, "Uppercase": `\p{Lu}`, "Punctuation": `\p{P}`, "javaLowerCase": `\p{Ll}`,
	"javaUpperCase": `\p{Lu}`, "javaLetter": `\p{L}`, "javaDigit": `\p{Nd}`, "javaLetterOrDigit": `\p{L}\p{Nd}`,
}

var (
	repetition = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})`)
	flagGroup  = regexp.MustCompile(`^\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])`)
	nonASCII   = regexp.MustCompile(`[^\x00-\x7F]|\\(?:u|x[^0-7])`)
	longEscape = regexp.MustCompile(`^\\(?:[pPx]\{[^}]*\}|[pPc].|x..|u....|k<\w+>|0[0-7]{1,3}|(?s:.))`)
)

// translator rewrites a Java pattern in .NET's dialect.
type translator struct {
	modes
	rest  string
	depth int
	err   error
}

// modes are the flags s, m, i and u.
type modes struct{ dotAll, multiline, ignoreCase, unicodeCase bool }

const maxNesting = 200

var quotation = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|\z)|\\.`)

// unquoted escapes each character from \Q to \E, as Java does before it reads a pattern.
func unquoted(source string) string {
	return quotation.ReplaceAllStringFunc(source, func(escape string) string {
		if escape[1] != 'Q' {
			return escape
		}
		var out strings.Builder
		for _, c := range strings.TrimSuffix(escape[2:], `\E`) {
			if c < utf8.RuneSelf {
				fmt.Fprintf(&out, `\x%02x`, c)
			} else {
				out.WriteRune(c)
			}
		}
		return out.String()
	})
}

func (t *translator) take(n int) string {
	taken := t.rest[:n]
	t.rest = t.rest[n:]
	return taken
}

func (t *translator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) fail(why string) {
	t.rest, t.err = "", errors.New(why)
}

// sequence translates up to an unmatched closing bracket.
func (t *translator) sequence() string {
	var out strings.Builder
	for t.rest != "" && t.rest[0] != ')' {
		source := t.rest
		atom := t.atom()
		if t.ignoreCase && !t.unicodeCase && source[0] != '(' && nonASCII.MatchString(source[:len(source)-len(t.rest)]) {
			atom = foldingOnlyASCII(atom)
		}
		if times := t.take(len(repetition.FindString(t.rest))); times != "" {
			if atom += times; t.accept("+") {
				atom = "(?>" + atom + ")"
			}
		}
		out.WriteString(atom)
	}
	return out.String()
}

// foldingOnlyASCII gives an atom of one character the meaning of the flag i without u.
func foldingOnlyASCII(atom string) string {
	return `(?:(?=(?-i:[\x00-\x7F]))` + atom + `|(?-i:(?![\x00-\x7F])` + atom + `))`
}

func (t *translator) atom() string {
	switch {
	case t.rest[0] == '(':
		return t.group()
	case t.accept("["):
		return t.class()
	case t.accept(`\Z`):
		return atLastEnd
	case t.accept(`\R`):
		return `(?>\r\n|[` + escapeClasses['v'] + `])`
	case t.rest[0] == '\\':
		text, isSet, negated := t.escape()
		if isSet {
			return bracket(text, negated)
		}
		return text
	case !t.dotAll && t.accept("."):
		return bracket(lineEnds, true)
	case t.rest[0] == '{':
		t.fail("a { follows nothing that can repeat")
		return ""
	case t.multiline && t.accept("^"):
		return atLineStart
	case t.multiline && t.accept("$"):
		return atLineEnd
	case t.accept("$"):
		return atLastEnd
	}
	return t.character()
}

func (t *translator) character() string {
	for i := range t.rest {
		if i > 0 {
			return t.take(i)
		}
	}
	return t.take(len(t.rest))
}

func bracket(members string, negated bool) string {
	if negated {
		return "[^" + members + "]"
	}
	return "[" + members + "]"
}

func (t *translator) group() string {
	if t.depth++; t.depth > maxNesting {
		t.fail("it is nested too deeply")
		return ""
	}
	defer func() { t.depth-- }()
	outer := t.modes
	var opening string
	if m := flagGroup.FindStringSubmatch(t.rest); m != nil {
		if opening = t.flags(m); m[3] == ")" {
			return opening
		}
	} else if opening = t.take(1); t.accept("?") {
		opening += "?"
	}
	body := t.sequence()
	if t.modes = outer; !t.accept(")") && t.err == nil {
		t.fail("a ( is not closed")
	}
	return opening + body + ")"
}

func (t *translator) flags(m []string) string {
	t.take(len(m[0]))
	if strings.ContainsAny(m[1], "Ud") {
		t.fail("the flags U and d are not supported")
	}
	for flag, on := range map[string]*bool{"s": &t.dotAll, "m": &t.multiline, "i": &t.ignoreCase, "u": &t.unicodeCase} {
		*on = (*on || strings.Contains(m[1], flag)) && !strings.Contains(m[2], flag)
	}
	if m[0] = strings.ReplaceAll(m[0], "u", ""); m[0] == "(?)" || m[0] == "(?-)" {
		return ""
	}
	return m[0]
}

// escape returns a set's members, or else text that means the same in .NET.
func (t *translator) escape() (text string, isSet, negated bool) {
	if text = t.take(len(longEscape.FindString(t.rest))); text == "" {
		t.fail(`it ends with a \`)
		return "", false, false
	}
	letter := text[1]
	switch members, known := escapeClasses[letter|0x20]; {
	case known && letter >= 'A':
		return members, true, letter < 'a'
	case letter == 'p' || letter == 'P':
		name := strings.TrimPrefix(strings.Trim(text[2:], "{}"), "Is")
		if members, known = namedClasses[name]; !known {
			members = `\p{` + name + `}`
		}
		return members, true, letter == 'P'
	case letter == '_' || letter >= 0x80:
		return text[1:], false, false
	}
	return text, false, false
}

// class translates what follows a [. Unions and intersections become alternatives and look-aheads.
func (t *translator) class() string {
	if t.depth++; t.depth > maxNesting {
		t.fail("it is nested too deeply")
	}
	defer func() { t.depth-- }()
	negated := t.accept("^")
	var members, required string
	var others []string
	union := func() string {
		if members != "" {
			others = append(others, bracket(members, false))
		}
		all := "(?:" + strings.Join(others, "|") + ")"
		members, others = "", nil
		return all
	}
	for first := true; first || !t.accept("]"); first = false {
		switch {
		case t.rest == "":
			t.fail("a [ is not closed")
			return ""
		case t.accept("["):
			others = append(others, t.class())
		case t.accept("&&"):
			required += "(?=" + union() + ")"
		case t.rest[0] == '\\':
			text, isSet, complement := t.escape()
			if complement {
				others = append(others, bracket(text, true))
			} else if members += text; isSet && t.accept("-") {
				members += `\-`
			}
		case t.rest[0] == '^' || t.rest[0] == ']':
			members += `\` + t.take(1)
		default:
			members += t.character()
		}
	}
	switch {
	case required == "" && others == nil:
		return bracket(members, negated)
	case negated:
		return "(?:(?!" + required + union() + `)[\s\S])`
	}
	return "(?:" + required + union() + ")"
}
