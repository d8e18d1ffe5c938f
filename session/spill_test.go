package session_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"skep/conf"
	"skep/exec/spill"
	"skep/pool"
	"skep/session"
	"skep/session/sessiontest"
)

// sameInEveryMode checks the queries that write makes from each seed.
func sameInEveryMode(t *testing.T, seeds uint64, write func(m *sqlMaker) string) {
	var sessions []*session.Session
	for _, mode := range modes {
		sessions = append(sessions, withRandomTables(t, mode.set))
	}
	for seed := range rounds(seeds) {
		sql := write(newSQLMaker(seed))
		want := sortedRows(t, sessions[0], sql)
		for i, s := range sessions[1:] {
			if got := sortedRows(t, s, sql); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s:\n%s\ngot  %q\nwant %q", seed, modes[i+1].name, sql, got, want)
			}
		}
	}
}

func TestWindowsOverLongPartitions(t *testing.T) {
	sameInEveryMode(t, 120, func(m *sqlMaker) string {
		partition := m.oneOf("", "PARTITION BY a > 1")
		total, tied := partition+" ORDER BY a, b, s, d", partition+" ORDER BY a "+m.oneOf("", "DESC", "NULLS LAST")
		bounds := fmt.Sprintf("BETWEEN %s AND %s", m.oneOf("UNBOUNDED PRECEDING", "9 PRECEDING", "2 PRECEDING"),
			m.oneOf("1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "7 FOLLOWING", "UNBOUNDED FOLLOWING"))
		aggregate := m.oneOf("sum(d)", "count(*)", "max(s)", "avg(b)")
		return "SELECT *, " + strings.Join([]string{
			m.oneOf("rank()", "dense_rank()", "percent_rank()", "cume_dist()") + " OVER (" + tied + ")",
			m.oneOf("row_number()", "ntile(7)", "lag(b, 9)", "lead(s, 5, 'z')", "lead(b, 4) IGNORE NULLS", "lag(d) IGNORE NULLS") + " OVER (" + total + ")",
			m.oneOf(aggregate, "nth_value(s, 3)", "nth_value(b, 2) IGNORE NULLS", "first_value(s)") + " OVER (" + total + " ROWS " + bounds + ")",
			aggregate + " OVER (" + tied + " RANGE " + bounds + ")",
		}, ", ") + " FROM t3"
	})
}

func TestGroupingSetsAndSharedQueries(t *testing.T) {
	sameInEveryMode(t, 60, func(m *sqlMaker) string {
		grouped := fmt.Sprintf("SELECT a, s, sum(b) AS b, %s AS d FROM %s t GROUP BY %s",
			m.oneOf("avg(d)", "min(d)", "count(d)", "sum(d) FILTER (WHERE b > 1)", "count(DISTINCT d)", "sum(a)"), m.relation(1),
			m.oneOf("a, s", "ROLLUP (a, s)", "CUBE (s, a)", "GROUPING SETS (a, s)"))
		return fmt.Sprintf("WITH c AS (%s) SELECT x.a, y.%s FROM c x %s JOIN c y ON x.s <=> y.s WHERE %s AND %s", grouped, m.oneOf("a", "b", "d"),
			m.oneOf("", "LEFT", "FULL"), m.oneOf("x.a = 1", "x.a > 1", "x.a IS NULL", "x.b > 3"), m.oneOf("y.a = 2", "y.a IN (0, 3)", "y.s = 'a'", "true"))
	})
}

func TestGroupsOfClusteredKeys(t *testing.T) {
	sameInEveryMode(t, 24, func(m *sqlMaker) string {
		key := m.oneOf("id div 3", "CAST(-id div 7 AS SMALLINT)", "nullif(id div 5, 100)", "IF(id % 400 = 0, NULL, id div 40)",
			"IF(id % 500 = 499, 2, id div 2)", "date_add(DATE '2020-01-01', CAST(id div 50 AS INT))")
		return fmt.Sprintf("SELECT count(*), sum(hash(*)) FROM (SELECT %s AS a, %s AS k, sum(id), %s FROM range(1500) GROUP BY a, k)",
			m.oneOf("0", "id % 2", "string(id % 3)"), key, m.oneOf("count(*)", "count(DISTINCT id % 4)", "max(id) FILTER (WHERE id % 2 = 0)"))
	})
}

// Some workers' shares of a sum overflow, though no whole sum does.
func TestGroupsThatHardlyRepeat(t *testing.T) {
	sameInEveryMode(t, 16, func(m *sqlMaker) string {
		key := m.oneOf("string(id)", "hash(id) % 4000", "array(nullif(id % 1400, 7))", "CAST(hash(id) AS DECIMAL(38, 15))")
		return fmt.Sprintf("SELECT count(*), sum(hash(*)) FROM (SELECT IF(id %% 500 < 2, NULL, %s) AS k, %s FROM range(1500) GROUP BY k)", key,
			m.oneOf("1", "count(*), max(string(id))", "median(id), count(DISTINCT id % 4)",
				"sum(IF(id % 500 < 2, IF(id < 750, 1, -1) * 4000000000000000000, id))"))
	})
}

func limitedSession(t *testing.T, disk int64) (*session.Session, *spill.Disk) {
	config := sessiontest.Config(t, conf.QueryMemoryLimit+"=12m")
	config.Exec.Disk = spill.NewDisk(t.TempDir(), conf.SpillLimit, disk)
	return sessiontest.Start(t, config).Open("tester"), config.Exec.Disk
}

// Each of these would hold several times the limit. The rows are wide, so that they need not be many.
func TestWhatDoesNotFitSpills(t *testing.T) {
	const rows = "(SELECT id, id % 10 = 0 AS rare, lpad(id, 400, '0') AS text FROM range(60000))"
	s, disk := limitedSession(t, 1<<30)
	for sql, want := range map[string]string{
		"SELECT id FROM (SELECT * FROM $ ORDER BY text DESC) LIMIT 1 OFFSET 50000":                              "9999",
		"SELECT length(text) FROM (SELECT * FROM $ ORDER BY rare) LIMIT 1 OFFSET 59999":                         "400",
		"SELECT count(DISTINCT text), count(*) FROM $":                                                          "60000 | 60000",
		"SELECT count(*), sum(n) FROM (SELECT sum(id) AS n FROM $ GROUP BY if(rare, '', text))":                 "54001 | 1799970000",
		"SELECT count(*), max(length(a.text)) FROM $ a JOIN $ b ON a.text = b.text":                             "60000 | 400",
		"SELECT /*+ BROADCAST(b) */ count(*), count(text) FROM range(3) a LEFT JOIN $ b ON a.id = int(b.rare)":  "60001 | 60000",
		"SELECT count(*) FROM $ WHERE text NOT IN (SELECT text FROM $ WHERE NOT rare)":                          "6000",
		"SELECT max(n), count(text) FROM (SELECT text, sum(id) OVER (PARTITION BY rare ORDER BY id) n FROM $)":  "1620000000 | 60000",
		"WITH c AS (SELECT DISTINCT text FROM $) SELECT count(text) FROM (SELECT * FROM c UNION ALL TABLE c) u": "120000",
	} {
		before := disk.Written()
		if got := sortedRows(t, s, strings.ReplaceAll(sql, "$", rows)); !slices.Equal(got, []string{want}) || disk.Written() == before {
			t.Errorf("%s gave %q after spilling %d bytes, want %s", sql, got, disk.Written()-before, want)
		}
	}
}

// The buffers of all these scans together would pass the server's limit.
func TestWideScansTakeTurns(t *testing.T) {
	config := sessiontest.Config(t)
	config.Memory = pool.NewBudget(conf.MemoryLimit, 48<<20)
	config.Scheduler = pool.New(2, pool.Fair, config.Memory, nil)
	engine := sessiontest.Start(t, config)
	var columns, lengths []string
	for i := range 8 {
		columns = append(columns, fmt.Sprintf("lpad(id, 16, '%d') AS c%[1]d", i))
		lengths = append(lengths, fmt.Sprintf("length(md5(c%d))", i))
	}
	sortedRows(t, engine.Open("tester"), "CREATE TABLE wide USING parquet AS SELECT "+strings.Join(columns, ", ")+" FROM range(80000)")
	var scans []*session.Operation
	for range 8 {
		op, err := engine.Open("tester").Execute(session.Request{SQL: "SELECT sum(" + strings.Join(lengths, " + ") + ") FROM wide"})
		if err != nil {
			t.Fatal(err)
		}
		defer op.Close()
		scans = append(scans, op)
	}
	for _, op := range scans {
		if got, err := fetchAll(t, op); err != nil || !slices.Equal(got, []string{"20480000"}) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestAFailedSpillIsNamed(t *testing.T) {
	const sort = "SELECT lpad(id, 400, '0') FROM range(60000) ORDER BY 1"
	s, _ := limitedSession(t, 1<<20)
	if _, err := output(t, s, sort); err == nil || !strings.Contains(err.Error(), conf.SpillLimit) {
		t.Errorf("a full disk gave %v", err)
	}
	config := sessiontest.Config(t, conf.QueryMemoryLimit+"=12m")
	config.Exec.Disk = spill.NewDisk(os.DevNull, conf.SpillLimit, 1<<30)
	if _, err := output(t, sessiontest.Start(t, config).Open("tester"), sort); err == nil || !strings.Contains(err.Error(), "[SPILL_FAILED]") {
		t.Errorf("a folder that cannot be made gave %v", err)
	}
}
