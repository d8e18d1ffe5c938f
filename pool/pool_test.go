package pool

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func plenty() *Budget { return NewBudget("server", 1<<40) }

// contest runs one busy job for each USER@POOL, on a clock that moves only as they work, and returns the slices that each got.
func contest(t *testing.T, s *Scheduler, pools ...string) []int {
	t.Helper()
	var ticks atomic.Int64
	s.now = func() time.Duration { return time.Duration(ticks.Load()) * slice }
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	got := make([]int, len(pools))
	var jobs sync.WaitGroup
	err := s.Start(Claim{}).Run(ctx, func(*Task) error { // holds the worker until all are queued
		for i, pool := range pools {
			user, pool, _ := strings.Cut(pool, "@")
			job := s.Start(Claim{Identity: Identity{User: user}, Pool: pool})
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
		{"pools share by weight", Fair, []string{"ann@etl", "ann@bi"}, []int{300, 900}},
		{"more jobs buy a pool nothing", Fair, []string{"ann@bi", "ann@bi", "ann@bi", "ann@etl"}, []int{300, 300, 300, 300}},
		{"more jobs buy a user nothing", Fair, []string{"ann@bi", "ann@bi", "ann@bi", "bo@bi"}, []int{200, 200, 200, 600}},
		{"a minimum share comes before weights", Fair, []string{"ann@bi", "ann@urgent"}, []int{0, 1200}},
		{"a FIFO pool runs its first job", Fair, []string{"ann@etl", "ann@etl"}, []int{1200, 0}},
		{"an unknown pool is the default", Fair, []string{"ann@typo", "ann@default"}, []int{600, 600}},
		{"FIFO mode ignores pools", FIFO, []string{"ann@etl", "ann@urgent"}, []int{1200, 0}},
	} {
		got := contest(t, New(1, c.mode, plenty(), pools), c.jobs...)
		for i, want := range c.want {
			if math.Abs(float64(got[i]-want)) > 3 {
				t.Errorf("%s: got %v slices, want %v", c.name, got, c.want)
				break
			}
		}
	}
}

func TestAWaitingTaskHoldsNoWorker(t *testing.T) {
	s, ran := New(1, Fair, plenty(), nil), false
	err := s.Start(Claim{}).Run(t.Context(), func(task *Task) error {
		var inner error
		err := task.Block(func() {
			inner = s.Start(Claim{}).Run(t.Context(), func(*Task) error { ran = true; return nil })
		})
		return errors.Join(inner, err)
	})
	if err != nil || !ran {
		t.Fatalf("ran: %v, %v", ran, err)
	}
}

func TestParallelKeepsToTheWorkers(t *testing.T) {
	s := New(3, Fair, plenty(), nil)
	var running, done atomic.Int32
	err := s.Start(Claim{}).Run(t.Context(), func(task *Task) error {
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
	if err != nil || done.Load() != 50 || len(s.running) != 0 {
		t.Fatalf("%d done, %d running, %v", done.Load(), len(s.running), err)
	}
}

func TestAPanicStopsItsJobAlone(t *testing.T) {
	s := New(2, Fair, plenty(), nil)
	err := s.Start(Claim{}).Run(t.Context(), func(task *Task) error {
		return task.Parallel(2, func(task *Task, i int) error {
			if i == 0 {
				panic("broken")
			}
			return task.Block(func() { <-task.Context().Done() })
		})
	})
	if p, ok := errors.AsType[*PanicError](err); !ok || p.Message != "broken" || len(s.running) != 0 {
		t.Fatalf("%d running, %v", len(s.running), err)
	}
}

func TestAnArrivalEndsTheSliceOfALongJob(t *testing.T) {
	s := New(1, Fair, plenty(), nil)
	s.now = func() time.Duration { return 0 } // so no slice ever ends by itself
	long, served := s.Start(Claim{}), make(chan error, 1)
	long.rank = time.Second
	err := long.Run(t.Context(), func(task *Task) error {
		go func() { served <- s.Start(Claim{}).Run(t.Context(), func(*Task) error { return nil }) }()
		for len(served) == 0 {
			if err := task.Yield(); err != nil {
				return err
			}
			runtime.Gosched()
		}
		return <-served
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestShortJobsDoNotStarveALongOne(t *testing.T) {
	s, now := New(1, Fair, plenty(), nil), time.Duration(0)
	s.now = func() time.Duration { return now }
	long := s.Start(Claim{}).newTask(t.Context())
	s.enqueue(long)
	for range 800 { // each short job takes one slice, and the next is there when it ends
		short := s.Start(Claim{}).newTask(t.Context())
		s.enqueue(short)
		for ran := long; ran == long; {
			s.dispatch()
			ran = s.running[0]
			<-ran.granted
			now += slice
			if s.retire(ran); ran == long {
				s.enqueue(long)
			}
		}
		short.job.Close()
	}
	if got := long.job.used / slice; got < 100 || got > 120 {
		t.Errorf("the long job had %d slices, want a quarter of its half", got)
	}
}
