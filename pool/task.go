package pool

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// slice is how long a task runs before it offers its worker to others.
const slice = 2 * time.Millisecond

// Job is one statement's claim on the workers.
type Job struct {
	Memory *Budget

	scheduler *Scheduler
	pool      *share
	number    uint64
	used      time.Duration // guarded by the scheduler's lock
}

// NewJob starts a job in the named pool.
func (s *Scheduler) NewJob(pool string, memory *Budget) *Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs++
	return &Job{Memory: memory, scheduler: s, pool: s.find(pool), number: s.jobs}
}

// Used returns the time for which the job has held workers.
func (j *Job) Used() time.Duration {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	return j.used
}

// Run waits for a worker and calls work on this goroutine. A panic in work is returned as a *PanicError.
// Once ctx ends, the task's methods return its cause.
func (j *Job) Run(ctx context.Context, work func(*Task) error) (err error) {
	t := &Task{job: j, ctx: ctx, granted: make(chan struct{}, 1)}
	defer func() {
		if p := recover(); p != nil {
			err = &PanicError{Message: fmt.Sprint(p), Stack: debug.Stack()}
		}
		t.release()
	}()
	if err := t.acquire(); err != nil {
		return err
	}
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
	since   time.Time
}

// Context ends when the task should stop.
func (t *Task) Context() context.Context { return t.ctx }

// Memory returns the job's budget.
func (t *Task) Memory() *Budget { return t.job.Memory }

// Workers returns the most tasks that can run at once.
func (t *Task) Workers() int { return t.job.scheduler.workers }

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
	s.dispatch()
	s.mu.Unlock()

	select {
	case <-t.granted:
		t.holding = true
		return nil
	case <-t.ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.holding = !t.job.pool.withdraw(t); t.holding {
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

// Yield lets a more deserving task run if this one's slice is over. It is cheap enough to call for each batch.
func (t *Task) Yield() error {
	if t.job.scheduler.now().Sub(t.since) < slice {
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

// Parallel runs work(task, i) for each i below n as tasks of the same job, and returns when all have.
// The first error stops the others.
func (t *Task) Parallel(n int, work func(t *Task, i int) error) error {
	if n == 1 {
		return work(t, 0)
	}
	ctx, stop := context.WithCancelCause(t.ctx)
	defer stop(nil)
	var tasks sync.WaitGroup
	for i := range n {
		tasks.Go(func() {
			if err := t.job.Run(ctx, func(t *Task) error { return work(t, i) }); err != nil {
				stop(err)
			}
		})
	}
	if err := t.Block(tasks.Wait); err != nil {
		return err
	}
	return context.Cause(ctx)
}
