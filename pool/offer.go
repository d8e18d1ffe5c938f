package pool

import "time"

// A thread that reads a request, or a client on this machine, often finds every core held by a task, and the kernel
// leaves it queued for a tick or two of 4 ms. A statement is six requests, so tasks make way for them.

const (
	offerEvery = 250 * time.Microsecond
	// Many short jobs finish sooner if none is interrupted.
	shortJob = 20 * time.Millisecond
	// What keeps a core for longer than briefUse is another program's work, which the kernel gives its share unasked.
	// Offers pause once such uses have taken more than one part in holdFactor of the last holdMemory.
	briefUse   = time.Millisecond
	holdFactor = 8
	holdMemory = 500 * time.Millisecond
)

// shouldOffer reports whether j is long and others are using the server. The caller holds s.mu.
func (s *Scheduler) shouldOffer(j *Job) bool {
	return j.used > shortJob && (len(s.busy) > 0 || j.number < s.jobs)
}

// offerCore lets waiting threads run, if there is no idle core for them and it has not done so lately.
func (t *Task) offerCore(now time.Duration) {
	s := t.job.scheduler
	if now-max(t.since, t.offered) < offerEvery || s.idle.Load() > 0 || now < time.Duration(s.holdUntil.Load()) {
		return
	}
	s.giveWay()
	if t.offered = s.now(); t.offered-now > briefUse {
		from := max(time.Duration(s.holdUntil.Load()), now-holdMemory)
		s.holdUntil.Store(int64(from + holdFactor*min(t.offered-now, holdMemory)))
	}
}

// GiveWay lets a client on this machine run first. Linux often queues one that a reply has woken for the sender's core.
func (s *Scheduler) GiveWay() {
	if s.hasSpareCore() {
		s.giveWay()
	}
}
