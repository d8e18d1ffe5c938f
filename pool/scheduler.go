// Package pool shares the cores and the memory between queries.
//
// A worker is a permit to run. A task is a goroutine that computes only while it holds one, and offers
// it back after each slice of a few milliseconds and whenever it must wait.
package pool

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// credit is how far a pool or a user that was idle may be behind the busy ones. It lets a short query run at once,
// on all workers. With no bound, one that was idle for long would shut the others out to catch up.
const credit = 30 * time.Millisecond

// Scheduler hands a fixed number of workers to tasks.
type Scheduler struct {
	workers int
	mode    Mode
	memory  *Budget
	now     func() time.Duration
	giveWay func() // to the threads that wait for this core

	alertness      time.Duration // 0 if spinning would take a core from a task
	idle, watching atomic.Int32  // workers that no task holds, and goroutines that spin in their place
	expecting      atomic.Bool   // a goroutine spins for a request
	holdUntil      atomic.Int64  // no task offers its core before this time

	mu      sync.Mutex
	pools   []*share
	busy    []*share // those with a waiting task
	running []*Task
	jobs    uint64
	clock   time.Duration // the furthest virtual time at which a pool was chosen by weight
}

// share is a pool's standing. The scheduler's lock guards it.
type share struct {
	Config
	memory  *Budget
	workers int
	waiting []*Task
	used    time.Duration
	virtual time.Duration // time used, divided by weight

	users map[string]*user
	clock time.Duration // the furthest virtual time at which a user was chosen

	admitted int
	queue    []*Job
}

// user is one user's standing in a pool.
type user struct {
	jobs, admitted int
	virtual        time.Duration
	entry          time.Duration // the rank of a new job
}

// patience is the part of an equal share that a long job keeps while its user sends short ones without pause.
const patience = 4

// New returns a scheduler that shares out the workers and the memory.
func New(workers int, mode Mode, memory *Budget, pools []Config) *Scheduler {
	start := time.Now()
	s := &Scheduler{workers: workers, mode: mode, memory: memory, giveWay: yieldCore, now: func() time.Duration { return time.Since(start) }}
	if hasOwnCores(workers) {
		s.alertness = alertness
	}
	s.idle.Store(int32(workers))
	s.Configure(pools)
	return s
}

// Workers returns how many tasks run at once.
func (s *Scheduler) Workers() int { return s.workers }

// Memory returns the budget that all jobs share.
func (s *Scheduler) Memory() *Budget { return s.memory }

// enqueue makes t wait for a worker. The caller holds s.mu, as for all that follows.
func (s *Scheduler) enqueue(t *Task) {
	p, u := t.job.pool, t.job.user
	p.virtual = max(p.virtual, s.clock-credit/time.Duration(p.Weight))
	u.virtual = max(u.virtual, p.clock-credit)
	t.job.rank = max(t.job.rank, u.entry)
	if p.waiting = append(p.waiting, t); len(p.waiting) == 1 {
		s.busy = append(s.busy, p)
	}
}

// withdraw takes t out of the queue, and reports whether it was there.
func (s *Scheduler) withdraw(t *Task) bool {
	p := t.job.pool
	found := remove(&p.waiting, t)
	if found && len(p.waiting) == 0 {
		remove(&s.busy, p)
	}
	return found
}

func remove[T comparable](list *[]T, item T) bool {
	i := slices.Index(*list, item)
	if i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
	return i >= 0
}

// retire takes t's worker back and charges its time.
func (s *Scheduler) retire(t *Task) {
	spent, p := s.now()-t.since, t.job.pool
	t.used += spent
	t.job.used += spent
	t.job.rank += spent
	t.job.user.virtual += spent
	t.job.user.entry += spent / time.Duration(patience*max(t.job.user.jobs, 1))
	p.used += spent
	p.virtual += spent / time.Duration(p.Weight)
	p.workers--
	remove(&s.running, t)
}

// dispatch gives the idle workers to the most deserving tasks.
func (s *Scheduler) dispatch() {
	for len(s.running) < s.workers && len(s.busy) > 0 {
		best := slices.MinFunc(s.busy, func(p, q *share) int { return comparePools(p, p.workers, q, q.workers) })
		if best.workers >= best.MinShare {
			s.clock = max(s.clock, best.virtual)
		}
		t := slices.MinFunc(best.waiting, func(a, b *Task) int { return compareJobs(a.job, b.job) })
		best.clock = max(best.clock, t.job.user.virtual)
		s.withdraw(t)
		best.workers++
		s.running = append(s.running, t)
		t.since, t.offering = s.now(), s.shouldOffer(t.job)
		t.wanted.Store(false)
		t.granted <- struct{}{}
	}
	s.idle.Store(int32(s.workers - len(s.running)))
}

// preempt asks the least deserving running task to end its slice now, if the waiting task t would take its place.
func (s *Scheduler) preempt(t *Task) {
	var victim *Job
	var task *Task
	for _, r := range s.running {
		if !r.wanted.Load() && (victim == nil || compareClaims(victim, 1, r.job, 1) < 0) {
			victim, task = r.job, r
		}
	}
	if victim != nil && compareClaims(t.job, 0, victim, 1) < 0 {
		task.wanted.Store(true)
	}
}

// compareClaims orders two jobs as dispatch would, once each had given back that many workers.
func compareClaims(a *Job, aGives int, b *Job, bGives int) int {
	if a.pool == b.pool {
		return compareJobs(a, b)
	}
	return comparePools(a.pool, a.pool.workers-aGives, b.pool, b.pool.workers-bGives)
}

// comparePools puts first the pool furthest below its minimum share, and then the one furthest below its weight.
func comparePools(p *share, pWorkers int, q *share, qWorkers int) int {
	pNeedy, qNeedy := pWorkers < p.MinShare, qWorkers < q.MinShare
	switch {
	case pNeedy && qNeedy:
		return cmp.Or(cmp.Compare(pWorkers*q.MinShare, qWorkers*p.MinShare), cmp.Compare(p.virtual, q.virtual))
	case pNeedy:
		return -1
	case qNeedy:
		return 1
	}
	return cmp.Compare(p.virtual, q.virtual)
}

// compareJobs orders two jobs of one pool.
func compareJobs(a, b *Job) int {
	if a.pool.Mode == FIFO {
		return cmp.Compare(a.number, b.number)
	}
	return cmp.Or(cmp.Compare(a.user.virtual, b.user.virtual), cmp.Compare(a.rank, b.rank), cmp.Compare(a.number, b.number))
}
