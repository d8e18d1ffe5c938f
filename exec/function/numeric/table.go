// Package numeric holds mathematical functions and the conversions between numbers and text.
package numeric

import (
	"math"

	fn "skep/exec/function"
	"skep/exec/function/strictmath"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/types"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return []fn.Def{
		fn.Func("round", fn.Optional(round(decimal.HalfUp), 1, plan.Int(0))),
		fn.Func("bround", fn.Optional(round(decimal.HalfEven), 1, plan.Int(0))),
		fn.Func("ceil ceiling", directed(decimal.Ceiling, math.Ceil)),
		fn.Func("floor", directed(decimal.Floor, math.Floor)),
		fn.Func("rint", fn.Map1(math.RoundToEven)),
		fn.Func("sign", sign),
		fn.Func("signum", sign).Upper(),
		fn.Func("pi", constant(math.Pi)).Upper(),
		fn.Func("e", constant(math.E)).Upper(),
		fn.Func("sqrt", fn.Map1(math.Sqrt)).Upper(),
		fn.Func("cbrt", fn.Map1(math.Cbrt)).Upper(),
		fn.Func("exp", fn.Map1(strictmath.Exp)).Upper(),
		fn.Func("expm1", fn.Map1(math.Expm1)).Upper(),
		fn.Func("pow", fn.Map2(strictmath.Pow)),
		fn.Func("power", fn.Map2(strictmath.Pow)).Upper(),
		fn.Func("hypot", fn.Map2(math.Hypot)).Upper(),
		fn.Func("ln", logarithm(0, strictmath.Log)),
		fn.Func("log", logToBase).Upper(),
		fn.Func("log2", logarithm(0, func(x float64) float64 { return strictmath.Log(x) / math.Ln2 })).Upper(),
		fn.Func("log10", logarithm(0, strictmath.Log10)).Upper(),
		fn.Func("log1p", logarithm(-1, math.Log1p)).Upper(),
		fn.Func("sin", fn.Map1(math.Sin)).Upper(),
		fn.Func("cos", fn.Map1(math.Cos)).Upper(),
		fn.Func("tan", fn.Map1(math.Tan)).Upper(),
		fn.Func("csc", reciprocal(math.Sin)).Upper(),
		fn.Func("sec", reciprocal(math.Cos)).Upper(),
		fn.Func("cot", reciprocal(math.Tan)).Upper(),
		fn.Func("asin", fn.Map1(math.Asin)).Upper(),
		fn.Func("acos", fn.Map1(acos)).Upper(),
		fn.Func("atan", fn.Map1(math.Atan)).Upper(),
		fn.Func("atan2", fn.Map2(func(y, x float64) float64 { return math.Atan2(y+0, x+0) })).Upper(),
		fn.Func("sinh", fn.Map1(strictmath.Sinh)).Upper(),
		fn.Func("cosh", fn.Map1(strictmath.Cosh)).Upper(),
		fn.Func("tanh", fn.Map1(strictmath.Tanh)).Upper(),
		fn.Func("asinh", fn.Map1(asinh)).Upper(),
		fn.Func("acosh", fn.Map1(acosh)).Upper(),
		fn.Func("atanh", fn.Map1(atanh)).Upper(),
		fn.Func("degrees", fn.Map1(func(x float64) float64 { return x * (180 / math.Pi) })).Upper(),
		fn.Func("radians", fn.Map1(func(x float64) float64 { return x * (math.Pi / 180) })).Upper(),
		fn.Func("factorial", fn.Safe(fn.Try1(factorial))),
		fn.Func("isnan", isNaN),
		fn.Func("nanvl", nanvl),
		fn.Func("width_bucket", widthBucket),
		fn.Func("bin", fn.Map1(binary)),
		fn.Func("conv", convertBase),
	}
}

func constant(x float64) fn.Binder {
	return fn.Rewrite(0, func(*fn.Call) *plan.Expr { return plan.Literal(types.Double, types.FloatValue(x)) })
}
