package session_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"skep/conf"
	"skep/pool"
	"skep/session"
	"skep/session/sessiontest"
	"skep/sql/sqlerr"
)

const (
	endless    = "SELECT sum(id % 7) FROM range(1000000000000000)"
	bottomless = "SELECT id FROM range(1000000000000000)"
)

func open(t *testing.T, settings ...string) *session.Session {
	return sessiontest.Start(t, sessiontest.Config(t, settings...)).Open("tester")
}

func start(t *testing.T, s *session.Session, req session.Request) *session.Operation {
	t.Helper()
	op, err := s.Execute(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(op.Close)
	return op
}

func rowsOf(t *testing.T, s *session.Session, sql string) string {
	t.Helper()
	rows, err := fetchAll(t, start(t, s, session.Request{SQL: sql}))
	if err != nil {
		t.Errorf("%s: %v", sql, err)
	}
	return strings.Join(rows, ", ")
}

// The engine's Close, at each test's end, returns only if the work has really stopped.
func TestCancelAndTimeout(t *testing.T) {
	s := open(t)
	canceled := start(t, s, session.Request{SQL: endless})
	canceled.Cancel()
	byRequest := start(t, s, session.Request{SQL: endless, Timeout: 10 * time.Millisecond})
	bySetting := start(t, s, session.Request{SQL: endless, Timeout: time.Hour, Overlay: map[string]string{conf.QueryTimeout: "10ms"}})
	finished := start(t, s, session.Request{SQL: "SET a"})
	finished.Wait(t.Context())
	finished.Cancel()
	for op, want := range map[*session.Operation]session.State{
		canceled: session.Canceled, byRequest: session.TimedOut, bySetting: session.TimedOut, finished: session.Finished,
	} {
		if _, err := fetchAll(t, op); op.Status().State != want || (err == nil) != (want == session.Finished) {
			t.Errorf("the state is %s and a fetch gives %v, want %s", op.Status().State, err, want)
		}
	}
}

func TestAWaitingQueryHoldsNoWorkerAndLittleMemory(t *testing.T) {
	config := sessiontest.Config(t, conf.ResultBuffer+"=64k")
	config.Scheduler = pool.New(1, pool.FIFO, config.Memory, nil)
	s := sessiontest.Start(t, config).Open("tester")
	op := start(t, s, session.Request{SQL: bottomless})
	if state := op.Wait(t.Context()).State; state != session.Finished {
		t.Fatalf("a full buffer left the state %s", state)
	}
	for next := 0; next < 200000; {
		rows, err := fetch(t, op, session.Next, 3000)
		if err != nil || len(rows) == 0 || rows[0] != strconv.Itoa(next) {
			t.Fatalf("at row %d got %d rows and %v", next, len(rows), err)
		}
		next += len(rows)
	}
	if got := rowsOf(t, s, "SELECT 1"); got != "1" || config.Memory.Used() > 1<<20 {
		t.Errorf("beside it a query gave %s, with %d bytes charged", got, config.Memory.Used())
	}
}

func TestALateErrorFailsTheFetchForGood(t *testing.T) {
	op := start(t, open(t, conf.ResultBuffer+"=16k"), session.Request{SQL: "SELECT 1 DIV (500000 - id) FROM range(600000)"})
	if state := op.Wait(t.Context()).State; state != session.Finished {
		t.Fatalf("the state is %s before any fetch", state)
	}
	for range 2 {
		if _, err := fetchAll(t, op); !sqlerr.DivideByZero.Has(err) || op.Status().State != session.Failed {
			t.Errorf("the fetch gave %v in the state %s", err, op.Status().State)
		}
	}
}

func TestScrolling(t *testing.T) {
	op := start(t, open(t), session.Request{SQL: "SELECT id FROM range(10)"})
	op.Wait(t.Context())
	for _, step := range []struct {
		from  session.Direction
		limit int64
		want  string
	}{
		{session.First, 4, "0123"}, {session.Next, 4, "4567"}, {session.Prior, 3, "123"}, {session.Next, 0, ""},
		{session.Next, 99, "456789"}, {session.Next, 1, ""}, {session.Prior, 99, "0123456789"}, {session.First, -1, ""},
	} {
		if rows, err := fetch(t, op, step.from, step.limit); strings.Join(rows, "") != step.want {
			t.Errorf("%+v gave %v (%v)", step, rows, err)
		}
	}
}

func TestAQueryPastItsBudgetFailsAlone(t *testing.T) {
	s := open(t, conf.QueryMemoryLimit+"=4m")
	_, err := fetchAll(t, start(t, s, session.Request{SQL: "SELECT id, count(*) FROM range(10000000) GROUP BY id"}))
	if !sqlerr.UnableToAcquireMemory.Has(err) || !strings.Contains(err.Error(), conf.QueryMemoryLimit) {
		t.Errorf("got %v", err)
	}
	if got := rowsOf(t, s, "SELECT count(*) FROM range(5)"); got != "5" {
		t.Errorf("the next query gave %s", got)
	}
}

func TestAPanicFailsItsStatementAlone(t *testing.T) {
	op, err := open(t).Browse(func(*session.Browser) (*session.Rows, error) { panic("expected by the test") })
	if err != nil || !sqlerr.InternalError.Has(op.Wait(t.Context()).Failure()) {
		t.Errorf("got %v, %v", err, op.Status())
	}
}

func TestDrainWaitsForUnfetchedRows(t *testing.T) {
	engine := sessiontest.Start(t, sessiontest.Config(t))
	s := engine.Open("tester")
	op := start(t, s, session.Request{SQL: "SELECT 1"})
	op.Wait(t.Context())
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if engine.Drain(ctx); ctx.Err() == nil {
		t.Error("the drain ended with a row unfetched")
	}
	if _, err := s.Execute(session.Request{SQL: "SELECT 2"}); !errors.Is(err, session.ErrStopping) {
		t.Errorf("a new statement gave %v", err)
	}
	if rows, err := fetchAll(t, op); !slices.Equal(rows, []string{"1"}) {
		t.Errorf("fetched %v (%v)", rows, err)
	}
	engine.Drain(t.Context())
}

func TestSecretsStayHidden(t *testing.T) {
	s := open(t, conf.MetastoreURL+"=postgres://u:swordfish@localhost/db")
	for _, sql := range []string{"SET", "SET -v", "SET " + conf.MetastoreURL, "SELECT '${" + conf.MetastoreURL + "}'"} {
		if got := rowsOf(t, s, sql); strings.Contains(got, "swordfish") || !strings.Contains(got, conf.Redacted) {
			t.Errorf("%s shows %s", sql, got)
		}
	}
}

func TestACanceledWriteLeavesNothing(t *testing.T) {
	config := sessiontest.Config(t)
	t.Run("write", func(t *testing.T) {
		s := sessiontest.Start(t, config).Open("tester")
		op := start(t, s, session.Request{SQL: "CREATE TABLE t AS " + bottomless, Timeout: 30 * time.Millisecond})
		if state := op.Wait(t.Context()).State; state != session.TimedOut || rowsOf(t, s, "SHOW TABLES") != "" {
			t.Errorf("the state is %s, or the table exists", state)
		}
	})
	warehouse := config.Settings.Get(conf.WarehouseDir)
	if err := filepath.WalkDir(warehouse, func(path string, _ fs.DirEntry, err error) error {
		if path != warehouse {
			t.Errorf("%s was left", path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestReadersSeeWholeOverwrites(t *testing.T) {
	engine := sessiontest.Start(t, sessiontest.Config(t))
	rowsOf(t, engine.Open("tester"), "CREATE TABLE t PARTITIONED BY (p) AS SELECT 0 AS v, id % 3 AS p FROM range(30)")
	var work sync.WaitGroup
	for writer := range 2 {
		work.Go(func() {
			for i := range 8 {
				rowsOf(t, engine.Open("tester"), fmt.Sprintf("INSERT OVERWRITE t SELECT %d, id %% 3 + %d FROM range(30)", 10*i+writer, i))
			}
		})
		work.Go(func() {
			for range 40 {
				if got := rowsOf(t, engine.Open("tester"), "SELECT count(*), max(v) - min(v) FROM t"); got != "30 | 0" {
					t.Errorf("a reader saw %s", got)
				}
			}
		})
	}
	work.Wait()
}

// A rename that failed after its commit would leave the table unreadable, so these must fail before.
func TestAWriteThatCannotBePublishedChangesNothing(t *testing.T) {
	s, root, elsewhere := open(t), t.TempDir(), t.TempDir()
	rowsOf(t, s, fmt.Sprintf("CREATE TABLE t PARTITIONED BY (p) LOCATION '%s' AS SELECT 1 AS v, 'a' AS p", root))
	rowsOf(t, s, fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s' USING parquet SELECT 2 AS v", elsewhere))
	if err := os.Symlink(elsewhere, filepath.Join(root, "p=link")); err != nil {
		t.Fatal(err)
	}
	rowsOf(t, s, "MSCK REPAIR TABLE t")
	files, _ := filepath.Glob(filepath.Join(elsewhere, "*.parquet"))
	rowsOf(t, s, fmt.Sprintf("CREATE TEMP VIEW one USING parquet OPTIONS (path '%s')", files[0]))
	for sql, want := range map[string]string{
		"INSERT INTO t VALUES (3, 'b'), (4, repeat('x', 300))": "too long",
		"INSERT OVERWRITE t VALUES (3, 'b')":                   "is a link",
		"INSERT INTO one VALUES (3)":                           "is a file",
	} {
		if _, err := fetchAll(t, start(t, s, session.Request{SQL: sql})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", sql, err, want)
		}
	}
	folders, _ := filepath.Glob(filepath.Join(root, "p=*"))
	if got := rowsOf(t, s, "SELECT * FROM t ORDER BY v"); got != "1 | a, 2 | link" || len(folders) != 2 {
		t.Errorf("the table has %s, in %v", got, folders)
	}
}

func TestFilesHoldAtMostTheirRows(t *testing.T) {
	s, root := open(t, conf.MaxFileRecords+"=7"), t.TempDir()
	// There are more partitions than a worker keeps files open for.
	rowsOf(t, s, fmt.Sprintf("CREATE TABLE t PARTITIONED BY (p) LOCATION '%s' AS SELECT id, IF(id < 20, -1, id) AS p FROM range(230) ORDER BY id", root))
	files, _ := filepath.Glob(filepath.Join(root, "p=-1", "*.parquet"))
	if got := rowsOf(t, s, "SELECT count(*), sum(id), count(DISTINCT p) FROM t"); got != "230 | 26335 | 211" || len(files) != 3 {
		t.Errorf("the table has %s, and 20 rows made the files %v", got, files)
	}
}
