package operator

import (
	"math"

	fn "skep/exec/function"
	"skep/exec/function/cast"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// addToDatetime binds a sum with a date or timestamp on either side. It returns nil for any other.
func addToDatetime(c *fn.Call) *plan.Expr {
	a, b := c.Type(0), c.Type(1)
	if b.IsDatetime() && !a.IsDatetime() || anyInterval.Accepts(a) && b.Kind == types.KindString {
		if anyInterval.Accepts(a) || a.Kind == types.KindVoid || b.Kind == types.KindDate {
			c.Args[0], c.Args[1] = c.Args[1], c.Args[0]
		}
	}
	if c.Type(0).IsDatetime() && c.Is(1, types.KindVoid) {
		c.Args[1] = c.To(c.Args[1], types.DayTime)
	}
	if e := move(c, 1); e != nil || !c.Is(0, types.KindDate) {
		return e
	}
	return addDays(c, "date_add")
}

func subtractFromDatetime(c *fn.Call) *plan.Expr {
	if e := move(c, -1); e != nil {
		return e
	}
	switch {
	case coerce.AnyTimestamp.Accepts(c.Type(0)) || coerce.AnyTimestamp.Accepts(c.Type(1)):
		return timestampDifference(c)
	case c.Is(1, types.KindDate) || c.Is(0, types.KindDate) && (c.Is(1, types.KindVoid) || c.Env.ANSI && c.Is(1, types.KindString)):
		return fn.Returning(types.IntervalOf(types.Day, types.Day), fn.Try2(func(a, b fn.Date) (fn.Micros, error) {
			micros, ok := datetime.MulExact(int64(a)-int64(b), datetime.Day)
			return fn.Micros(micros), inRange(ok)
		}))(c)
	case c.Is(0, types.KindDate):
		return addDays(c, "date_sub")
	}
	return nil
}

func inRange(ok bool) error {
	if ok {
		return nil
	}
	return sqlerr.DatetimeOverflow.Errorf("The result is outside the range of dates and timestamps.")
}

func addDays(c *fn.Call, name string) *plan.Expr {
	c.Require(1, coerce.Type(types.Int, types.SmallInt, types.TinyInt))
	e := c.Call(name, c.Args...)
	c.Label = e.Label
	return e
}

func timestampDifference(c *fn.Call) *plan.Expr {
	t := types.Timestamp
	if c.Is(0, types.KindTimestampNTZ) || c.Is(1, types.KindTimestampNTZ) {
		t = types.TimestampNTZ
		if c.Is(0, types.KindTimestamp) || c.Is(1, types.KindTimestamp) {
			t = types.Timestamp
		}
	}
	for i := range c.Args {
		if !c.Env.ANSI && c.Is(i, types.KindString) {
			c.WrongType(i, "a timestamp")
		}
	}
	c.Takes(t, t)
	z := c.ZoneFor(t)
	return fn.Map2(func(a, b vector.Cell) fn.Micros { return fn.Micros(z.Wall(a.Int()) - z.Wall(b.Int())) })(c)
}

// move binds a date, timestamp or string plus sign times an interval. It returns nil for other operands.
func move(c *fn.Call, sign int64) *plan.Expr {
	from, by := c.Type(0), c.Type(1)
	if !anyInterval.Accepts(by) || !from.IsDatetime() && (by.Kind == types.KindYearMonth || from.Kind == by.Kind || from.Kind == types.KindVoid) {
		return nil
	}
	formats := [2]string{"%s + %s", "date_add(%s, extractansiintervaldays(%s))"}
	if sign < 0 {
		formats = [2]string{"%s - %s", "date_add(%s, (- extractansiintervaldays(%s)))"}
	}
	c.Labelf(formats[0], c.Args...)
	if from.Kind == types.KindDate && (by.Kind != types.KindDayTime || by.End == types.Day) {
		if by.Kind == types.KindDayTime {
			c.Labelf(formats[1], c.Args...)
		}
		return moveDate(c, sign)
	}
	t := c.Coerce(0, coerce.AnyTimestamp)
	z := c.ZoneFor(t)
	e := fn.Returning(t, fn.Try2(func(at, by vector.Cell) (int64, error) {
		moved, ok := z.Add(at.Int(), asCalendar(by, sign))
		return moved, inRange(ok)
	}))(c)
	if from.Kind == types.KindString {
		return c.To(e, types.String)
	}
	return e
}

func moveDate(c *fn.Call, sign int64) *plan.Expr {
	ansi := c.Env.ANSI
	return fn.Try2(func(date fn.Date, by vector.Cell) (fn.Date, error) {
		x := asCalendar(by, sign)
		if x.Micros != 0 && ansi {
			return 0, sqlerr.InvalidIntervalWithMicrosecondsAddition.Errorf("A date cannot move by a part of a day. Cast it to TIMESTAMP.")
		}
		days, ok := int32(date), true
		if x.Months != 0 {
			days, ok = datetime.AddMonths(days, int64(x.Months))
		}
		return fn.Date(days + x.Days + int32(datetime.FloorDiv(x.Micros, datetime.Day))), inRange(ok)
	})(c)
}

func asCalendar(c vector.Cell, sign int64) types.CalendarInterval {
	x := fn.AsCalendar(c)
	if sign < 0 {
		return negateCalendar(x)
	}
	return x
}

func negateCalendar(x types.CalendarInterval) types.CalendarInterval {
	return types.CalendarInterval{Months: -x.Months, Days: -x.Days, Micros: -x.Micros}
}

func calendarSum(c *fn.Call, op byte) *plan.Expr {
	checked := policyOf(c) != wrap
	return fn.Try2(func(a, b types.CalendarInterval) (types.CalendarInterval, error) {
		if op == '-' {
			b = negateCalendar(b)
		}
		months, days := int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days)
		micros, ok := datetime.AddExact(a.Micros, b.Micros)
		if checked && (!ok || months != int64(int32(months)) || days != int64(int32(days))) {
			return a, fn.Overflow(c.Describe())
		}
		return types.CalendarInterval{Months: int32(months), Days: int32(days), Micros: micros}, nil
	})(c)
}

