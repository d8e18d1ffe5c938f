package pool

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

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

func TestAGrowingAccountIsSeldomCharged(t *testing.T) {
	const step, limit = 1000, 64 << 20
	server, charges := NewBudget("server", limit), 0
	account := server.Part().Elastic("join")
	for held := int64(step); held <= limit; held += step {
		before := server.Used()
		if err := account.Add(step); err != nil || server.Used() < held || server.Used() > held+min(held/aheadShare, mostAhead) {
			t.Fatalf("%d used for %d held: %v", server.Used(), held, err)
		}
		if server.Used() != before && held < limit/2 {
			charges++
		}
	}
	if charges > 150 {
		t.Errorf("%d charges for %d steps", charges, limit/2/step)
	}
	if account.Release(); server.Used() != 0 || server.elastic.Load() != 0 {
		t.Errorf("%d used and %d elastic after a release", server.Used(), server.elastic.Load())
	}
}

// holding returns a running query with that many bytes that cannot go to disk.
func holding(t *testing.T, s *Scheduler, bytes int64) *Job {
	t.Helper()
	j := s.Start(Claim{})
	err := j.Run(t.Context(), func(task *Task) error { return task.Admit(nil) })
	if err := errors.Join(err, j.Memory.Account("scan").Set(bytes)); err != nil {
		t.Fatal(err)
	}
	return j
}

func TestRoomShrinksAsQueriesArrive(t *testing.T) {
	s := New(1, Fair, NewBudget("server", 1600), nil)
	expect := func(what string, b *Budget, room int64) {
		t.Helper()
		if b.Room() != room {
			t.Errorf("%s has room for %d, want %d", what, b.Room(), room)
		}
	}
	first := holding(t, s, 0)
	join := first.Memory.Part()
	expect("a lone operator", join, 400)
	if err := join.Elastic("join").Set(400); err != nil || join.Crowded() {
		t.Fatalf("crowded: %v, %v", join.Crowded(), err)
	}
	expect("its query's next operator", first.Memory.Part(), 200)
	second := holding(t, s, 0)
	expect("a second query", second.Memory.Part(), 200)
	if !join.Crowded() {
		t.Error("the first query keeps more than its share")
	}
	first.Close()
	expect("the query that is left", second.Memory.Part(), 400)
}

func TestScansLeaveAMargin(t *testing.T) {
	s := New(1, Fair, NewBudget("server", 1600), nil)
	holding(t, s, 1200)
	m := holding(t, s, 0).Memory.Part()
	if !m.spares(200) || m.spares(201) || m.Portion() != 400 || m.Room() != 100 {
		t.Errorf("spares 200: %v, 201: %v; portion %d, room %d", m.spares(200), m.spares(201), m.Portion(), m.Room())
	}
}

// The clock is synctest's, so these waits take no time.
func TestAwaitMemory(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		wanted                 int64
		freed, canceled, waits time.Duration
	}{
		"until it is free":       {500, time.Second, never, time.Second},
		"until a cancel":         {500, never, time.Second, time.Second},
		"not for ever":           {500, never, never, memoryPatience},
		"not for a little":       {20, never, never, 0},
		"not for what can't fit": {1500, never, never, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := New(1, Fair, NewBudget("server", 1600), nil)
			other, waiter := holding(t, s, 1400), holding(t, s, 0)
			ctx, cancel := context.WithTimeout(t.Context(), c.canceled)
			defer cancel()
			// The one worker must be free for the holder meanwhile.
			defer time.AfterFunc(c.freed, func() {
				_ = other.Run(ctx, func(*Task) error { other.Memory.Close(); return nil })
			}).Stop()
			start := time.Now()
			err := waiter.Run(ctx, func(task *Task) error { return task.AwaitMemory(waiter.Memory.Account("scan"), c.wanted) })
			if waited := time.Since(start).Truncate(time.Second); waited != c.waits || (err != nil) != (c.canceled != never) {
				t.Errorf("%s: waited %v and gave %v", name, waited, err)
			}
			if held := waiter.Memory.Used(); (held == c.wanted) != (c.freed != never) {
				t.Errorf("%s: holds %d", name, held)
			}
		})
	}
}
