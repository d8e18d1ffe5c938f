package pool

import (
	"errors"
	"testing"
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

func TestRoomShrinksAsQueriesArrive(t *testing.T) {
	s := New(1, Fair, NewBudget("server", 1600), nil)
	start := func() *Job {
		j := s.Start(Claim{})
		if err := j.Run(t.Context(), func(task *Task) error { return task.Admit(nil) }); err != nil {
			t.Fatal(err)
		}
		return j
	}
	expect := func(what string, b *Budget, room int64) {
		t.Helper()
		if b.Room() != room {
			t.Errorf("%s has room for %d, want %d", what, b.Room(), room)
		}
	}
	first := start()
	join := first.Memory.Part()
	expect("a lone operator", join, 400)
	if err := join.Elastic("join").Set(400); err != nil || join.Crowded() {
		t.Fatalf("crowded: %v, %v", join.Crowded(), err)
	}
	expect("its query's next operator", first.Memory.Part(), 200)
	second := start()
	expect("a second query", second.Memory.Part(), 200)
	if !join.Crowded() {
		t.Error("the first query keeps more than its share")
	}
	first.Close()
	expect("the query that is left", second.Memory.Part(), 400)
}
