package session_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"skep/session"
	"skep/session/sessiontest"
)

// replacingMerge follows MERGE INTO and a table, and makes newRows of oldRows.
const replacingMerge = " t USING VALUES ('new', 2), ('new', 3) s (v, p) ON t.p = s.p " +
	"WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE"

// Each change is also made to a plain table, by a query that says the same.
func TestChangesAgreeWithQueries(t *testing.T) {
	changesAgree(t, "delta PARTITIONED BY (p)", "OPTIMIZE d")
	changesAgree(t, "iceberg PARTITIONED BY (p, truncate(20, id))", "CALL system.rewrite_data_files('d', options => map('min-input-files', '2'))")
}

func changesAgree(t *testing.T, format, compact string) {
	sql, _ := startLake(t)
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	expect(t, sql, "CREATE TABLE d USING "+format+" AS SELECT id, nullif(id % 5, 0) AS n, id % 3 AS p FROM range(40)", "", "CREATE TABLE m AS TABLE d", "")
	for range 40 {
		cond := fmt.Sprintf(oneOf("t.n = %d", "t.p = %d", "t.id %% 7 < %d", "t.id BETWEEN 9 AND %d * 9", "t.n IS NULL OR t.p > %d"), random.IntN(4))
		source := fmt.Sprintf("(SELECT id * %d AS id, id AS n, id %% 4 AS p FROM range(%d, 20)) s", 1+random.IntN(4), random.IntN(20))
		both := " FROM m t FULL JOIN " + source + " ON t.id = s.id WHERE "
		pairs := [][2]string{
			{"DELETE FROM d t WHERE " + cond, "SELECT * FROM m t WHERE (" + cond + ") IS NOT TRUE"},
			{"UPDATE d t SET n = n + 1, p = n % 3 WHERE " + cond, fmt.Sprintf("SELECT id, if(%[1]s, n + 1, n), if(%[1]s, n %% 3, p) FROM m t", cond)},
			{
				"MERGE INTO d t USING " + source + " ON t.id = s.id WHEN MATCHED AND " + cond + " THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
				"SELECT nvl(s.id, t.id), nvl2(s.id, s.n, t.n), nvl2(s.id, s.p, t.p)" + both + "t.id IS NULL OR s.id IS NULL OR (" + cond + ") IS NOT TRUE",
			},
			{
				"MERGE INTO d t USING " + source + " ON t.id = s.id WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND " + cond + " THEN DELETE",
				"SELECT nvl(t.id, s.id), nvl2(t.id, t.n, s.n), nvl2(t.id, t.p, s.p)" + both + "s.id IS NOT NULL OR (" + cond + ") IS NOT TRUE",
			},
		}
		pair := pairs[random.IntN(len(pairs))]
		expect(t, sql, pair[0], "num_affected_rows", "INSERT OVERWRITE m "+pair[1], "")
		if random.IntN(8) == 0 {
			expect(t, sql, compact, "dded")
		}
		if got, want := sql("TABLE d"), sql("TABLE m"); got != want {
			t.Fatalf("after %s\n%s\n---- want\n%s", pair[0], got, want)
		}
	}
}

func TestWritersOfTwoServersLoseNothing(t *testing.T) {
	for format, conflict := range map[string]string{"delta": "DELTA_CONCURRENT_", "iceberg": "ICEBERG_COMMIT_CONFLICT"} {
		config := sessiontest.Config(t)
		servers := [2]*session.Engine{sessiontest.Start(t, config), sessiontest.Start(t, config)}
		setUp := runner(t, servers[0])
		expect(t, setUp, "CREATE TABLE t USING "+format+" AS SELECT -1 AS id, 0 AS n", "")
		var writers sync.WaitGroup
		var counted atomic.Int64
		for writer := range 8 {
			sql := runner(t, servers[writer%2])
			writers.Go(func() {
				for turn := range 4 {
					expect(t, sql, fmt.Sprintf("INSERT INTO t VALUES (%d, 0)", writer*4+turn), "")
					if got := sql("UPDATE t SET n = n + 1 WHERE id = -1"); strings.HasSuffix(got, "\n1") {
						counted.Add(1)
					} else if !strings.Contains(got, conflict) {
						t.Errorf("an update gave %s", got)
					}
				}
			})
		}
		writers.Wait()
		expect(t, setUp, "SELECT count(*), count(DISTINCT id), sum(n) || '.' FROM t", fmt.Sprintf("\n33 | 33 | %d.", counted.Load()))
	}
}
