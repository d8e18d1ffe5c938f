package exec

import (
	"slices"
	"sort"

	"skep/exec/eval"
	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// window deals whole partitions into buckets by hash. Each bucket is a morsel that one worker sorts and computes.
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

	// Each row is collected with two keys after cols: that of its partition, and that of its place in the whole order.
	partitionKey := plan.Column{ID: -1, Type: types.Binary}
	c, runs := x.newSorter(memory, "window", append(plan.Types(cols), types.Binary, types.Binary), len(cols))
	defer runs.file.close()
	order := append([]plan.SortKey{{Expr: partitionKey.Ref()}}, n.Order...)
	front := x.withSortKey(cols, partition, x.withSortKey(append(slices.Clip(cols), partitionKey), order, c.sink(nil)))
	front.filters = filtersOn(d.filters, partitionCols)
	if err := x.run(n.Input, front); err != nil {
		return err
	}
	open := func(w *worker, next push) bucketStep {
		win := &windower{Options: x.Options, node: n, worker: w, cols: cols, rows: vector.NewBatch(c.types)}
		account := memory.Account("window")
		var view vector.BatchView
		return func(all *vector.Batch, bucket []int32) error {
			if len(bucket) == 0 {
				return nil
			}
			if err := account.Set(int64(len(bucket)) * (8*int64(len(cols)) + windowRowBytes)); err != nil {
				return err
			}
			out, err := win.compute(all, bucket)
			for lo := 0; err == nil && lo < out.N; lo += x.BatchRows {
				err = next(view.Of(out, lo, min(lo+x.BatchRows, out.N)))
			}
			return err
		}
	}
	d = x.narrow(slices.Concat(cols, n.Output()[len(n.Input.Output()):]), d)
	all, err := c.finish()
	if err != nil {
		return err
	} else if all == nil {
		return x.driveRanges(c, runs, d, open)
	}
	count := 1 + all.N/(morselBatches*x.BatchRows)
	hashes := x.hash(nil, all.Cols[len(cols):len(cols)+1], all.N)
	buckets, err := x.deal(c.whole, all.N, count, func(row int) int { return int(hashes[row] % uint64(count)) })
	if err != nil {
		return err
	}
	return x.driveBuckets(all, buckets, d, open)
}

// windowRowBytes estimates the working memory for a row of a bucket, beside its columns.
const windowRowBytes = 96

// windower is one worker's side of a Window. Its slices describe the rows of the current bucket.
type windower struct {
	Options
	node   *plan.Window
	worker *worker
	cols   []plan.Column
	sorter keySorter

	rows       *vector.Batch // sorted
	partitions extents
	peers      extents
}

// extents gives each row a run of rows.
type extents struct{ start, end []int32 }

// runsOf sets each row's extent to the run of equal keys around it.
func (e *extents) runsOf(keys *vector.Vector) {
	n := keys.Len()
	e.start, e.end = vector.Sized(e.start, n), vector.Sized(e.end, n)
	for lo, hi := 0, 1; lo < n; lo, hi = hi, hi+1 {
		for hi < n && keys.Str(hi) == keys.Str(lo) {
			hi++
		}
		for row := lo; row < hi; row++ {
			e.start[row], e.end[row] = int32(lo), int32(hi)
		}
	}
}

func (w *windower) compute(all *vector.Batch, bucket []int32) (*vector.Batch, error) {
	w.sorter.sort(all.Cols[len(w.cols)+1], bucket)
	w.rows.Take(all, bucket)
	w.partitions.runsOf(w.rows.Cols[len(w.cols)])
	w.peers.runsOf(w.rows.Cols[len(w.cols)+1])

	out := &vector.Batch{Cols: slices.Clone(w.rows.Cols[:len(w.cols)]), N: w.rows.N}
	for _, f := range w.node.Funcs {
		result, err := w.function(f)
		if err != nil {
			return nil, sqlerr.At(err, f.Expr.Pos)
		}
		out.Cols = append(out.Cols, result)
	}
	return out, nil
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

func (w *windower) function(f plan.WindowItem) (*vector.Vector, error) {
	frames, err := w.frames(f.Frame)
	if err != nil {
		return nil, err
	}
	impl, ok := f.Expr.Fn.Impl.(function.Window)
	if !ok {
		return w.aggregate(f.Expr, frames)
	}
	args, err := w.values(w.rows, f.Expr.Args...)
	out := vector.New(f.Col.Type)
	for lo := 0; err == nil && lo < w.rows.N; lo = int(w.partitions.end[lo]) {
		hi := int(w.partitions.end[lo])
		err = impl(&function.Partition{
			Args: args, Lo: lo, Hi: hi,
			PeerStart: w.peers.start[lo:hi], PeerEnd: w.peers.end[lo:hi],
			FrameStart: frames.start[lo:hi], FrameEnd: frames.end[lo:hi],
		}, out)
	}
	return out, err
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
	n := int64(w.rows.N)
	bounds := make([]int32, n)
	for row := range bounds {
		at := int64(row+past) + min(max(b.Rows, -n), n)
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
	bounds := make([]int32, w.rows.N)
	for row := range bounds {
		if keys.IsNull(row) || targets.IsNull(row) {
			bounds[row] = ofPeers[row]
			continue
		}
		start := int(w.partitions.start[row])
		bounds[row] = int32(start + sort.Search(int(w.partitions.end[row])-start, func(i int) bool {
			if keys.IsNull(start + i) {
				return !key.NullsFirst
			}
			order := vector.Compare(keys.Cell(start+i), targets.Cell(row))
			if key.Desc {
				order = -order
			}
			return order >= past
		}))
	}
	return bounds, nil
}
