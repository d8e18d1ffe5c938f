package temporal

import (
	"math"
	"strconv"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func addDays(sign int32) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(2, 2)
		switch {
		case !c.Is(1, types.KindString) || !c.Env.ANSI && !c.Args[1].Foldable():
			c.Require(1, coerce.Type(types.Int, types.SmallInt, types.TinyInt))
		case !c.Env.ANSI:
			if _, err := strconv.ParseInt(datetime.Trim(c.Const(1).Str()), 10, 32); err != nil && !c.Const(1).IsNull() {
				c.Fail(sqlerr.SecondFunctionArgumentNotInteger.Errorf("The second argument of %s must be a whole number of days.", c.Name))
			}
		}
		return fn.Map2(func(d fn.Date, days int32) fn.Date { return d + fn.Date(sign*days) })(c)
	}
}

func addMonths(d fn.Date, months int32) (fn.Date, error) {
	moved, ok := datetime.AddMonths(int32(d), int64(months))
	return fn.Date(moved), inRange(ok)
}

func lastDay(d fn.Date) fn.Date {
	y, m, n := datetime.Civil(int32(d))
	return d + fn.Date(datetime.MonthLength(y, m)-n)
}

func nextDay(d fn.Date, name string) (fn.Date, error) {
	for i := range int32(7) {
		full := datetime.DayName(int(i))
		if strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) || strings.EqualFold(name, full[:2]) {
			return d + fn.Date(1+(i-weekday(d)+6)%7), nil
		}
	}
	return 0, sqlerr.IllegalDayOfWeek.Errorf("'%s' is not a day of the week. Write it as MO, MON or MONDAY.", name)
}

func monthsBetween(z datetime.Zone) fn.Binder {
	// It is not the time of day when the clocks have changed.
	sinceMidnight := func(t fn.Timestamp, of fn.Date) int64 {
		return (int64(t) - z.Instant(int64(of)*datetime.Day)) / datetime.Second
	}
	return fn.Map3(func(end, start fn.Timestamp, round bool) float64 {
		x, y := fn.Date(z.Date(int64(end))), fn.Date(z.Date(int64(start)))
		months := float64(12*(year(x)-year(y)) + month(x) - month(y))
		if day(x) == day(y) || lastDay(x) == x && lastDay(y) == y {
			return months
		}
		seconds := int64(day(x)-day(y))*86400 + sinceMidnight(end, x) - sinceMidnight(start, y)
		if months += float64(seconds) / (31 * 86400); round {
			return math.Floor(months*1e8+0.5) / 1e8
		}
		return months
	})
}

// lowered returns a short name in small letters without allocating.
func lowered(buf *[16]byte, name string) []byte {
	n := copy(buf[:], name)
	for i, b := range buf[:n] {
		buf[i] = b | 0x20
	}
	return buf[:n]
}

func truncateDate(d fn.Date, unit string) (fn.Date, error) {
	y, m, n := datetime.Civil(int32(d))
	switch string(lowered(new([16]byte), unit)) {
	case "week":
		return d - fn.Date(weekday(d)), nil
	case "month", "mon", "mm":
		return d - fn.Date(n-1), nil
	case "quarter":
		return fn.Date(datetime.Days(y, m-(m-1)%3, 1)), nil
	case "year", "yyyy", "yy":
		return fn.Date(datetime.Days(y, 1, 1)), nil
	}
	return 0, fn.ErrNull
}

var clockUnits = map[string]int64{
	"microsecond": 1, "millisecond": datetime.Millisecond, "second": datetime.Second, "minute": datetime.Minute,
	"hour": datetime.Hour, "day": datetime.Day, "dd": datetime.Day,
}

func truncateTimestamp(z datetime.Zone) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		lengthOf := func(unit string) int64 { return clockUnits[string(lowered(new([16]byte), unit))] }
		if c.Arity(2, 2); c.Is(0, types.KindString) {
			if unit, constant := c.Literal(0); constant {
				length := lengthOf(unit.Str())
				lengthOf = func(string) int64 { return length }
			}
		}
		return fn.Try2(func(unit string, t fn.Timestamp) (fn.Timestamp, error) {
			wall := z.Wall(int64(t))
			if length := lengthOf(unit); length > 0 {
				start := wall - datetime.FloorMod(wall, length)
				return fn.Timestamp(z.InstantNear(start, int64(t))), inRange(start <= wall)
			}
			days, _ := datetime.Split(wall)
			d, err := truncateDate(fn.Date(days), unit)
			if err != nil {
				return 0, err
			}
			start, ok := z.At(int32(d), 0)
			return fn.Timestamp(start), inRange(ok)
		})(c)
	}
}

