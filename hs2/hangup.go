package hs2

import (
	"errors"
	"os"
	"sync"
	"time"
)

// watchAfter is how long a call runs before the server checks that its client is still there.
const watchAfter = 500 * time.Millisecond

// watched is a connection's running call. Short calls share a timer, since to set one wakes a thread.
type watched struct {
	mu      sync.Mutex
	began   time.Time // zero between calls
	timed   bool
	peeking chan struct{} // closed when the wait for the client's leaving ends; nil if none began
}

// watch hangs up if the client leaves during a long call, so that its work stops. Call stop before the next read.
func (c *connection) watch() (stop func()) {
	c.call.mu.Lock()
	defer c.call.mu.Unlock()
	if c.call.began = time.Now(); !c.call.timed {
		c.call.timed = true
		time.AfterFunc(watchAfter, c.checkCall)
	}
	return c.stopWatching
}

func (c *connection) checkCall() {
	if done := c.beginPeeking(); done != nil {
		defer close(done)
		if _, err := c.peek(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			c.hangUp()
		}
	}
}

// beginPeeking returns nil unless a long call is running.
func (c *connection) beginPeeking() (done chan struct{}) {
	c.call.mu.Lock()
	defer c.call.mu.Unlock()
	if c.call.timed = false; c.call.began.IsZero() {
		return nil
	}
	if left := watchAfter - time.Since(c.call.began); left > 0 {
		c.call.timed = true
		time.AfterFunc(left, c.checkCall)
		return nil
	}
	c.call.peeking = make(chan struct{})
	return c.call.peeking
}

func (c *connection) stopWatching() {
	c.call.mu.Lock()
	done := c.call.peeking
	c.call.began, c.call.peeking = time.Time{}, nil
	c.call.mu.Unlock()
	if done != nil {
		// These fail only on a closed connection, which has ended the wait too.
		_ = c.SetReadDeadline(time.Now())
		<-done
		_ = c.SetReadDeadline(time.Time{})
	}
}
