package exec

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// onlyNumbersRows reports whether n is row_number() OVER (ORDER BY 1), as tools write it to count rows off.
func onlyNumbersRows(n *plan.Window) bool {
	return len(n.Partition) == 0 && !slices.ContainsFunc(n.Order, func(key plan.SortKey) bool { return key.Expr.Op != plan.OpLiteral }) &&
		!slices.ContainsFunc(n.Funcs, func(f plan.WindowItem) bool { return f.Expr.Name != "row_number" })
}

// numberRows pushes the leading columns of batches, and then each row's number as many times as there are functions.
func (x *executor) numberRows(batches []*vector.Batch, columns, functions int, d *demand) error {
	before := make([]int, len(batches)+1)
	for i, b := range batches {
		before[i+1] = before[i] + b.N
	}
	src := source{morsels: ceilDiv(len(batches), morselBatches), rows: int64(before[len(batches)])}
	src.open = func(_ *worker, next push) (func(int) error, error) {
		numbers := vector.New(types.Int)
		out := &vector.Batch{Cols: slices.Repeat([]*vector.Vector{numbers}, columns+functions)}
		return func(m int) (err error) {
			for i := m * morselBatches; i < min((m+1)*morselBatches, len(batches)) && err == nil; i++ {
				out.N = batches[i].N
				copy(out.Cols, batches[i].Cols[:columns])
				vector.Sequence(vector.Resize[int32](numbers, out.N), before[i]+1, before[i+1]+1)
				err = next(out)
			}
			return err
		}, nil
	}
	return x.drive(src, d)
}
