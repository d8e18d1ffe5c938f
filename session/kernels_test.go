package session_test

import (
	"fmt"
	"testing"

	"skep/pool"
	"skep/session/sessiontest"
)

// BenchmarkKernels times one kernel or operator at a time, on one worker, over a Parquet table.
func BenchmarkKernels(b *testing.B) {
	const rows = 1 << 20
	config := sessiontest.Config(b)
	config.Scheduler = pool.New(1, pool.Fair, config.Memory, nil)
	s := sessiontest.Start(b, config).Open("tester")
	run := func(b *testing.B, sql string) {
		if _, err := output(b, s, sql); err != nil {
			b.Fatal(err)
		}
	}
	run(b, fmt.Sprintf(`CREATE TABLE t USING parquet AS SELECT id, xxhash64(id) AS sparse, concat('kind', id %% 7) AS kind,
		md5(string(id)) AS text, CAST(pmod(hash(id), 100000) / 100 AS DECIMAL(12, 2)) AS price FROM range(%d)`, rows))
	for _, kernel := range []struct{ name, sql string }{
		{"scan/plain", "SELECT max(sparse) FROM t"},
		{"scan/text", "SELECT max(length(text)) FROM t"},
		{"filter/dictionary", "SELECT count(*) FROM t WHERE kind = 'kind3'"},
		{"filter/like", "SELECT count(*) FROM t WHERE text LIKE '%ab%c%'"},
		{"decimal/multiply", "SELECT sum(price * (1 - price)) FROM t"},
		{"decimal/divide", "SELECT sum(price / (1 + price)) FROM t"},
		{"group/few", "SELECT kind, sum(price) FROM t GROUP BY kind"},
		{"group/many", "SELECT count(DISTINCT sparse) FROM t"},
		{"group/sets", "SELECT count(DISTINCT id % 100) FROM t GROUP BY ROLLUP (kind, id % 10)"},
		{"group/median", "SELECT kind, median(price) FROM t GROUP BY kind"},
		{"join/dense", "SELECT sum(b.price) FROM t a JOIN t b USING (id)"},
		{"join/sparse", "SELECT sum(b.price) FROM t a JOIN t b USING (sparse)"},
		{"join/text", "SELECT sum(b.price) FROM t a JOIN t b USING (text)"},
		{"join/band", "SELECT sum(b.price) FROM t a JOIN t b ON a.id BETWEEN b.id AND b.id + 1"},
		{"sort/top", "SELECT id FROM t ORDER BY sparse LIMIT 10"},
		{"window/rank", "SELECT max(n) FROM (SELECT rank() OVER (PARTITION BY kind ORDER BY price) AS n FROM t)"},
		{"window/top", "SELECT count(*) FROM (SELECT rank() OVER (PARTITION BY kind ORDER BY price) AS n FROM t) WHERE n <= 10"},
		{"window/total", "SELECT max(price / n) FROM (SELECT price, sum(price) OVER (PARTITION BY kind) AS n FROM t)"},
		{"window/moving", "SELECT max(n) FROM (SELECT sum(price) OVER (ORDER BY id ROWS 30 PRECEDING) AS n FROM t)"},
	} {
		b.Run(kernel.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run(b, kernel.sql)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
