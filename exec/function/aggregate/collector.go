package aggregate

import (
	"slices"
	"sync"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// A summary appends a group's result, from its rows of cols in the order in which they came. It may reorder rows.
type summary func(out *vector.Vector, cols []*vector.Vector, rows []int32) error

// collector keeps every row whose first column is not NULL.
type collector struct {
	wanted    []int32
	summarize summary
	groups    int
	kept      *vector.Batch
	owners    []int32 // by row: its group
	chosen    []int32

	// The rows by group are listed when they are first read. Chains would wait for memory at every row.
	mu      sync.Mutex
	members []int32
	starts  []int32 // by group, and then the end
}

// collect keeps Args and then the WITHIN GROUP keys.
func collect(c *fn.Call, t *types.Type, summarize summary) *plan.Expr {
	return collectOnly(c, t, vector.Identity(len(c.Args)+len(c.Agg.Order)), summarize)
}

// collectOnly keeps those of collect's columns that are listed.
func collectOnly(c *fn.Call, t *types.Type, wanted []int32, summarize summary) *plan.Expr {
	inputs := slices.Concat(c.Args, plan.KeyExprs(c.Agg.Order))
	var columns []*types.Type
	for _, at := range wanted {
		columns = append(columns, inputs[at].Type)
	}
	return c.Expr(t, 0, fn.Aggregate(func() fn.Accumulator {
		return &collector{wanted: wanted, kept: vector.NewBatch(columns), summarize: summarize}
	}))
}

func (a *collector) Grow(n int) { a.groups = max(a.groups, n) }

// own adds n rows, and returns their groups for the caller to set.
func (a *collector) own(n int) []int32 {
	a.kept.N += n
	a.owners = vector.Regrown(a.owners, a.kept.N)
	return a.owners[a.kept.N-n:]
}

func (a *collector) keep(column int, from *vector.Vector, rows []int32) {
	a.kept.Cols[column].ReserveFor(from, rows)
	a.kept.Cols[column].AppendRows(from, rows)
}

func (a *collector) Update(groups []int32, args []*vector.Vector) error {
	a.chosen = vector.DropNulls(vector.Sequence(a.chosen, 0, len(groups)), args[0])
	vector.Compose(a.own(len(a.chosen)), groups, a.chosen)
	for i, at := range a.wanted {
		a.keep(i, args[at], a.chosen)
	}
	return nil
}

// list brings members and starts up to date.
func (a *collector) list() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.members) == len(a.owners) && len(a.starts) == a.groups+1 {
		return
	}
	a.members = vector.Regrown(a.members[:0], len(a.owners))
	next := vector.Regrown(a.starts[:0], a.groups+2) // one ahead, so that it ends as the starts
	clear(next)
	for _, g := range a.owners {
		next[g+2]++
	}
	for g := 2; g < len(next); g++ {
		next[g] += next[g-1]
	}
	for row, g := range a.owners {
		a.members[next[g+1]] = int32(row)
		next[g+1]++
	}
	a.starts = next[:a.groups+1]
}

func (a *collector) rowsOf(g int) []int32 { return a.members[a.starts[g]:a.starts[g+1]] }

func (a *collector) Merge(other fn.Accumulator, from, to []int32) error {
	o := other.(*collector)
	o.list()
	for i, g := range to {
		rows := o.rowsOf(int(from[i]))
		owners := a.own(len(rows))
		for k := range owners {
			owners[k] = g
		}
		for k, col := range o.kept.Cols {
			a.keep(k, col, rows)
		}
	}
	return nil
}

func (a *collector) Result(lo, hi int, out *vector.Vector) error {
	a.list()
	var rows []int32
	for g := lo; g < hi; g++ {
		rows = append(rows[:0], a.rowsOf(g)...)
		if err := a.summarize(out, a.kept.Cols, rows); err != nil {
			return err
		}
	}
	return nil
}

// Bytes counts the lists before they are made.
func (a *collector) Bytes() int64 {
	return a.kept.Bytes() + 4*int64(cap(a.owners)+len(a.owners)+a.groups)
}

func (a *collector) Recycle() {
	a.kept.Recycle()
	vector.Recycle(a.owners)
	vector.Recycle(a.members)
	vector.Recycle(a.starts)
	a.owners, a.members, a.starts = nil, nil, nil
}
