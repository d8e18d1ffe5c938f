package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skep/session"
	"skep/session/sessiontest"
)

// withRandomTables returns a session in which the tables of an sqlMaker exist.
func withRandomTables(t *testing.T, set func(*session.Config)) *session.Session {
	config := sessiontest.Config(t)
	set(&config)
	s := sessiontest.Start(t, config).Open("tester")
	for _, statement := range newSQLMaker(0).tables() {
		sortedRows(t, s, statement)
	}
	return s
}

func sortedRows(t *testing.T, s *session.Session, sql string) []string {
	t.Helper()
	op, err := s.Execute(session.Request{SQL: sql})
	if err != nil {
		t.Fatal(err)
	}
	defer op.Close()
	rows, err := fetchAll(t, op)
	if err != nil {
		t.Fatalf("%s\n%v", sql, err)
	}
	slices.Sort(rows)
	return rows
}

func TestEveryModeGivesTheSameRows(t *testing.T) {
	var sessions []*session.Session
	for _, mode := range modes {
		sessions = append(sessions, withRandomTables(t, mode.set))
	}
	answered := 0
	for seed := range rounds(400) {
		sql := newSQLMaker(seed).query(1 + int(seed%3))
		want := sortedRows(t, sessions[0], sql)
		answered += min(len(want), 1)
		for i, s := range sessions[1:] {
			if got := sortedRows(t, s, sql); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s:\n%s\ngot  %q\nwant %q", seed, modes[i+1].name, sql, got, want)
			}
		}
	}
	if answered < int(rounds(200)) {
		t.Errorf("only %d queries had rows", answered)
	}
}

// The rows where p is true, false and NULL are all rows, each once, however each of the three is planned.
func TestAConditionDividesTheRows(t *testing.T) {
	s := withRandomTables(t, modes[0].set)
	for seed := range rounds(300) {
		m := newSQLMaker(seed)
		all := "SELECT * FROM " + m.relation(int(seed%3)) + " x"
		scope := []string{"x"}
		if seed%2 == 0 {
			all, scope = fmt.Sprintf("%s %s JOIN t2 y ON x.a = y.a", all, m.oneOf("", "LEFT", "RIGHT", "FULL")), append(scope, "y")
		}
		p := m.condition(scope, 2)
		var parts []string
		for _, where := range []string{"%s", "NOT (%s)", "CASE WHEN %[1]s THEN false WHEN NOT (%[1]s) THEN false ELSE true END"} {
			parts = append(parts, sortedRows(t, s, all+" WHERE "+fmt.Sprintf(where, p))...)
		}
		if slices.Sort(parts); !slices.Equal(parts, sortedRows(t, s, all)) {
			t.Fatalf("seed %d: %s\ndoes not divide %s", seed, p, all)
		}
	}
}

