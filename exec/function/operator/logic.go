package operator

import (
	"slices"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/types"
)

func differentTypes(c *fn.Call) {
	c.Mismatch("BINARY_OP_DIFF_TYPES", "%s is %s and %s is %s; cast one of them", plan.Pretty(c.Args[0]), c.Type(0), plan.Pretty(c.Args[1]), c.Type(1))
}

func compare(op plan.Op) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(2, 2)
		if whole := againstWhole(c, op, c.Args[0], c.Args[1]); whole != nil {
			return whole
		} else if whole = againstWhole(c, op.Mirror(), c.Args[1], c.Args[0]); whole != nil {
			return plan.Predicate(op, whole.Args[1], whole.Args[0])
		}
		t := coerce.Comparison(c.Args[0], c.Args[1], op == plan.OpEq || op == plan.OpNe || op == plan.OpSame, c.Env)
		if t == nil {
			differentTypes(c)
		}
		c.Ordered(t)
		return plan.Predicate(op, coerce.All(c.Args, t, c.Env)...)
	}
}

// againstWhole orders an integer against a decimal literal by the nearest integer, as Spark does and shows in the
// column's name. It returns nil for any other comparison.
func againstWhole(c *fn.Call, op plan.Op, x, limit *plan.Expr) *plan.Expr {
	rounding, orders := map[plan.Op]decimal.Rounding{plan.OpGt: decimal.Floor, plan.OpLe: decimal.Floor, plan.OpGe: decimal.Ceiling, plan.OpLt: decimal.Ceiling}[op]
	if !orders || !x.Type.IsIntegral() || limit.Op != plan.OpLiteral || limit.Type.Kind != types.KindDecimal || limit.Value.IsNull() || limit.Label != nil {
		return nil
	}
	whole, ok := decimal.Rescale(limit.Value.Decimal(), limit.Type.Scale, 0, rounding)
	if !ok || !whole.IsInt64() {
		return nil
	}
	return plan.Predicate(op, c.To(x, types.BigInt), plan.BigInt(int64(whole.Lo)))
}

func connect(op plan.Op) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(2, fn.Many)
		for i, arg := range c.Args {
			switch {
			case c.Is(i, types.KindBoolean, types.KindVoid) || c.Env.ANSI && c.Is(i, types.KindString):
			case c.Type(0).Equal(c.Type(1)):
				c.Mismatch("BINARY_OP_WRONG_TYPE", "%s is %s, not BOOLEAN", plan.Pretty(arg), arg.Type)
			default:
				differentTypes(c)
			}
		}
		return plan.Predicate(op, coerce.All(c.Args, types.Boolean, c.Env)...)
	}
}

func not(c *fn.Call) *plan.Expr {
	c.Takes(types.Boolean)
	return plan.Predicate(plan.OpNot, c.Args...)
}

func nullTest(op plan.Op) fn.Binder {
	return fn.Rewrite(1, func(c *fn.Call) *plan.Expr { return plan.Predicate(op, c.Args...) })
}

func in(c *fn.Call) *plan.Expr {
	c.Arity(1, fn.Many)
	t := c.Type(0)
	if slices.ContainsFunc(c.Args, func(e *plan.Expr) bool { return !coerce.SameShape(e.Type, t) }) {
		t = c.Unify(c.Args)
	}
	c.Ordered(t)
	args := coerce.All(c.Args, t, c.Env)
	for i := 1; i < len(args); i++ {
		if arg := args[i]; arg.Op != plan.OpLiteral && arg.Foldable() {
			value, err := c.Env.Library.Fold(arg)
			if err != nil {
				return inTurn(args)
			}
			// Only a list of literals is hashed, and the optimiser leaves nested constants alone.
			args[i] = plan.Literal(t, value).Labelled(func() string { return plan.Pretty(arg) })
		}
	}
	return plan.Predicate(plan.OpIn, args...)
}

// inTurn is IN for a list with a constant that raises, which it does only for a row that matches nothing before it.
func inTurn(args []*plan.Expr) *plan.Expr {
	var terms []*plan.Expr
	for _, arg := range args[1:] {
		terms = append(terms, plan.Predicate(plan.OpEq, args[0], arg))
	}
	return plan.Or(terms...).Labelled(func() string { return plan.Pretty(plan.Predicate(plan.OpIn, args...)) })
}

