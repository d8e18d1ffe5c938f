package aggregate

import (
	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/types"
)

// extreme keeps the value that compares with all others as sign says.
func extreme(sign int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(1, 1)
		t := c.Type(0)
		c.Ordered(t)
		return c.Expr(t, fn.Total, fn.Aggregate(func() fn.Accumulator {
			switch {
			case t.IsCounted() || t.Kind == types.KindBoolean || t.Kind == types.KindDecimal && t.Precision <= 18:
				return &integerExtreme{flip: int64(min(sign, 0))}
			case t.Kind == types.KindDecimal:
				return &wideExtreme[decimal.Int128]{sign: sign, read: (*vector.Vector).Decimal, compare: decimal.Int128.Cmp, write: (*vector.Vector).AppendDecimal}
			case t.IsFloating():
				return &floatExtreme{wideExtreme[float64]{sign: sign, compare: types.CompareFloats, write: (*vector.Vector).AppendFloat}}
			}
			return newChooser(c, chooser{skipNulls: true, sign: sign})
		}))
	}
}

// integerExtreme finds maxima. For minima it flips all bits, which reverses the order.
type integerExtreme struct {
	plainStates[maybe[int64]]
	flip int64
}

func raiseTo(s *maybe[int64], x int64) {
	best := max(s.value, x) // without a branch, which small groups would mispredict
	if !s.seen {
		best = x
	}
	s.value, s.seen = best, true
}

func raiseAll[T vector.Integer](a *integerExtreme, groups []int32, v *vector.Vector) {
	xs, nulls, states, flip := vector.Values[T](v)[:len(groups)], v.Nulls, a.states, a.flip
	for i, g := range groups {
		if !nulls.Has(i) {
			raiseTo(&states[g], int64(xs[i])^flip)
		}
	}
}

func (a *integerExtreme) Update(groups []int32, args []*vector.Vector) error {
	switch v := args[0]; v.Width() {
	case 1:
		raiseAll[int8](a, groups, v)
	case 2:
		raiseAll[int16](a, groups, v)
	case 4:
		raiseAll[int32](a, groups, v)
	case 8:
		raiseAll[int64](a, groups, v)
	default:
		for i, x := range vector.Values[decimal.Int128](v)[:len(groups)] {
			if !v.IsNull(i) {
				raiseTo(&a.states[groups[i]], int64(x.Lo)^a.flip)
			}
		}
	}
	return nil
}

func (a *integerExtreme) Merge(other fn.Accumulator, from, to []int32) error {
	states := other.(*integerExtreme).states
	for i, g := range to {
		if s := states[from[i]]; s.seen {
			raiseTo(&a.states[g], s.value)
		}
	}
	return nil
}

func (a *integerExtreme) Result(lo, hi int, out *vector.Vector) error {
	if start := out.Len(); out.Width() == 8 {
		values := vector.Resize[int64](out, start+hi-lo)[start:]
		for i, s := range a.states[lo:hi] {
			if values[i] = s.value ^ a.flip; !s.seen {
				values[i] = 0
				out.Nulls.Add(start + i)
			}
		}
		return nil
	}
	for _, s := range a.states[lo:hi] {
		switch {
		case !s.seen:
			out.AppendNull()
		case out.Wide:
			out.AppendDecimal(decimal.FromInt64(s.value ^ a.flip))
		default:
			out.AppendInt(s.value ^ a.flip)
		}
	}
	return nil
}

// wideExtreme is for the numbers that have no order as 64-bit integers.
type wideExtreme[T float64 | decimal.Int128] struct {
	perGroup[maybe[T]]
	sign    int
	read    func(v *vector.Vector, row int) T
	compare func(a, b T) int
	write   func(out *vector.Vector, x T)
}

func (a *wideExtreme[T]) offer(g int32, x T) {
	if s := &a.states[g]; !s.seen || a.sign*a.compare(x, s.value) > 0 {
		s.value, s.seen = x, true
	}
}

func (a *wideExtreme[T]) Update(groups []int32, args []*vector.Vector) error {
	for i, g := range groups {
		if !args[0].IsNull(i) {
			a.offer(g, a.read(args[0], i))
		}
	}
	return nil
}

func (a *wideExtreme[T]) Merge(other fn.Accumulator, from, to []int32) error {
	states := other.(*wideExtreme[T]).states
	for i, g := range to {
		if s := states[from[i]]; s.seen {
			a.offer(g, s.value)
		}
	}
	return nil
}

func (a *wideExtreme[T]) Result(lo, hi int, out *vector.Vector) error {
	for _, s := range a.states[lo:hi] {
		if s.seen {
			a.write(out, s.value)
		} else {
			out.AppendNull()
		}
	}
	return nil
}

// floatExtreme offers only the values that the processor does not find worse than the best. Those include NaN.
type floatExtreme struct{ wideExtreme[float64] }

func (a *floatExtreme) Update(groups []int32, args []*vector.Vector) error {
	if v := args[0]; v.Width() == 4 {
		offerFloats(a, groups, vector.Values[float32](v), v.Nulls)
	} else {
		offerFloats(a, groups, vector.Values[float64](v), v.Nulls)
	}
	return nil
}

func offerFloats[T float32 | float64](a *floatExtreme, groups []int32, xs []T, nulls vector.Bitmap) {
	sign := float64(a.sign)
	for i, x := range xs[:len(groups)] {
		if s := &a.states[groups[i]]; (!s.seen || !(sign*float64(x) <= sign*s.value)) && !nulls.Has(i) {
			a.offer(groups[i], float64(x))
		}
	}
}

func (a *floatExtreme) Merge(other fn.Accumulator, from, to []int32) error {
	return a.wideExtreme.Merge(&other.(*floatExtreme).wideExtreme, from, to)
}

func extremeBy(sign int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(2, 2)
		c.Ordered(c.Type(1))
		return choose(c, chooser{skipNulls: true, sign: sign, later: true})
	}
}

// positional is first or last.
func positional(last bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		if c.Arity(1, 2); len(c.Args) == 2 {
			c.Require(1, coerce.Type(types.Boolean))
			c.Agg.IgnoreNulls = c.Const(1).Bool() || c.Agg.IgnoreNulls
			c.Args = c.Args[:1]
		}
		return choose(c, chooser{skipNulls: c.Agg.IgnoreNulls, later: last})
	}
}
