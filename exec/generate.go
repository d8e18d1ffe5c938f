package exec

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
)

func (x *executor) generate(n *plan.Generate, d *demand) error {
	kept := plan.SetOf(n.Input.Output()).Keep(d.cols)
	cols := slices.Concat(kept, n.Cols)
	front := x.compute(append(plan.Refs(kept), n.Expr), x.before(x.narrow(cols, d), nil, func(w *worker, next push) (push, error) {
		g := &generator{Generator: n.Gen, worker: w, next: next, batchRows: x.BatchRows, out: vector.NewBatch(plan.Types(cols))}
		return g.push, nil
	}))
	front.filters = filtersOn(d.filters, plan.SetOf(n.Input.Output()))
	return x.run(n.Input, front)
}

// generator takes batches whose last column is the array or map.
type generator struct {
	*plan.Generator
	worker    *worker
	next      push
	batchRows int
	out       *vector.Batch

	rows, elems, positions []int32 // of each pending output row; an element of -1 is an outer generator's NULLs
}

func (g *generator) push(b *vector.Batch) error {
	lists := b.Cols[len(b.Cols)-1]
	for row := range b.N {
		var span vector.Span
		if !lists.IsNull(row) {
			span = lists.Cell(row).Elems()
		}
		if span.Len() == 0 && g.Outer {
			span.Lo, span.Hi = -1, 0
		}
		for elem := span.Lo; elem < span.Hi; elem++ {
			g.rows, g.elems = append(g.rows, int32(row)), append(g.elems, int32(elem))
			g.positions = append(g.positions, int32(elem-span.Lo))
			if len(g.rows) == g.batchRows {
				if err := g.flush(b); err != nil {
					return err
				}
			}
		}
	}
	return g.flush(b)
}

func (g *generator) flush(b *vector.Batch) error {
	if len(g.rows) == 0 {
		return nil
	}
	kept := len(b.Cols) - 1
	for i, col := range b.Cols[:kept] {
		g.out.Cols[i].Take(col, g.rows)
	}
	made := g.out.Cols[kept:]
	if g.Position {
		made[0].Reset()
		copy(vector.Resize[int32](made[0], len(g.rows)), g.positions)
		markPadding(made[0], g.elems)
		made = made[1:]
	}
	lists := b.Cols[kept]
	if lists.Dict != nil {
		lists = lists.Dict
	}
	sources := lists.Children
	if g.Inline {
		sources = sources[0].Children
	}
	for i, src := range sources {
		takePadded(made[i], src, g.elems)
		if g.Inline {
			for k, elem := range g.elems {
				if lists.Children[0].IsNull(int(elem)) {
					made[i].Nulls.Add(k)
				}
			}
		}
	}
	g.out.N = len(g.rows)
	g.rows, g.elems, g.positions = g.rows[:0], g.elems[:0], g.positions[:0]
	return g.worker.pass(g.next, g.out)
}

func markPadding(v *vector.Vector, rows []int32) {
	for i, row := range rows {
		if row < 0 {
			v.Nulls.Add(i)
		}
	}
}

// takePadded is Take in which a row of -1 gives NULL.
func takePadded(v, src *vector.Vector, rows []int32) {
	if !slices.Contains(rows, -1) {
		v.Take(src, rows)
		return
	}
	v.Reset()
	for _, row := range rows {
		if row < 0 {
			v.AppendNull()
		} else {
			v.AppendCell(src.Cell(int(row)))
		}
	}
}
