package coerce

import (
	"skep/sql/plan"
	"skep/sql/types"
)

// DecimalFor returns the DECIMAL as which Spark treats a numeric type.
func DecimalFor(t *types.Type) *types.Type {
	switch t.Kind {
	case types.KindTinyInt:
		return types.DecimalOf(3, 0)
	case types.KindSmallInt:
		return types.DecimalOf(5, 0)
	case types.KindInt:
		return types.DecimalOf(10, 0)
	case types.KindBigInt:
		return types.DecimalOf(20, 0)
	case types.KindFloat:
		return types.DecimalOf(14, 7)
	case types.KindDouble:
		return types.DecimalOf(30, 15)
	}
	return t
}

// DecimalOperand is DecimalFor beside another DECIMAL, where an integer literal has only as many digits as it needs.
func DecimalOperand(e *plan.Expr) *types.Type {
	if e.Op == plan.OpLiteral && e.Type.IsIntegral() && e.Type.Kind != types.KindTinyInt && !e.Value.IsNull() {
		return types.DecimalOf(e.Value.Decimal().Digits(), 0)
	}
	return DecimalFor(e.Type)
}

func whole(t *types.Type) int { return t.Precision - t.Scale }

func holds(t, other *types.Type) bool { return whole(t) >= whole(other) && t.Scale >= other.Scale }

// Bounded returns DECIMAL(precision, scale), each cut to 38.
func Bounded(precision, scale int) *types.Type {
	return types.DecimalOf(min(precision, types.MaxPrecision), min(scale, types.MaxPrecision))
}

// widerDecimal gives up digits after the point before those in front of it.
func widerDecimal(a, b *types.Type) *types.Type {
	digits := max(whole(a), whole(b))
	scale := min(max(a.Scale, b.Scale), types.MaxPrecision-digits)
	return types.DecimalOf(digits+scale, scale)
}

// DecimalResult returns the type of a op b, where op is +, -, *, / or %.
func DecimalResult(op byte, a, b *types.Type, env *plan.Env) *types.Type {
	lossy := env.Flag("spark.sql.decimalOperations.allowPrecisionLoss")
	scale := max(a.Scale, b.Scale)
	var digits int
	switch op {
	case '*':
		digits, scale = whole(a)+whole(b)+1, a.Scale+b.Scale
	case '/':
		digits, scale = whole(a)+b.Scale, max(6, a.Scale+b.Precision+1)
		if !lossy {
			digits, scale = min(digits, types.MaxPrecision), min(scale, types.MaxPrecision)
			if excess := digits + scale - types.MaxPrecision; excess > 0 {
				scale -= excess/2 + 1
				digits = types.MaxPrecision - scale
			}
		}
	case '%':
		digits = min(whole(a), whole(b))
	default:
		digits = max(whole(a), whole(b)) + 1
	}
	if lossy && digits+scale > types.MaxPrecision {
		return types.DecimalOf(types.MaxPrecision, max(types.MaxPrecision-digits, min(scale, 6)))
	}
	return Bounded(digits+scale, scale)
}
