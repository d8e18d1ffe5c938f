package exec

import (
	"sync/atomic"
	"time"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
)

// push is one worker's instance of an operator, and of all that follow it. It is never given an empty batch.
type push func(b *vector.Batch) error

// demand is the rest of a pipeline, as the node that feeds it sees it.
type demand struct {
	cols    []plan.Column // exactly what its batches hold
	filters []keyFilter   // rows that fail one are of no use, and may be left out
	serial  bool          // one worker must bring all rows, in order
	fanOut  float64       // about how many pairs its joins try for each row; at least 1

	open      func(w *worker) (push, error)
	instances []push // by worker; a union's inputs all reach the same ones
}

// sink returns the end of a pipeline.
func (x *executor) sink(cols []plan.Column, open func(w *worker) (push, error)) *demand {
	return &demand{cols: cols, fanOut: 1, open: open, instances: make([]push, len(x.workers))}
}

// before returns d with an operator in front, which takes cols and to which d's filters apply as they are.
func (x *executor) before(d *demand, cols []plan.Column, open func(w *worker, next push) (push, error)) *demand {
	front := x.sink(cols, func(w *worker) (push, error) {
		next, err := d.instance(w)
		if err != nil {
			return nil, err
		}
		return open(w, next)
	})
	front.filters, front.serial, front.fanOut = d.filters, d.serial, d.fanOut
	return front
}

func (d *demand) instance(w *worker) (push, error) {
	if d.instances[w.index] == nil {
		p, err := d.open(w)
		if err != nil {
			return nil, err
		}
		d.instances[w.index] = p
	}
	return d.instances[w.index], nil
}

// narrow returns d behind an operator that picks d's columns out of cols.
func (x *executor) narrow(cols []plan.Column, d *demand) *demand {
	return x.pick(cols, positionsIn(cols, d.cols), d)
}

// pick is narrow with the positions given.
func (x *executor) pick(cols []plan.Column, at []int, d *demand) *demand {
	return x.before(d, cols, func(_ *worker, next push) (push, error) {
		out := &vector.Batch{Cols: make([]*vector.Vector, len(at))}
		return func(b *vector.Batch) error {
			for i, from := range at {
				out.Cols[i] = b.Cols[from]
			}
			out.N = b.N
			return next(out)
		}, nil
	})
}

// positionsIn returns where each of wanted is in cols, or -1.
func positionsIn(cols, wanted []plan.Column) []int {
	positions, at := plan.Positions(cols), make([]int, len(wanted))
	for i, col := range wanted {
		var ok bool
		if at[i], ok = positions[col.ID]; !ok {
			at[i] = -1
		}
	}
	return at
}

// worker is a slot that one task of the running pipeline fills. State kept by its index needs no lock.
type worker struct {
	index    int
	task     *pool.Task
	pipeline int
	position position // of the first part that it was dealt
	hand     *hand
	turns    *turns
	held     []func() error // each passes on rows that waited for this morsel's turn

	serving *operator     // whose time is running
	since   time.Duration // on the task's clock
	_       [48]byte      // keeps workers on cache lines of their own
}

// source is rows cut into morsels.
type source struct {
	morsels int
	rows    int64 // an estimate
	shares  bool  // they divide a batch of another source, so progress does not count them
	// parts returns into how many a morsel falls, which workers may share. If it is nil, each is one part.
	parts func(morsel int) int
	// open returns the function with which one worker pushes into next a morsel, or its parts from w.position on that w.hand gives.
	open func(w *worker, next push) (func(morsel int) error, error)
	// admit is asked before a worker takes a morsel, and may send any but the first away. It may be nil.
	admit func(w *worker) (bool, error)
}

const (
	// morselBatches is the size of a morsel of rows that are already in memory.
	morselBatches = 8
	// serialBatches is the input below which a second worker costs more than it brings.
	serialBatches = 8
)

// workerBytes is the room that a query needs for each worker, whose scan has buffers of its own.
const workerBytes = 8 << 20

// width returns how many workers a pipeline may use. When memory is short, there are other queries to use the rest.
func (x *executor) width() int {
	return int(min(int64(len(x.workers)), max(1, x.memory.Room()/workerBytes)))
}

