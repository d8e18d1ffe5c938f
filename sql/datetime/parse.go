package datetime

import (
	"strings"
	"time"
)

// Trim drops the spaces and control characters that Spark ignores around a value.
func Trim(s string) string {
	for s != "" && (s[0] <= ' ' || s[0] == 0x7f) {
		s = s[1:]
	}
	for s != "" && (s[len(s)-1] <= ' ' || s[len(s)-1] == 0x7f) {
		s = s[:len(s)-1]
	}
	return s
}

// scanner reads text from the front. After a failure, bad stays set.
type scanner struct {
	rest string
	bad  bool
}

func (sc *scanner) accept(c byte) bool {
	if sc.rest == "" || sc.rest[0] != c {
		return false
	}
	sc.rest = sc.rest[1:]
	return true
}

func (sc *scanner) expect(c byte) { sc.bad = !sc.accept(c) || sc.bad }

func (sc *scanner) digits() string {
	i := 0
	for i < len(sc.rest) && sc.rest[i]-'0' <= 9 {
		i++
	}
	digits := sc.rest[:i]
	sc.rest = sc.rest[i:]
	return digits
}

func (sc *scanner) number(fewest, most int) int {
	digits := sc.digits()
	sc.bad = sc.bad || len(digits) < fewest || len(digits) > most
	return atoi(digits)
}

func atoi(digits string) (n int) {
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

func (sc *scanner) sign() int {
	if sc.accept('-') {
		return -1
	}
	sc.accept('+')
	return 1
}

// fraction turns the digits after a point into microseconds, dropping any further ones.
func fraction(digits string) int64 {
	micros := int64(atoi(digits[:min(len(digits), 6)]))
	for range 6 - len(digits) {
		micros *= 10
	}
	return micros
}

// date reads a year, then perhaps a month and a day. Only a whole date may be followed by more.
func (sc *scanner) date(yearDigits int) int32 {
	year, month, day := sc.sign()*sc.number(4, yearDigits), 1, 1
	if sc.rest != "" {
		sc.expect('-')
		month = sc.number(1, 2)
	}
	if sc.rest != "" {
		sc.expect('-')
		day = sc.number(1, 2)
	}
	days, ok := Date(year, month, day)
	sc.bad = sc.bad || !ok || sc.rest != "" && sc.rest[0] != ' ' && sc.rest[0] != 'T'
	return days
}

// clock reads h[:m[:s[.f][zone]]] to the end.
func (sc *scanner) clock() (clock int64, zone *time.Location) {
	var parts [3]int
	parts[0] = sc.number(1, 2)
	for i := 1; i < 3 && sc.rest != ""; i++ {
		sc.expect(':')
		parts[i] = sc.number(1, 2)
	}
	if sc.accept('.') {
		clock = fraction(sc.digits())
	}
	sc.bad = sc.bad || parts[0] > 23 || parts[1] > 59 || parts[2] > 59
	if sc.rest != "" && !sc.bad {
		zone, _ = LoadZone(Trim(sc.rest))
		sc.bad = zone == nil
	}
	return clock + int64(parts[0])*Hour + int64(parts[1])*Minute + int64(parts[2])*Second, zone
}

// ParseDate reads [+-]yyyy[-m[-d]], and ignores what follows a space or a T after the day.
func ParseDate(s string) (days int32, ok bool) {
	sc := scanner{rest: Trim(s)}
	days = sc.date(7)
	return days, !sc.bad
}

// Stamp is a timestamp as written.
type Stamp struct {
	Days     int32
	Clock    int64
	Zone     *time.Location // nil if none was given
	TimeOnly bool
}

// ScanTimestamp reads a date as ParseDate does, a time, or both. A zone may follow the seconds.
func ScanTimestamp(s string) (st Stamp, ok bool) {
	sc := scanner{rest: Trim(s)}
	colon := strings.IndexByte(sc.rest, ':')
	if st.TimeOnly = sc.accept('T') || colon == 1 || colon == 2; !st.TimeOnly {
		if st.Days = sc.date(6); sc.rest == "" || sc.bad {
			return st, !sc.bad
		}
		sc.rest = sc.rest[1:]
	}
	st.Clock, st.Zone = sc.clock()
	return st, !sc.bad
}

// ParseTimestamp reads a TIMESTAMP, in zone z unless the text names another. A time alone is today's.
func ParseTimestamp(s string, z Zone) (instant int64, ok bool) {
	st, ok := ScanTimestamp(s)
	if !ok {
		return 0, false
	}
	if st.Zone != nil {
		z = ZoneOf(st.Zone)
	}
	if st.TimeOnly {
		st.Days = z.Date(time.Now().UnixMicro())
	}
	return z.At(st.Days, st.Clock)
}

// ParseTimestampNTZ reads a TIMESTAMP_NTZ. A zone in the text is ignored.
func ParseTimestampNTZ(s string) (wall int64, ok bool) {
	st, ok := ScanTimestamp(s)
	if !ok || st.TimeOnly {
		return 0, false
	}
	return Join(int64(st.Days), st.Clock)
}

// SpecialWall reads epoch, now, today, tomorrow or yesterday as a wall time in z. Only constants may be spelled so.
func SpecialWall(s string, z Zone, now time.Time) (wall int64, ok bool) {
	wall = z.Wall(now.UnixMicro())
	today := FloorDiv(wall, Day) * Day
	switch specialWord(s) {
	case "epoch":
		return 0, true
	case "now":
		return wall, true
	case "today":
		return today, true
	case "tomorrow":
		return today + Day, true
	case "yesterday":
		return today - Day, true
	}
	return 0, false
}

// SpecialDate is SpecialWall for a DATE.
func SpecialDate(s string, z Zone, now time.Time) (days int32, ok bool) {
	wall, ok := SpecialWall(s, z, now)
	return int32(FloorDiv(wall, Day)), ok
}

// SpecialInstant is SpecialWall for a TIMESTAMP.
func SpecialInstant(s string, z Zone, now time.Time) (instant int64, ok bool) {
	wall, ok := SpecialWall(s, z, now)
	if specialWord(s) == "epoch" {
		return 0, true
	}
	return z.InstantNear(wall, now.UnixMicro()), ok
}

// specialWord returns the first word. A zone may follow any but "now", and changes nothing.
func specialWord(s string) string {
	word, zone, _ := strings.Cut(Trim(s), " ")
	word = strings.ToLower(word)
	if zone != "" && (word == "now" || findZone(Trim(zone)) == nil) {
		return ""
	}
	return word
}
