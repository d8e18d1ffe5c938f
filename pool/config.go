package pool

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Mode says how a worker chooses between the jobs of a pool.
type Mode uint8

// The modes.
const (
	Fair Mode = iota // the user who has had the least time, and that user's job that has had the least
	FIFO             // the job that came first
)

func (m Mode) String() string { return [...]string{"FAIR", "FIFO"}[m] }

// DefaultPool takes the jobs that no rule or choice puts elsewhere.
const DefaultPool = "default"

// Config describes a pool. A limit of zero is none.
type Config struct {
	Name     string
	Mode     Mode
	Weight   int  // its share of time, relative to other busy pools
	MinShare int  // the workers that it gets before weights count
	Remote   bool // its work is for a cluster

	MaxRunning, MaxQueued   int
	QueueTimeout, TimeLimit time.Duration
	Memory, QueryMemory     int64

	Members People // whose jobs go here unless they choose otherwise
	Guests  People // who else may choose it
}

// People is a list of users and groups. The name * is everyone.
type People struct{ Users, Groups []string }

// Identity is a user and the groups that the login found.
type Identity struct {
	User   string
	Groups []string
}

func (p People) empty() bool { return len(p.Users)+len(p.Groups) == 0 }

func (p People) include(id Identity) bool {
	return slices.Contains(p.Users, "*") || slices.Contains(p.Users, id.User) ||
		slices.ContainsFunc(id.Groups, func(group string) bool { return slices.Contains(p.Groups, group) })
}

// Configure replaces the pools. A job that has started stays in its pool, even one that is gone.
// In FIFO mode all jobs form one queue, and only the default pool's limits count.
func (s *Scheduler) Configure(pools []Config) {
	if !slices.ContainsFunc(pools, func(c Config) bool { return c.Name == DefaultPool }) {
		pools = append(slices.Clip(pools), Config{Name: DefaultPool})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var current []*share
	for _, c := range pools {
		if s.mode == FIFO {
			if c.Mode = FIFO; c.Name != DefaultPool {
				continue
			}
		}
		p := s.find(c.Name)
		if p == nil {
			p = &share{memory: s.memory.Child("the memory of the pool "+c.Name, unlimited), users: map[string]*user{}}
		}
		c.Weight = max(c.Weight, 1)
		p.Config = c
		p.memory.limit.Store(cmp.Or(c.Memory, unlimited))
		p.admitQueued()
		current = append(current, p)
	}
	s.pools = current
}

func (s *Scheduler) find(name string) *share {
	if i := slices.IndexFunc(s.pools, func(p *share) bool { return p.Name == name }); i >= 0 {
		return s.pools[i]
	}
	return nil
}

// ChoiceError says why a job cannot run in the pool that it chose.
type ChoiceError struct {
	Chosen, Instead, User string
	Forbidden             bool // else there is no such pool
}

func (e *ChoiceError) Error() string {
	if e.Forbidden {
		return fmt.Sprintf("the user %s may not choose the scheduler pool %q, so statements run in the pool %q", e.User, e.Chosen, e.Instead)
	}
	return fmt.Sprintf("there is no scheduler pool %q, so statements run in the pool %q", e.Chosen, e.Instead)
}

// place returns the chosen pool if the user may have it, and else the first that lists the user as a member.
// A pool that names nobody is open to those whom no pool lists, so a member cannot leave a pool's limits behind.
// The caller holds s.mu.
func (s *Scheduler) place(id Identity, chosen string) (*share, *ChoiceError) {
	home, placed := s.find(DefaultPool), false
	if i := slices.IndexFunc(s.pools, func(p *share) bool { return p.Members.include(id) }); i >= 0 {
		home, placed = s.pools[i], true
	}
	p := s.find(chosen)
	switch {
	case chosen == "" || p == home || s.mode == FIFO:
		return home, nil
	case p != nil && (p.Members.include(id) || p.Guests.include(id) || !placed && p.Members.empty() && p.Guests.empty()):
		return p, nil
	}
	return home, &ChoiceError{Chosen: chosen, Instead: home.Name, User: id.User, Forbidden: p != nil}
}

// CheckChoice returns why the user's jobs would not run in the named pool, or nil.
func (s *Scheduler) CheckChoice(id Identity, pool string) *ChoiceError {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, refusal := s.place(id, pool)
	return refusal
}

// Standing is a pool and its load.
type Standing struct {
	Config
	Workers         int // held now
	Running, Queued int // queries
	MemoryUsed      int64
	Time            time.Duration // for which it has held workers
}

// Pools returns the pools as they stand now.
func (s *Scheduler) Pools() []Standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := make([]Standing, len(s.pools))
	for i, p := range s.pools {
		list[i] = Standing{p.Config, p.workers, p.admitted, len(p.queue), p.memory.Used(), p.used}
	}
	return list
}
