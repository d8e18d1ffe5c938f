package exec

import "sync"

// position orders the rows of a pipeline: a morsel, and in its low bits a part of it.
type position int64

const partBits = 24

func positionOf(morsel, part int) position { return position(morsel)<<partBits + position(part) }
func (p position) morsel() int             { return int(p >> partBits) }
func (p position) part() int               { return int(p & (1<<partBits - 1)) }

// place orders a worker's rows among all that the query has pushed, up to a million morsels and half as many pipelines.
func (w *worker) place() int64 { return int64(w.pipeline)<<(20+partBits) + int64(w.position) }

// dealer hands out a source's morsels in ascending order. When none is left, a worker takes over the later half of
// what another has yet to begin, so that all end together whatever their speeds, and few morsels keep many busy.
type dealer struct {
	source
	hands []hand // by worker

	mu    sync.Mutex
	dealt int
}

// hand is the parts of one morsel that a worker has yet to begin.
type hand struct {
	mu        sync.Mutex
	next, end position
	until     position // where the rows that follow its own start
	_         [32]byte // keeps hands on cache lines of their own
}

// minSharedParts is the least that is left of a hand when it is worth a second worker's start.
const minSharedParts = 2

func (d *dealer) hasWork() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.dealt < d.morsels || d.fullest() != nil
}

// deal fills a worker's empty hand and returns its first part, which counts as begun.
func (d *dealer) deal(worker int) (first position, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	own := &d.hands[worker] // others look at it only under d.mu
	if d.dealt < d.morsels {
		parts := 1
		if d.parts != nil {
			parts = d.parts(d.dealt)
		}
		first = positionOf(d.dealt, 0)
		own.next, own.end, own.until = first+1, first+position(parts), positionOf(d.dealt+1, 0)
		d.dealt++
		return first, true
	}
	for other := d.fullest(); other != nil; other = d.fullest() {
		if other.halve(own) {
			own.next++
			return own.next - 1, true
		}
	}
	return 0, false
}

// fullest returns the hand with the most left, or nil if none is worth sharing.
func (d *dealer) fullest() (fullest *hand) {
	most := position(minSharedParts - 1)
	for i := range d.hands {
		h := &d.hands[i]
		h.mu.Lock()
		if left := h.end - h.next; left > most {
			fullest, most = h, left
		}
		h.mu.Unlock()
	}
	return fullest
}

func (h *hand) halve(into *hand) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.end-h.next < minSharedParts {
		return false
	}
	cut := h.end - (h.end-h.next)/2
	into.next, into.end, into.until = cut, h.end, h.until
	h.end, h.until = cut, cut
	return true
}

// draw begins the next part. If there is none, it returns where the rows that follow start.
func (h *hand) draw() (_ position, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.next >= h.end {
		return h.until, false
	}
	h.next++
	return h.next - 1, true
}
