package session_test

import (
	"fmt"
	"slices"
	"testing"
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
			AND low <=> array_min(items) AND high <=> array_max(items) AND real <=> double(total)) FROM (SELECT sum(item) OVER w AS total, count(item) OVER w AS n,
			min(item) OVER w AS low, max(item) OVER w AS high, sum(double(item)) OVER w AS real, collect_list(item) OVER w AS items
			FROM t WHERE id < 400 WINDOW w AS (%s ORDER BY %s %s))`, m.oneOf("", "PARTITION BY flag", "PARTITION BY id DIV 30"), m.oneOf("id", "rising DESC", "item"), frame)
		if got, want := sortedRows(t, s, query), sortedRows(t, s, "SELECT 400, 400"); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s\ngot %q", seed, query, got)
		}
	}
}
