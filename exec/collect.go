package exec

import (
	"cmp"
	"math"
	"slices"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// collector copies what workers push, and then joins it into one batch, in the order of the morsels.
type collector struct {
	x        *executor
	types    []*types.Type
	whole    *pool.Account
	chunks   [][]chunk // by worker
	accounts []*pool.Account
}

type chunk struct {
	pipeline, morsel int
	rows             *vector.Batch
}

// newCollector charges memory in the name of consumer, for as long as memory is open.
func (x *executor) newCollector(memory *pool.Budget, consumer string, columns []*types.Type) *collector {
	c := &collector{x: x, types: columns, whole: memory.Account(consumer), chunks: make([][]chunk, len(x.workers))}
	for range x.workers {
		c.accounts = append(c.accounts, memory.Account(consumer))
	}
	return c
}

func (c *collector) add(w *worker, b *vector.Batch) error {
	rows := b.Clone()
	c.chunks[w.index] = append(c.chunks[w.index], chunk{w.pipeline, w.morsel, rows})
	return c.accounts[w.index].Add(rows.Bytes())
}

func (c *collector) sink(cols []plan.Column) *demand {
	return c.x.sink(cols, func(w *worker) (push, error) {
		return func(b *vector.Batch) error { return c.add(w, b) }, nil
	})
}

func (c *collector) finish() (*vector.Batch, error) {
	chunks := slices.Concat(c.chunks...)
	c.chunks = nil
	slices.SortStableFunc(chunks, func(a, b chunk) int {
		return cmp.Or(cmp.Compare(a.pipeline, b.pipeline), cmp.Compare(a.morsel, b.morsel))
	})
	all := &vector.Batch{Cols: make([]*vector.Vector, len(c.types))}
	var bytes int64
	for _, ch := range chunks {
		all.N, bytes = all.N+ch.rows.N, bytes+ch.rows.Bytes()
	}
	if all.N >= math.MaxInt32 {
		return nil, sqlerr.Unsupported("holding more than %d rows in one join, sort or window", math.MaxInt32)
	}
	if err := c.whole.Set(bytes); err != nil {
		return nil, err
	}
	err := c.x.each(len(c.types), all.N, func(_ *pool.Task, i int) error {
		parts := make([]*vector.Vector, len(chunks))
		for k, ch := range chunks {
			parts[k], ch.rows.Cols[i] = ch.rows.Cols[i], nil
		}
		all.Cols[i] = vector.Concat(c.types[i], parts)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, account := range c.accounts {
		account.Release()
	}
	return all, c.whole.Set(all.Bytes())
}

// collect runs n and returns the values of exprs for all of its rows.
func (x *executor) collect(memory *pool.Budget, consumer string, n plan.Node, exprs []*plan.Expr, filters []keyFilter) (*vector.Batch, error) {
	c := x.newCollector(memory, consumer, exprTypes(exprs))
	d := x.compute(exprs, c.sink(nil))
	d.filters = filters
	if err := x.run(n, d); err != nil {
		return nil, err
	}
	return c.finish()
}

func exprTypes(exprs []*plan.Expr) []*types.Type {
	list := make([]*types.Type, len(exprs))
	for i, e := range exprs {
		list[i] = e.Type
	}
	return list
}

// replay pushes collected rows, whose columns are cols, into d.
func (x *executor) replay(rows *vector.Batch, cols []plan.Column, d *demand) error {
	wanted := &vector.Batch{N: rows.N}
	for _, at := range positionsIn(cols, d.cols) {
		wanted.Cols = append(wanted.Cols, rows.Cols[at])
	}
	return x.driveRows(int64(rows.N), d, func() func(lo, hi int64) (*vector.Batch, error) {
		var view vector.BatchView
		return func(lo, hi int64) (*vector.Batch, error) { return view.Of(wanted, int(lo), int(hi)), nil }
	})
}
