package datetime

import (
	"regexp"
	"strings"
	"time"
)

// fields holds what a pattern has read, by letter.
type fields struct {
	values [26 * 2]int32
	given  uint64
	zone   *time.Location
}

func slot(letter byte) int {
	if letter >= 'a' {
		return int(letter-'a') + 26
	}
	return int(letter - 'A')
}

func (f *fields) get(letter byte, absent int) int {
	if f.given>>slot(letter)&1 == 0 {
		return absent
	}
	return int(f.values[slot(letter)])
}

// set reports false if the field was read before with another value.
func (f *fields) set(letter byte, n int) bool {
	if letter == 'L' {
		letter = 'M'
	}
	same := f.get(letter, n) == n
	f.values[slot(letter)], f.given = int32(n), f.given|1<<slot(letter)
	return same
}

// Parse reads all of s. Fields that the pattern lacks are those of 1970-01-01 00:00:00.
func (p *Pattern) Parse(s string) (Stamp, bool) {
	var f fields
	if rest, ok := f.match(p.tokens, s); !ok || rest != "" {
		return Stamp{}, false
	}
	days, ok := f.date()
	clock, valid := f.clock()
	return Stamp{Days: days, Clock: clock, Zone: f.zone}, ok && valid
}

func (f *fields) match(tokens []token, s string) (rest string, ok bool) {
	for i := 0; i < len(tokens); i++ {
		t := &tokens[i]
		if t.letter != '[' {
			if s, ok = f.read(t, tokens[i+1:], s); !ok {
				return s, false
			}
			continue
		}
		end, trial := closing(tokens, i), *f
		if rest, ok := trial.match(tokens[i+1:end], s); ok {
			*f, s = trial, rest
		}
		i = end
	}
	return s, true
}

func closing(tokens []token, open int) int {
	for i, depth := open, 0; i < len(tokens); i++ {
		switch tokens[i].letter {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(tokens)
}

func cutFold(s, prefix string) (string, bool) {
	if len(s) < len(prefix) || !strings.EqualFold(s[:len(prefix)], prefix) {
		return s, false
	}
	return s[len(prefix):], true
}

// widths returns the fewest and most digits of a number, or zeros for any other token.
func (t *token) widths() (fewest, most int) {
	switch {
	case t.letter == 'S':
		return 1, t.count
	case t.letter == 'D' && t.count > 1:
		return t.count, 3
	case strings.IndexByte("yMLdDHkKhms", t.letter) < 0 || t.word(1) != "":
		return 0, 0
	case t.count == 2:
		return 2, 2
	}
	return t.count, 9
}

func (f *fields) read(t *token, following []token, s string) (string, bool) {
	switch t.letter {
	case 0:
		if len(t.text) == 1 && s != "" && s[0] == t.text[0] {
			return s[1:], true
		}
		return cutFold(s, t.text)
	case 'V', 'z', 'O', 'X', 'x', 'Z':
		return f.readZone(t, s)
	}
	if t.fewest > 0 {
		return f.readNumber(t, following, s)
	}
	first, last := 0, 1
	if t.letter == 'M' || t.letter == 'L' {
		first, last = 1, 12
	}
	for n := first; n <= last; n++ {
		if rest, ok := cutFold(s, t.word(n)); ok {
			return rest, f.set(t.letter, n)
		}
	}
	return s, false
}

func (f *fields) readNumber(t *token, following []token, s string) (string, bool) {
	sc, sign, plus := scanner{rest: s}, 1, false
	if t.letter == 'y' && t.count != 2 {
		plus, sign = strings.HasPrefix(s, "+"), sc.sign()
	}
	s = sc.rest
	available := len(sc.digits())
	// yyyyMMdd: a number of any width leaves digits for the fixed ones beside it.
	for i := 0; t.fewest != t.most && i < len(following) && following[i].fewest == following[i].most && following[i].most > 0; i++ {
		available -= following[i].most
	}
	n := min(max(available, t.fewest), t.most)
	if n > len(s)-len(sc.rest) || t.letter == 'y' && sign > 0 && plus != (t.count >= 4 && n > t.count) {
		return s, false
	}
	value := sign * atoi(s[:n])
	switch {
	case t.letter == 'S':
		value = int(fraction(s[:n]))
	case t.letter == 'y' && t.count == 2:
		value += 2000
	}
	return s[n:], f.set(t.letter, value)
}

var (
	zoneIDText  = regexp.MustCompile(`^(?:(?:UTC|GMT|UT)?[+-]\d\d:\d\d(?::\d\d)?|[A-Za-z][A-Za-z0-9/_+-]*)`)
	gmtText     = regexp.MustCompile(`^GMT(?:[+-]\d\d?(?::\d\d){0,2})?`)
	offsetTexts = [...]*regexp.Regexp{
		1: regexp.MustCompile(`^[+-]\d\d(?:\d\d)?`), 2: regexp.MustCompile(`^[+-]\d{4}`), 3: regexp.MustCompile(`^[+-]\d\d:\d\d`),
		4: regexp.MustCompile(`^[+-]\d{4}(?:\d\d)?`), 5: regexp.MustCompile(`^[+-]\d\d(?::\d\d){1,2}`),
	}
)

func (f *fields) readZone(t *token, s string) (string, bool) {
	var name string
	switch {
	case t.letter == 'V' || t.letter == 'z':
		name = zoneIDText.FindString(s)
	case t.letter == 'O' || t.letter == 'Z' && t.count == 4:
		name = gmtText.FindString(s)
	case t.letter == 'Z' && t.count < 4:
		name = offsetTexts[2].FindString(s)
	case t.letter != 'x' && s != "" && s[0]|0x20 == 'z':
		f.zone = time.UTC
		return s[1:], true
	default:
		name = offsetTexts[t.count].FindString(s)
	}
	if t.letter == 'z' {
		name, s = cutZoneName(s, name, t.count == 4)
	} else {
		s = s[len(name):]
	}
	f.zone, _ = LoadZone(name)
	return s, f.zone != nil
}

func (f *fields) date() (int32, bool) {
	year := f.get('y', 1970)
	if f.get('G', 1) == 0 {
		year = 1 - year
	}
	if f.get('D', -1) == -1 {
		return Date(year, f.get('M', 1), f.get('d', 1))
	}
	first, ok := Date(year, 1, 1)
	days := first + int32(f.get('D', 1)) - 1
	y, month, day := Civil(days)
	return days, ok && y == year && f.get('M', month) == month && f.get('d', day) == day
}

func (f *fields) clock() (int64, bool) {
	k, h, half := f.get('k', 24), f.get('h', 12), f.get('K', 0)
	hour := f.get('H', f.get('k', f.get('K', h%12)+12*f.get('a', 0))%24)
	minute, second := f.get('m', 0), f.get('s', 0)
	ok := hour < 24 && k >= 1 && k <= 24 && h >= 1 && h <= 12 && half < 12 && minute < 60 && second < 60 && f.get('a', hour/12) == hour/12
	return int64(hour)*Hour + int64(minute)*Minute + int64(second)*Second + int64(f.get('S', 0)), ok
}