var steps = map[string]types.CalendarInterval{
	"year": {Months: 12}, "quarter": {Months: 3}, "month": {Months: 1}, "week": {Days: 7}, "day": {Days: 1}, "dayofyear": {Days: 1},
	"hour": {Micros: datetime.Hour}, "minute": {Micros: datetime.Minute}, "second": {Micros: datetime.Second},
	"millisecond": {Micros: datetime.Millisecond}, "microsecond": {Micros: 1},
}

// stepOf reads the unit that is the first argument.
func stepOf(c *fn.Call) types.CalendarInterval {
	c.Arity(3, 3)
	c.Coerce(0, coerce.Type(types.String))
	step, ok := steps[strings.ToLower(c.Const(0).Str())]
	if !ok {
		c.Fail(fn.InvalidParameter("DATETIME_UNIT", "'%s' is not a unit of %s. Give one from YEAR to MICROSECOND.", c.Const(0).Str(), c.Name))
	}
	return step
}

func timestampAdd(c *fn.Call) *plan.Expr {
	step := stepOf(c)
	t := c.Coerce(2, coerce.AnyTimestamp)
	z := c.ZoneFor(t)
	return fn.Returning(t, fn.Try3(func(_ vector.Cell, n int64, at vector.Cell) (int64, error) {
		micros, ok := datetime.MulExact(n, step.Micros)
		if step.Micros == 0 {
			ok = n < math.MaxInt32/12 && n > math.MinInt32/12
		}
		by := types.CalendarInterval{Months: int32(n) * step.Months, Days: int32(n)*step.Days + int32(micros/datetime.Day), Micros: micros % datetime.Day}
		moved, fits := z.Add(at.Int(), by)
		return moved, inRange(ok && fits)
	}))(c)
}

func timestampDiff(c *fn.Call) *plan.Expr {
	step, z := stepOf(c), c.Zone()
	return fn.Map3(func(_ vector.Cell, start, end fn.Timestamp) int64 {
		from, to := z.Wall(int64(start)), z.Wall(int64(end))
		if step.Months == 0 {
			return (to - from) / (int64(step.Days)*datetime.Day + step.Micros)
		}
		return wholeMonths(from, to) / int64(step.Months)
	})(c)
}

func loadZone(name string) (datetime.Zone, error) {
	loc, err := datetime.LoadZone(name)
	if err != nil {
		return datetime.Zone{}, err
	}
	return datetime.ZoneOf(loc), nil
}

func shiftZone(shift func(datetime.Zone, int64) int64) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Takes(types.Timestamp, types.String)
		return fn.Compiled(c, types.Timestamp, 1, loadZone, func(out *vector.Vector, z datetime.Zone, args []vector.Cell) error {
			out.AppendInt(shift(z, args[0].Int()))
			return nil
		})
	}
}

func convertZone(c *fn.Call) *plan.Expr {
	if c.Arity(2, 3); len(c.Args) == 2 {
		c.Args = append([]*plan.Expr{c.Call("current_timezone")}, c.Args...)
	}
	return fn.Try3(func(source, target string, wall fn.Wall) (fn.Wall, error) {
		from, err := loadZone(source)
		if err != nil {
			return 0, err
		}
		to, err := loadZone(target)
		return fn.Wall(to.Wall(from.Instant(int64(wall)))), err
	})(c)
}

// wholeMonths counts a month once its day and time of day have come round again.
func wholeMonths(from, to int64) int64 {
	if to < from {
		return -wholeMonths(to, from)
	}
	a, aClock := datetime.Split(from)
	b, bClock := datetime.Split(to)
	x, y := fn.Date(a), fn.Date(b)
	months := int64(12*(year(y)-year(x)) + month(y) - month(x))
	if day(y) < day(x) || day(y) == day(x) && bClock < aClock {
		months--
	}
	return months
}
