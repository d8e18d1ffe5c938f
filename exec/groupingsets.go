package exec

import (
	"skep/exec/vector"
	"skep/sql/plan"
)

// roomForSets reports whether so many grouping sets may have a table each, and buffers with which to spill.
func (x *executor) roomForSets(sets int) bool {
	const mostSets = 32
	return sets <= mostSets && int64(sets*x.width())*partitionBuffer <= x.memory.Room()
}

// aggregateSets groups the rows of each set apart, by the keys that it does not hold constant. Those are fewer to hash, and
// more often few enough for an array. Each batch of an Expand is of one set.
func (x *executor) aggregateSets(n *plan.Aggregate, sets *plan.Expand, number plan.Column, d *demand) error {
	memory := x.newMemory()
	defer memory.Close()
	parts, restored := make([]*aggregation, len(sets.Rows)), make([]*demand, len(sets.Rows))
	for i, row := range sets.Rows {
		values, defs := byPosition(sets.Cols, row), plan.Definitions(plan.Pass(n.Output()))
		var keys []plan.Item
		for _, key := range n.Keys {
			if value := values[key.Col.ID]; value.Op == plan.OpLiteral {
				defs[key.Col.ID] = value
			} else {
				keys = append(keys, key)
			}
		}
		var err error
		if parts[i], err = x.newAggregation(memory, keys, n.Aggs, d.cols); err != nil {
			return err
		}
		defer parts[i].close()
		for _, g := range parts[i].groupings() {
			g.gauge = memory
		}
		restored[i] = x.project(defs, d)
	}

	input := plan.WithReads([]plan.Column{number}, plan.Exprs(n)...)
	err := x.run(sets, x.sink(input, func(w *worker) (_ push, err error) {
		pushes := make([]push, len(parts))
		for i := 0; err == nil && i < len(parts); i++ {
			pushes[i], err = parts[i].open(w, input)
		}
		return func(b *vector.Batch) error { return pushes[b.Cols[0].Int(0)](b) }, err
	}))
	for i := 0; err == nil && i < len(parts); i++ {
		err = parts[i].emit(restored[i])
		parts[i].close()
	}
	return err
}
