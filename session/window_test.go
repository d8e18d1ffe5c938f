package session_test

import (
	"fmt"
	"slices"
	"testing"

	"skep/pool"
	"skep/session/sessiontest"
)

// Behind a volatile term, a limit on a rank is applied only afterwards.
func TestTopRanksAreThoseOfTheWholeWindow(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(150) {
		m := newSQLMaker(seed)
		over := fmt.Sprintf("%s ORDER BY %s %s %s %s", m.oneOf("", "PARTITION BY label", "PARTITION BY day, flag", "PARTITION BY id DIV 2"),
			m.oneOf("id", "day", "rising", "huge", "late", "leap", "leap * 1e9BD", "label", "concat('a long prefix', item)", "item / -7", "array(item)"),
			m.oneOf("ASC", "DESC"), m.oneOf("NULLS FIRST", "NULLS LAST"), m.oneOf("", ", item"))
		query := fmt.Sprintf("SELECT * FROM (SELECT id, %s() OVER w AS a, %s OVER w AS b FROM t WINDOW w AS (%s)) WHERE a %s %d",
			m.oneOf("row_number", "rank", "dense_rank"), m.oneOf("row_number()", "rank()", "dense_rank()", "cume_dist()"), over,
			m.oneOf("<=", "<", "=", "BETWEEN 2 AND", "<= 40 AND b <"), 1+m.IntN(9))
		if !slices.Equal(sortedRows(t, s, query), sortedRows(t, s, query+" AND rand() >= 0")) {
			t.Fatalf("seed %d: %s", seed, query)
		}
	}
}

// With a sort key, the same frame is computed over sorted rows.
func TestTotalsOfPartitionsAreThoseOfASort(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(30) {
		m := newSQLMaker(seed)
		query := fmt.Sprintf("SELECT id, %s OVER w, count(late) OVER w FROM (TABLE t UNION ALL TABLE t) WINDOW w AS (%s",
			m.oneOf("sum(leap)", "avg(item)", "min(label)", "max(day)", "count(*)"),
			m.oneOf("", "PARTITION BY label", "PARTITION BY day, flag", "PARTITION BY id DIV 2", "PARTITION BY item * IF(flag, 0D, -0D)"))
		if !slices.Equal(sortedRows(t, s, query+")"), sortedRows(t, s, query+" ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)")) {
			t.Fatalf("seed %d: %s)", seed, query)
		}
	}
}

func TestMovingAggregatesAreThoseOfTheFramesValues(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(80) {
		m := newSQLMaker(seed)
		frame := m.oneOf("ROWS", "RANGE") + " BETWEEN " + []string{"UNBOUNDED", "90", "UNBOUNDED", "9"}[seed%4] +
			" PRECEDING AND " + m.oneOf("3 PRECEDING", "CURRENT ROW", "12 FOLLOWING", "UNBOUNDED FOLLOWING")
		query := fmt.Sprintf(`SELECT count(*), count_if(total <=> aggregate(items, NULL::BIGINT, (a, x) -> nvl(a, 0) + x) AND n = size(items)
			AND low <=> array_min(items) AND high <=> array_max(items) AND real <=> double(total) AND kinds = size(array_distinct(items)))
			FROM (SELECT approx_count_distinct(item) OVER w AS kinds, sum(item) OVER w AS total, count(item) OVER w AS n,
			min(item) OVER w AS low, max(item) OVER w AS high, sum(double(item)) OVER w AS real, collect_list(item) OVER w AS items
			FROM t WHERE id < 400 WINDOW w AS (%s ORDER BY %s %s))`, m.oneOf("", "PARTITION BY flag", "PARTITION BY id DIV 30"), m.oneOf("id", "rising DESC", "item"), frame)
		if got, want := sortedRows(t, s, query), sortedRows(t, s, "SELECT 400, 400"); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s\ngot %q", seed, query, got)
		}
	}
}

// A function that looks at the whole partition keeps the others from being computed in pieces.
func TestPiecesOfAPartitionGiveTheValuesOfTheWhole(t *testing.T) {
	config := sessiontest.Config(t)
	config.Scheduler, config.Exec.BatchRows = pool.New(3, pool.Fair, config.Memory, nil), 4
	s := sessiontest.Start(t, config).Open("tester")
	sortedRows(t, s, `CREATE TABLE t AS SELECT id, nullif(pmod(hash(id), 50), 7) AS n, string(nullif(id % 9, 0)) AS text, id DIV 300 AS few,
		IF(id % 5 = 0, id DIV 20, -1) AS skewed FROM range(1500)`)
	for seed := range rounds(120) {
		m := newSQLMaker(seed)
		call, order := m.oneOf("row_number()", "ntile(7)", "lag(text)", "lead(n, 5, -1)", "lag(id, -2)", "lag(array(n), 31)", "lag(n) IGNORE NULLS"), "n DESC, id"
		frame := ""
		switch aggregate := m.oneOf("sum(n)", "count(text)", "min(n)", "avg(n * 1.5)", "max(text)"); seed % 4 {
		case 0:
			call, order = m.oneOf("rank()", "dense_rank()", "percent_rank()", "cume_dist()", aggregate), m.oneOf("n", "text DESC", "few", "id")
		case 1, 2:
			call, frame = aggregate, "ROWS BETWEEN "+m.oneOf("UNBOUNDED", "UNBOUNDED", "30", "3")+" PRECEDING AND "+m.oneOf("CURRENT ROW", "2 PRECEDING", "9 FOLLOWING")
		}
		over := m.oneOf("", "PARTITION BY few", "PARTITION BY skewed") + " ORDER BY " + order
		query := fmt.Sprintf("SELECT id, a, b FROM (SELECT id, %[1]s OVER (%[2]s %[3]s) AS a, dense_rank() OVER (%[2]s) AS b, %%s OVER (%[2]s) AS c FROM t) WHERE c >= 0", call, over, frame)
		if !slices.Equal(sortedRows(t, s, fmt.Sprintf(query, "lag(id, 3, 0)")), sortedRows(t, s, fmt.Sprintf(query, "nth_value(id, 1)"))) {
			t.Fatalf("seed %d: %s", seed, query)
		}
	}
}
