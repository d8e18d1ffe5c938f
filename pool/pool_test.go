package pool

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// contest runs one busy job in each named pool, on a clock that moves only as they work, and returns the slices that each got.
func contest(t *testing.T, s *Scheduler, pools ...string) []int {
	t.Helper()
	var ticks atomic.Int64
	s.now = func() time.Time { return time.Unix(0, 0).Add(time.Duration(ticks.Load()) * slice) }
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	got := make([]int, len(pools))
	var jobs sync.WaitGroup
	err := s.NewJob(DefaultPool, nil).Run(ctx, func(*Task) error { // holds the worker until all are queued
		for i, pool := range pools {
			job := s.NewJob(pool, nil)
			jobs.Go(func() {
				err := job.Run(ctx, func(task *Task) (err error) {
					for ; err == nil; err = task.Yield() {
						if got[i]++; ticks.Add(1) == 1200 {
							stop()
						}
					}
					return err
				})
				if !errors.Is(err, context.Canceled) {
					t.Errorf("job %d ended with %v", i, err)
				}
			})
		}
		for queued(s) < len(pools) {
			runtime.Gosched()
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	jobs.Wait()
	return got
}

func queued(s *Scheduler) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pools {
		n += len(p.waiting)
	}
	return n
}

func TestShares(t *testing.T) {
	pools := []Config{{Name: "etl", Weight: 1, Mode: FIFO}, {Name: "bi", Weight: 3}, {Name: "urgent", Weight: 1, MinShare: 1}}
	for _, c := range []struct {
		name string
		mode Mode
		jobs []string
		want []int
	}{
		{"pools share by weight", Fair, []string{"etl", "bi"}, []int{300, 900}},
		{"more jobs buy a pool nothing", Fair, []string{"bi", "bi", "bi", "etl"}, []int{300, 300, 300, 300}},
		{"a minimum share comes before weights", Fair, []string{"bi", "urgent"}, []int{0, 1200}},
		{"a FIFO pool runs its first job", Fair, []string{"etl", "etl"}, []int{1200, 0}},
		{"an unknown pool is the default", Fair, []string{"typo", DefaultPool}, []int{600, 600}},
		{"FIFO mode ignores pools", FIFO, []string{"etl", "urgent"}, []int{1200, 0}},
	} {
		got := contest(t, NewScheduler(1, c.mode, pools), c.jobs...)
		for i, want := range c.want {
			if math.Abs(float64(got[i]-want)) > 3 {
				t.Errorf("%s: got %v slices, want %v", c.name, got, c.want)
				break
			}
		}
	}
}

func TestAWaitingTaskHoldsNoWorker(t *testing.T) {
	s, ran := NewScheduler(1, Fair, nil), false
	err := s.NewJob("", nil).Run(t.Context(), func(task *Task) error {
		var inner error
		err := task.Block(func() {
			inner = s.NewJob("", nil).Run(t.Context(), func(*Task) error { ran = true; return nil })
		})
		return errors.Join(inner, err)
	})
	if err != nil || !ran {
		t.Fatalf("ran: %v, %v", ran, err)
	}
}

func TestParallelKeepsToTheWorkers(t *testing.T) {
	s := NewScheduler(3, Fair, nil)
	var running, done atomic.Int32
	err := s.NewJob("", nil).Run(t.Context(), func(task *Task) error {
		return task.Parallel(50, func(*Task, int) error {
			defer running.Add(-1)
			if running.Add(1) > 3 {
				return errors.New("more tasks than workers")
			}
			runtime.Gosched()
			done.Add(1)
			return nil
		})
	})
	if err != nil || done.Load() != 50 || s.idle != 3 {
		t.Fatalf("%d done, %d idle, %v", done.Load(), s.idle, err)
	}
}

func TestAPanicStopsItsJobAlone(t *testing.T) {
	s := NewScheduler(2, Fair, nil)
	err := s.NewJob("", nil).Run(t.Context(), func(task *Task) error {
		return task.Parallel(2, func(task *Task, i int) error {
			if i == 0 {
				panic("broken")
			}
			return task.Block(func() { <-task.Context().Done() })
		})
	})
	if p, ok := errors.AsType[*PanicError](err); !ok || p.Message != "broken" || s.idle != 2 {
		t.Fatalf("%d idle, %v", s.idle, err)
	}
}

func TestBudgets(t *testing.T) {
	server := NewBudget("server", 100)
	first, second := server.Child("query", 70), server.Child("query", 70)
	limitHit := func(err error) string {
		if e, ok := errors.AsType[*MemoryError](err); ok {
			return e.LimitName
		}
		return ""
	}
	sort, join := first.Part().Account("sort"), second.Account("join")
	for i, c := range []struct {
		account *Account
		total   int64
		hit     string
		used    int64
	}{{sort, 60, "", 60}, {sort, 71, "query", 60}, {join, 41, "server", 60}, {sort, 10, "", 10}, {join, 70, "", 80}} {
		if hit := limitHit(c.account.Set(c.total)); hit != c.hit || server.Used() != c.used {
			t.Errorf("step %d: hit %q with %d used, want %q with %d", i, hit, server.Used(), c.hit, c.used)
		}
	}
	if second.Close(); server.Used() != 10 {
		t.Errorf("%d used after a query closed, want 10", server.Used())
	}
}
