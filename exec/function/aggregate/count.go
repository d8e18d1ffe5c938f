package aggregate

import (
	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

func count(c *fn.Call) *plan.Expr {
	if len(c.Args) == 0 {
		c.Label = func() string { return plan.PrettyAggregate("count", &c.Agg, plan.Int(1)) }
	} else if _, constant := c.Literal(0); constant && len(c.Args) == 1 && !c.Agg.Distinct {
		c.AsWritten()
		c.Args = nil
	}
	return c.Expr(types.BigInt, fn.Total, fn.Aggregate(func() fn.Accumulator { return &counter{} }))
}

func countIf(c *fn.Call) *plan.Expr {
	c.Takes(types.Boolean)
	return c.Call("count", plan.If(c.Args[0], plan.True, plan.Null(types.Boolean)))
}

type counter struct {
	fn.Counts
	skipped vector.Bitmap
}

func (a *counter) Update(groups []int32, args []*vector.Vector) error {
	counts := a.Counts
	if len(counts) == 1 {
		counts[0] += int64(len(groups))
	} else {
		for _, g := range groups {
			counts[g]++
		}
	}
	a.skipped = nullRows(a.skipped, args)
	for i := range a.skipped.All() {
		if i < len(groups) {
			counts[groups[i]]--
		}
	}
	return nil
}

func logical(extreme string) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Takes(types.Boolean)
		return c.Call(extreme, c.Args...)
	}
}

func bitwise(combine func(a, b int64) int64) fn.Binder {
	add := func(s *maybe[int64], x int64) {
		if s.seen {
			x = combine(s.value, x)
		}
		s.value, s.seen = x, true
	}
	return func(c *fn.Call) *plan.Expr {
		c.Want(coerce.Integral)
		return fold[maybe[int64]]{
			add: func(s *maybe[int64], args []*vector.Vector, i int) { add(s, args[0].Int(i)) },
			merge: func(s, other *maybe[int64]) {
				if other.seen {
					add(s, other.value)
				}
			},
			result: func(s *maybe[int64], out *vector.Vector) error {
				if !s.seen {
					out.Nulls.Add(out.Len())
				}
				out.AppendInt(s.value)
				return nil
			},
		}.bind(c, c.Type(0))
	}
}
