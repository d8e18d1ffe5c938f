package pool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Claim is what a statement asks for.
type Claim struct {
	Identity
	Pool       string // or empty, for the one that the rules give
	Memory     int64  // the most that it may hold, or 0
	MemoryName string // what an error calls that limit
}

// Job is one statement's claim on the workers and the memory.
type Job struct {
	Memory    *Budget
	Pool      string
	Remote    bool          // as its pool is
	TimeLimit time.Duration // its pool's, or 0
	Misplaced *ChoiceError  // why it is not in the pool that it chose, or nil

	scheduler *Scheduler
	pool      *share
	user      *user
	number    uint64

	// The scheduler's lock guards the rest.
	used     time.Duration
	rank     time.Duration // among its user's jobs: the time used, from a start that moves on slowly
	admitted bool
	turn     chan struct{} // while it is queued; closed on admission
}

// Start returns a job, which must be closed.
func (s *Scheduler) Start(c Claim) *Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, misplaced := s.place(c.Identity, c.Pool)
	name, limit := c.MemoryName, cmp.Or(c.Memory, unlimited)
	if p.QueryMemory > 0 && p.QueryMemory < limit {
		name, limit = "the queryMemory of the pool "+p.Name, p.QueryMemory
	}
	u := p.users[c.User]
	if u == nil {
		// One who has no job and no debt would come back with the same standing.
		maps.DeleteFunc(p.users, func(_ string, u *user) bool { return u.jobs == 0 && (u.virtual <= p.clock || len(p.users) > maxUsers) })
		u = &user{}
		p.users[c.User] = u
	}
	u.jobs++
	s.jobs++
	j := &Job{
		Memory: p.memory.Child(name, limit), Pool: p.Name, Remote: p.Remote, TimeLimit: p.TimeLimit, Misplaced: misplaced,
		scheduler: s, pool: p, user: u, number: s.jobs,
	}
	j.Memory.query = j.Memory
	return j
}

// maxUsers is the most idle users whose standing a pool remembers.
const maxUsers = 1000

// Close frees the job's memory and its place among the pool's running queries. Its tasks must have ended.
func (j *Job) Close() {
	j.Memory.Close()
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	j.user.jobs--
	if j.admitted {
		j.count(-1)
		j.pool.admitQueued()
	}
}

// Used returns the time for which the job has held workers.
func (j *Job) Used() time.Duration {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	return j.used
}

// Queued reports whether the job waits for a place among its pool's running queries.
func (j *Job) Queued() bool {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	return j.turn != nil
}

func (j *Job) count(n int) {
	j.admitted = n > 0
	j.pool.admitted += n
	j.user.admitted += n
	j.Memory.countQuery(int64(n))
}

func (p *share) hasPlace() bool { return p.MaxRunning == 0 || p.admitted < p.MaxRunning }

// admitQueued fills the free places. In a fair pool they go to the users who hold the fewest.
func (p *share) admitQueued() {
	for len(p.queue) > 0 && p.hasPlace() {
		j := p.queue[0]
		if p.Mode == Fair {
			j = slices.MinFunc(p.queue, func(a, b *Job) int {
				return cmp.Or(cmp.Compare(a.user.admitted, b.user.admitted), cmp.Compare(a.user.virtual, b.user.virtual))
			})
		}
		remove(&p.queue, j)
		j.count(1)
		close(j.turn)
		j.turn = nil
	}
}

// AdmissionError says that a pool has no place for a query.
type AdmissionError struct {
	Pool   Config
	Waited bool // else the queue was full
}

func (e *AdmissionError) Error() string {
	if e.Waited {
		return fmt.Sprintf("the pool %s runs at most %d queries, and none ended within its queueTimeout of %v",
			e.Pool.Name, e.Pool.MaxRunning, e.Pool.QueueTimeout)
	}
	return fmt.Sprintf("the pool %s runs at most %d queries, and its queue of %d is full", e.Pool.Name, e.Pool.MaxRunning, e.Pool.MaxQueued)
}

// Admit makes the job one of its pool's running queries, if it is not yet. If it must queue, it calls queued and
// waits without a worker. It fails with an *AdmissionError.
func (t *Task) Admit(queued func()) error {
	j, s := t.job, t.job.scheduler
	s.mu.Lock()
	config, turn := j.pool.Config, make(chan struct{})
	switch {
	case j.admitted:
	case j.pool.hasPlace():
		j.count(1)
	case config.MaxQueued == 0 || len(j.pool.queue) < config.MaxQueued:
		j.turn, j.pool.queue = turn, append(j.pool.queue, j)
	}
	admitted, waiting := j.admitted, j.turn != nil
	s.mu.Unlock()
	if admitted {
		return nil
	} else if !waiting {
		return &AdmissionError{Pool: config}
	}

	queued()
	patience, stop := context.WithTimeout(t.ctx, cmp.Or(config.QueueTimeout, unlimited))
	defer stop()
	err := t.Block(func() {
		select {
		case <-turn:
		case <-patience.Done():
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		admitted, j.turn = !remove(&j.pool.queue, j), nil
	})
	if err == nil && !admitted {
		return &AdmissionError{Pool: config, Waited: true}
	}
	return err
}
