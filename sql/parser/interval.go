package parser

import (
	"fmt"
	"regexp"
	"strings"

	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var intervalUnits = strings.Fields(`YEAR YEARS MONTH MONTHS WEEK WEEKS DAY DAYS HOUR HOURS MINUTE MINUTES SECOND SECONDS
	MILLISECOND MILLISECONDS MICROSECOND MICROSECONDS NANOSECOND NANOSECONDS`)

// intervalValueAt reports whether what is n tokens ahead makes the INTERVAL before it a literal.
func (p *parser) intervalValueAt(n int) bool { return p.isString(n) || p.intervalTermAt(n) }

// intervalTermAt reports whether a quantity and its unit are n tokens ahead.
func (p *parser) intervalTermAt(n int) bool {
	if p.isAny(n, "+", "-") {
		n++
	}
	if p.isMarker(n) {
		return p.isAny(n+markerWidth(p.peek(n)), intervalUnits...)
	}
	return (p.peek(n).kind == tNumber || p.peek(n).kind == tString) && p.isAny(n+1, intervalUnits...)
}

func (p *parser) interval() *ast.Literal {
	literal := &ast.Literal{At: p.here()}
	p.expect("INTERVAL")
	var terms []string
	if !p.intervalTermAt(0) {
		terms = []string{p.str()}
	}
	for p.intervalTermAt(0) {
		quoted := p.isString(0) || p.peek(1).kind == tString
		value, unit := p.intervalQuantity(), p.next().key
		if p.accept("TO") {
			if terms != nil || !quoted {
				p.fail(sqlerr.Unclassified.Errorf("An interval with TO has one value, in quotes, as in INTERVAL '1-2' YEAR TO MONTH."))
			}
			return p.intervalRange(literal, value, unit)
		}
		if !plainQuantity.MatchString(value) {
			p.failAt(literal.At, sqlerr.Unclassified.Errorf("Before the unit %s goes a number, not '%s'.", unit, value))
		}
		terms = append(terms, value, unit)
	}
	var err error
	literal.Type, literal.Value, err = datetime.IntervalLiteral(strings.Join(terms, " "), p.LegacyIntervals)
	if len(terms) == 1 && sqlerr.InvalidIntervalFormat.Has(err) {
		err = sqlerr.InvalidTypedLiteral.Errorf("'%s' is not an interval. Write one such as '1 day 2 hours'.", terms[0])
	}
	p.check(literal.At, err)
	return literal
}

var plainQuantity = regexp.MustCompile(`^[^a-zA-Z]*$`)

func (p *parser) intervalQuantity() string {
	negative := p.acceptAny("+", "-") == "-"
	var value string
	if p.peek(0).kind == tNumber {
		value = p.text(p.next())
	} else {
		value, _ = p.constant()
	}
	if rest, signed := strings.CutPrefix(value, "-"); negative && signed {
		return rest
	} else if negative {
		return "-" + value
	}
	return value
}

func (p *parser) intervalRange(literal *ast.Literal, value, from string) *ast.Literal {
	start, known := units[from]
	end, ok := units[p.peek(0).key]
	if !known || !ok {
		p.unexpected("units such as DAY TO SECOND")
	}
	p.at++
	if end <= start || (start <= types.Month) != (end <= types.Month) || p.intervalTermAt(0) {
		p.failAt(literal.At, sqlerr.Unclassified.Errorf("An interval has one range of units, within YEAR TO MONTH or DAY TO SECOND."))
	}
	literal.Type = types.IntervalOf(start, end)
	n, err := datetime.ParseANSIInterval(value, literal.Type)
	p.check(literal.At, err)
	switch {
	case !p.LegacyIntervals:
		literal.Value = types.IntValue(n)
	case end == types.Month:
		literal.Type, literal.Value = types.Interval, types.IntervalValue(types.CalendarInterval{Months: int32(n)})
	default:
		literal.Type, literal.Value = types.Interval, types.IntervalValue(types.CalendarInterval{Days: int32(n / datetime.Day), Micros: n % datetime.Day})
	}
	return literal
}

// zoneOffset reads an interval and returns it as a time zone.
func (p *parser) zoneOffset() string {
	legacy := p.LegacyIntervals
	p.LegacyIntervals = true
	literal := p.interval()
	p.LegacyIntervals = legacy
	offset, sign := literal.Value.Interval(), '+'
	if offset.Micros < 0 {
		offset.Micros, sign = -offset.Micros, '-'
	}
	if offset.Months != 0 || offset.Days != 0 || offset.Micros > 18*datetime.Hour || offset.Micros%datetime.Second != 0 {
		p.failAt(literal.At, sqlerr.InvalidIntervalFormat.Sub("TIMEZONE_INTERVAL_OUT_OF_RANGE").Errorf(
			"A zone's offset is a whole number of seconds within 18 hours."))
	}
	seconds := offset.Micros / datetime.Second
	if seconds == 0 {
		return "Z"
	}
	return strings.TrimSuffix(fmt.Sprintf("%c%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60), ":00")
}