func between(c *fn.Call) *plan.Expr {
	return plan.Predicate(plan.OpAnd, c.Call(">=", c.Args[0], c.Args[1]), c.Call("<=", c.Args[0], c.Args[2]))
}

func when(c *fn.Call) *plan.Expr {
	c.Arity(2, fn.Many)
	written := slices.Clone(c.Args)
	c.Label = func() string { return plan.PrettyCase(written) }
	if len(c.Args)%2 == 0 {
		c.Args = append(c.Args, plan.Null(types.Void))
	}
	last := len(c.Args) - 1
	results := []*plan.Expr{}
	for i := 0; i < last; i += 2 {
		c.Require(i, coerce.Type(types.Boolean))
		results = append(results, c.Args[i+1])
	}
	t := c.Unify(append(results, c.Args[last]))
	for i := 1; i < last; i += 2 {
		c.Args[i] = c.To(c.Args[i], t)
	}
	c.Args[last] = c.To(c.Args[last], t)
	return &plan.Expr{Op: plan.OpCase, Type: t, Args: c.Args}
}

func ifElse(c *fn.Call) *plan.Expr {
	c.Arity(3, 3)
	e := when(c)
	c.Labelf("(IF(%s, %s, %s))", c.Args...)
	return e
}

func coalesce(c *fn.Call) *plan.Expr {
	c.Arity(1, fn.Many)
	c.Unify(c.Args)
	return plan.Coalesce(c.Args...)
}

func nvl2(c *fn.Call) *plan.Expr {
	return c.Call("if", plan.Predicate(plan.OpIsNotNull, c.Args[0]), c.Args[1], c.Args[2])
}

func nullIf(c *fn.Call) *plan.Expr {
	return plan.If(c.Call("=", c.Args...), plan.Null(c.Type(0)), c.Args[0])
}

func nullIfZero(c *fn.Call) *plan.Expr { return c.Call("nullif", c.Args[0], plan.Int(0)) }

func zeroIfNull(c *fn.Call) *plan.Expr { return c.Call("coalesce", c.Args[0], plan.Int(0)) }

// extreme picks the value that compares with the others as sign says, and skips NULLs.
func extreme(sign int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(2, fn.Many)
		t := types.Void
		for _, arg := range c.Args {
			if t = coerce.WiderWithoutStrings(t, arg.Type, c.Env); t == nil {
				c.Mismatch("DATA_DIFF_TYPES", "its values have no type in common: %v", coerce.TypesOf(c.Args))
			}
		}
		c.Ordered(t)
		c.Args = coerce.All(c.Args, t, c.Env)
		e := c.Rows(t, fn.Total, func(out *vector.Vector, args []vector.Cell) error {
			best := args[0]
			for _, arg := range args[1:] {
				if best.IsNull() || !arg.IsNull() && sign*vector.Compare(arg, best) > 0 {
					best = arg
				}
			}
			out.AppendCell(best)
			return nil
		})
		return fn.Shortcut(e, func(args []*vector.Vector, n int, out *vector.Vector) bool {
			switch {
			case slices.ContainsFunc(args, (*vector.Vector).HasNulls):
			case t.Kind == types.KindDouble:
				return extremeDoubles(args, n, out, sign)
			case slices.ContainsFunc(args, func(v *vector.Vector) bool { return !v.IsWord() }):
			case out.Width() == 4:
				return extremeWords[int32](args, n, out, sign)
			case out.Width() == 8:
				return extremeWords[int64](args, n, out, sign)
			}
			return false
		})
	}
}

func extremeDoubles(args []*vector.Vector, n int, out *vector.Vector, sign int) bool {
	best := vector.Resize[float64](out, n)
	copy(best, vector.Values[float64](args[0]))
	for _, arg := range args[1:] {
		for i, x := range vector.Values[float64](arg)[:n] {
			best[i] = [2]float64{best[i], x}[vector.Count(sign*types.CompareFloats(x, best[i]) > 0)]
		}
	}
	return true
}

func extremeWords[T int32 | int64](args []*vector.Vector, n int, out *vector.Vector, sign int) bool {
	best := vector.Resize[T](out, n)
	copy(best, vector.Values[T](args[0]))
	flip := T(sign >> 1) // the complements of words are in the opposite order
	for _, arg := range args[1:] {
		for i, x := range vector.Values[T](arg)[:n] {
			best[i] = max(best[i]^flip, x^flip) ^ flip
		}
	}
	return true
}
