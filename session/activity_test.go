package session_test

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"skep/conf"
	"skep/pool"
	"skep/session"
	"skep/session/sessiontest"
)

func TestPoolsQueueAndQueriesAreKilled(t *testing.T) {
	const endless = "SELECT sum(id % 7) FROM range(1000000000000000)"
	config := sessiontest.Config(t)
	config.Scheduler.Configure([]pool.Config{
		{Name: "etl", MaxRunning: 1, MaxQueued: 1, Members: pool.People{Users: []string{"robot"}}},
		{Name: "brief", TimeLimit: time.Millisecond},
	})
	engine := sessiontest.Start(t, config)
	robot, err := engine.Connect(t.Context(), session.Client{User: "robot"})
	if err != nil {
		t.Fatal(err)
	}
	watcher := engine.Open("ann")
	start := func(s *session.Session, sql string) *session.Operation {
		op, err := s.Execute(session.Request{SQL: sql})
		if err != nil {
			t.Fatal(err)
		}
		return op
	}
	await := func(sql, want string) {
		for !slices.Equal(sortedRows(t, watcher, sql), []string{want}) {
			runtime.Gosched()
		}
	}
	stateOf := func(op *session.Operation) string {
		return fmt.Sprintf("SELECT pool, state FROM system.runtime.queries WHERE query_id = %d", op.ID)
	}
	const load = "SELECT running, queued FROM system.runtime.pools WHERE pool = 'etl'"

	first := start(robot, endless)
	await(load, "1 | 0")
	second := start(robot, "SELECT 1")
	await(stateOf(second), "etl | QUEUED")
	await("SELECT user_name, open_statements FROM SYSTEM.runtime.Sessions", "robot | 2")
	for sql, want := range map[string]string{"SELECT 2": "[SCHEDULER_POOL_FULL]", "SET " + conf.SchedulerPool + "=brief": "may not choose"} {
		if _, err := output(t, robot, sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", sql, err, want)
		}
	}
	sortedRows(t, robot, fmt.Sprint("KILL QUERY ", first.ID)) // it needs no place in the pool
	if state := second.Wait(t.Context()).State; state != session.Finished || first.Status().State != session.Canceled {
		t.Errorf("after the kill, the first is %s and the second %s", first.Status().State, state)
	}
	await(stateOf(first), "etl | CANCELED")
	await(load, "0 | 0")

	hurried := engine.Open("bo")
	if err := hurried.Set(conf.SchedulerPool, "brief"); err != nil {
		t.Fatal(err)
	}
	if state := start(hurried, endless).Wait(t.Context()).State; state != session.TimedOut {
		t.Errorf("a query past its pool's time limit is %s", state)
	}
}

func TestExplainAnalyzeCountsEachOperator(t *testing.T) {
	s, _ := limitedSession(t, 1<<30)
	got := sortedRows(t, s, "EXPLAIN ANALYZE SELECT lpad(id, 400, '0') FROM range(80000) WHERE id % 2 = 0 ORDER BY 1")[0]
	if !regexp.MustCompile(`(?s)Sort .*\(rows 40000, time .*, spilled \d+ KiB\).*Filter .*\(rows 40000,.*Range.*\(rows 80000,`).MatchString(got) {
		t.Error(got)
	}
	got = sortedRows(t, s, "EXPLAIN ANALYZE SELECT 1 + 1")[0]
	if !regexp.MustCompile(`(?s)Project .*\(rows 1,.*Values .*\(rows 1,`).MatchString(got) {
		t.Error(got)
	}
}
