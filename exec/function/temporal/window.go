package temporal

import (
	"cmp"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// duration reads a constant such as '10 minutes' as microseconds.
func duration(c *fn.Call, i int) int64 {
	if !c.Is(i, types.KindString, types.KindDayTime, types.KindInterval) || c.Const(i).IsNull() {
		c.WrongType(i, "a duration such as '10 minutes'")
	}
	if c.Is(i, types.KindDayTime) {
		return c.Const(i).Int()
	}
	value, err := c.Env.Library.Fold(plan.Cast(c.Args[i], types.Interval, plan.CastTry, c.Env))
	c.Fail(err)
	micros := decimal.Product(int64(value.Interval().Days), datetime.Day).Add(decimal.Product(value.Interval().Micros, 1))
	if value.IsNull() || value.Interval().Months != 0 || !micros.IsInt64() {
		c.Fail(sqlerr.Unclassified.Errorf("%s is no duration. Write one in weeks or smaller units, such as '10 minutes'.", plan.Pretty(c.Args[i])))
	}
	return int64(micros.Lo)
}

// windowsOf lists the windows that hold a time, latest first. The analyser makes a row of each.
func windowsOf(c *fn.Call) *plan.Expr {
	c.Arity(2, 4)
	c.Defaults(2, c.Args[1], plan.String("0 seconds"))
	t := c.Coerce(0, coerce.AnyTimestamp)
	size, slide, offset := duration(c, 1), duration(c, 2), duration(c, 3)
	switch {
	case size <= 0 || slide <= 0:
		c.Mismatch("VALUE_OUT_OF_RANGE", "a window's length and slide must be above 0")
	case slide > size || max(offset, -offset) >= slide:
		c.Mismatch("PARAMETER_CONSTRAINT_VIOLATION", "the slide must be at most the window's length, and more than the offset")
	}
	window := types.StructOf(types.Field{Name: "start", Type: t}, types.Field{Name: "end", Type: t})
	return c.Rows(types.ArrayOf(window), fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		at, windows := args[0].Int(), out.Children[0]
		if err := cmp.Or(fn.CheckElements(windows, uint64(size/slide)), inRange(at+size > at && at-size < at)); err != nil {
			return err
		}
		for start := datetime.FloorDiv(at-offset, slide)*slide + offset; start+size > at; start -= slide {
			windows.Children[0].AppendInt(start)
			windows.Children[1].AppendInt(start + size)
			windows.EndRow()
		}
		out.EndRow()
		return nil
	})
}

// windowTime is the last microsecond of a window.
func windowTime(c *fn.Call) *plan.Expr {
	c.Want(coerce.AnyStruct)
	if fields := c.Type(0).Fields; len(fields) != 2 || fields[1].Name != "end" || !coerce.AnyTimestamp.Accepts(fields[1].Type) {
		c.WrongType(0, "the result of window or session_window")
	}
	return c.Call("-", plan.Field(c.Args[0], 1), plan.Literal(types.DayTime, types.IntValue(1)))
}
