package exec

import (
	"sync"
	"sync/atomic"

	"skep/exec/vector"
)

// aheadBytes is how much a worker may produce before its morsel's turn.
const aheadBytes = 4 << 20

// turns tracks the first unfinished position of a pipeline, which is the only one that may pass an inOrder.
type turns struct {
	head atomic.Int64

	mu       sync.Mutex
	finished map[position]position // stretches beyond the head, from their starts to their ends
	moved    chan struct{}         // closed when head changes; nil if nobody waits
}

func (o *turns) finish(start, end position) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished == nil {
		o.finished = map[position]position{}
	}
	if start != position(o.head.Load()) {
		o.finished[start] = end
		return
	}
	for further, ok := o.finished[end]; ok; further, ok = o.finished[end] {
		delete(o.finished, end)
		end = further
	}
	o.head.Store(int64(end))
	if o.moved != nil {
		close(o.moved)
		o.moved = nil
	}
}

// nextMove returns a channel that is closed when the head moves, or nil if it is at start.
func (o *turns) nextMove(start position) <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.head.Load() == int64(start) {
		return nil
	}
	if o.moved == nil {
		o.moved = make(chan struct{})
	}
	return o.moved
}

func (w *worker) hasTurn() bool { return w.turns.head.Load() == int64(w.position) }

// releaseHeld waits, without a worker, for the morsel's turn and passes on what was held until then.
func (w *worker) releaseHeld() error {
	if len(w.held) == 0 {
		return nil
	}
	for moved := w.turns.nextMove(w.position); moved != nil; moved = w.turns.nextMove(w.position) {
		err := w.task.Block(func() {
			select {
			case <-moved:
			case <-w.task.Context().Done():
			}
		})
		if err != nil {
			return err
		}
	}
	held := w.held
	w.held = nil
	for _, release := range held {
		if err := release(); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) endMorsel() error {
	if err := w.releaseHeld(); err != nil {
		return err
	}
	end, _ := w.hand.draw()
	w.turns.finish(w.position, end)
	return nil
}

// inOrder returns d behind a gate that lets batches through one at a time, in the order of their morsels.
func (x *executor) inOrder(d *demand) *demand {
	return x.before(d, d.cols, func(w *worker, next push) (push, error) {
		g := &gate{worker: w, next: next}
		account := x.memory.Account("result buffer")
		return func(b *vector.Batch) error {
			if w.hasTurn() {
				if err := g.release(); err != nil {
					return err
				}
				return next(b)
			}
			g.hold(b)
			if err := account.Set(g.allocated); err != nil || g.bytes < aheadBytes {
				return err
			}
			return w.releaseHeld()
		}, nil
	})
}

// gate holds one worker's batches.
type gate struct {
	worker           *worker
	next             push
	batches          []*vector.Batch // the first waiting are in use; the rest are kept for reuse
	waiting          int
	bytes, allocated int64
}

func (g *gate) hold(b *vector.Batch) {
	if g.waiting == 0 {
		g.worker.held = append(g.worker.held, g.release)
	}
	if g.waiting == len(g.batches) {
		g.batches = append(g.batches, b.Clone())
	} else {
		g.allocated -= g.batches[g.waiting].Bytes()
		g.batches[g.waiting].Reset()
		g.batches[g.waiting].AppendRange(b, 0, b.N)
	}
	size := g.batches[g.waiting].Bytes()
	g.waiting, g.bytes, g.allocated = g.waiting+1, g.bytes+size, g.allocated+size
}

func (g *gate) release() error {
	waiting := g.batches[:g.waiting]
	g.waiting, g.bytes = 0, 0
	for _, b := range waiting {
		if err := g.next(b); err != nil {
			return err
		}
	}
	return nil
}
