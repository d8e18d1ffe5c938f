package optimizer

import "skep/sql/plan"

// What a condition keeps when statistics say nothing of it.
const (
	unknownComparison = 0.35
	unknownEquality   = 0.05
	unknownPredicate  = 0.1 // LIKE and its kind, which people use to pick out few rows
)

// selectivity estimates the fraction of rows that meet cond.
func (e *estimator) selectivity(cond *plan.Expr) float64 {
	// Two limits on one column are not independent: together they keep what lies between them.
	type interval struct{ lo, hi float64 }
	var order []plan.ColID
	intervals, kept := map[plan.ColID]interval{}, 1.0
	for _, term := range plan.Conjuncts(cond) {
		at, ok := e.limitOf(term)
		if !ok {
			kept *= e.termSelectivity(term)
			continue
		}
		col := term.Args[0].Col
		span, seen := intervals[col]
		if !seen {
			span, order = interval{0, 1}, append(order, col)
		}
		if term.Op == plan.OpLt || term.Op == plan.OpLe {
			span.hi = min(span.hi, at)
		} else {
			span.lo = max(span.lo, at)
		}
		intervals[col] = span
	}
	for _, col := range order {
		kept *= min(1, max(intervals[col].hi-intervals[col].lo, 0)+1/e.columns[col].distinct)
	}
	return kept
}

// limitOf recognises an inequality with a constant, and returns where that lies in the column's range, from 0 to 1.
func (e *estimator) limitOf(term *plan.Expr) (float64, bool) {
	if term.Op < plan.OpLt || term.Op > plan.OpGe || term.Args[0].Op != plan.OpColumn || term.Args[1].Op != plan.OpLiteral {
		return 0, false
	}
	c := e.columns[term.Args[0].Col]
	at, ok := position(term.Args[1].Type, term.Args[1].Value)
	return (at - c.min) / (c.max - c.min), ok && c.max > c.min
}

func (e *estimator) termSelectivity(term *plan.Expr) float64 {
	switch term.Op {
	case plan.OpOr:
		dropped := 1.0
		for _, arg := range term.Args {
			dropped *= 1 - e.selectivity(arg)
		}
		return 1 - dropped
	case plan.OpNot:
		return max(1-e.selectivity(term.Args[0]), unknownEquality)
	case plan.OpEq, plan.OpSame:
		return e.equality(term.Args[0])
	case plan.OpNe:
		return max(1-e.equality(term.Args[0]), unknownEquality)
	case plan.OpIn:
		return min(1, float64(len(term.Args)-1)*e.equality(term.Args[0]))
	case plan.OpIsNull:
		return max(e.columns[term.Args[0].Col].nulls, unknownEquality)
	case plan.OpIsNotNull:
		return 1 - e.columns[term.Args[0].Col].nulls
	case plan.OpCall:
		return unknownPredicate
	}
	return unknownComparison
}

func (e *estimator) equality(x *plan.Expr) float64 {
	if c, ok := e.columns[x.Col]; ok && x.Op == plan.OpColumn {
		return 1 / max(c.distinct, 1)
	}
	return unknownEquality
}
