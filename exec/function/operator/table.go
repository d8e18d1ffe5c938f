// Package operator holds arithmetic, comparisons, logic and conditionals.
package operator

import (
	fn "skep/exec/function"
	"skep/sql/plan"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return append(conversions(), []fn.Def{
		fn.Func("+", add),
		fn.Func("-", subtract),
		fn.Func("*", multiply),
		fn.Func("/", divide),
		fn.Func("%", infix(remainder)),
		fn.Func("mod", remainder),
		fn.Func("pmod", positiveRemainder),
		fn.Func("div", infix(integerDivide)),
		fn.Func("negative", negative),
		fn.Func("positive", positive),
		fn.Func("abs", abs),
		fn.Func("try_add", trying(add)),
		fn.Func("try_subtract", trying(subtract)),
		fn.Func("try_multiply", trying(multiply)),
		fn.Func("try_divide", trying(divide)),
		fn.Func("try_mod", trying(remainder)),

		fn.Func("&", infix(bitwise(func(a, b int64) int64 { return a & b }))),
		fn.Func("|", infix(bitwise(func(a, b int64) int64 { return a | b }))),
		fn.Func("^", infix(bitwise(func(a, b int64) int64 { return a ^ b }))),
		fn.Func("~", complement),
		fn.Func("<<", infix(shiftLeft)),
		fn.Func(">>", infix(shiftRight)),
		fn.Func(">>>", infix(shiftUnsigned)),
		fn.Func("shiftleft", shiftLeft),
		fn.Func("shiftright", shiftRight),
		fn.Func("shiftrightunsigned", shiftUnsigned),
		fn.Func("bit_count", bitCount),
		fn.Func("bit_get getbit", bitGet),

		fn.Func("= ==", natural(compare(plan.OpEq))),
		fn.Func("!= <>", natural(compare(plan.OpNe))),
		fn.Func("<", natural(compare(plan.OpLt))),
		fn.Func("<=", natural(compare(plan.OpLe))),
		fn.Func(">", natural(compare(plan.OpGt))),
		fn.Func(">=", natural(compare(plan.OpGe))),
		fn.Func("<=>", natural(compare(plan.OpSame))),
		fn.Func("equal_null", compare(plan.OpSame)),
		fn.Func("and", natural(connect(plan.OpAnd))),
		fn.Func("or", natural(connect(plan.OpOr))),
		fn.Func("not !", natural(not)),
		fn.Func("in", natural(in)),
		fn.Func("between", fn.Rewrite(3, between)),
		fn.Func("isnull", natural(nullTest(plan.OpIsNull))),
		fn.Func("isnotnull", natural(nullTest(plan.OpIsNotNull))),

		fn.Func("when", when),
		fn.Func("if", ifElse),
		fn.Func("coalesce", coalesce),
		fn.Func("nvl ifnull", fn.Rewrite(2, coalesce)),
		fn.Func("nvl2", fn.Rewrite(3, nvl2)),
		fn.Func("nullif", fn.Rewrite(2, nullIf)),
		fn.Func("nullifzero", fn.Rewrite(1, nullIfZero)),
		fn.Func("zeroifnull", fn.Rewrite(1, zeroIfNull)),
		fn.Func("greatest", extreme(1)),
		fn.Func("least", extreme(-1)),
	}...)
}

// natural names the column by the operation that bind returns.
func natural(bind fn.Binder) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		e := bind(c)
		c.Label = func() string { return plan.Pretty(e) }
		return e
	}
}

func infix(bind fn.Binder) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(2, 2)
		name, left, right := c.Name, c.Args[0], c.Args[1]
		c.Label = func() string { return "(" + plan.Pretty(left) + " " + name + " " + plan.Pretty(right) + ")" }
		return bind(c)
	}
}
