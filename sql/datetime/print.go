package datetime

import (
	"strconv"

	"skep/sql/decimal"
	"skep/sql/types"
)

func appendTwo(dst []byte, n int) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }

func appendPadded(dst []byte, n int64, width int) []byte {
	if width == 2 && uint64(n) < 100 {
		return appendTwo(dst, int(n))
	} else if width == 4 && uint64(n) < 10000 {
		return appendTwo(appendTwo(dst, int(n/100)), int(n%100))
	}
	for limit := int64(10); width > 1; width-- {
		if n < limit {
			dst = append(dst, '0')
		}
		limit *= 10
	}
	return strconv.AppendInt(dst, n, 10)
}

// appendFraction appends a point and the microseconds without trailing zeros, or nothing for 0.
func appendFraction(dst []byte, micros int64) []byte {
	if micros == 0 {
		return dst
	}
	dst = appendPadded(append(dst, '.'), micros, 6)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// AppendDate appends 2024-02-29, -0044-03-15 or +12345-01-01.
func AppendDate(dst []byte, days int32) []byte {
	year, month, day := Civil(days)
	switch {
	case year < 0:
		dst = appendPadded(append(dst, '-'), int64(-year), 4)
	case year > 9999:
		dst = strconv.AppendInt(append(dst, '+'), int64(year), 10)
	default:
		dst = appendTwo(appendTwo(dst, year/100), year%100)
	}
	return appendTwo(append(appendTwo(append(dst, '-'), month), '-'), day)
}

func appendClock(dst []byte, clock int64) []byte {
	s := int(clock / Second)
	dst = appendTwo(append(appendTwo(dst, s/3600), ':'), s/60%60)
	return appendTwo(append(dst, ':'), s%60)
}

// AppendTimestamp appends a wall time as a cast and the wire give it: 2024-02-29 01:02:03.12.
// For a TIMESTAMP, pass Zone.Wall of it.
func AppendTimestamp(dst []byte, wall int64) []byte {
	days, clock := Split(wall)
	return appendFraction(appendClock(append(AppendDate(dst, days), ' '), clock), clock%Second)
}

func appendSign(dst []byte, x int64) (_ []byte, magnitude uint64) {
	if x < 0 {
		return append(dst, '-'), -uint64(x)
	}
	return dst, uint64(x)
}

// AppendYearMonthWire appends the wire's form: 1-2, -0-3.
func AppendYearMonthWire(dst []byte, months int32) []byte {
	dst, m := appendSign(dst, int64(months))
	return strconv.AppendUint(append(strconv.AppendUint(dst, m/12, 10), '-'), m%12, 10)
}

// AppendDayTimeWire appends the wire's form: -1 02:03:04.500000000.
func AppendDayTimeWire(dst []byte, micros int64) []byte {
	dst, m := appendSign(dst, micros)
	clock := int64(m % uint64(Day))
	dst = appendClock(append(strconv.AppendUint(dst, m/uint64(Day), 10), ' '), clock)
	return appendPadded(append(dst, '.'), clock%Second*1000, 9)
}

// UnitLength returns a unit in its interval's own measure, months or microseconds.
func UnitLength(u types.Unit) int64 { return [...]int64{12, 1, Day, Hour, Minute, Second}[u] }

// unitSeparators holds what is written before each unit that is not the first.
const unitSeparators = " -  ::"

// AppendANSIInterval appends a year-month or day-time interval as a cast gives it: INTERVAL '1 02' DAY TO HOUR.
func AppendANSIInterval(dst []byte, x int64, t *types.Type) []byte {
	dst, rest := appendSign(append(dst, "INTERVAL '"...), x)
	for u := t.Start; u <= t.End; u++ {
		if u != t.Start {
			dst = append(dst, unitSeparators[u])
		}
		length, width := uint64(UnitLength(u)), 1
		if u > types.Day {
			width = 2
		}
		dst, rest = appendPadded(dst, int64(rest/length), width), rest%length
	}
	if t.End == types.Second {
		dst = appendFraction(dst, int64(rest))
	}
	dst = append(append(dst, "' "...), t.Start.String()...)
	if t.End != t.Start {
		dst = append(append(dst, " TO "...), t.End.String()...)
	}
	return dst
}

// AppendInterval appends a calendar interval: 1 years 2 months 6.5 seconds.
func AppendInterval(dst []byte, c types.CalendarInterval) []byte {
	if c == (types.CalendarInterval{}) {
		return append(dst, "0 seconds"...)
	}
	names := [...]string{" years ", " months ", " days ", " hours ", " minutes "}
	for i, n := range [...]int64{int64(c.Months / 12), int64(c.Months % 12), int64(c.Days), c.Micros / Hour, c.Micros % Hour / Minute} {
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), names[i]...)
		}
	}
	micros, scale := c.Micros%Minute, 6
	if micros == 0 {
		return dst[:len(dst)-1]
	}
	for scale > 0 && micros%10 == 0 {
		micros, scale = micros/10, scale-1
	}
	return append(decimal.Append(dst, decimal.FromInt64(micros), scale), " seconds"...)
}
