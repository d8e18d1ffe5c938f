package temporal

import (
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func year(d fn.Date) int32 {
	y, _, _ := datetime.Civil(int32(d))
	return int32(y)
}

func month(d fn.Date) int32 {
	_, m, _ := datetime.Civil(int32(d))
	return int32(m)
}

func day(d fn.Date) int32 {
	_, _, n := datetime.Civil(int32(d))
	return int32(n)
}

func weekday(d fn.Date) int32 { return int32(datetime.Weekday(int32(d))) }

func week(d fn.Date) int32 {
	_, w := datetime.ISOWeek(int32(d))
	return int32(w)
}

func yearOfWeek(d fn.Date) int32 {
	y, _ := datetime.ISOWeek(int32(d))
	return int32(y)
}

func clockPart(unit, count int64) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Want(coerce.AnyTimestamp)
		z := c.ZoneFor(c.Type(0))
		return fn.Map1(func(t vector.Cell) int32 {
			return int32(datetime.FloorMod(z.Wall(t.Int()), unit*count) / unit)
		})(c)
	}
}

var secondsType = types.DecimalOf(8, 6)

func exactSeconds(c *fn.Call) *plan.Expr {
	z := c.ZoneFor(c.Coerce(0, coerce.AnyTimestamp))
	return fn.Returning(secondsType, fn.Map1(func(t vector.Cell) int64 { return datetime.FloorMod(z.Wall(t.Int()), datetime.Minute) }))(c)
}

// fieldNames maps each spelling of a field to the function that extracts it.
var fieldNames = func() map[string]string {
	names := map[string]string{}
	for _, spellings := range []string{
		"year y years yr yrs", "yearofweek", "quarter qtr", "month mon mons months", "weekofyear week w weeks", "day d days",
		"dayofweek dow", "dayofweek_iso dow_iso", "dayofyear doy", "hour h hours hr hrs", "minute m min mins minutes", "second s sec seconds secs",
	} {
		list := strings.Fields(spellings)
		for _, name := range list {
			names[name] = list[0]
		}
	}
	delete(names, "weekofyear")
	delete(names, "dayofyear")
	return names
}()

func extract(c *fn.Call) *plan.Expr {
	if c.Arity(2, 2); c.Name != "date_part" {
		c.Labelf(c.Name+"(%s FROM %s)", c.Args...)
	}
	if !c.Args[0].Foldable() {
		c.Fail(sqlerr.NonFoldableArgument.Errorf("The field of %s must be a constant string.", c.Name))
	}
	c.Coerce(0, coerce.Type(types.String))
	written, source := c.Const(0), c.Args[1]
	if written.IsNull() {
		return plan.Null(types.Double)
	}
	field := fieldNames[strings.ToLower(written.Str())]
	switch step := "extract " + field; {
	case c.Is(1, types.KindInterval, types.KindYearMonth, types.KindDayTime):
		if bind := intervalField(source.Type, field); bind != nil {
			return c.Step(step, bind, source)
		}
	case field == "second":
		return c.Step(step, exactSeconds, source)
	case field == "yearofweek":
		return c.Step(step, fn.Map1(yearOfWeek), source)
	case field == "dayofweek_iso":
		return c.Call("+", c.Call("weekday", source), plan.Int(1))
	case field != "":
		return c.Call(field, source)
	}
	c.Fail(sqlerr.InvalidExtractField.Errorf("A value of %s has no field '%s'.", source.Type, written.Str()))
	return nil
}

func intervalField(t *types.Type, field string) fn.Binder {
	unit := types.Year
	for unit <= types.Second && !strings.EqualFold(unit.String(), field) {
		unit++
	}
	if unit > types.Second || t.IsANSIInterval() && (unit < t.Start || unit > t.End) {
		return nil
	}
	part := func(c vector.Cell) int64 {
		x := fn.AsCalendar(c)
		return [...]int64{
			int64(x.Months / 12), int64(x.Months % 12), int64(x.Days) + x.Micros/datetime.Day,
			x.Micros / datetime.Hour % 24, x.Micros / datetime.Minute % 60, x.Micros % datetime.Minute,
		}[unit]
	}
	switch unit {
	case types.Year, types.Day:
		return fn.Map1(func(c vector.Cell) int32 { return int32(part(c)) })
	case types.Second:
		return fn.Returning(secondsType, fn.Map1(part))
	}
	return fn.Map1(func(c vector.Cell) int8 { return int8(part(c)) })
}