func intervalByZero() error {
	return sqlerr.IntervalDividedByZero.Errorf("An interval is divided by zero. Use try_divide to get NULL.")
}

// scaleInterval multiplies or divides an interval by a number.
func scaleInterval(c *fn.Call, op byte) *plan.Expr {
	if c.Is(0, types.KindInterval) {
		return scaleCalendar(c, op)
	}
	t, by := types.DayTime, c.Coerce(1, coerce.Numeric)
	if c.Is(0, types.KindYearMonth) {
		t = types.YearMonth
	}
	return c.Rows(t, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		if op == '/' && (by.IsFloating() && args[1].Float() == 0 || !by.IsFloating() && digits(args[1]).IsZero()) {
			return intervalByZero()
		}
		r, ok := scaled(op, args[0].Int(), args[1])
		if x := int64(r.Lo); ok && r.IsInt64() && (t == types.DayTime || x == int64(int32(x))) {
			out.AppendInt(x)
			return nil
		}
		return overflow(t, c.Describe())
	})
}

func scaled(op byte, x int64, by vector.Cell) (decimal.Int128, bool) {
	switch {
	case by.Type().IsFloating():
		f := float64(x) * by.Float()
		if op == '/' {
			f = float64(x) / by.Float()
		}
		return decimal.FromInt64(int64(math.Round(f))), f >= -1<<63 && f < 1<<63
	case op == '/':
		return decimal.Divide(decimal.FromInt64(x), 0, digits(by), by.Type().Scale, 0, decimal.HalfUp)
	}
	return decimal.Multiply(decimal.FromInt64(x), 0, digits(by), by.Type().Scale, 0)
}

func scaleCalendar(c *fn.Call, op byte) *plan.Expr {
	ansi := c.Env.ANSI
	if c.Labelf("multiply_interval(%s, %s)", c.Args...); op == '/' {
		c.Labelf("divide_interval(%s, %s)", c.Args...)
	}
	return fn.Lenient(fn.Try2(func(x types.CalendarInterval, by float64) (types.CalendarInterval, error) {
		months, days, micros := float64(x.Months)*by, float64(x.Days)*by, float64(x.Micros)*by
		if op == '/' {
			if by == 0 {
				return x, intervalByZero()
			}
			months, days, micros = float64(x.Months)/by, float64(x.Days)/by, float64(x.Micros)/by
		}
		if ansi && max(math.Abs(months), math.Abs(days)) > math.MaxInt32 {
			return x, fn.Overflow(c.Describe())
		}
		toInt := func(f float64) int32 { return int32(min(max(cast.Saturate(f), math.MinInt32), math.MaxInt32)) }
		micros += float64(datetime.Day) * (days - float64(toInt(days)))
		return types.CalendarInterval{Months: toInt(months), Days: toInt(days), Micros: cast.Saturate(math.Floor(micros + 0.5))}, nil
	}))(c)
}