// Each pair computes one thing in two ways, on enough rows for the parallel paths: partitioned groups, sample sort, frame trees.
func TestLargeInputsAgreeWithArithmetic(t *testing.T) {
	s := sessiontest.Start(t, sessiontest.Config(t)).Open("tester")
	sortedRows(t, s, "CREATE TABLE spread USING parquet AS SELECT xxhash64(id % 90000) AS k FROM range(120000)")
	const shuffled = "(SELECT id * 7919 % 100000 AS n FROM range(100000))"
	for _, pair := range [][2]string{
		{"SELECT count(*), sum(k), max(c), min(c) FROM (SELECT n % 50000 AS k, count(*) AS c FROM " + shuffled + " GROUP BY 1)", "SELECT 50000, 1249975000, 2, 2"},
		{"SELECT count(DISTINCT concat('k', n % 40000)), count(DISTINCT n % 7) FROM " + shuffled, "SELECT 40000, 7"},
		{"SELECT collect_list(n) = sequence(99999L, 0L) FROM (SELECT n FROM " + shuffled + " ORDER BY n DESC)", "SELECT true"},
		{"SELECT * FROM " + shuffled + " ORDER BY string(n) LIMIT 2 OFFSET 99998", "VALUES 99998, 99999"},
		{"SELECT * FROM range(1000000) LIMIT 2 OFFSET 700000", "VALUES 700000, 700001"},
		{"SELECT count(a.n), count(b.id), count(*) FROM " + shuffled + " a FULL JOIN range(50000, 130000) b ON string(a.n) = string(b.id)", "SELECT 100000, 80000, 130000"},
		{"SELECT count(*) FROM spread JOIN (SELECT xxhash64(n) AS k FROM " + shuffled + " WHERE n % 3 = 0) USING (k)", "SELECT 40000"},
		{"SELECT count(*) FROM range(90000) WHERE id NOT IN (SELECT n * 3 FROM " + shuffled + ")", "SELECT 60000"},
		{"SELECT count(*) FROM (SELECT n, sum(n) OVER (ORDER BY n ROWS BETWEEN 700 PRECEDING AND CURRENT ROW) AS s FROM " + shuffled + ") WHERE s = 701 * (n - 350)", "SELECT 99300"},
		{"SELECT count(*) FROM (SELECT n, count(*) OVER (PARTITION BY n % 10 ORDER BY n) AS c FROM " + shuffled + ") WHERE c = n DIV 10 + 1", "SELECT 100000"},
		{"SELECT count(*) FROM (SELECT n, rank() OVER (PARTITION BY n < 9 ORDER BY n DIV 3 DESC) AS r FROM " + shuffled + ") WHERE r = 99998 - n DIV 3 * 3", "SELECT 99990"},
		{"SELECT median(n - 50000), percentile_disc(0.25) WITHIN GROUP (ORDER BY -double(n) DESC), mode(n DIV 30000, true) FROM " + shuffled, "SELECT -0.5D, -24999D, 0"},
		{"SELECT percentile(id * 7919 % 300001 DIV 3, array(0.1, 0.75)), median(least(id, 7)) FROM range(300001)", "SELECT array(10000D, 75000D), 7D"},
		{"SELECT approx_count_distinct(n % 999), collect_set(2 - n % 4) FROM " + shuffled, "SELECT 999, array(-1, 0, 1, 2)"},
		{"SELECT count(*) FROM " + shuffled + " JOIN range(0, 100000, 5) ON n BETWEEN id AND id + 6", "SELECT 139998"},
	} {
		if got, want := sortedRows(t, s, pair[0]), sortedRows(t, s, pair[1]); !slices.Equal(got, want) {
			t.Errorf("%s\ngot %q, want %q", pair[0], got, want)
		}
	}
}

func repeated(n int, separator string, part func(i int) string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, separator)
}

func TestStatementsAsLargeAsToolsSend(t *testing.T) {
	s := sessiontest.Start(t, sessiontest.Config(t)).Open("tester")
	format := func(format string) func(int) string { return func(i int) string { return fmt.Sprintf(format, i) } }
	for _, c := range []struct{ name, sql, want string }{
		{"5 MB", "SELECT length('" + strings.Repeat("x", 5<<20) + "')", "5242880"},
		{"long IN list", "SELECT count(*) FROM range(0, 200000, 2) WHERE id IN (" + repeated(100000, ",", format("%d")) + ")", "50000"},
		{"many ORs", "SELECT count(*) FROM range(5000) WHERE " + repeated(2000, " OR ", format("(id = %d AND id > 9)")), "1990"},
		{"many branches", "SELECT sum(n) FROM (" + repeated(1000, " UNION ALL ", format("SELECT %d AS n")) + ") WHERE n > 0", "499500"},
		{"many columns", "SELECT max(c4999 - c1) FROM (SELECT DISTINCT * FROM (SELECT " + repeated(5000, ",", format("id + %d AS c%[1]d")) + " FROM range(3)))", "4998"},
		{"many aggregates", "SELECT s1999 FROM (SELECT " + repeated(2000, ",", format("sum(id + %d) AS s%[1]d")) + " FROM range(2))", "3999"},
		{"many rows", "SELECT count(*) FROM VALUES " + repeated(50000, ",", format("(%d, 'x')")), "50000"},
		{"many joins", "SELECT count(*) FROM range(3) t " + repeated(80, " ", format("JOIN range(3) t%d ON t.id = t%[1]d.id")), "3"},
		{"a chain of CTEs", "WITH c0 AS (SELECT 1L AS n), " + repeated(40, ",", func(i int) string {
			return fmt.Sprintf("c%d AS (SELECT x.n + y.n AS n FROM c%d x, c%[2]d y)", i+1, i)
		}) + " SELECT n FROM c40 WHERE n > 0", "1099511627776"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := sortedRows(t, s, c.sql); !slices.Equal(got, []string{c.want}) {
				t.Errorf("got %q, want %s", got, c.want)
			}
		})
	}
}

// rounds is fewer under -short, which is for the race detector: that is ten times as slow.
func rounds(n uint64) uint64 {
	if testing.Short() {
		return n / 10
	}
	return n
}
