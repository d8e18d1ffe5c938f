package regex

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dlclark/regexp2/v2"
)

const (
	wordChars  = `a-zA-Z0-9_`
	spaceChars = ` \t\n\x0B\f\r`
	lineEnds   = `\n\r\u0085\u2028\u2029`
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
	longEscape = regexp.MustCompile(`^\\(?:[pPx]\{[^}]*\}|[pPc].|x..|u....|k<\w+>|0[0-7]{1,3}|(?s:.))`)
)

// translator rewrites a Java pattern in .NET's dialect.
type translator struct {
	rest              string
	dotAll, multiline bool
	depth             int
	err               error
}

const maxNesting = 200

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
		atom := t.atom()
		if times := t.take(len(repetition.FindString(t.rest))); times != "" {
			if atom += times; t.accept("+") {
				atom = "(?>" + atom + ")"
			}
		}
		out.WriteString(atom)
	}
	return out.String()
}

func (t *translator) atom() string {
	switch {
	case t.rest[0] == '(':
		return t.group()
	case t.accept("["):
		return t.class()
	case t.accept(`\Q`):
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		return regexp2.Escape(quoted)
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
	case !t.multiline && t.accept("$"):
		return `(?=(?:\r\n|[` + lineEnds + `])?\z)`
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
	dotAll, multiline := t.dotAll, t.multiline
	var opening string
	if m := flagGroup.FindStringSubmatch(t.rest); m != nil {
		if opening = t.flags(m); m[3] == ")" {
			return opening
		}
	} else if opening = t.take(1); t.accept("?") {
		opening += "?"
	}
	body := t.sequence()
	if t.dotAll, t.multiline = dotAll, multiline; !t.accept(")") && t.err == nil {
		t.fail("a ( is not closed")
	}
	return opening + body + ")"
}

func (t *translator) flags(m []string) string {
	t.take(len(m[0]))
	if strings.ContainsAny(m[1], "Ud") {
		t.fail("the flags U and d are not supported")
	}
	t.dotAll = (t.dotAll || strings.Contains(m[1], "s")) && !strings.Contains(m[2], "s")
	t.multiline = (t.multiline || strings.Contains(m[1], "m")) && !strings.Contains(m[2], "m")
	if m[0] = strings.ReplaceAll(m[0], "u", ""); m[0] == "(?)" {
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
