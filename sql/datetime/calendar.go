// Package datetime is the proleptic Gregorian calendar over days and microseconds from 1970, with
// Spark's time zones and its text forms of dates, timestamps and intervals.
//
// A "wall" time is microseconds on a wall clock, as TIMESTAMP_NTZ holds; an "instant" is a TIMESTAMP.
package datetime

import "math/bits"

// Lengths in microseconds.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
)

const (
	daysPerEra = 146097 // 400 years
	// Counting from a 1 March before any date keeps the arithmetic unsigned and puts leap days last.
	erasBefore = 1 << 22
	epochDay   = 719468 + erasBefore*daysPerEra
)

// Civil returns the year, month and day of a date.
func Civil(days int32) (year, month, day int) {
	n := 4*uint64(int64(days)+epochDay) + 3
	century := n / daysPerEra
	n = n%daysPerEra | 3
	yearOfCentury, dayOfYear := n/1461, n%1461/4
	m := (5*dayOfYear + 2) / 153
	carry := (m + 6) / 16 // 1 for January and February
	return int(100*century+yearOfCentury+carry) - 400*erasBefore, int(m + 3 - 12*carry), int(dayOfYear - (153*m+2)/5 + 1)
}

// Days undoes Civil. The day may run past its month.
func Days(year, month, day int) int64 {
	carry := (14 - month) / 12
	y, m := uint64(year-carry+400*erasBefore), month+12*carry-3
	return int64(y*365+y/4-y/100+y/400) + int64((153*m+2)/5+day-1) - epochDay
}

// Date is Days for parts that may be no date, or one past DATE's range.
func Date(year, month, day int) (days int32, ok bool) {
	if month < 1 || month > 12 || day < 1 || day > MonthLength(year, month) || year > 1e7 || year < -1e7 {
		return 0, false
	}
	d := Days(year, month, day)
	return int32(d), d == int64(int32(d))
}

// MonthLength counts a month's days.
func MonthLength(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// Weekday counts from Monday, which is 0.
func Weekday(days int32) int { return int(FloorMod(int64(days)+3, 7)) }

// DayOfYear counts from 1.
func DayOfYear(days int32) int {
	year, _, _ := Civil(days)
	return int(int64(days)-Days(year, 1, 1)) + 1
}

// ISOWeek returns the year and number of a date's week, which are those of its Thursday.
func ISOWeek(days int32) (year, week int) {
	thursday := days - int32(Weekday(days)) + 3
	year, _, _ = Civil(thursday)
	return year, (DayOfYear(thursday)-1)/7 + 1
}

// AddMonths moves a date, to the month's last day if it lacks that one.
func AddMonths(days int32, months int64) (int32, bool) {
	year, month, day := Civil(days)
	total := int64(year)*12 + int64(month-1) + months
	year, month = int(FloorDiv(total, 12)), int(FloorMod(total, 12))+1
	return Date(year, month, min(day, MonthLength(year, month)))
}

// Split returns the date and the time of day of a wall time.
func Split(wall int64) (days int32, clock int64) {
	d := FloorDiv(wall, Day)
	return int32(d), wall - d*Day
}

// Join undoes Split. It reports false past a timestamp's range.
func Join(days, clock int64) (wall int64, ok bool) {
	if days < 0 && clock > 0 { // the earliest day starts before the range does
		days, clock = days+1, clock-Day
	}
	start, ok := MulExact(days, Day)
	wall, fits := AddExact(start, clock)
	return wall, ok && fits
}

// FloorDiv divides by a positive b, rounding down.
func FloorDiv(a, b int64) int64 { return a/b + (a%b)>>63 }

// FloorMod is the remainder of FloorDiv.
func FloorMod(a, b int64) int64 { return a%b + (a%b)>>63&b }

// AddExact reports false if the sum overflows.
func AddExact(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum^a)&(sum^b) >= 0
}

// MulExact reports false if the product overflows.
func MulExact(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63 // the signed product's high word only repeats its sign
}
