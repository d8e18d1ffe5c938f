package exec

import (
	"errors"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// stored is all rows of a query, kept to be read again.
type stored struct {
	memory *pool.Budget
	rows   *vector.Batch // or nil, if they are on disk
	disk   *partitions
}

func (x *executor) store(consumer string, n plan.Node) (s *stored, err error) {
	cols := n.Output()
	s = &stored{memory: x.kept.Part(), disk: x.newPartitions(plan.Types(cols), nil, 0)}
	x.current.memory.Store(s.memory)
	c := x.newCollector(s.memory, consumer, plan.Types(cols)).overflowTo(s.disk.write, partitionBuffer)
	c.gauge = x.kept
	d := c.sink(cols)
	d.serial = plan.Ordered(n) // on disk, rows are in the order in which they came
	if err = x.run(n, d); err == nil {
		s.rows, err = c.finish()
	}
	return s, err
}

func (s *stored) len() (n int) {
	if s.rows != nil {
		return s.rows.N
	}
	for _, block := range s.disk.blocks[0] {
		n += block.Rows
	}
	return n
}

func (s *stored) close() {
	if s != nil {
		s.rows.Recycle()
		s.disk.file.close()
		s.memory.Close()
	}
}

// replay pushes stored rows into d. Each of cols is the stored column at that place in ordinals, or at its own.
func (x *executor) replay(s *stored, cols []plan.Column, ordinals []int, d *demand) error {
	at := positionsIn(cols, d.cols)
	for i := 0; ordinals != nil && i < len(at); i++ {
		at[i] = ordinals[at[i]]
	}
	d = x.pick(nil, at, d)
	if s.rows == nil {
		return x.driveBlocks(s.disk.file, s.disk.blocks[0], d)
	}
	return x.driveRows(int64(s.rows.N), d, func() func(lo, hi int64) (*vector.Batch, error) {
		var view vector.BatchView
		return func(lo, hi int64) (*vector.Batch, error) { return view.Of(s.rows, int(lo), int(hi)), nil }
	})
}

// maxFailedShared bounds the retries in a chain of shared queries, each of which would retry those before it.
const maxFailedShared = 8

// read runs a shared query for its first reader, and keeps the rows for the others.
// If it raises, each reader computes its own part, and so raises only for rows that it uses.
func (x *executor) read(n *plan.Read, d *demand) error {
	if x.shared[n.From] == nil && x.failed[n.From] == nil {
		rows, err := x.store("CTE "+n.From.Name, n.From.Plan)
		if x.shared[n.From] = rows; err != nil {
			rows.close()
			x.shared[n.From], x.failed[n.From] = nil, err
		}
	}
	failure := x.failed[n.From]
	if failure == nil {
		return x.replay(x.shared[n.From], n.Cols, n.Ordinals, d)
	}
	if _, raised := errors.AsType[*sqlerr.Error](failure); !raised || n.Alone == nil || len(x.failed) > maxFailedShared || x.task.Context().Err() != nil {
		return failure
	}
	if x.alone[n] == nil {
		own, err := n.Alone()
		if own == nil || err != nil {
			return failure
		}
		x.alone[n] = &plan.Shared{Name: n.From.Name, Plan: own} // stored, since a join may read it twice
	}
	defer func(outer func() map[plan.ColID]types.Parts) { x.partsRead = outer }(x.partsRead)
	x.partsRead = partsOf(x.alone[n].Plan)
	return x.read(&plan.Read{From: x.alone[n], Cols: n.Cols}, d)
}

// recurse hands on each level before it computes the next, so a LIMIT above ends an endless recursion.
func (x *executor) recurse(n *plan.Recursive, d *demand) error {
	var last *stored
	defer func() { last.close() }()
	step, total := n.Anchor, int64(0)
	for level := int64(0); ; level++ {
		rows, err := x.store("recursion", step)
		last.close()
		if last = rows; err != nil || rows.len() == 0 {
			return err
		}
		if limit := n.Of.MaxLevels; limit >= 0 && level >= limit {
			return sqlerr.RecursionLevelLimitExceeded.Errorf(
				"%s has not ended after %d levels. If it is meant to go deeper, raise spark.sql.cteRecursionLevelLimit.", n.Of.Name, limit)
		}
		if total += int64(rows.len()); n.Of.MaxRows >= 0 && total > n.Of.MaxRows {
			return sqlerr.RecursionRowLimitExceeded.Errorf(
				"%s has not ended after %d rows. If it is meant to give more, raise spark.sql.cteRecursionRowLimit.", n.Of.Name, n.Of.MaxRows)
		}
		if err := x.replay(rows, n.Cols, nil, d); err != nil {
			return err
		}
		x.levels[n.Of], step = rows, n.Step
	}
}
