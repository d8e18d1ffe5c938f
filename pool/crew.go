package pool

import (
	"runtime"
	"sync/atomic"
	"time"
)

// alertness is how long a goroutine looks for what it expects before it sleeps. A sleeping thread takes from 0.1 to
// 4 ms to get a core again, and a query's pipelines follow each other more closely than that.
const alertness = 3 * time.Millisecond

// hasOwnCores reports whether each worker has a core, and the network a thread beside them.
func hasOwnCores(workers int) bool {
	return workers <= runtime.NumCPU() && workers < runtime.GOMAXPROCS(0)
}

// watch spins until done, but only briefly, and only on a core that no task wants.
func (s *Scheduler) watch(done func() bool) {
	s.watching.Add(1)
	defer s.watching.Add(-1)
	for start := time.Now(); time.Since(start) < s.alertness && s.watching.Load() <= s.idle.Load() && !done(); {
	}
}

func (s *Scheduler) hasSpareCore() bool { return s.alertness > 0 && s.idle.Load() > 0 }

// crew is the goroutines that have helped a task, and wait for it to need them again.
type crew struct {
	scheduler *Scheduler
	errands   chan func()
	ready     atomic.Int32 // those that wait, less the errands on their way
	waking    atomic.Int32 // those whose threads have yet to run
	resting   atomic.Bool  // the task sleeps or has ended
}

func (t *Task) hire() {
	if s := t.job.scheduler; t.crew == nil {
		t.crew = &crew{scheduler: s, errands: make(chan func(), s.workers)}
	}
}

// Alert starts a helper on an idle core, for a task that will soon work in parallel.
func (t *Task) Alert() {
	if t.crew == nil && t.job.scheduler.hasSpareCore() {
		t.hire()
		t.crew.send(func() {})
		t.crew.letWake()
	}
}

// send runs errand on another goroutine.
func (c *crew) send(errand func()) {
	if c.claim() {
		c.errands <- errand
		return
	}
	core := currentCore()
	c.waking.Add(1)
	go func() {
		if c.waking.Add(-1); c.scheduler.hasSpareCore() {
			leaveCore(core)
		}
		for ; errand != nil; errand = c.next() {
			errand()
		}
	}()
}

// letWake gives way to a helper that may be queued for this core. c may be nil.
func (c *crew) letWake() {
	if c != nil && c.waking.Load() > 0 && c.scheduler.hasSpareCore() {
		yieldCore()
	}
}

func (c *crew) claim() bool {
	for n := c.ready.Load(); n > 0; n = c.ready.Load() {
		if c.ready.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// next returns nil if no errand comes soon.
func (c *crew) next() (errand func()) {
	c.ready.Add(1)
	c.scheduler.watch(func() bool {
		select {
		case errand = <-c.errands:
			return true
		default:
			return c.resting.Load()
		}
	})
	if errand != nil || c.claim() {
		return errand
	}
	return <-c.errands
}
