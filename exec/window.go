package exec

import (
	"math"
	"slices"
	"sort"

	"skep/exec/eval"
	"skep/exec/function"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func (x *executor) window(n *plan.Window, d *demand) error {
	memory := x.newMemory()
	defer memory.Close()
	cols := plan.WithReads(plan.SetOf(n.Input.Output()).Keep(d.cols), plan.Exprs(n)...)
	var partition []plan.SortKey
	partitionCols := plan.ColSet{}
	for _, e := range n.Partition {
		partition = append(partition, plan.SortKey{Expr: e, NullsFirst: true})
		partitionCols[e.Col] = e.Op == plan.OpColumn
	}

	// After cols, each row has the size of its partition's part of the key, and the key of its place in the whole order.
	c, runs := x.newSorter(memory, "window", append(plan.Types(cols), types.Int, types.Binary), len(cols))
	defer runs.file.close()
	front := x.withGroupedKey(cols, slices.Concat(partition, n.Order), len(partition), c.sink(nil))
	front.filters = filtersOn(d.filters, partitionCols)
	thin := func() error { return nil }
	if top, ok := topRanksOf(n, d.filters); ok {
		front, thin = x.withPodiums(n, top, c, front)
	}
	if err := x.run(n.Input, front); err != nil {
		return err
	} else if err := thin(); err != nil {
		return err
	}
	computed := n.Output()[len(n.Input.Output()):]
	open := func(w *worker, next push) *windower {
		return &windower{
			Options: x.Options, node: n, worker: w, next: next, cols: cols, account: memory.Account("window"), taken: vector.NewBatch(c.types),
			results: vector.NewBatch(plan.Types(computed)),
		}
	}
	d = x.narrow(slices.Concat(cols, computed), d)
	all, err := c.pile()
	if err != nil {
		return err
	} else if all == nil {
		return x.driveRanges(c, runs, d, func(w *worker, next push) rangeStep {
			win := open(w, next)
			return func(r keyRange, read rangeReader) error {
				if !r.long {
					return read(win.step)
				}
				p := &longPartition{windower: win, file: x.newFile(c.types), totals: map[*plan.Expr]*runningTotal{}}
				defer p.file.close()
				p.cursor = p.file.Cursor()
				if err := read(p.add); err != nil {
					return err
				}
				return p.emit(min(x.workerRoom(memory), rangeBytes))
			}
		})
	}
	defer all.recycle()
	if onlyNumbersRows(n) {
		return x.numberRows(all.batches, len(cols), len(computed), d)
	}
	return x.windowBuckets(n, c, all, d, open)
}

// windowRowBytes estimates the working memory for a row of a bucket, beside its columns.
const windowRowBytes = 96

// windower is one worker's side of a Window. Its slices describe the rows of the current bucket.
type windower struct {
	Options
	node    *plan.Window
	worker  *worker
	next    push
	account *pool.Account
	cols    []plan.Column
	sorter  vector.Sorter
	taken   *vector.Batch
	view    vector.BatchView

	rows       *vector.Batch // sorted
	excerpt    *excerpt      // nil if they are whole partitions
	changes    []change
	partitions extents
	peers      extents
	lists      rowLists
	results    *vector.Batch // by function
}

func (w *windower) rowBytes() int64 { return 8*int64(len(w.cols)) + windowRowBytes }

// step is the bucketStep of whole partitions.
func (w *windower) step(all *vector.Batch, bucket []int32) error {
	w.sorter.Sort(all.Cols[len(w.cols)+1], bucket)
	if err := w.account.Set(int64(len(bucket)) * w.rowBytes()); err != nil || len(bucket) == 0 {
		return err
	}
	w.taken.Take(all, bucket)
	out, err := w.compute(w.taken, nil, nil)
	if err != nil {
		return err
	}
	return w.pushRange(out, 0, out.N)
}

func (w *windower) pushRange(b *vector.Batch, lo, hi int) (err error) {
	for ; err == nil && lo < hi; lo += w.BatchRows {
		err = w.next(w.view.Of(b, lo, min(lo+w.BatchRows, hi)))
	}
	return err
}

// compute returns sorted rows with their functions' values, or nil if the excerpt is short. They are good until the next call.
func (w *windower) compute(rows *vector.Batch, changes []change, e *excerpt) (*vector.Batch, error) {
	if w.rows, w.excerpt = rows, e; changes == nil {
		w.changes = vector.Sized(w.changes, rows.N)
		changes = markChanges(w.changes, rows.Cols[len(w.cols):])
	}
	w.partitions.runsOf(changes, newPartition)
	if w.peers.runsOf(changes, newPeers); e != nil {
		e.widen(w.partitions, w.peers)
	}
	w.results.Reset()
	running, held := make([]extents, len(w.node.Funcs)), 0
	for i, f := range w.node.Funcs {
		w.lists.lent = held
		frames, err := w.frames(f.Frame)
		switch impl, own := f.Expr.Fn.Impl.(function.Window); {
		case err != nil:
		case own:
			err = w.function(impl, f, frames, w.results.Cols[i])
		case e == nil:
			err = w.aggregate(f.Expr, frames, nil, w.results.Cols[i])
		case f.Frame.Start.Kind == plan.Unbounded && !f.Expr.Agg.Distinct:
			running[i], held = frames, w.lists.lent
		default:
			err = w.aggregate(f.Expr, e.local(frames, &w.lists), nil, w.results.Cols[i])
		}
		if err != nil || e != nil && e.short {
			return nil, sqlerr.At(err, f.Expr.Pos)
		}
	}
	for i, f := range w.node.Funcs { // last, since a running total cannot go back
		if running[i].end == nil {
			continue
		}
		if err := e.running(f.Expr, running[i], w.results.Cols[i]); err != nil {
			return nil, sqlerr.At(err, f.Expr.Pos)
		}
	}
	return &vector.Batch{Cols: slices.Concat(rows.Cols[:len(w.cols)], w.results.Cols), N: rows.N}, nil
}

// values computes expressions over rows of the bucket.
func (w *windower) values(rows *vector.Batch, exprs ...*plan.Expr) ([]*vector.Vector, error) {
	program, err := eval.Compile(exprs, w.cols)
	if err != nil {
		return nil, err
	}
	out, err := program.Run(rows)
	return out.Cols, err
}

func (w *windower) function(impl function.Window, f plan.WindowItem, frames extents, out *vector.Vector) error {
	args, err := w.values(w.rows, f.Expr.Args...)
	p := function.Partition{Args: args}
	if w.excerpt != nil {
		p.GroupsBefore, p.Doubt = w.excerpt.groupsBefore, w.excerpt.doubt
	}
	for lo := 0; err == nil && lo < w.rows.N; lo, p.GroupsBefore = p.End, 0 {
		p.Lo, p.Start, p.End = lo, int(w.partitions.start[lo]), int(w.partitions.end[lo])
		p.Hi = min(p.End, w.rows.N)
		p.PeerStart, p.PeerEnd = w.peers.start[lo:p.Hi], w.peers.end[lo:p.Hi]
		p.FrameStart, p.FrameEnd = frames.start[lo:p.Hi], frames.end[lo:p.Hi]
		err = impl(&p, out)
	}
	return err
}

func (w *windower) frames(frame plan.Frame) (frames extents, err error) {
	if frames.start, err = w.bound(frame, frame.Start, w.partitions.start, w.peers.start, 0); err != nil {
		return frames, err
	}
	frames.end, err = w.bound(frame, frame.End, w.partitions.end, w.peers.end, 1)
	return frames, err
}

// bound returns one end of each row's frame. past is 1 for the end, which is exclusive.
func (w *windower) bound(frame plan.Frame, b plan.FrameBound, ofPartition, ofPeers []int32, past int) ([]int32, error) {
	switch {
	case b.Kind == plan.Unbounded:
		return ofPartition, nil
	case b.Kind == plan.CurrentRow && !frame.Rows:
		return ofPeers, nil
	case !frame.Rows:
		return w.rangeBound(b.Key, ofPeers, past)
	}
	bounds := w.lists.take(w.rows.N)
	for row := range bounds {
		at := int64(row+past) + min(max(b.Rows, math.MinInt32), math.MaxInt32)
		bounds[row] = int32(min(max(at, int64(w.partitions.start[row])), int64(w.partitions.end[row])))
	}
	return bounds, nil
}

// rangeBound searches each row's partition for the value that its frame reaches.
func (w *windower) rangeBound(reach *plan.Expr, ofPeers []int32, past int) ([]int32, error) {
	key := w.node.Order[0]
	values, err := w.values(w.rows, key.Expr, reach)
	if err != nil {
		return nil, err
	}
	keys, targets := values[0], values[1]
	bounds := w.lists.take(w.rows.N)
	for row := range bounds {
		if keys.IsNull(row) || targets.IsNull(row) {
			bounds[row] = ofPeers[row]
			continue
		}
		start, end := max(w.partitions.start[row], 0), min(w.partitions.end[row], int32(w.rows.N))
		bounds[row] = start + int32(sort.Search(int(end-start), func(i int) bool {
			if keys.IsNull(int(start) + i) {
				return !key.NullsFirst
			}
			order := vector.Compare(keys.Cell(int(start)+i), targets.Cell(row))
			if key.Desc {
				order = -order
			}
			return order >= past
		}))
		if bounds[row] == start && start > w.partitions.start[row] || bounds[row] == end && end < w.partitions.end[row] {
			w.excerpt.doubt(row)
		}
	}
	return bounds, nil
}
