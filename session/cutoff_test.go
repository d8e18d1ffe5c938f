package session_test

import (
	"fmt"
	"strings"
	"testing"

	"skep/session/sessiontest"
)

func TestTheFirstRowsAreThoseOfTheWholeSort(t *testing.T) {
	config := sessiontest.Config(t, "spark.sql.files.maxRecordsPerFile=150")
	config.Exec.BatchRows = 16
	sql := runner(t, sessiontest.Start(t, config))
	expect(t, sql, `CREATE TABLE t AS SELECT id, int(id DIV 40) AS rising, IF(id BETWEEN 700 AND 705, NULL, -id) AS falling, nullif(hash(id) % 50, 7) AS mixed,
		IF(id < 900, NULL, string(id % 77)) AS text, IF(id % 400 = 0, double('NaN'), id % 9 * -0D) AS real, id * 1e20BD AS wide FROM range(1200)`, "",
		"CREATE TABLE u AS SELECT id * 3 AS k, nullif(id % 11, 0) AS v FROM range(-9, 300)", "")
	for seed := range rounds(120) {
		m := newSQLMaker(seed)
		from := m.oneOf("(SELECT *, id AS k, 1 AS v FROM t)", "t "+m.oneOf("", "LEFT", "RIGHT", "FULL")+" JOIN u ON "+m.oneOf("id", "rising", "mixed")+" = k",
			"(SELECT *, mixed AS k, count(*) OVER (PARTITION BY rising) AS v FROM t)", "(SELECT *, 0 AS k, 0 AS v FROM t UNION ALL SELECT *, 1, id FROM t)",
			"(SELECT *, 0 AS k, mixed IN (SELECT k FROM u) AS v FROM t ANTI JOIN u ON id = k)")
		query := fmt.Sprintf("SELECT id, k FROM %s ORDER BY %s %s %s, id, k", from,
			m.oneOf("id", "rising", "falling", "mixed", "text", "real", "wide", "k", "v"), m.oneOf("ASC", "DESC"), m.oneOf("NULLS FIRST", "NULLS LAST"))
		n := 1 + m.IntN(30)
		got, all := sql(fmt.Sprint(query, " LIMIT ", n)), strings.Split(sql(query), "\n")
		if want := strings.Join(all[:min(1+n, len(all))], "\n"); got != want || len(all) < 30 {
			t.Fatalf("seed %d: %s LIMIT %d\ngot  %q\nwant %q", seed, query, n, got, want)
		}
	}
}

func TestTheLatestRowsComeFromTheLatestFiles(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE large PARTITIONED BY (p) AS SELECT id, id DIV 2000 AS p FROM range(100000)", "",
		"SELECT count(id) FROM large", "100000")
	spoil(t, warehouse+"/large/p=1/*") // its footer is cached
	expect(t, sql, "SELECT id FROM large ORDER BY id DESC LIMIT 2", "99999\n99998", "SELECT id FROM large ORDER BY -id LIMIT 2", "FAILED_READ_FILE")
}
