package exec

import (
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// read runs a shared query for its first reader, and keeps the rows for the others.
func (x *executor) read(n *plan.Read, d *demand) error {
	all := x.shared[n.From]
	if all == nil {
		var err error
		if all, err = x.collect(x.memory, "CTE "+n.From.Name, n.From.Plan, plan.Refs(n.From.Plan.Output()), nil); err != nil {
			return err
		}
		x.shared[n.From] = all
	}
	rows := &vector.Batch{N: all.N}
	for _, at := range n.Ordinals {
		rows.Cols = append(rows.Cols, all.Cols[at])
	}
	return x.replay(rows, n.Cols, d)
}

// recurse hands on each level before it computes the next, so a LIMIT above ends an endless recursion.
func (x *executor) recurse(n *plan.Recursive, d *demand) error {
	memory := x.memory.Part()
	defer func() { memory.Close() }()
	step, total := n.Anchor, int64(0)
	for level := int64(0); ; level++ {
		previous := memory
		memory = x.memory.Part()
		rows, err := x.collect(memory, "recursion", step, plan.Refs(step.Output()), nil)
		previous.Close()
		if err != nil || rows.N == 0 {
			return err
		}
		if limit := n.Of.MaxLevels; limit >= 0 && level >= limit {
			return sqlerr.RecursionLevelLimitExceeded.Errorf(
				"%s has not ended after %d levels. If it is meant to go deeper, raise spark.sql.cteRecursionLevelLimit.", n.Of.Name, limit)
		}
		if total += int64(rows.N); n.Of.MaxRows >= 0 && total > n.Of.MaxRows {
			return sqlerr.RecursionRowLimitExceeded.Errorf(
				"%s has not ended after %d rows. If it is meant to give more, raise spark.sql.cteRecursionRowLimit.", n.Of.Name, n.Of.MaxRows)
		}
		if err := x.replay(rows, n.Cols, d); err != nil {
			return err
		}
		x.levels[n.Of], step = rows, n.Step
	}
}
