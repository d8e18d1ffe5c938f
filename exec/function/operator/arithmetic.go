package operator

import (
	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// policy says what a failing row gives.
type policy uint8

const (
	raise policy = iota
	wrap         // integers wrap around, and other failures give NULL
	null
)

func policyOf(c *fn.Call) policy {
	switch {
	case c.NullOnError:
		return null
	case c.Env.ANSI:
		return raise
	}
	return wrap
}

func (p policy) flags() fn.Flags {
	if p == raise {
		return fn.Strict
	}
	return fn.Strict | fn.Total
}

// positiveMod is the operation of pmod, beside '+', '-', '*', '/' and '%'.
const positiveMod = 'p'

func byZero(op byte) error {
	if op == '/' {
		return sqlerr.DivideByZero.Errorf("Division by zero. Use try_divide to get NULL, or set spark.sql.ansi.enabled=false.")
	}
	return sqlerr.RemainderByZero.Errorf("Remainder by zero. Use try_mod to get NULL, or set spark.sql.ansi.enabled=false.")
}

func trying(bind fn.Binder) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(2, 2)
		numeric := c.Type(0).IsNumeric() && c.Type(1).IsNumeric()
		e := c.Step(c.Name, fn.OrNull(bind), c.Args...)
		if numeric {
			return e
		}
		return fn.Try(e)
	}
}

var (
	anyInterval      = coerce.OneOf(coerce.AnyDayTime, coerce.AnyYearMonth, coerce.Type(types.Interval))
	numberOrInterval = coerce.OneOf(coerce.Numeric, anyInterval)
)

// operands gives both operands one type, except that decimals keep their own precisions.
func operands(c *fn.Call, want coerce.Want) *types.Type {
	c.Arity(2, 2)
	for i := range 2 {
		if other := c.Type(1 - i); c.Is(i, types.KindString) && !other.IsANSIInterval() && other.Kind != types.KindInterval {
			if !c.Env.ANSI {
				c.Args[i] = c.To(c.Args[i], types.Double)
			} else if t := coerce.Wider(c.Type(i), other, c.Env); t != nil {
				c.Args = coerce.All(c.Args, t, c.Env)
			}
		}
	}
	a, b := c.Type(0), c.Type(1)
	t := coerce.Tightest(a, b, c.Env)
	if a.IsNumeric() && b.IsNumeric() {
		if t = coerce.Wider(a, b, c.Env); t.Kind == types.KindDecimal && want.Accepts(t) {
			for i, arg := range c.Args {
				c.Args[i] = c.To(arg, coerce.DecimalOperand(arg))
			}
			return t
		}
	}
	if t != nil && t.Kind == types.KindVoid {
		t = coerce.Implicit(t, want, c.Env)
	}
	switch {
	case t == nil || !want.Accepts(t) && !a.Equal(b):
		differentTypes(c)
	case !want.Accepts(t):
		c.Mismatch("BINARY_OP_WRONG_TYPE", "its operands are %s, and must be %s", t, want)
	}
	c.Args = coerce.All(c.Args, t, c.Env)
	return t
}

// arithmetic computes op on operands of type t.
func arithmetic(c *fn.Call, op byte, t *types.Type) *plan.Expr {
	p := policyOf(c)
	switch t.Kind {
	case types.KindDecimal:
		return decimalArithmetic(c, op)
	case types.KindFloat:
		return c.Kernel(t, floatFlags(op, p), floatKernel[float32](op, p))
	case types.KindDouble:
		return c.Kernel(t, floatFlags(op, p), floatKernel[float64](op, p))
	case types.KindInterval:
		return calendarSum(c, op)
	case types.KindYearMonth, types.KindDayTime:
		if p == wrap {
			p = raise
		}
	}
	k := integers{op: op, policy: p, typ: t, call: c}
	kernels := [...]fn.Kernel{1: integerKernel[int8](k), 2: integerKernel[int16](k), 4: integerKernel[int32](k), 8: integerKernel[int64](k)}
	return c.Kernel(t, p.flags(), kernels[vector.WidthOf(t)])
}

func floatFlags(op byte, p policy) fn.Flags {
	if op == '+' || op == '-' || op == '*' {
		return fn.Strict | fn.Total
	}
	return p.flags()
}

func add(c *fn.Call) *plan.Expr {
	c.Arity(2, 2)
	c.Labelf("(%s + %s)", c.Args...)
	if e := addToDatetime(c); e != nil {
		return e
	}
	return arithmetic(c, '+', operands(c, numberOrInterval))
}

func subtract(c *fn.Call) *plan.Expr {
	c.Arity(2, 2)
	c.Labelf("(%s - %s)", c.Args...)
	if e := subtractFromDatetime(c); e != nil {
		return e
	}
	return arithmetic(c, '-', operands(c, numberOrInterval))
}

func multiply(c *fn.Call) *plan.Expr {
	c.Arity(2, 2)
	if anyInterval.Accepts(c.Type(1)) && !anyInterval.Accepts(c.Type(0)) {
		c.Args[0], c.Args[1] = c.Args[1], c.Args[0]
	}
	c.Labelf("(%s * %s)", c.Args...)
	if anyInterval.Accepts(c.Type(0)) {
		return scaleInterval(c, '*')
	}
	return arithmetic(c, '*', operands(c, coerce.Numeric))
}

func divide(c *fn.Call) *plan.Expr {
	c.Arity(2, 2)
	c.Labelf("(%s / %s)", c.Args...)
	if anyInterval.Accepts(c.Type(0)) {
		return scaleInterval(c, '/')
	}
	if c.Type(0).IsIntegral() && c.Type(1).IsNumeric() && !c.Is(1, types.KindDecimal) || c.Type(0).IsFloating() && c.Type(1).IsNumeric() {
		c.Args = coerce.All(c.Args, types.Double, c.Env)
	}
	t := operands(c, coerce.Numeric)
	if t.Kind != types.KindDecimal {
		t, c.Args = types.Double, coerce.All(c.Args, types.Double, c.Env)
	}
	return arithmetic(c, '/', t)
}

func remainder(c *fn.Call) *plan.Expr { return arithmetic(c, '%', operands(c, coerce.Numeric)) }

func positiveRemainder(c *fn.Call) *plan.Expr {
	return arithmetic(c, positiveMod, operands(c, coerce.Numeric))
}

func integerDivide(c *fn.Call) *plan.Expr {
	for i, arg := range c.Args {
		if arg.Type.IsIntegral() && !c.Is(1-i, types.KindDecimal) {
			c.Args[i] = c.To(arg, types.BigInt)
		}
	}
	t := operands(c, coerce.OneOf(coerce.Type(types.BigInt), coerce.AnyDecimal, coerce.AnyYearMonth, coerce.AnyDayTime))
	if t.Kind == types.KindBigInt {
		return arithmetic(c, '/', t)
	}
	return fn.Lenient(fn.Try2(wholeQuotient))(c)
}

func positive(c *fn.Call) *plan.Expr {
	c.Want(numberOrInterval)
	c.Labelf("(+ %s)", c.Args...)
	return c.Args[0]
}

func negative(c *fn.Call) *plan.Expr {
	c.Want(numberOrInterval)
	return changeSign(c, true)
}

func abs(c *fn.Call) *plan.Expr {
	c.Want(coerce.OneOf(coerce.Numeric, coerce.AnyDayTime, coerce.AnyYearMonth))
	return changeSign(c, false)
}