// drive runs one pipeline: workers take src's morsels and push them into d.
func (x *executor) drive(src source, d *demand) error {
	tasks := src.morsels
	if src.parts != nil {
		for morsel := 0; morsel < src.morsels && tasks < len(x.workers); morsel++ {
			tasks += max(0, src.parts(morsel)/minSharedParts-1)
		}
	}
	tasks = min(tasks, x.width())
	if d.serial || src.rows < int64(serialBatches*x.BatchRows) {
		tasks = min(tasks, 1)
	}
	x.current.splits.Add(int64(src.morsels))
	if tasks > 0 && tasks < x.width() && !d.serial && d.fanOut >= float64(minFanOut*tasks) {
		return x.driveFanningOut(src, d)
	}
	return x.driveWith(x.workers[:tasks], src, d)
}

func (x *executor) driveWith(workers []*worker, src source, d *demand) error {
	x.pipelines++
	cards, order := &dealer{source: src, hands: make([]hand, len(workers))}, &turns{}
	return x.task.Parallel(len(workers), func(t *pool.Task, i int) error {
		w := workers[i]
		w.task, w.pipeline, w.hand, w.turns, w.held = t, x.pipelines, &cards.hands[i], order, nil
		w.turnTo(x.current)
		defer w.turnTo(nil)
		next, err := d.instance(w)
		if err != nil {
			return err
		}
		runMorsel, err := src.open(w, func(b *vector.Batch) error {
			if err := t.Yield(); err != nil || b.N == 0 {
				return err
			}
			return next(b)
		})
		for err == nil {
			if src.admit != nil && cards.hasWork() {
				if stays, err := src.admit(w); !stays || err != nil {
					return err
				}
			}
			var dealt bool
			if w.position, dealt = cards.deal(i); !dealt {
				return nil
			}
			if err = runMorsel(w.position.morsel()); err == nil {
				err = w.endMorsel()
			}
			x.current.finished.Add(int64(vector.Count(w.position.part() == 0 && !src.shares)))
		}
		return err
	})
}

// driveRows drives a source of n rows that can make any run of them.
func (x *executor) driveRows(n int64, d *demand, open func() func(lo, hi int64) (*vector.Batch, error)) error {
	batch := int64(x.BatchRows)
	morsel := batch * morselBatches
	return x.drive(source{morsels: int(ceilDiv(n, morsel)), rows: n, open: func(_ *worker, next push) (func(int) error, error) {
		rows := open()
		return func(m int) error {
			start := int64(m) * morsel
			end := start + min(morsel, n-start)
			for lo := start; lo < end; lo += min(batch, end-lo) {
				b, err := rows(lo, lo+min(batch, end-lo))
				if err == nil {
					err = next(b)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}, d)
}

func ceilDiv[T int | int64](n, by T) T { return n/by + min(n%by, 1) }

// each runs work for every i below n, on as many workers as rows of input justify.
func (x *executor) each(n, rows int, work func(t *pool.Task, i int) error) error {
	tasks := min(x.width(), n)
	if rows < serialBatches*x.BatchRows {
		tasks = min(tasks, 1)
	}
	var taken atomic.Int64
	return x.task.Parallel(tasks, func(t *pool.Task, slot int) error {
		defer func(start time.Duration) { x.current.tallies[slot].nanos.Add(int64(t.Used() - start)) }(t.Used())
		for i := int(taken.Add(1) - 1); i < n; i = int(taken.Add(1) - 1) {
			if err := work(t, i); err != nil {
				return err
			}
			if err := t.Yield(); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachRun is each over runs of n rows.
func (x *executor) eachRun(n int, work func(lo, hi int)) error { return x.overRuns(n, n, work) }

// eachRunAlone is eachRun on one worker, in order.
func (x *executor) eachRunAlone(n int, work func(lo, hi int)) error { return x.overRuns(n, 0, work) }

func (x *executor) overRuns(n, weight int, work func(lo, hi int)) error {
	size := x.BatchRows * morselBatches
	return x.each(ceilDiv(n, size), weight, func(_ *pool.Task, i int) error {
		work(i*size, min(n, (i+1)*size))
		return nil
	})
}
