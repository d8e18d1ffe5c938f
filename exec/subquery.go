package exec

import (
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// bindSubqueries runs n's subqueries and puts their values in their place. The optimiser leaves only uncorrelated ones.
func (x *executor) bindSubqueries(n plan.Node) (plan.Node, error) {
	var failure error
	bound := plan.MapExprs(n, func(e *plan.Expr) *plan.Expr {
		return e.Rewrite(func(part *plan.Expr) *plan.Expr {
			if part.Sub == nil || failure != nil {
				return part
			}
			value, ok := x.subqueries[part.Sub]
			if !ok {
				if value, failure = x.subquery(part); failure == nil {
					x.subqueries[part.Sub] = value
				}
			}
			return plan.Literal(part.Type, value)
		})
	})
	return bound, failure
}

func (x *executor) subquery(e *plan.Expr) (types.Value, error) {
	value, cols, most := types.Null, e.Sub.Output(), int64(2)
	if e.Op == plan.OpExists {
		value, cols, most = types.BoolValue(false), nil, 1
	}
	rows := 0
	err := x.run(&plan.Limit{Input: e.Sub, Count: most}, x.sink(cols, func(*worker) (push, error) {
		return func(b *vector.Batch) error {
			if rows += b.N; rows > 1 {
				return sqlerr.At(errTooManyRows(), e.Pos)
			}
			if value = types.BoolValue(true); e.Op == plan.OpSubquery {
				value = b.Cols[0].Cell(0).Value()
			}
			return nil
		}, nil
	}))
	return value, err
}

func errTooManyRows() error {
	return sqlerr.ScalarSubqueryTooManyRows.Errorf("A subquery that is used as a value gave more than one row. Aggregate it, or add LIMIT 1.")
}
