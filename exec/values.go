package exec

import (
	"math"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
)

func (x *executor) values(n *plan.Values, d *demand) error {
	at := positionsIn(n.Cols, d.cols)
	return x.driveRows(int64(len(n.Rows)), d, func() func(lo, hi int64) (*vector.Batch, error) {
		out := vector.NewBatch(plan.Types(d.cols))
		return func(lo, hi int64) (*vector.Batch, error) {
			out.Reset()
			for _, row := range n.Rows[lo:hi] {
				for i, col := range out.Cols {
					value, err := eval.Fold(row[at[i]])
					if err != nil {
						return nil, err
					}
					col.AppendValue(value)
				}
				out.N++
			}
			return out, nil
		}
	})
}

func (x *executor) series(n *plan.Range, d *demand) error {
	return x.driveRows(int64(min(n.Len(), math.MaxInt64)), x.narrow(n.Output(), d), func() func(lo, hi int64) (*vector.Batch, error) {
		out := vector.NewBatch(plan.Types(n.Output()))
		return func(lo, hi int64) (*vector.Batch, error) {
			out.N = int(hi - lo)
			ids, id := vector.Resize[int64](out.Cols[0], out.N), n.Start+lo*n.Step
			for i := range ids {
				ids[i] = id
				id += n.Step
			}
			return out, nil
		}
	})
}
