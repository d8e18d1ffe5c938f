package collection

import (
	"cmp"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func sequence(c *fn.Call) *plan.Expr {
	c.Arity(2, 3)
	timed := c.Is(2, types.KindInterval, types.KindYearMonth, types.KindDayTime)
	unified := c.Args
	if timed {
		unified = c.Args[:2]
	}
	switch t := c.Unify(unified); {
	case t.IsIntegral() && !timed:
		return c.Rows(types.ArrayOf(t), fn.Strict, integerSequence)
	case t.IsDatetime() && (timed || len(c.Args) == 2):
		return c.Rows(types.ArrayOf(t), fn.Strict, timeSequence(c, t))
	}
	c.Mismatch("SEQUENCE_WRONG_INPUT_TYPES", "it takes integers, or dates or timestamps with an interval as the step")
	return nil
}

// steps counts the steps from start that do not pass stop.
func steps(start, stop, step int64) (uint64, error) {
	switch {
	case start == stop:
		return 0, nil
	case cmp.Compare(stop, start) != cmp.Compare(step, 0):
		return 0, sqlerr.Unclassified.Errorf("The step of a sequence does not lead from its start to its end.")
	case step < 0:
		return uint64(start-stop) / uint64(-step), nil
	}
	return uint64(stop-start) / uint64(step), nil
}

func integerSequence(out *vector.Vector, args []vector.Cell) error {
	start, stop := args[0].Int(), args[1].Int()
	step := int64(cmp.Compare(stop, start))
	if len(args) == 3 {
		step = args[2].Int()
	}
	n, err := steps(start, stop, step)
	if err = cmp.Or(err, fn.CheckElements(out.Children[0], n)); err != nil {
		return err
	}
	for i := range int64(n) + 1 {
		out.Children[0].AppendInt(start + i*step)
	}
	out.EndRow()
	return nil
}

func timeSequence(c *fn.Call, t *types.Type) fn.RowFunc {
	zone, unit := c.ZoneFor(t), int64(1)
	if t.Kind == types.KindDate {
		zone, unit = datetime.Zone{}, datetime.Day
	}
	return func(out *vector.Vector, args []vector.Cell) error {
		start, stop := args[0].Int()*unit, args[1].Int()*unit
		step := types.CalendarInterval{Days: int32(cmp.Compare(stop, start))}
		if len(args) == 3 {
			step = fn.AsCalendar(args[2])
			if unit != 1 && step.Months == 0 && step.Days == 0 {
				return sqlerr.Unclassified.Errorf("A sequence of dates needs a step of a day or more.")
			}
		}
		about := (28*int64(step.Months)+int64(step.Days))*datetime.Day + step.Micros
		n, err := steps(start, stop, about)
		if err = cmp.Or(err, fn.CheckElements(out.Children[0], n)); err != nil {
			return err
		}
		for i := range int32(n) + 2 {
			at, ok := zone.Add(start, types.CalendarInterval{Months: i * step.Months, Days: i * step.Days, Micros: int64(i) * step.Micros})
			if !ok || i > 0 && (start == stop || cmp.Compare(at, stop) == cmp.Compare(about, 0)) {
				break
			}
			out.Children[0].AppendInt(datetime.FloorDiv(at, unit))
		}
		out.EndRow()
		return nil
	}
}
