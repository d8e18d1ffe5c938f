package hs2

import (
	"sync"
	"time"
)

// overrun notices a span of work that lasts longer than a limit. Short spans share a timer, since to set one wakes a thread.
type overrun struct {
	limit time.Duration
	late  func() // called on a goroutine of its own

	mu    sync.Mutex
	spans uint64
	began time.Time // zero unless a span is running and not yet late
	timed bool
}

// begin starts a span. The one before it must have ended, or be late.
func (o *overrun) begin() (span uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.began = time.Now(); !o.timed {
		o.timed = true
		time.AfterFunc(o.limit, o.check)
	}
	o.spans++
	return o.spans
}

// end reports whether late has been, or is about to be, called for the span.
func (o *overrun) end(span uint64) (wasLate bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if span != o.spans || o.began.IsZero() {
		return true
	}
	o.began = time.Time{}
	return false
}

func (o *overrun) check() {
	if o.isLate() {
		o.late()
	}
}

func (o *overrun) isLate() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timed = false; o.began.IsZero() {
		return false
	}
	if left := o.limit - time.Since(o.began); left > 0 {
		o.timed = true
		time.AfterFunc(left, o.check)
		return false
	}
	o.began = time.Time{}
	return true
}
