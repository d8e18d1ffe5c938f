package pool

import (
	"sync/atomic"
	"testing"
	"time"
)

// Helpers give up waiting at all moments, also just as they are sent for.
func TestEachPartRunsOnceHoweverLongHelpersWait(t *testing.T) {
	for _, patience := range []time.Duration{0, time.Microsecond, 20 * time.Microsecond, alertness} {
		s := New(3, Fair, NewBudget("server", 1), nil)
		s.alertness = patience
		job := s.Start(Claim{})
		err := job.Run(t.Context(), func(task *Task) (err error) {
			task.Alert()
			for round := 0; round < 200 && err == nil; round++ {
				var sum atomic.Int64
				n := 2 + round%4
				err = task.Parallel(n, func(_ *Task, i int) error {
					sum.Add(1 << (4 * i))
					return nil
				})
				if want := int64(0x11111) >> (4 * (5 - n)); sum.Load() != want {
					t.Fatalf("after a wait of %v, the parts ran %x times, want %x", patience, sum.Load(), want)
				}
			}
			return err
		})
		if job.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoneSpinsOnACoreThatATaskHolds(t *testing.T) {
	s := New(1, Fair, NewBudget("server", 1), nil)
	s.alertness = time.Hour
	job := s.Start(Claim{})
	defer job.Close()
	looks := 0
	look := func() bool {
		looks++
		return looks == 3
	}
	err := job.Run(t.Context(), func(task *Task) error {
		if s.watch(look); looks > 0 {
			t.Error("it spun while the only worker was busy")
		}
		return task.Block(func() { s.watch(look) })
	})
	if err != nil || looks != 3 {
		t.Errorf("with the worker free it looked %d times, want 3 (%v)", looks, err)
	}
}
