package pool

import "time"

// PromptRequest is how soon a request must follow a reply to be worth spinning for. A statement is six requests, and
// to wake a thread for each takes longer than a short statement's work.
const PromptRequest = 200 * time.Microsecond

// Expect spins for up to PromptRequest until a request has arrived. Only one goroutine does so at a time, on a core
// that no query wants, and it gives way to any goroutine or thread that waits there, such as the client's.
func (s *Scheduler) Expect(arrived func() bool) {
	if !s.hasSpareCore() || !s.expecting.CompareAndSwap(false, true) {
		return
	}
	defer s.expecting.Store(false)
	for start := s.now(); s.now()-start < PromptRequest && s.watching.Load() < s.idle.Load(); {
		renewTurn()
		if s.giveWay(); arrived() {
			return
		}
	}
}
