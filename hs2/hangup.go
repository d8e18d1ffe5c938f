package hs2

import (
	"errors"
	"os"
	"time"
)

// watchAfter is how long a call runs before the server checks that its client is still there.
const watchAfter = 500 * time.Millisecond

// watcher returns a function that hangs up if the client leaves during a long call, so that its work stops.
// Call stop before the next read.
func (c *connection) watcher() (watch func() (stop func())) {
	peeked := make(chan struct{}, 1)
	calls := &overrun{limit: watchAfter, late: func() {
		if _, err := c.peek(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			c.hangUp()
		}
		peeked <- struct{}{}
	}}
	return func() func() {
		call := calls.begin()
		return func() {
			if calls.end(call) {
				// These fail only on a closed connection, which has ended the wait too.
				_ = c.SetReadDeadline(time.Now())
				<-peeked
				_ = c.SetReadDeadline(time.Time{})
			}
		}
	}
}
