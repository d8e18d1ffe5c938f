package exec

import (
	"errors"
	"math"
	"slices"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
)

// compute returns d behind an operator that gives it the values of exprs.
func (x *executor) compute(exprs []*plan.Expr, d *demand) *demand {
	cols := plan.ReadBy(exprs...)
	front := x.before(d, cols, func(_ *worker, next push) (push, error) {
		program, err := eval.Compile(exprs, cols)
		return computing(program, x.memory.Account("expression"), next), err
	})
	front.filters = nil
	return front
}

// largeBatch is the size from which computed values are worth charging for.
const largeBatch = 1 << 20

// computing halves a batch whose values would be too large together, so that only a single row can be.
func computing(program *eval.Program, account *pool.Account, next push) push {
	var view vector.BatchView
	most := math.MaxInt
	return func(b *vector.Batch) error {
		for lo := 0; lo < b.N; {
			part := b
			if b.N > most {
				part = view.Of(b, lo, min(lo+most, b.N))
			}
			out, err := program.Run(part)
			if _, large := errors.AsType[*pool.MemoryError](err); large && part.N > 1 {
				most = part.N / 2
				continue
			} else if err != nil {
				return err
			}
			if err := account.Set(program.Bytes() / largeBatch * largeBatch); err != nil {
				return err
			}
			lo += part.N
			if err := next(out); err != nil {
				return err
			}
		}
		return nil
	}
}

// project computes those of the defined columns that d wants.
func (x *executor) project(defs map[plan.ColID]*plan.Expr, d *demand) *demand {
	front := x.compute(definitionsOf(d.cols, defs), d)
	front.filters = filtersThrough(d.filters, defs)
	return front
}

func definitionsOf(cols []plan.Column, defs map[plan.ColID]*plan.Expr) []*plan.Expr {
	exprs := make([]*plan.Expr, len(cols))
	for i, col := range cols {
		exprs[i] = defs[col.ID]
	}
	return exprs
}

// byPosition defines each of cols as the expression in the same place.
func byPosition(cols []plan.Column, exprs []*plan.Expr) map[plan.ColID]*plan.Expr {
	defs := make(map[plan.ColID]*plan.Expr, len(cols))
	for i, col := range cols {
		defs[col.ID] = exprs[i]
	}
	return defs
}

func (x *executor) union(n *plan.Union, d *demand) error {
	for _, input := range n.Inputs {
		if err := x.run(input, x.project(byPosition(n.Cols, plan.Refs(input.Output())), d)); err != nil {
			return err
		}
	}
	return nil
}

func (x *executor) expand(n *plan.Expand, d *demand) error {
	var exprs []*plan.Expr
	for _, row := range n.Rows {
		exprs = append(exprs, definitionsOf(d.cols, byPosition(n.Cols, row))...)
	}
	width := len(d.cols)
	return x.run(n.Input, x.compute(exprs, x.before(d, nil, func(w *worker, next push) (push, error) {
		var out vector.Batch
		return func(b *vector.Batch) error {
			for i := range n.Rows {
				out = vector.Batch{Cols: b.Cols[i*width : (i+1)*width], N: b.N}
				if err := w.pass(next, &out); err != nil {
					return err
				}
			}
			return nil
		}, nil
	})))
}

// pass pushes one of the many batches that an operator makes from one, and lets other tasks run between them.
func (w *worker) pass(next push, b *vector.Batch) error {
	if err := w.task.Yield(); err != nil || b.N == 0 {
		return err
	}
	return next(b)
}

func (x *executor) filter(n *plan.Filter, d *demand) error {
	if scan, ok := n.Input.(*plan.Scan); ok {
		return x.scan(scan, n.Cond, d)
	}
	cols := plan.WithReads(d.cols, n.Cond)
	front := x.before(d, cols, func(_ *worker, next push) (push, error) {
		cond, err := eval.CompilePredicate(n.Cond, cols)
		return keeping(cond.Select, d.cols, next), err
	})
	if w, ok := n.Input.(*plan.Window); ok {
		front.filters = slices.Concat(d.filters, filtersOn(rankFilters(n.Cond), plan.SetOf(w.Output()[len(w.Input.Output()):])))
	}
	return x.run(n.Input, front)
}

// keeping passes on the rows that pick returns, of the leading columns.
func keeping(pick func(*vector.Batch) ([]int32, error), cols []plan.Column, next push) push {
	out := vector.NewBatch(plan.Types(cols))
	return func(b *vector.Batch) error {
		rows, err := pick(b)
		if err != nil || len(rows) == 0 {
			return err
		}
		if len(rows) == b.N {
			return next(&vector.Batch{Cols: b.Cols[:len(cols)], N: b.N})
		}
		out.Take(b, rows)
		return next(out)
	}
}
