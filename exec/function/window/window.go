// Package window holds the functions that exist only over a window.
package window

import (
	"slices"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	defs := []fn.Def{
		fn.Func("row_number", ranking(types.Int, func(p *fn.Partition, i int, _ int32) int32 { return int32(p.Lo + i - p.Start + 1) })),
		fn.Func("rank", ranking(types.Int, rank)).Upper(),
		fn.Func("dense_rank", ranking(types.Int, denseRank)).Upper(),
		fn.Func("percent_rank", ranking(types.Double, percentRank)).Upper(),
		fn.Func("cume_dist", ranking(types.Double, cumeDist)),
		fn.Func("ntile", ntile),
		fn.Func("lag", neighbour(-1)),
		fn.Func("lead", neighbour(1)),
		fn.Func("nth_value", nthValue),
	}
	for i := range defs {
		defs[i].Kind = plan.WindowFunction
	}
	return defs
}

// ranking makes a function of a row's place in its partition, and of the previous row's result.
func ranking[T int32 | float64](t *types.Type, f func(p *fn.Partition, i int, previous T) T) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		if c.Name == "row_number" || c.Name == "cume_dist" {
			c.Arity(0, 0)
		}
		c.Args = nil
		return c.Expr(t, fn.Total, fn.Window(func(p *fn.Partition, out *vector.Vector) error {
			start := out.Len()
			results := vector.Resize[T](out, start+p.Hi-p.Lo)[start:]
			var previous T
			for i := range results {
				previous = f(p, i, previous)
				results[i] = previous
			}
			return nil
		}))
	}
}

func rank(p *fn.Partition, i int, _ int32) int32 { return p.PeerStart[i] - int32(p.Start) + 1 }

func denseRank(p *fn.Partition, i int, previous int32) int32 {
	if i == 0 {
		return int32(p.GroupsBefore + 1)
	} else if int(p.PeerStart[i]) == p.Lo+i {
		return previous + 1
	}
	return previous
}

func percentRank(p *fn.Partition, i int, _ float64) float64 {
	return float64(rank(p, i, 0)-1) / float64(max(1, p.End-p.Start-1))
}

func cumeDist(p *fn.Partition, i int, _ float64) float64 {
	return float64(int(p.PeerEnd[i])-p.Start) / float64(p.End-p.Start)
}

func positiveConst(c *fn.Call, i int) int {
	n := c.Const(i).Int()
	if n <= 0 {
		c.Mismatch("VALUE_OUT_OF_RANGE", "argument %d must be above 0", i+1)
	}
	return int(n)
}

func ntile(c *fn.Call) *plan.Expr {
	c.Defaults(0, plan.Int(1))
	c.Require(0, coerce.Type(types.Int))
	buckets := positiveConst(c, 0)
	return c.Expr(types.Int, fn.Total, fn.Window(func(p *fn.Partition, out *vector.Vector) error {
		size, larger := (p.End-p.Start)/buckets, (p.End-p.Start)%buckets
		for i := p.Lo - p.Start; i < p.Hi-p.Start; i++ {
			if i < larger*(size+1) {
				vector.Append(out, int32(i/(size+1)+1))
			} else {
				vector.Append(out, int32((i-larger)/size+1))
			}
		}
		return nil
	}))
}

// candidates returns the rows whose first argument counts.
func candidates(p *fn.Partition, ignoreNulls bool) []int32 {
	rows := vector.Sequence(make([]int32, 0, p.Hi-p.Lo), p.Lo, p.Hi)
	if !ignoreNulls {
		return rows
	}
	return slices.DeleteFunc(rows, func(row int32) bool { return p.Args[0].IsNull(int(row)) })
}

// shifted appends for each row the value that is offset rows after it, or its default.
func shifted(p *fn.Partition, offset int, out *vector.Vector) {
	lo := min(p.Hi, p.Lo+max(-offset, 0)) // the rows from lo to hi-1 have such a value here
	hi := max(lo, p.Hi-max(offset, 0))
	for row := p.Lo; row < lo && p.Start < p.Lo; row++ {
		p.Doubt(row)
	}
	for row := hi; row < p.Hi && p.End > p.Hi; row++ {
		p.Doubt(row)
	}
	out.AppendRange(p.Args[2], p.Lo, lo)
	if lo < hi {
		out.AppendRange(p.Args[0], lo+offset, hi+offset)
	}
	out.AppendRange(p.Args[2], hi, p.Hi)
}

func neighbour(direction int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Defaults(1, plan.Int(1), plan.Null(types.Void))
		c.Want(coerce.Anything, coerce.Type(types.Int), coerce.Type(c.Type(0)))
		offset := direction * int(c.Const(1).Int())
		ignoreNulls := c.Agg.IgnoreNulls && offset != 0
		return c.Expr(c.Type(0), fn.Total, fn.Window(func(p *fn.Partition, out *vector.Vector) error {
			if !ignoreNulls {
				shifted(p, offset, out)
				return nil
			}
			rows, before := candidates(p, true), 0
			for row := p.Lo; row < p.Hi; row++ {
				at := before + offset
				if before < len(rows) && int(rows[before]) == row {
					before++
				} else if offset > 0 {
					at--
				}
				if at < 0 && p.Start < p.Lo || at >= len(rows) && p.End > p.Hi {
					p.Doubt(row)
				}
				if at >= 0 && at < len(rows) {
					out.AppendCell(p.Args[0].Cell(int(rows[at])))
				} else {
					out.AppendCell(p.Args[2].Cell(row))
				}
			}
			return nil
		}))
	}
}

func nthValue(c *fn.Call) *plan.Expr {
	if c.Arity(2, 3); len(c.Args) == 3 {
		c.Require(2, coerce.Type(types.Boolean))
		c.Agg.IgnoreNulls, c.Args = c.Const(2).Bool(), c.Args[:2]
	}
	c.Coerce(1, coerce.Type(types.Int))
	n := positiveConst(c, 1)
	if c.Agg.IgnoreNulls {
		c.Labelf("nth_value(%s, %s) ignore nulls", c.Args...)
	}
	return c.Expr(c.Type(0), fn.Total, fn.Window(func(p *fn.Partition, out *vector.Vector) error {
		rows := candidates(p, c.Agg.IgnoreNulls)
		for i := range p.Hi - p.Lo {
			first, _ := slices.BinarySearch(rows, p.FrameStart[i])
			at := first + n - 1
			if int(p.FrameStart[i]) < p.Lo || at >= len(rows) && int(p.FrameEnd[i]) > p.Hi {
				p.Doubt(p.Lo + i)
			}
			if at < len(rows) && rows[at] < p.FrameEnd[i] {
				out.AppendCell(p.Args[0].Cell(int(rows[at])))
			} else {
				out.AppendNull()
			}
		}
		return nil
	}))
}
