package datetime

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"skep/sql/decimal"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var intervalLiteral = regexp.MustCompile(`(?i)^INTERVAL\s+([+-]?)'([^']*)'\s+([a-z]+(?:\s+TO\s+[a-z]+)?)$`)

// ParseANSIInterval reads months or microseconds of type t from "-1 02:03", or from a whole literal of that type.
func ParseANSIInterval(s string, t *types.Type) (int64, error) {
	sc, sign := scanner{rest: Trim(s)}, 1
	if m := intervalLiteral.FindStringSubmatch(sc.rest); m != nil {
		sc.rest = m[2]
		sc.bad = !strings.EqualFold("INTERVAL "+strings.Join(strings.Fields(m[3]), " "), t.String())
		if m[1] == "-" {
			sign = -1
		}
	}
	sign *= sc.sign()
	total, inRange := sc.units(t)
	if sc.bad || sc.rest != "" {
		sub := "UNMATCHED_FORMAT_STRING"
		if t.Kind == types.KindDayTime {
			sub += "_WITH_NOTICE"
		}
		example := AppendANSIInterval(nil, UnitLength(t.Start), t)
		return 0, sqlerr.InvalidIntervalFormat.Sub(sub).Errorf("'%s' is not an %s. Write it as in %s.", s, t, example)
	}
	if sign < 0 {
		total = total.Neg()
	}
	x := int64(total.Lo)
	if !inRange || !total.IsInt64() || t.Kind == types.KindYearMonth && x != int64(int32(x)) {
		return 0, sqlerr.InvalidIntervalFormat.Sub("INTERVAL_PARSING").Errorf("A part of '%s' is out of range for an %s.", s, t)
	}
	return x, nil
}

func (sc *scanner) units(t *types.Type) (total decimal.Int128, inRange bool) {
	inRange = true
	for u := t.Start; u <= t.End; u++ {
		most := [...]int{18, 18, 9, 10, 12, 13}[u]
		if u != t.Start {
			sc.expect(unitSeparators[u])
			if u != types.Month {
				most = 2
			}
		}
		n := int64(sc.number(1, most))
		inRange = inRange && (u == t.Start || n < UnitLength(u-1)/UnitLength(u))
		total = total.Add(decimal.Product(n, UnitLength(u)))
	}
	if t.End == types.Second && sc.accept('.') {
		digits := sc.digits()
		sc.bad = sc.bad || digits == "" || len(digits) > 9
		total = total.Add(decimal.FromInt64(fraction(digits)))
	}
	return total, inRange
}

// wordUnit is a unit of "1 day 2 hours": the field that it counts towards, and its length in months, days or microseconds.
type wordUnit struct {
	field  types.Unit
	length int64
}

var wordUnits = map[string]wordUnit{
	"year": {types.Year, 12}, "month": {types.Month, 1}, "week": {types.Day, 7}, "day": {types.Day, 1},
	"hour": {types.Hour, Hour}, "minute": {types.Minute, Minute}, "second": {types.Second, Second},
	"millisecond": {types.Second, Millisecond}, "microsecond": {types.Second, 1},
}

// ParseInterval reads a calendar interval such as "interval 1 year -2 days 3.5 seconds".
func ParseInterval(s string) (types.CalendarInterval, error) {
	c, _, _, err := parseWords(s)
	return c, err
}

func parseWords(s string) (c types.CalendarInterval, first, last types.Unit, err error) {
	fail := func(sub, why string) error {
		return sqlerr.InvalidIntervalFormat.Sub(sub).Errorf("'%s' is not an interval: %s. Write it as in '1 day 2 hours'.", s, why)
	}
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return r <= ' ' })
	if len(words) > 0 && words[0] == "interval" {
		words = words[1:]
	}
	if len(words) == 0 {
		return c, 0, 0, fail("INPUT_IS_EMPTY", "it is empty")
	}
	var sums [3]int64 // months, days, microseconds
	for first = types.Second; len(words) > 0; words = words[2:] {
		if (words[0] == "-" || words[0] == "+") && len(words) > 1 {
			words[1], words = words[0]+words[1], words[1:]
		}
		if len(words) < 2 {
			return c, 0, 0, fail("MISSING_UNIT", "a number and a unit must follow each other")
		}
		name := strings.TrimSuffix(words[1], "s")
		unit, known := wordUnits[name]
		if !known {
			return c, 0, 0, fail("INVALID_UNIT", "'"+words[1]+"' is not a unit")
		}
		amount, ok := wordAmount(words[0], unit.length, name == "second")
		if !ok {
			return c, 0, 0, fail("INVALID_VALUE", "'"+words[0]+"' is not a possible number of "+name+"s")
		}
		slot := [...]int{0, 0, 1, 2, 2, 2}[unit.field]
		if sums[slot], ok = AddExact(sums[slot], amount); !ok || slot < 2 && (sums[slot] > math.MaxInt32 || sums[slot] < math.MinInt32) {
			return c, 0, 0, fail("ARITHMETIC_EXCEPTION", "it is too long")
		}
		first, last = min(first, unit.field), max(last, unit.field)
	}
	return types.CalendarInterval{Months: int32(sums[0]), Days: int32(sums[1]), Micros: sums[2]}, first, last, nil
}

func wordAmount(word string, length int64, fractional bool) (int64, bool) {
	sc := scanner{rest: word}
	sign, whole := int64(sc.sign()), sc.digits()
	var part string
	if sc.accept('.') {
		part = sc.digits()
	}
	n, err := strconv.ParseInt("0"+whole, 10, 64)
	if err != nil || sc.rest != "" || whole+part == "" || len(part) > 9 || !fractional && strings.Trim(part, "0") != "" {
		return 0, false
	}
	amount, ok := MulExact(sign*n, length)
	amount, fits := AddExact(amount, sign*fraction(part))
	return amount, ok && fits
}

// IntervalLiteral gives the value of INTERVAL '1 day 2 hours' and, with its terms joined by spaces, of INTERVAL 1 DAY 2 HOURS.
// The units decide the type, unless calendar (spark.sql.legacy.interval.enabled) asks for a calendar interval.
func IntervalLiteral(s string, calendar bool) (*types.Type, types.Value, error) {
	c, first, last, err := parseWords(s)
	switch {
	case err != nil:
		return nil, types.Null, err
	case calendar:
		return types.Interval, types.IntervalValue(c), nil
	case last <= types.Month:
		return types.IntervalOf(first, last), types.IntValue(int64(c.Months)), nil
	case first <= types.Month:
		return nil, types.Null, sqlerr.Unclassified.Errorf("The interval '%s' mixes years or months with smaller units. Write two intervals, or use make_interval.", s)
	}
	total := decimal.Product(int64(c.Days), Day).Add(decimal.FromInt64(c.Micros))
	if !total.IsInt64() {
		return nil, types.Null, sqlerr.IntervalArithmeticOverflow.Sub("WITHOUT_SUGGESTION").Errorf("The interval '%s' is too long.", s)
	}
	return types.IntervalOf(first, last), types.IntValue(int64(total.Lo)), nil
}
