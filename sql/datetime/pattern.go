package datetime

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"skep/sql/sqlerr"
)

// token is a run of one pattern letter, a bracket of an optional part, or literal text if letter is 0.
type token struct {
	letter byte
	count  int
	text   string

	fewest, most int // see widths
}

// Pattern is a compiled datetime pattern, such as yyyy-MM-dd HH:mm.
type Pattern struct {
	tokens []token
	hasEra bool
}

var mostLetters = map[byte]int{
	'G': 4, 'y': 6, 'D': 3, 'M': 4, 'L': 4, 'd': 2, 'Q': 4, 'q': 4, 'E': 4, 'F': 1, 'a': 1, 'h': 2, 'K': 2, 'k': 2, 'H': 2,
	'm': 2, 's': 2, 'S': 9, 'V': 2, 'z': 4, 'O': 4, 'X': 5, 'x': 5, 'Z': 5,
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

func tokenize(pattern string) (tokens []token, ok bool) {
	for depth, s := 0, pattern; s != ""; {
		t, n := token{text: s[:1]}, 1
		switch b := s[0]; {
		case isLetter(b):
			n = len(s) - len(strings.TrimLeft(s, s[:1]))
			t = token{letter: b, count: n}
			t.fewest, t.most = t.widths()
		case b == '\'':
			if t.text, n = unquote(s); n < 0 {
				return nil, false
			}
		case b == '[':
			t.letter, depth = b, depth+1
		case b == ']' && depth > 0:
			t.letter, depth = b, depth-1
		case strings.IndexByte("]{}#", b) >= 0:
			return nil, false
		}
		tokens, s = append(tokens, t), s[n:]
	}
	return tokens, true
}

// unquote returns the text of a leading quotation and its length, which is -1 if it is not closed.
func unquote(s string) (text string, n int) {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] != '\'':
		case i == 1:
			return "'", 2
		case i+1 < len(s) && s[i+1] == '\'':
			i++
		default:
			return strings.ReplaceAll(s[1:i], "''", "'"), i + 1
		}
	}
	return "", -1
}

// maxPattern bounds the work on each value, and the nesting of optional parts.
const maxPattern = 4096

// CompilePattern checks a pattern for printing or for parsing, which has fewer letters.
func CompilePattern(pattern string, parsing bool) (*Pattern, error) {
	invalid := func(class sqlerr.Class, why string) (*Pattern, error) {
		return nil, class.Errorf("'%.200s' is not a valid datetime pattern: %s. Put literal letters in single quotes.", pattern, why)
	}
	tokens, ok := tokenize(pattern)
	if !ok || len(pattern) > maxPattern {
		return invalid(sqlerr.InvalidDatetimePattern.Sub("WITH_SUGGESTION"), "it has an open quote, one of ]{}#, or over 4096 bytes")
	}
	for _, t := range tokens {
		letter := string(t.letter)
		switch {
		case !isLetter(t.letter):
		case strings.Contains("YWwuec", letter):
			return invalid(sqlerr.InconsistentBehaviorCrossVersion.Sub("DATETIME_WEEK_BASED_PATTERN"), letter+" counts by weeks; use y for the year, or extract")
		case t.count <= mostLetters[t.letter] && (!parsing || !strings.Contains("EFqQ", letter)) &&
			(t.letter != 'V' || t.count == 2) && (t.letter != 'O' || t.count%3 == 1):
		case strings.Contains("GyMLDdFEaHkKhmsSzZ", letter):
			return invalid(sqlerr.InconsistentBehaviorCrossVersion.Sub("DATETIME_PATTERN_RECOGNITION"), strings.Repeat(letter, t.count)+" has no meaning here")
		default:
			return invalid(sqlerr.InvalidDatetimePattern.Sub("ILLEGAL_CHARACTER"), strings.Repeat(letter, t.count)+" has no meaning here")
		}
	}
	return &Pattern{tokens, slices.ContainsFunc(tokens, func(t token) bool { return t.letter == 'G' })}, nil
}

// MonthName returns a month's English name.
func MonthName(month int) string { return time.Month(month).String() }

// DayName returns the English name of a Weekday.
func DayName(weekday int) string { return time.Weekday((weekday + 1) % 7).String() }

// moment is a wall time in the parts that a pattern prints.
type moment struct {
	days             int32
	year, month, day int
	clock            int64
}

// number returns the value of a letter that prints as one.
func (m *moment) number(letter byte) int {
	hour := int(m.clock / Hour)
	switch letter {
	case 'M', 'L':
		return m.month
	case 'd':
		return m.day
	case 'D':
		return DayOfYear(m.days)
	case 'Q', 'q':
		return (m.month + 2) / 3
	case 'F':
		return (m.day-1)%7 + 1
	case 'H':
		return hour
	case 'k':
		return (hour+23)%24 + 1
	case 'K':
		return hour % 12
	case 'h':
		return (hour+11)%12 + 1
	case 'm':
		return int(m.clock / Minute % 60)
	case 'G':
		return min(max(m.year, 0), 1)
	case 'E':
		return Weekday(m.days)
	case 'a':
		return hour / 12
	}
	return int(m.clock / Second % 60)
}

