package session_test

import (
	"testing"

	"skep/pool"
	"skep/session"
	"skep/session/sessiontest"
)

// Each table is one row group, which several workers can share only by taking parts of it from each other.
func TestWorkersShareARowGroup(t *testing.T) {
	const rows = `SELECT id, concat('k', id % 7) AS kind, IF(id % 11 = 0, NULL, md5(string(id))) AS text, array(id, id % 3) AS list FROM range(3000) ORDER BY id`
	setups := map[string][]string{
		"parquet":     {"CREATE TABLE t USING parquet AS " + rows},
		"partitioned": {"CREATE TABLE t USING parquet PARTITIONED BY (day) AS SELECT *, 1 AS day FROM (" + rows + ") ORDER BY id"},
	}
	queries := []string{
		"SELECT id, kind, text FROM t",
		"SELECT id, list FROM t WHERE id % 97 = 0",
		"SELECT id, _metadata.row_index FROM t WHERE kind = 'k3' LIMIT 20 OFFSET 300",
		"SELECT kind, count(text), sum(id), max(text) FROM t GROUP BY kind ORDER BY kind",
		"SELECT id DIV 4 AS four, count(DISTINCT kind) FROM t GROUP BY four ORDER BY four",
		"SELECT id * 7 % 211 AS close, count(*), max(text), first(id), sum(id / 4) FROM t GROUP BY close ORDER BY close",
		"SELECT a.id, b.text FROM t a JOIN t b ON a.id = b.id * 5 ORDER BY a.id",
		"SELECT id, row_number() OVER (ORDER BY kind), rank() OVER (PARTITION BY id < 200 ORDER BY text) FROM t ORDER BY id",
		"SELECT id, text, row_number() OVER (ORDER BY (SELECT NULL)) FROM t WHERE kind <> 'k2'",
		"SELECT id, row_number() OVER (ORDER BY monotonically_increasing_id()) FROM t ORDER BY id",
		"SELECT id, monotonically_increasing_id(), randstr(3, 5) FROM t",
		"SELECT sum(id), count(*) FROM t WHERE rand(42) < 0.8",
		"SELECT sum(id * r) FROM (SELECT id, int(rand(1) * 100) AS r FROM t)",
		"SELECT id FROM t ORDER BY randn(3) LIMIT 5",
		"SELECT id FROM t ORDER BY rand(3)",
		"SELECT sum(id) FROM t TABLESAMPLE (10 PERCENT) REPEATABLE (7)",
		// A batch of these is shared, since each of its rows meets many.
		"SELECT /*+ BROADCAST(b) */ a.id, a.text, a.list, b.id FROM (SELECT * FROM t WHERE id < 40 ORDER BY id) a JOIN range(60) b ON (a.id + b.id) % 9 = 0",
		"SELECT /*+ BROADCAST(b) */ a.id, b.id FROM range(50) a, range(60) b LIMIT 30 OFFSET 2000",
		"SELECT /*+ BROADCAST(t) */ a.id, count(text), max(text) FROM range(30) a FULL JOIN t ON a.id = t.id % 9 + 25 GROUP BY 1 ORDER BY 1",
		"SELECT a.id FROM range(60) a WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.id * 7 + 1 > a.id * a.id AND t.id * 7 < a.id * a.id + 2)",
	}
	for name, setup := range setups {
		var sessions []*session.Session
		for _, workers := range []int{1, 5} {
			config := sessiontest.Config(t)
			config.Scheduler, config.Exec.BatchRows = pool.New(workers, pool.Fair, config.Memory, nil), 8
			s := sessiontest.Start(t, config).Open("tester")
			for _, sql := range setup {
				rowsOf(t, s, sql)
			}
			if files := rowsOf(t, s, "SELECT count(DISTINCT _metadata.file_name) FROM t"); files != "1" {
				t.Fatalf("%s has %s files", name, files)
			}
			sessions = append(sessions, s)
		}
		for _, sql := range queries {
			if alone, shared := rowsOf(t, sessions[0], sql), rowsOf(t, sessions[1], sql); alone != shared || alone == "" {
				t.Errorf("%s: %s gives other rows on five workers than on one", name, sql)
			}
		}
	}
}
