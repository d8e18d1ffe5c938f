package aggregate

import (
	"cmp"
	"slices"

	fn "skep/exec/function"
	"skep/exec/function/cast"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

// bin is the centre and the height of a bar.
type bin struct{ x, y float64 }

// addToBins is Ben-Haim and Tom-Tov's streaming histogram: one bin too many joins the two that are closest.
func addToBins(bins []bin, x float64, most int) []bin {
	at, found := slices.BinarySearchFunc(bins, x, func(b bin, x float64) int { return cmp.Compare(b.x, x) })
	if found {
		bins[at].y++
		return bins
	}
	if bins = slices.Insert(bins, at, bin{x, 1}); len(bins) <= most {
		return bins
	}
	closest := 0
	for i := range len(bins) - 1 {
		if bins[i+1].x-bins[i].x < bins[closest+1].x-bins[closest].x {
			closest = i
		}
	}
	a, b := bins[closest], bins[closest+1]
	height := a.y + b.y
	return slices.Replace(bins, closest, closest+2, bin{a.x*(a.y/height) + b.x/height*b.y, height})
}

func histogram(c *fn.Call) *plan.Expr {
	c.Want(coerce.OneOf(coerce.Numeric, coerce.Type(types.Date), coerce.AnyTimestamp, coerce.AnyYearMonth, coerce.AnyDayTime), coerce.Type(types.Int))
	t, most := c.Type(0), c.Const(1)
	if most.IsNull() {
		c.Mismatch("UNEXPECTED_NULL", "the number of bins is NULL")
	} else if most.Int() < 2 {
		c.Mismatch("VALUE_OUT_OF_RANGE", "there must be 2 bins or more")
	}
	appendCentre := func(out *vector.Vector, x float64) error {
		appendFloat(out, x)
		return nil
	}
	if t.Kind == types.KindDecimal {
		convert := cast.Values(types.Double, t, plan.CastTry, c.Env)
		appendCentre = func(out *vector.Vector, x float64) error {
			return convert(out, vector.Of(types.Double, types.FloatValue(x)).Cell(0))
		}
	}
	result := types.ArrayOf(types.StructOf(types.Field{Name: "x", Type: t}, types.Field{Name: "y", Type: types.Double}))
	return collect(c, result, nullIfEmpty(func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		var bins []bin
		for _, row := range rows {
			bins = addToBins(bins, asFloat(cols[0].Cell(int(row))), int(most.Int()))
		}
		bars := out.Children[0]
		for _, b := range bins {
			if err := appendCentre(bars.Children[0], b.x); err != nil {
				return err
			}
			bars.Children[1].AppendFloat(b.y)
			bars.EndRow()
		}
		out.EndRow()
		return nil
	}))
}
