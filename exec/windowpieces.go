package exec

import (
	"bytes"
	"math"
	"slices"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// piece is the rows lo to hi-1 of a bucket. It has all peers of each.
type piece struct {
	*sortedBucket
	lo, hi       int
	partitions   [2]int // where its first row's starts, and its last row's ends
	lastStart    int    // of its last row's partition
	groupsBefore int    // of peers, in its first row's partition

	// By running aggregate: one group, of the rows of its last partition, and of those of its first that came before it.
	tail, earlier map[*plan.Expr]function.Accumulator
}

func groupsIn(changes []change) int { return len(changes) - bytes.Count(changes, []change{samePeers}) }

// place tells the pieces where their partitions start and end.
func (b *sortedBucket) place(pieces []*piece) {
	start, groups, end := 0, 0, len(b.changes)
	for _, p := range pieces {
		if b.changes[p.lo] == newPartition {
			start, groups = p.lo, 0
		}
		p.partitions[0], p.groupsBefore = start, groups
		if at := bytes.LastIndexByte(b.changes[p.lo:p.hi], newPartition); at > 0 {
			start, groups = p.lo+at, 0
		}
		p.lastStart, groups = start, groups+groupsIn(b.changes[max(start, p.lo):p.hi])
	}
	for _, p := range slices.Backward(pieces) {
		p.partitions[1] = end
		if at := bytes.IndexByte(b.changes[p.lo:p.hi], newPartition); at >= 0 {
			end = p.lo + at
		}
	}
}

// marginOf returns how many rows beyond its peers a row's values may depend on, but for those of the running
// aggregates, which can be carried from piece to piece. It reports false if there is no such number.
func marginOf(n *plan.Window) (margin int64, running []*plan.Expr, ok bool) {
	if slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) {
		return 0, nil, false
	}
	for _, f := range n.Funcs {
		call, start, end := f.Expr, f.Frame.Start, f.Frame.End
		_, own := call.Fn.Impl.(function.Window)
		margin = max(margin, start.Rows, -start.Rows, end.Rows, -end.Rows)
		switch {
		case start.Key != nil || end.Key != nil || start.Rows == math.MinInt64 || end.Rows == math.MinInt64:
			return 0, nil, false
		case own && (call.Name == "lag" || call.Name == "lead") && !call.Agg.IgnoreNulls && call.Args[1].Op == plan.OpLiteral:
			margin = max(margin, call.Args[1].Value.Int(), -call.Args[1].Value.Int())
		case own && (len(call.Args) == 0 || call.Name == "ntile"):
		case own || end.Kind == plan.Unbounded:
			return 0, nil, false
		case start.Kind == plan.Unbounded:
			// A sum of floats depends on how its parts are added up.
			if !commutes(call) || call.Type.IsFloating() || call.Agg.Distinct || end.Rows < 0 {
				return 0, nil, false
			}
			running = append(running, call)
		}
	}
	return margin, running, true
}

// total gives each piece the running aggregates of the rows before it.
func (s *sortedBuckets) total(running []*plan.Expr) error {
	if len(running) == 0 {
		return nil
	}
	if err := s.x.each(len(s.pieces), math.MaxInt, func(t *pool.Task, i int) error {
		return s.pieces[i].totalTail(s.open(&worker{task: t}, nil), running)
	}); err != nil {
		return err
	}
	only := []int32{0}
	for i, p := range s.pieces {
		if p.partitions[0] < p.lo {
			p.earlier = s.pieces[i-1].tail
		}
		for _, call := range running {
			if p.lastStart >= p.lo {
				break
			} else if err := p.tail[call].Merge(p.earlier[call], only, only); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *piece) totalTail(win *windower, running []*plan.Expr) error {
	own := p.rows.cut(max(p.lo, p.lastStart), p.hi)[0]
	rows := win.view.Of(own.rows, own.lo, own.hi)
	p.tail = map[*plan.Expr]function.Accumulator{}
	for _, call := range running {
		exprs, newState, err := aggregateOf(call)
		if err != nil {
			return err
		}
		args, err := win.values(rows, exprs...)
		if err != nil {
			return sqlerr.At(err, call.Pos)
		}
		p.tail[call] = newState()
		p.tail[call].Grow(1)
		if err := p.tail[call].Update(make([]int32, rows.N), args); err != nil {
			return err
		}
	}
	return nil
}

// emit pushes on the piece's rows with their values.
func (p *piece) emit(win *windower, near *vector.Batch, margin int) error {
	from, to := max(p.lo-margin, p.partitions[0]), min(p.hi+margin, p.partitions[1])
	e := &excerpt{
		lo: p.lo - from, hi: p.hi - from, partitions: [2]int{p.partitions[0] - from, p.partitions[1] - from}, peers: [2]int{0, to - from},
		groupsBefore: p.groupsBefore - groupsIn(p.changes[from+1:p.lo+1]),
	}
	e.running = func(call *plan.Expr, frames extents, out *vector.Vector) error {
		starts := win.lists.take(len(frames.start))
		for row, start := range frames.start {
			starts[row] = max(start, int32(e.lo))
		}
		return win.aggregate(call, e.local(extents{starts, frames.end}, &win.lists), p.earlier[call], out)
	}
	out, err := p.computeRows(win, near, from, to, e)
	if err != nil {
		return err
	} else if e.short {
		return sqlerr.InternalError.Errorf("A window looked beyond its margin of %d rows.", margin)
	}
	return win.pushRange(out, e.lo, e.hi)
}
