package aggregate

import (
	"cmp"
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

	// When they are read, a list of the rows by group takes the place of owners. Chains would wait for memory at every row.
	mu      sync.Mutex
	members []int32
	starts  []int32 // by group, and then the end
}

// collect keeps Args and then the WITHIN GROUP keys.
func collect(c *fn.Call, t *types.Type, summarize summary) *plan.Expr {
	return collectOnly(c, t, vector.Identity(len(c.Args)+len(c.Agg.Order)), summarize)
}

// collectInOrder is collect for a summary that shows the order of the rows.
func collectInOrder(c *fn.Call, t *types.Type, summarize summary) *plan.Expr {
	e, placed := collect(c, t, summarize), *c
	placed.Agg.Order = append(slices.Clip(c.Agg.Order), plan.SortKey{Expr: plan.BigInt(0)})
	e.Fn.Placed = collect(&placed, t, func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		last := len(cols) - 1
		sortByPlace(rows, vector.Values[int64](cols[last]))
		return summarize(out, cols[:last], rows)
	}).Fn.Impl
	return e
}

// placeRun is neighbours among a group's rows that have one place.
type placeRun struct {
	place  int64
	lo, hi int32
}

// sortByPlace is stable. It moves whole runs, which are few.
func sortByPlace(rows []int32, places []int64) {
	const few = 48
	runs, sorted := make([]placeRun, 0, few), true
	for i, row := range rows {
		if last := len(runs) - 1; last < 0 || runs[last].place != places[row] {
			sorted = sorted && (last < 0 || runs[last].place < places[row])
			runs = append(runs, placeRun{place: places[row], lo: int32(i)})
		}
		runs[len(runs)-1].hi = int32(i + 1)
	}
	if sorted {
		return
	}
	if len(runs) > few {
		slices.SortStableFunc(runs, func(a, b placeRun) int { return cmp.Compare(a.place, b.place) })
	}
	for i, run := range runs { // an insertion sort without calls, for the many small groups
		for ; i > 0 && runs[i-1].place > run.place; i-- {
			runs[i] = runs[i-1]
		}
		runs[i] = run
	}
	unsorted, at := append(make([]int32, 0, 4*few), rows...), 0
	for _, run := range runs {
		for _, row := range unsorted[run.lo:run.hi] {
			rows[at], at = row, at+1
		}
	}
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

func (a *collector) Grow(n int) {
	if n > a.groups {
		a.unlist()
		a.groups = n
	}
}

// own adds n rows, and returns their groups for the caller to set.
func (a *collector) own(n int) []int32 {
	a.unlist()
	a.kept.N += n
	a.owners = vector.Regrown(a.owners, a.kept.N)
	return a.owners[a.kept.N-n:]
}

func (a *collector) Update(groups []int32, args []*vector.Vector) error {
	a.chosen = vector.DropNulls(vector.Sequence(a.chosen, 0, len(groups)), args[0])
	vector.Compose(a.own(len(a.chosen)), groups, a.chosen)
	for i, at := range a.wanted {
		a.kept.Cols[i].ReserveFor(args[at], a.chosen)
		a.kept.Cols[i].AppendRows(args[at], a.chosen)
	}
	return nil
}

func (a *collector) list() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.starts != nil {
		return
	}
	a.members = vector.Lease[int32](len(a.owners))
	a.starts = vector.OrderByBucket(a.members, a.owners, a.groups)
	vector.Recycle(a.owners)
	a.owners = nil
}

func (a *collector) unlist() {
	if a.starts == nil {
		return
	}
	a.owners = vector.Lease[int32](len(a.members))
	for g := range a.groups {
		for _, row := range a.rowsOf(g) {
			a.owners[row] = int32(g)
		}
	}
	vector.Recycle(a.members)
	vector.Recycle(a.starts)
	a.members, a.starts = nil, nil
}

func (a *collector) rowsOf(g int) []int32 { return a.members[a.starts[g]:a.starts[g+1]] }

func (a *collector) Merge(other fn.Accumulator, from, to []int32) error {
	o := other.(*collector)
	o.list()
	a.chosen = a.chosen[:0]
	for i, g := range to {
		rows := o.rowsOf(int(from[i]))
		owners := a.own(len(rows))
		for k, row := range rows { // small groups are copied together, so that their loads overlap
			if owners[k], a.chosen = g, append(a.chosen, row); len(a.chosen) == vector.Size {
				a.copyChosen(o)
			}
		}
	}
	a.copyChosen(o)
	return nil
}

func (a *collector) copyChosen(from *collector) {
	for k, col := range from.kept.Cols {
		a.kept.Cols[k].ReserveFor(col, a.chosen)
		a.kept.Cols[k].AppendRows(col, a.chosen)
	}
	a.chosen = a.chosen[:0]
}

func (a *collector) Result(lo, hi int, out *vector.Vector) error {
	a.list()
	var rows []int32
	defer func() { vector.Recycle(rows) }()
	for g := lo; g < hi; g++ {
		rows = vector.Regrown(rows[:0], len(a.rowsOf(g)))
		copy(rows, a.rowsOf(g))
		if err := a.summarize(out, a.kept.Cols, rows); err != nil {
			return err
		}
	}
	return nil
}

func (a *collector) Bytes() int64 {
	return a.kept.Bytes() + 4*int64(max(cap(a.owners), a.kept.N)+a.groups)
}

func (a *collector) Recycle() {
	a.kept.Recycle()
	vector.Recycle(a.owners)
	vector.Recycle(a.members)
	vector.Recycle(a.starts)
	a.owners, a.members, a.starts = nil, nil, nil
}
