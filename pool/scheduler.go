// Package pool shares the cores and the memory between queries.
//
// A worker is a permit to run. A task is a goroutine that computes only while it holds one, and offers
// it back after each slice of a few milliseconds and whenever it must wait.
package pool

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Mode says how a worker chooses between the jobs of a pool.
type Mode uint8

// The modes.
const (
	Fair Mode = iota // the job that has had the least time
	FIFO             // the job that came first
)

// DefaultPool takes the jobs that name no pool, or an unknown one.
const DefaultPool = "default"

// Config describes a pool.
type Config struct {
	Name     string
	Mode     Mode
	Weight   int // its share of time, relative to other busy pools
	MinShare int // the workers that it gets before weights count
}

// Scheduler hands a fixed number of workers to tasks.
type Scheduler struct {
	workers int
	now     func() time.Time
	pools   []*share // the first is the default

	mu    sync.Mutex
	idle  int
	jobs  uint64
	clock time.Duration // the virtual time of the pool last chosen by weight
}

// share is a pool's standing.
type share struct {
	Config
	running int
	waiting []*Task
	virtual time.Duration // time used, divided by weight
}

// NewScheduler returns a scheduler. In FIFO mode the pools are ignored, and all jobs form one queue.
func NewScheduler(workers int, mode Mode, pools []Config) *Scheduler {
	s := &Scheduler{workers: workers, idle: workers, now: time.Now}
	s.pools = []*share{{Config: Config{Name: DefaultPool, Mode: mode, Weight: 1}}}
	if mode == FIFO {
		return s
	}
	for _, c := range pools {
		c.Weight = max(c.Weight, 1)
		if c.Name == DefaultPool {
			s.pools[0].Config = c
		} else {
			s.pools = append(s.pools, &share{Config: c})
		}
	}
	return s
}

// Workers returns how many tasks run at once.
func (s *Scheduler) Workers() int { return s.workers }

// HasPool reports whether a pool of that name is configured.
func (s *Scheduler) HasPool(name string) bool { return s.find(name).Name == name }

func (s *Scheduler) find(name string) *share {
	return s.pools[max(0, slices.IndexFunc(s.pools, func(p *share) bool { return p.Name == name }))]
}

// enqueue makes t wait for a worker. The caller holds s.mu.
func (s *Scheduler) enqueue(t *Task) {
	p := t.job.pool
	// A pool that was idle has no credit for that time, or it would shut the others out to catch up.
	p.virtual = max(p.virtual, s.clock)
	p.waiting = append(p.waiting, t)
}

// retire takes t's worker back and charges its time. The caller holds s.mu.
func (s *Scheduler) retire(t *Task) {
	spent, p := s.now().Sub(t.since), t.job.pool
	t.job.used += spent
	p.virtual += spent / time.Duration(p.Weight)
	p.running--
	s.idle++
}

// dispatch gives the idle workers to the most deserving tasks. The caller holds s.mu.
func (s *Scheduler) dispatch() {
	for s.idle > 0 {
		var best *share
		for _, p := range s.pools {
			if len(p.waiting) > 0 && (best == nil || p.compare(best) < 0) {
				best = p
			}
		}
		if best == nil {
			return
		}
		if best.running >= best.MinShare {
			s.clock = best.virtual
		}
		t := slices.MinFunc(best.waiting, best.compareTasks)
		best.withdraw(t)
		best.running++
		s.idle--
		t.since = s.now()
		t.granted <- struct{}{}
	}
}

// compare puts first the pool furthest below its minimum share, and then the one furthest below its weight.
func (p *share) compare(q *share) int {
	pNeedy, qNeedy := p.running < p.MinShare, q.running < q.MinShare
	switch {
	case pNeedy && qNeedy:
		return cmp.Or(cmp.Compare(p.running*q.MinShare, q.running*p.MinShare), cmp.Compare(p.virtual, q.virtual))
	case pNeedy:
		return -1
	case qNeedy:
		return 1
	}
	return cmp.Compare(p.virtual, q.virtual)
}

func (p *share) compareTasks(a, b *Task) int {
	if p.Mode == Fair && a.job.used != b.job.used {
		return cmp.Compare(a.job.used, b.job.used)
	}
	return cmp.Compare(a.job.number, b.job.number)
}

// withdraw takes t out of the queue, and reports whether it was there.
func (p *share) withdraw(t *Task) bool {
	i := slices.Index(p.waiting, t)
	if i >= 0 {
		p.waiting = slices.Delete(p.waiting, i, i+1)
	}
	return i >= 0
}