// word returns the name of value n, or "" if the token is a number.
func (t *token) word(n int) string {
	var name string
	switch {
	case t.letter == 'a':
		return [...]string{"AM", "PM"}[n]
	case t.letter == 'G':
		return [...]string{"BC", "AD", "Before Christ", "Anno Domini"}[n+t.count/4*2]
	case t.letter == 'E':
		name = DayName(n)
	case t.count < 3:
		return ""
	case t.letter == 'M' || t.letter == 'L':
		name = MonthName(n)
	case t.letter|0x20 == 'q':
		return [...]string{"Q1", "Q2", "Q3", "Q4", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}[n-1+t.count/4*4]
	default:
		return ""
	}
	if t.count < 4 {
		return name[:3]
	}
	return name
}

// PrintsOnlyDate reports whether a pattern gives one text for all times of a day.
func PrintsOnlyDate(pattern string) bool {
	tokens, ok := tokenize(pattern)
	return ok && !slices.ContainsFunc(tokens, func(t token) bool { return isLetter(t.letter) && strings.IndexByte("GyDMLdQqEF", t.letter) < 0 })
}

// AppendDate is Append for a pattern that PrintsOnlyDate.
func (p *Pattern) AppendDate(dst []byte, days int32) ([]byte, error) {
	return p.appendAt(dst, days, 0, 0, Zone{})
}

// Append appends an instant as it is in zone z.
func (p *Pattern) Append(dst []byte, instant int64, z Zone) ([]byte, error) {
	days, clock := Split(z.Wall(instant))
	return p.appendAt(dst, days, clock, instant, z)
}

func (p *Pattern) appendAt(dst []byte, days int32, clock, instant int64, z Zone) (_ []byte, err error) {
	m := moment{days: days, clock: clock}
	m.year, m.month, m.day = Civil(days)
	for i := range p.tokens {
		t := &p.tokens[i]
		switch t.letter {
		case 0:
			for k := range len(t.text) { // mostly one byte, which a call would copy more slowly
				dst = append(dst, t.text[k])
			}
		case '[', ']':
		case 'S':
			dst = appendPadded(dst, clock%Second*1000, 9)
			dst = dst[:len(dst)-9+t.count]
		case 'V', 'z', 'O', 'X', 'x', 'Z':
			if dst, err = t.appendZone(dst, instant, z); err != nil {
				return dst, err
			}
		case 'y':
			dst = t.appendYear(dst, m.year, p.hasEra)
		default:
			if n := m.number(t.letter); t.most == 2 {
				dst = appendTwo(dst, n)
			} else if word := t.word(n); word != "" {
				dst = append(dst, word...)
			} else {
				dst = appendPadded(dst, int64(n), t.count)
			}
		}
	}
	return dst, nil
}

func (t *token) appendYear(dst []byte, year int, ofEra bool) []byte {
	if ofEra && year < 1 {
		year = 1 - year
	}
	magnitude := max(year, -year)
	switch {
	case t.count == 2:
		magnitude %= 100
	case year < 0:
		dst = append(dst, '-')
	case t.count >= 4 && year > 9999 && len(strconv.Itoa(year)) > t.count:
		dst = append(dst, '+')
	}
	return appendPadded(dst, int64(magnitude), t.count)
}

var longZoneNames = map[string]string{
	"UTC": "Coordinated Universal Time", "GMT": "Greenwich Mean Time", "PST": "Pacific Standard Time", "PDT": "Pacific Daylight Time",
	"MST": "Mountain Standard Time", "MDT": "Mountain Daylight Time", "EST": "Eastern Standard Time", "EDT": "Eastern Daylight Time",
	"CET": "Central European Standard Time", "CEST": "Central European Summer Time", "JST": "Japan Standard Time",
}

func (t *token) appendZone(dst []byte, instant int64, z Zone) ([]byte, error) {
	offset := int(z.Offset(instant) / Second)
	switch {
	case t.letter == 'V':
		return append(dst, z.loc.String()...), nil
	case t.letter == 'z':
		name, _ := time.UnixMicro(instant).In(z.loc).Zone()
		if t.count == 4 {
			name = longZoneNames[name]
		}
		if name == "" || z.changes != nil && !isLetter(name[0]) {
			return dst, sqlerr.Unsupported("the pattern letter z for the zone %s; use VV or XXX", z.loc)
		}
		return append(dst, name...), nil
	case t.letter == 'O' || t.letter == 'Z' && t.count == 4:
		if dst = append(dst, "GMT"...); offset == 0 {
			return dst, nil
		}
		text := appendOffset(nil, offset, true, t.count == 4, true)
		if t.count == 1 && text[1] == '0' {
			text = append(text[:1], text[2:]...)
		}
		return append(dst, text...), nil
	case offset == 0 && (t.letter == 'X' || t.letter == 'Z' && t.count == 5):
		return append(dst, 'Z'), nil
	case t.letter == 'Z' && t.count < 4:
		return appendOffset(dst, offset, false, true, false), nil
	}
	return appendOffset(dst, offset, t.count == 3 || t.count == 5, t.count > 1, t.count > 3), nil
}
