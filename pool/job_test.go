package pool

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestRulesPlaceUsers(t *testing.T) {
	s := New(1, Fair, plenty(), []Config{
		{Name: "etl", Members: People{Users: []string{"robot"}}},
		{Name: "bi", Members: People{Groups: []string{"analysts"}}, Guests: People{Users: []string{"robot"}}},
		{Name: "open"},
		{Name: "slow", Guests: People{Users: []string{"*"}}},
	})
	robot, analyst, other := Identity{User: "robot"}, Identity{"ann", []string{"analysts"}}, Identity{User: "bo"}
	for _, c := range []struct {
		id           Identity
		chosen, want string
	}{
		{robot, "", "etl"}, {robot, "bi", "bi"}, {robot, "open", "etl"}, {robot, "default", "etl"}, {robot, "slow", "slow"},
		{analyst, "", "bi"}, {analyst, "etl", "bi"},
		{other, "", "default"}, {other, "open", "open"}, {other, "bi", "default"}, {other, "typo", "default"},
	} {
		j := s.Start(Claim{Identity: c.id, Pool: c.chosen})
		if refused := c.chosen != "" && c.chosen != c.want; j.Pool != c.want || (j.Misplaced != nil) != refused {
			t.Errorf("%s choosing %q is in %q (%v), want %q", c.id.User, c.chosen, j.Pool, j.Misplaced, c.want)
		}
	}
}

// admit starts a job, and returns once it runs, queues or is refused.
func admit(ctx context.Context, s *Scheduler, user string) (*Job, <-chan error) {
	j, outcome, settled := s.Start(Claim{Identity: Identity{User: user}}), make(chan error, 1), make(chan bool, 2)
	go func() {
		outcome <- j.Run(ctx, func(t *Task) error { return t.Admit(func() { settled <- true }) })
		settled <- true
	}()
	<-settled
	return j, outcome
}

func TestAdmission(t *testing.T) {
	s := New(1, Fair, plenty(), []Config{{Name: DefaultPool, MaxRunning: 2, MaxQueued: 3}})
	first, _ := admit(t.Context(), s, "ann")
	admit(t.Context(), s, "ann")
	third, thirdOutcome := admit(t.Context(), s, "ann")
	_, boOutcome := admit(t.Context(), s, "bo")
	ctx, cancel := context.WithCancel(t.Context())
	_, canceled := admit(ctx, s, "cy")

	_, outcome := admit(t.Context(), s, "di")
	if e, ok := errors.AsType[*AdmissionError](<-outcome); !ok || e.Waited {
		t.Errorf("a full queue gave %v", e)
	}
	cancel()
	if err := <-canceled; !errors.Is(err, context.Canceled) || s.Pools()[0].Queued != 2 {
		t.Errorf("a cancel in the queue gave %v and left %d", err, s.Pools()[0].Queued)
	}
	first.Close()
	if err := <-boOutcome; err != nil || !third.Queued() {
		t.Errorf("the free place did not go to the user who had none: %v", err)
	}
	s.Configure([]Config{{Name: DefaultPool, MaxRunning: 3, QueueTimeout: time.Millisecond}})
	if err := <-thirdOutcome; err != nil {
		t.Errorf("a raised limit gave %v", err)
	}
	_, outcome = admit(t.Context(), s, "di")
	if e, ok := errors.AsType[*AdmissionError](<-outcome); !ok || !e.Waited {
		t.Errorf("a wait past the timeout gave %v", e)
	}
}

func TestAPoolBoundsItsQueriesMemory(t *testing.T) {
	s := New(1, Fair, plenty(), []Config{{Name: DefaultPool, Memory: 100, QueryMemory: 60}})
	first, second := s.Start(Claim{}).Memory.Account("sort"), s.Start(Claim{}).Memory.Account("sort")
	for i, c := range []struct {
		account *Account
		total   int64
		limit   int64
	}{{first, 61, 60}, {first, 60, 0}, {second, 41, 100}, {second, 40, 0}} {
		e, failed := errors.AsType[*MemoryError](c.account.Set(c.total))
		if failed != (c.limit > 0) || failed && e.Limit != c.limit {
			t.Errorf("step %d gave %v, want the limit %d", i, e, c.limit)
		}
	}
}
