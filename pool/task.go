package pool

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"
)

// slice is how long a task runs before it offers its worker to others.
const slice = 2 * time.Millisecond

// Run waits for a worker and calls work on this goroutine. A panic in work is returned as a *PanicError.
// Once ctx ends, the task's methods return its cause.
func (j *Job) Run(ctx context.Context, work func(*Task) error) error {
	t := j.newTask(ctx)
	defer t.end()
	if err := t.acquire(); err != nil {
		return err
	}
	return t.guard(work)
}

func (j *Job) newTask(ctx context.Context) *Task {
	return &Task{job: j, ctx: ctx, granted: make(chan struct{}, 1)}
}

func (t *Task) end() {
	if t.crew != nil {
		t.crew.resting.Store(true)
	}
	t.release()
}

func (t *Task) guard(work func(*Task) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &PanicError{Message: fmt.Sprint(p), Stack: debug.Stack()}
		}
	}()
	return work(t)
}

// PanicError is a fault of the program, which ends only the job that met it.
type PanicError struct {
	Message string
	Stack   []byte
}

func (e *PanicError) Error() string { return "internal error: " + e.Message }

// Task is a goroutine's hold on a worker. When one of its methods fails, the task must return.
type Task struct {
	job     *Job
	ctx     context.Context
	granted chan struct{}
	holding bool
	since   time.Duration
	used    time.Duration // before since
	wanted  atomic.Bool   // a more deserving task waits for its worker
	helpers *crew         // those that run the other parts, if it runs the first
	crew    *crew         // nil until it first runs work in parallel

	offering bool // it lets other threads onto its core
	offered  time.Duration
}

// Context ends when the task should stop.
func (t *Task) Context() context.Context { return t.ctx }

// Memory returns the job's budget.
func (t *Task) Memory() *Budget { return t.job.Memory }

// Workers returns the most tasks that can run at once.
func (t *Task) Workers() int { return t.job.scheduler.workers }

// Used returns the time for which the task has held a worker.
func (t *Task) Used() time.Duration {
	if !t.holding {
		return t.used
	}
	return t.used + t.job.scheduler.now() - t.since
}

// acquire queues for a worker, giving up the one that t holds in the same step.
func (t *Task) acquire() error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	s := t.job.scheduler
	s.mu.Lock()
	if t.holding {
		s.retire(t)
	}
	s.enqueue(t)
	if !t.holding && len(s.running) == s.workers {
		s.preempt(t)
	}
	s.dispatch()
	s.mu.Unlock()

	select {
	case <-t.granted:
		t.holding = true
		renewTurn()
		return nil
	case <-t.ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.holding = !s.withdraw(t); t.holding {
			<-t.granted
		}
		return context.Cause(t.ctx)
	}
}

func (t *Task) release() {
	if !t.holding {
		return
	}
	s := t.job.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	t.holding = false
	s.retire(t)
	s.dispatch()
}

// handTo gives t's worker, and what is left of its slice, to another task of the job.
func (t *Task) handTo(other *Task) {
	if !t.holding {
		return
	}
	s := t.job.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	// Each task counts only its own part of the slice.
	spent := s.now() - t.since
	t.used, other.used = t.used+spent, other.used-spent
	t.holding, other.holding, other.since = false, true, t.since
	other.wanted.Store(t.wanted.Load())
	other.offering = t.offering
	s.running[slices.Index(s.running, t)] = other
}

// Yield lets a more deserving task run if this one's slice is over. It is cheap enough to call for each batch.
func (t *Task) Yield() error {
	t.helpers.letWake()
	now := t.job.scheduler.now()
	if t.offering {
		t.offerCore(now)
	}
	if !t.wanted.Load() && now-t.since < slice {
		return nil
	}
	return t.acquire()
}

// Block calls wait without holding a worker. wait must return when the task's context ends.
func (t *Task) Block(wait func()) error {
	t.release()
	wait()
	return t.acquire()
}

const (
	// memoryPatience is bounded because those who hold the memory may be waiting too, or for their clients.
	memoryPatience = 30 * time.Second
	memoryPoll     = 10 * time.Millisecond
)

// Reserve charges n bytes to an empty account if that leaves a margin under each limit, and reports whether it did.
func (t *Task) Reserve(a *Account, n int64) bool {
	reserved, _ := t.reserve(a, n)
	return reserved
}

func (t *Task) reserve(a *Account, n int64) (reserved, contended bool) {
	s := t.job.scheduler
	s.mu.Lock() // so that two tasks do not both count on the same bytes
	defer s.mu.Unlock()
	if t.Memory().contended(n) {
		return false, true
	}
	return a.budget.spares(n) && a.Set(n) == nil, false
}

// AwaitMemory is Reserve after a wait, without a worker, for other queries to free the bytes. If they do not, it
// charges nothing and gives no error, since n may be a guess.
func (t *Task) AwaitMemory(a *Account, n int64) error {
	for start := time.Now(); time.Since(start) < memoryPatience; {
		if _, contended := t.reserve(a, n); !contended {
			break
		}
		if err := t.Block(func() { time.Sleep(memoryPoll) }); err != nil {
			return err
		}
	}
	return nil
}

// Parallel runs work(task, i) for each i below n as tasks of the same job, and returns when all have.
// The first error stops the others.
func (t *Task) Parallel(n int, work func(t *Task, i int) error) error {
	switch n {
	case 0:
		return nil
	case 1:
		return work(t, 0)
	}
	ctx, stop := context.WithCancelCause(t.ctx)
	defer stop(nil)
	s := t.job.scheduler
	t.hire()
	var begun, unfinished atomic.Int64
	unfinished.Store(int64(n - 1))
	finished := make(chan struct{})
	// takePart reports false if all parts have begun.
	takePart := func(run func(work func(*Task) error) error) bool {
		i := int(begun.Add(1))
		if i >= n {
			return false
		}
		if err := run(func(t *Task) error { return work(t, i) }); err != nil {
			stop(err)
		}
		if unfinished.Add(-1) == 0 {
			close(finished)
		}
		return true
	}
	for range n - 1 {
		t.crew.send(func() { takePart(func(work func(*Task) error) error { return t.job.Run(ctx, work) }) })
	}
	// The first part runs here, on the worker that is already held.
	first := t.job.newTask(ctx)
	first.helpers = t.crew
	t.handTo(first)
	t.crew.letWake()
	if err := first.guard(func(t *Task) error { return work(t, 0) }); err != nil {
		stop(err)
	}
	// So do those whose threads have yet to wake, which mostly find nothing left to do.
	for first.holding && ctx.Err() == nil && takePart(first.guard) {
	}
	first.handTo(t)
	if err := t.Block(func() {
		s.watch(func() bool { return unfinished.Load() == 0 })
		t.crew.resting.Store(unfinished.Load() > 0) // the last to finish then leaves its thread to this goroutine
		<-finished
		t.crew.resting.Store(false)
	}); err != nil {
		return err
	}
	return context.Cause(ctx)
}
