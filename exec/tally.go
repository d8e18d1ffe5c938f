package exec

import (
	"skep/exec/function"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/types"
)

// newTally groups rows by all columns but the last, a BIGINT, and gives what combine makes of that in its place.
func (x *executor) newTally(memory *pool.Budget, columns []*types.Type, combine function.Aggregate) *grouping {
	last := len(columns) - 1
	g := x.newGrouping(memory, columns[:last:last])
	g.feeds[mainFeed].add(0, columns[last:])
	g.addState(combine, types.BigInt, 0)
	return g
}

// total adds up its last argument, which counts rows and so is never NULL.
type total struct{ function.Counts }

func newTotal() function.Accumulator { return &total{} }

func (a *total) Update(groups []int32, args []*vector.Vector) error {
	for i, count := range vector.Values[int64](args[len(args)-1])[:len(groups)] {
		a.Counts[groups[i]] += count
	}
	return nil
}
