package session

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"skep/conf"
	"skep/exec"
	"skep/pool"
)

// The states that only a Query has.
const (
	Queued    State = "QUEUED"    // for a place in its pool
	Streaming State = "STREAMING" // it goes on as its client fetches
)

// Query is a statement as those who watch the server see it.
type Query struct {
	ID       uint64        `json:"id"`
	Session  uint64        `json:"session"`
	User     string        `json:"user"`
	Pool     string        `json:"pool"`
	Site     string        `json:"site"`             // local or cluster
	Reason   string        `json:"reason,omitempty"` // for the site, if the server has a cluster
	SQL      string        `json:"sql"`
	State    State         `json:"state"`
	Error    string        `json:"error,omitempty"`
	Started  time.Time     `json:"started"`
	Elapsed  time.Duration `json:"elapsed"`
	Worked   time.Duration `json:"worked"` // on all workers together
	Progress float64       `json:"progress"`
	Rows     int64         `json:"rows"`
	Memory   int64         `json:"memory"` // at its peak
	Spilled  int64         `json:"spilled"`
}

// activity is the statements that are at work, and the last that have ended.
type activity struct {
	mu       sync.Mutex
	live     map[uint64]*Operation
	past     []pastQuery
	watchers []func(Query)
}

type pastQuery struct {
	Query
	plan *exec.Step
}

// maxPast is how many ended statements are remembered.
const maxPast = 200

func (a *activity) begin(op *Operation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.live == nil {
		a.live = map[uint64]*Operation{}
	}
	a.live[op.ID] = op
}

func (a *activity) end(op *Operation) {
	ended := pastQuery{op.query(), op.profile.Tree()}
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.live, op.ID)
	a.past = append(a.past[max(0, len(a.past)+1-maxPast):], ended)
	for _, watch := range a.watchers {
		watch(ended.Query)
	}
}

func (op *Operation) query() Query {
	totals := op.profile.Totals()
	q := Query{
		ID: op.ID, Session: op.Session.ID, User: op.Session.user, Pool: op.job.Pool, SQL: op.SQL(),
		Worked: op.job.Used(), Progress: op.Progress(), Rows: totals.Rows + op.relayedRows.Load(), Memory: op.job.Memory.Peak(), Spilled: totals.Spilled,
	}
	queued := op.job.Queued()
	op.mu.Lock()
	defer op.mu.Unlock()
	q.Site, q.Reason = op.site.name(), op.site.why
	q.State, q.Started, q.Elapsed = op.status.State, op.status.Started, time.Since(op.status.Started)
	switch {
	case op.ended:
		q.Elapsed = op.status.Ended.Sub(q.Started)
	case q.State == Finished:
		q.State = Streaming
	case queued:
		q.State = Queued
	}
	switch q.State {
	case Failed:
		q.Error = shortSQL(op.status.Err.Message)
	case Finished:
		q.Progress = 1
	}
	return q
}

// Progress returns how much of its input the statement has read, from 0 to 1.
func (op *Operation) Progress() float64 {
	return max(op.profile.Progress(), math.Float64frombits(op.relayed.Load()))
}

// Watch has watch called, one call at a time, with each statement that ends. It must be quick.
func (e *Engine) Watch(watch func(Query)) {
	e.activity.mu.Lock()
	defer e.activity.mu.Unlock()
	e.activity.watchers = append(e.activity.watchers, watch)
}

// View is the server's activity as one user may see and steer it: an administrator all, and others their own.
type View struct {
	engine *Engine
	user   string
	all    bool
}

// All reports whether the view has every user's work.
func (v View) All() bool { return v.all }

func (v View) sees(user string) bool { return v.all || user == v.user }

// Queries returns the statements at work and the last that have ended, newest first.
func (v View) Queries() []Query {
	a := &v.engine.activity
	a.mu.Lock()
	live, queries := slices.Collect(maps.Values(a.live)), make([]Query, 0, len(a.past))
	for _, past := range a.past {
		queries = append(queries, past.Query)
	}
	a.mu.Unlock()
	for _, op := range live {
		queries = append(queries, op.query())
	}
	slices.SortFunc(queries, func(a, b Query) int { return cmp.Compare(b.ID, a.ID) })
	return slices.DeleteFunc(queries, func(q Query) bool { return !v.sees(q.User) })
}

// Sessions returns the open sessions, oldest first.
func (v View) Sessions() []*Session {
	return slices.DeleteFunc(v.engine.Sessions(), func(s *Session) bool { return !v.sees(s.user) })
}

func (v View) live(id uint64) *Operation {
	v.engine.activity.mu.Lock()
	defer v.engine.activity.mu.Unlock()
	if op := v.engine.activity.live[id]; op != nil && v.sees(op.Session.user) {
		return op
	}
	return nil
}

// Plan returns a statement's operators and their figures, or nil.
func (v View) Plan(id uint64) *exec.Step {
	if op := v.live(id); op != nil {
		return op.profile.Tree()
	}
	a := &v.engine.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := slices.IndexFunc(a.past, func(q pastQuery) bool { return q.ID == id && v.sees(q.User) }); i >= 0 {
		return a.past[i].plan
	}
	return nil
}

// Kill cancels a statement that is at work.
func (v View) Kill(id uint64) error {
	op := v.live(id)
	if op == nil {
		return fmt.Errorf("no query %d is at work for you to kill; system.runtime.queries lists those that are", id)
	}
	op.logf("Killed by %s", v.user)
	op.Cancel()
	return nil
}

// Load is what the whole server is using.
type Load struct {
	Workers, Sessions     int
	Memory, MemoryLimit   int64 // of the operators
	Spilled, SpilledSoFar int64
	Pools                 []pool.Standing
}

// Load returns the load now.
func (e *Engine) Load() Load {
	scheduler := e.config.Scheduler
	load := Load{
		Workers: scheduler.Workers(), Sessions: len(e.Sessions()), Pools: scheduler.Pools(),
		Memory: e.config.Memory.Used(), MemoryLimit: e.config.Memory.Limit(),
	}
	if disk := e.config.Exec.Disk; disk != nil {
		load.Spilled, load.SpilledSoFar = disk.Used(), disk.Written()
	}
	return load
}

func (s *Session) identity() pool.Identity {
	return pool.Identity{User: s.user, Groups: s.client.Groups}
}

func (s *Session) newJob(settings conf.Settings) *pool.Job {
	return s.engine.config.Scheduler.Start(pool.Claim{
		Identity: s.identity(), Pool: settings.Get(conf.SchedulerPool),
		Memory: settings.Size(conf.QueryMemoryLimit), MemoryName: conf.QueryMemoryLimit,
	})
}

// admit waits for a place among the pool's running queries, and returns how to run a plan.
// Statements that run no plan, such as SET and KILL QUERY, never queue.
func (r *run) admit() (exec.Options, error) {
	r.begin()
	options := r.engine().config.Exec
	options.Profile = &r.op.profile
	return options, r.task.Admit(func() { r.op.logf("Queued: the pool %s is running as many queries as it may", r.op.job.Pool) })
}
