package aggregate

import (
	"math"
	"slices"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// ranked is a group's values in order, each repeated by its frequency.
type ranked struct {
	values *vector.Vector
	rows   []int32
	upTo   []int64 // the sum of frequencies, with each row's own; nil if all are 1
}

func (r ranked) count() float64 {
	if r.upTo == nil {
		return float64(len(r.rows))
	}
	return float64(r.upTo[len(r.upTo)-1])
}

// at counts from 0.
func (r ranked) at(position float64) vector.Cell {
	i := int(position)
	if r.upTo != nil {
		i, _ = slices.BinarySearch(r.upTo, int64(position)+1)
	}
	return r.values.Cell(int(r.rows[min(i, len(r.rows)-1)]))
}

func asFloat(c vector.Cell) float64 {
	switch t := c.Type(); {
	case t.IsFloating():
		return c.Float()
	case t.Kind == types.KindDecimal:
		return decimal.Float(c.Decimal(), t.Scale, 64)
	}
	return float64(c.Int())
}

func appendFloat(out *vector.Vector, x float64) {
	if out.Type.IsFloating() {
		out.AppendFloat(x)
	} else {
		out.AppendInt(int64(x))
	}
}

// A picker appends the value at a fraction of the way through a group.
type picker func(out *vector.Vector, r ranked, fraction float64)

func interpolated(out *vector.Vector, r ranked, fraction float64) {
	position := (r.count() - 1) * fraction
	low, high := math.Floor(position), math.Ceil(position)
	x, y := asFloat(r.at(low)), asFloat(r.at(high))
	if low != high && x != y {
		x = (high-position)*x + (position-low)*y
	}
	appendFloat(out, x)
}

func (r ranked) covering(fraction float64) vector.Cell {
	return r.at(max(0, math.Ceil(r.count()*fraction)-1))
}

func discrete(out *vector.Vector, r ranked, fraction float64) {
	appendFloat(out, asFloat(r.covering(fraction)))
}

func member(out *vector.Vector, r ranked, fraction float64) { out.AppendCell(r.covering(fraction)) }

// fractions reads the second argument, a number or an array of them.
func fractions(c *fn.Call) (list []float64) {
	c.Coerce(1, coerce.Type(types.Double, types.ArrayOf(types.Double)))
	values := []types.Value{c.Const(1)}
	if values[0].IsNull() {
		c.Mismatch("UNEXPECTED_NULL", "the percentage is NULL")
	}
	if c.Is(1, types.KindArray) {
		values = values[0].Elems()
	}
	for _, v := range values {
		if list = append(list, v.Float()); !(v.Float() >= 0 && v.Float() <= 1) {
			c.Mismatch("VALUE_OUT_OF_RANGE", "a percentage must be from 0 to 1")
		}
	}
	return list
}

// percentiles takes the values, the fractions and perhaps the frequencies from Args.
func percentiles(c *fn.Call, t *types.Type, desc bool, pick picker) *plan.Expr {
	list, many := fractions(c), c.Is(1, types.KindArray)
	if many {
		t = types.ArrayOf(t)
	}
	wanted := []int32{0}
	if len(c.Args) > 2 && !c.Args[2].Equal(plan.BigInt(1)) {
		wanted = append(wanted, 2)
	}
	return collectOnly(c, t, wanted, func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		if len(cols) > 1 || !sortNumbers(rows, cols[0], desc, near(list, len(rows))) {
			sortRows(rows, []plan.SortKey{{Desc: desc}}, cols)
		}
		r, total := ranked{values: cols[0], rows: rows}, int64(0)
		for i := 0; len(cols) > 1 && i < len(rows); i++ {
			switch row := rows[i]; {
			case cols[1].IsNull(int(row)):
			case cols[1].Int(int(row)) < 0:
				return sqlerr.NegativeValuesInFrequencyExpression.Errorf("A frequency in %s is negative.", c.Describe())
			default:
				total += cols[1].Int(int(row))
			}
			r.upTo = append(r.upTo, total)
		}
		switch {
		case r.count() == 0 || len(list) == 0:
			out.AppendNull()
		case many:
			for _, fraction := range list {
				pick(out.Children[0], r, fraction)
			}
			out.EndRow()
		default:
			pick(out, r, list[0])
		}
		return nil
	})
}

// near tells whether a picker may read any of the positions lo to hi-1, of n.
func near(fractions []float64, n int) func(lo, hi int) bool {
	return func(lo, hi int) bool {
		return slices.ContainsFunc(fractions, func(f float64) bool { return int(f*float64(n)) >= lo-2 && int(f*float64(n)) < hi+2 })
	}
}

func exactPercentiles(c *fn.Call, desc bool, pick picker) *plan.Expr {
	t := types.Double
	switch c.Coerce(0, coerce.OneOf(coerce.Numeric, coerce.AnyYearMonth, coerce.AnyDayTime)).Kind {
	case types.KindYearMonth:
		t = types.YearMonth
	case types.KindDayTime:
		t = types.DayTime
	}
	return percentiles(c, t, desc, pick)
}

func percentile(c *fn.Call) *plan.Expr {
	c.Defaults(2, plan.BigInt(1))
	c.Coerce(2, coerce.Integral)
	return exactPercentiles(c, false, interpolated)
}

func median(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	return c.Call("percentile", c.Args[0], plan.Literal(types.Double, types.FloatValue(0.5)))
}

func orderedPercentile(pick picker) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(1, 1)
		labelOrdered(c, shortKey)
		key := orderedValue(c)
		if c.Args = []*plan.Expr{key.Expr, c.Args[0]}; key.Desc {
			c.Name += " descending"
		}
		return exactPercentiles(c, key.Desc, pick)
	}
}

func discretePercentile(c *fn.Call) *plan.Expr {
	if !c.Env.Flag("spark.sql.legacy.percentileDiscCalculation") {
		return orderedPercentile(discrete)(c)
	}
	return orderedPercentile(func(out *vector.Vector, r ranked, fraction float64) {
		appendFloat(out, asFloat(r.at(math.Floor((r.count()-1)*fraction))))
	})(c)
}

// approxPercentile is exact, which is within any accuracy that a call asks for.
func approxPercentile(c *fn.Call) *plan.Expr {
	c.Defaults(2, plan.Int(10000))
	c.AsWritten()
	if c.Coerce(2, coerce.Integral); c.Const(2).Int() <= 0 {
		c.Mismatch("VALUE_OUT_OF_RANGE", "the accuracy must be above 0")
	}
	c.Args = c.Args[:2]
	t := c.Coerce(0, coerce.OneOf(coerce.Numeric, coerce.Type(types.Date), coerce.AnyTimestamp, coerce.AnyYearMonth, coerce.AnyDayTime))
	return percentiles(c, t, false, member)
}
