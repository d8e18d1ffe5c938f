package temporal

import (
	"slices"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var outOfBounds = sqlerr.DatetimeFieldOutOfBounds.Sub("WITH_SUGGESTION")

func makeDate(y, m, d int32) (fn.Date, error) {
	days, ok := datetime.Date(int(y), int(m), int(d))
	if !ok {
		return 0, outOfBounds.Errorf("Year %d has no day %d in month %d. Set spark.sql.ansi.enabled=false to get NULL.", y, d, m)
	}
	return fn.Date(days), nil
}

func makeClock(hour, minute, micros int64) (int64, error) {
	switch {
	case micros > datetime.Minute && micros < 61*datetime.Second:
		return 0, sqlerr.InvalidFractionOfSecond.Errorf("Second 60 can have no fraction.")
	case hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 || micros > datetime.Minute:
		return 0, outOfBounds.Errorf("%d:%d:%d is no time of day. Use try_make_timestamp to get NULL.", hour, minute, micros/datetime.Second)
	}
	return hour*datetime.Hour + minute*datetime.Minute + micros, nil
}

func integersThen(n int, rest ...*types.Type) []*types.Type {
	return append(slices.Repeat([]*types.Type{types.Int}, n), rest...)
}

func makeTimestamp(fixed *types.Type) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		t := orDefault(c, fixed)
		if len(c.Args) == 1 && fixed == nil {
			c.Takes(types.Date)
			return c.To(c.Args[0], t)
		}
		if len(c.Args) == 2 || len(c.Args) == 3 {
			return atTime(c, t, fixed)
		}
		if len(c.Args) == 7 && c.Name == "try_make_timestamp" {
			c.Labelf(c.Name+"(%s, %s, %s, %s, %s, %s)", c.Args[:6]...)
		}
		if c.Arity(6, 7); fixed == types.TimestampNTZ {
			c.Arity(6, 6)
		}
		c.Takes(integersThen(5, types.DecimalOf(16, 6), types.String)[:len(c.Args)]...)
		session := c.ZoneFor(t)
		return c.Rows(t, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
			days, err := makeDate(int32(args[0].Int()), int32(args[1].Int()), int32(args[2].Int()))
			if err != nil {
				return err
			}
			clock, err := makeClock(args[3].Int(), args[4].Int(), int64(args[5].Decimal().Lo))
			z := session
			if err == nil && len(args) == 7 && t.Kind == types.KindTimestamp {
				z, err = loadZone(args[6].Str())
			}
			if err != nil {
				return err
			}
			x, ok := z.At(int32(days), clock)
			out.AppendInt(x)
			return inRange(ok)
		})
	}
}

// atTime makes a timestamp of a date, a TIME literal (which comes as an interval of that name) and perhaps a zone.
func atTime(c *fn.Call, t, fixed *types.Type) *plan.Expr {
	if fixed == types.TimestampNTZ {
		c.Arity(2, 2)
	} else if fixed != nil {
		c.Shown = "make_timestamp"
	}
	if c.Require(0, coerce.Type(types.Date)); !c.Is(1, types.KindVoid) && (c.Args[1].Op != plan.OpLiteral || c.Args[1].Name != "TIME") {
		c.WrongType(1, "a TIME")
	}
	c.Takes([]*types.Type{types.Date, types.DayTime, types.String}[:len(c.Args)]...)
	if fixed == nil {
		t = types.Timestamp
	}
	session := c.ZoneFor(t)
	return c.Rows(t, fn.Strict, func(out *vector.Vector, args []vector.Cell) (err error) {
		z := session
		if len(args) == 3 {
			if z, err = loadZone(args[2].Str()); err != nil {
				return err
			}
		}
		x, ok := z.At(int32(args[0].Int()), args[1].Int())
		out.AppendInt(x)
		return inRange(ok)
	})
}

// intervalParts makes n integers and the seconds all optional.
func intervalParts(c *fn.Call, n int) {
	seconds := types.DecimalOf(18, 6)
	c.Defaults(0, append(slices.Repeat([]*plan.Expr{plan.Int(0)}, n), plan.Literal(seconds, types.IntValue(0)))...)
	c.Takes(integersThen(n, seconds)...)
}

// elapsed adds hours, minutes and seconds.
func elapsed(args []vector.Cell) decimal.Int128 {
	return decimal.Product(args[0].Int(), datetime.Hour).Add(decimal.Product(args[1].Int(), datetime.Minute)).Add(args[2].Decimal())
}

func makeInterval(c *fn.Call) *plan.Expr {
	intervalParts(c, 6)
	return c.Rows(types.Interval, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		months, days, micros := 12*args[0].Int()+args[1].Int(), 7*args[2].Int()+args[3].Int(), elapsed(args[4:])
		if months != int64(int32(months)) || days != int64(int32(days)) || !micros.IsInt64() {
			return fn.Overflow(c.Describe())
		}
		vector.Append(out, types.CalendarInterval{Months: int32(months), Days: int32(days), Micros: int64(micros.Lo)})
		return nil
	})
}

func tooLong() error {
	return sqlerr.IntervalArithmeticOverflow.Sub("WITHOUT_SUGGESTION").Errorf("The interval is too long for its type.")
}

func makeDayTime(c *fn.Call) *plan.Expr {
	intervalParts(c, 3)
	return c.Rows(types.DayTime, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		micros := decimal.Product(args[0].Int(), datetime.Day).Add(elapsed(args[1:]))
		if !micros.IsInt64() {
			return tooLong()
		}
		out.AppendInt(int64(micros.Lo))
		return nil
	})
}

func makeYearMonth(years, months int32) (fn.Months, error) {
	total := 12*int64(years) + int64(months)
	if total != int64(int32(total)) {
		return 0, tooLong()
	}
	return fn.Months(total), nil
}
