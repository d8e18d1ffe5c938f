package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skep/session/sessiontest"
)

// startOrdered makes tables of many small files, whose columns rise, fall and repeat.
func startOrdered(t *testing.T) func(string) string {
	t.Helper()
	config := sessiontest.Config(t, "spark.sql.files.maxRecordsPerFile=150")
	config.Exec.BatchRows = 16
	sql := runner(t, sessiontest.Start(t, config))
	expect(t, sql, `CREATE TABLE t AS SELECT id, int(id DIV 40) AS rising, IF(id BETWEEN 700 AND 705, NULL, -id) AS falling, nullif(hash(id) % 50, 7) AS mixed,
		IF(id < 900, NULL, string(id % 77)) AS text, IF(id % 400 = 0, double('NaN'), id % 9 * -0D) AS real, id * 1e20BD AS wide,
		CAST(id DIV 200 / 10 AS DECIMAL(5, 1)) AS price, 9223372036854775807 - id DIV 500 AS top FROM range(1200)`, "",
		"CREATE TABLE u AS SELECT id * 3 AS k, nullif(id % 11, 0) AS v FROM range(-9, 300)", "")
	return sql
}

func TestTheFirstRowsAreThoseOfTheWholeSort(t *testing.T) {
	sql := startOrdered(t)
	for seed := range rounds(160) {
		m := newSQLMaker(seed)
		from := m.oneOf("(SELECT *, id AS k, 1 AS v FROM t)", "t "+m.oneOf("", "LEFT", "RIGHT", "FULL")+" JOIN u ON "+m.oneOf("id", "rising", "mixed")+" = k",
			"(SELECT *, mixed AS k, count(*) OVER (PARTITION BY rising) AS v FROM t)", "(SELECT *, 0 AS k, 0 AS v FROM t UNION ALL SELECT *, 1, id FROM t)",
			"(SELECT *, 0 AS k, mixed IN (SELECT k FROM u) AS v FROM t ANTI JOIN u ON id = k)")
		key := m.oneOf("id", "rising", "falling", "mixed", "text", "real", "wide", "price", "top", "k", "v")
		order := fmt.Sprintf("FROM %s ORDER BY %s %s %s", from, key, m.oneOf("ASC", "DESC"), m.oneOf("NULLS FIRST", "NULLS LAST"))
		query := "SELECT id, k " + order + ", id, k"
		if key != "real" && m.IntN(2) == 0 { // whose zeros tie, but show their signs
			query = "SELECT " + key + " " + order
		}
		n := 1 + m.IntN(30)
		got, all := sql(fmt.Sprint(query, " LIMIT ", n)), strings.Split(sql(query), "\n")
		if want := strings.Join(all[:min(1+n, len(all))], "\n"); got != want || len(all) < 30 {
			t.Fatalf("seed %d: %s LIMIT %d\ngot  %q\nwant %q", seed, query, n, got, want)
		}
	}
}

func TestPagesOfTiedRowsAreThoseOfOneOrder(t *testing.T) {
	sql := startOrdered(t)
	for _, order := range []string{"rising", "mixed DESC", "text", "id % 3", "price DESC, id % 2"} {
		var pages []string
		for offset := 0; offset < 1200; offset += 50 {
			pages = append(pages, strings.Split(sql(fmt.Sprintf("SELECT id FROM t ORDER BY %s LIMIT 50 OFFSET %d", order, offset)), "\n")[1:]...)
		}
		if slices.Sort(pages); len(slices.Compact(pages)) != 1200 {
			t.Errorf("the pages by %s miss some rows", order)
		}
	}
}

func TestExtremesAndRanksAreThoseOfAllRows(t *testing.T) {
	sql := startOrdered(t)
	for seed := range rounds(60) {
		m := newSQLMaker(seed)
		column := func() string { return m.oneOf("id", "rising", "falling", "mixed", "text", "wide", "price", "top") }
		var calls []string
		for i := range 1 + m.IntN(5) {
			calls = append(calls, fmt.Sprintf("%s(%s) AS c%d", m.oneOf("min", "max", "min", "max", "count"), column(), i))
		}
		extremes := "SELECT " + strings.Join(calls, ", ") + m.oneOf("", ", count(*)") + " FROM %s" + m.oneOf("", "", " WHERE mixed > 40", " WHERE id < 0")
		ranks := fmt.Sprintf("SELECT id, r FROM (SELECT id, rank() OVER (PARTITION BY %s ORDER BY %s %s) AS r FROM %%s) WHERE r < 3 ORDER BY id",
			m.oneOf("mixed", "rising"), column(), m.oneOf("ASC", "DESC"))
		for _, query := range []string{extremes, ranks} {
			// A LIMIT hides the table's statistics from what lies above it.
			got, want := sql(fmt.Sprintf(query, "t")), sql(fmt.Sprintf(query, "(SELECT * FROM t LIMIT 9999)"))
			if got != want || !strings.Contains(want, "\n") {
				t.Fatalf("seed %d: %s\ngot  %q\nwant %q", seed, query, got, want)
			}
		}
	}
}

func TestTheLatestRowsComeFromTheLatestFiles(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE large PARTITIONED BY (p) AS SELECT id, id DIV 2000 AS p FROM range(100000)", "",
		"SELECT count(id) FROM large", "100000")
	spoil(t, warehouse+"/large/p=1/*") // its footer is cached
	expect(t, sql, "SELECT id FROM large ORDER BY id DESC LIMIT 2", "99999\n99998", "SELECT id FROM large ORDER BY -id LIMIT 2", "FAILED_READ_FILE",
		"SELECT max(id), count(*) FROM large", "99999 | 100000")
}
