package session_test

import (
	"fmt"
	"strings"
	"testing"

	"skep/session/sessiontest"
)

// Two subqueries differ in at most one choice, so a merge that overlooks any part of a plan changes a result.
func TestSubqueriesAreMergedOnlyIfTheyAreTheSame(t *testing.T) {
	sql := startOrdered(t)
	expect(t, sql, "CREATE TABLE u2 AS SELECT k + 1 AS k, v FROM u", "")
	for view, zone := range map[string]string{"here": "UTC", "there": "Asia/Tokyo"} {
		sql("SET TIME ZONE '" + zone + "'")
		expect(t, sql, "CREATE VIEW "+view+" AS SELECT k, v + hour(timestamp_seconds(k)) AS v FROM u", "")
	}
	shapes := []string{
		"SELECT {sum|max|count}({|DISTINCT} {k|v}) FILTER (WHERE v > {1|2}) FROM {u|u2|here|there} WHERE {k|v} {>|>=} {3|6}",
		"SELECT sum({k|v}) FROM (SELECT * FROM u ORDER BY v {ASC|DESC} NULLS {FIRST|LAST}, k LIMIT {40|41} OFFSET {0|1})",
		"SELECT count({*|v|id}) FROM t {INNER|LEFT|RIGHT|FULL} JOIN u ON {id|mixed} {=|<=>} {k|v}",
		"SELECT sum(k) FROM (SELECT k FROM (SELECT v AS k FROM u) {UNION|EXCEPT|INTERSECT} {ALL|DISTINCT} SELECT {k|v} FROM u2)",
		"SELECT sum(s) FROM (SELECT sum(k) OVER ({|PARTITION BY v} ORDER BY k {ASC|DESC} {ROWS|RANGE} BETWEEN {3|4|UNBOUNDED} PRECEDING AND {CURRENT ROW|0 FOLLOWING|3 FOLLOWING}) AS s FROM u)",
		"SELECT {max|sum}({n|g}) FROM (SELECT {v|k % 7} AS g, {count(*)|min(k)} AS n FROM u GROUP BY {g|g, k % 2|k % 2, g|ROLLUP (g)})",
		"SELECT count({*|x}) FROM u LATERAL VIEW {|OUTER} explode(filter(array(k, v), e -> {e|k} > {9|90})) AS x",
		"SELECT sum(id) FROM range({0|1}, {50|51}, {1|2}) WHERE id {|NOT} IN (SELECT {k|k + 1} FROM {u|u2} WHERE v > id % {3|4})",
		"SELECT sum({a|b}) FROM VALUES (1, {2|3}), (4, 5) {|, (6, 7)} AS x({a, b|b, a}) WHERE a > (SELECT {min|max}(v) - 5 FROM u)",
	}
	for seed := range rounds(400) {
		m := newSQLMaker(seed)
		parts := strings.FieldsFunc(m.oneOf(shapes...), func(r rune) bool { return r == '{' || r == '}' })
		var a, b string
		changed := 1 + 2*m.IntN(len(parts)/2)
		for i, part := range parts {
			choice := m.oneOf(strings.Split(part, "|")...)
			if a += choice; i == changed {
				choice = m.oneOf(strings.Split(part, "|")...)
			}
			b += choice
		}
		value := func(query string) string { return strings.SplitN(sql(query), "\n", 2)[1] }
		both := fmt.Sprintf("SELECT 0, (%s) UNION ALL SELECT 1, (%s) ORDER BY 1", a, b)
		if got, want := value(both), value(fmt.Sprintf("SELECT 0, (%s)", a))+"\n"+value(fmt.Sprintf("SELECT 1, (%s)", b)); got != want {
			t.Fatalf("seed %d: %s\ngot  %q\nwant %q", seed, both, got, want)
		}
		if a == b && !strings.Contains(sql("EXPLAIN "+both), "Shared repeated aggregate") {
			t.Fatalf("seed %d: %s runs twice", seed, a)
		}
	}
}

func TestAnAggregateIsNotMergedWithOneThatItNeeds(t *testing.T) {
	expect(t, startOrdered(t), "SELECT sum(k - (SELECT min(k) FROM u WHERE k BETWEEN 1 AND 9)) FROM u WHERE k BETWEEN 1 AND 9", "\n9")
}

func TestTwoRunsOfAFloatAggregateCompareAsEqual(t *testing.T) {
	sql := runner(t, sessiontest.Start(t, sessiontest.Config(t, "spark.sql.files.maxRecordsPerFile=5000")))
	expect(t, sql, "CREATE TABLE t AS SELECT id, pmod(hash(id), 200) AS k, hash(id, 1) / 7 AS x FROM range(60000)", "",
		"CREATE VIEW v AS SELECT k, sum(x) AS total, avg(x) AS mean, stddev(x) AS spread FROM t GROUP BY k", "",
		"CREATE TABLE odd AS SELECT id % 4 AS k, CASE id WHEN 0 THEN double('Inf') WHEN 1 THEN double('NaN') ELSE IF(id % 4 = 2, NULL, 0.5D) END AS x FROM range(9000)", "")
	const reversed = "(SELECT * FROM t ORDER BY id DESC)"
	for query, want := range map[string]string{
		"SELECT count(*) FROM (SELECT sum(x) AS total FROM t GROUP BY k), LATERAL (SELECT id FROM range(9) WHERE id < abs(total) ORDER BY id LIMIT 1)": "200",
		"SELECT sum((SELECT count(*) FROM range(3) WHERE id < spread)) FROM v":                                                                         "600",
		"SELECT max(abs(total - s)) FROM v JOIN (SELECT k, sum(x) AS s FROM " + reversed + " GROUP BY k) USING (k)":                                    "0.0",
		"SELECT count(*) FROM v JOIN v USING (k, total, mean, spread)":                                                                                 "200",
		"SELECT count(*) FROM v WHERE spread = (SELECT max(spread) FROM v AS w WHERE w.k % 50 = v.k % 50)":                                             "50",
		"SELECT count(*) FROM (SELECT k, total FROM v EXCEPT SELECT k, sum(x) FROM " + reversed + " GROUP BY k)":                                       "0",
		"SELECT count(*) FROM v WHERE mean IN (SELECT avg(x) OVER (PARTITION BY k) FROM " + reversed + ")":                                             "200",
		`SELECT array_sort(collect_list((k, s))) FROM (SELECT k, sum(x) AS s FROM odd GROUP BY k
			INTERSECT SELECT k, sum(x) FROM odd WHERE k >= 0 GROUP BY k)`: `[{"k":0,"s":Infinity},{"k":1,"s":NaN},{"k":2,"s":null},{"k":3,"s":1125.0}]`,
	} {
		if _, got, _ := strings.Cut(sql(query), "\n"); got != want {
			t.Errorf("%s\ngot  %q\nwant %q", query, got, want)
		}
	}
}

func TestAViewOrdersItsGroupsOnceInAStatement(t *testing.T) {
	sql := runner(t, sessiontest.Start(t, sessiontest.Config(t, "spark.sql.files.maxRecordsPerFile=5000")))
	expect(t, sql, "CREATE TABLE t AS SELECT id, pmod(hash(id), 30000) AS k FROM range(90000)", "")
	const groups = " FROM t GROUP BY k HAVING count(*) > 1"
	for _, view := range []string{
		"SELECT k, count(DISTINCT id) AS n" + groups + " ORDER BY n LIMIT 3000",
		"SELECT k, row_number() OVER (ORDER BY count(*)) AS n" + groups,
		"SELECT k, monotonically_increasing_id() AS n FROM (SELECT DISTINCT k FROM t)",
	} {
		expect(t, sql, "CREATE OR REPLACE VIEW v AS "+view, "", "SELECT count(*) = 0 FROM (TABLE v EXCEPT TABLE v)", "\ntrue",
			"EXPLAIN TABLE v EXCEPT TABLE v", "Shared repeated aggregate")
	}
}

func TestAChainOfSharedQueriesFailsWithoutRetryingEachLink(t *testing.T) {
	sql := runner(t, sessiontest.Start(t, sessiontest.Config(t)))
	query := "WITH c0 AS (SELECT id, 1 / sum(id) AS x FROM range(3) GROUP BY id)"
	for i := range 30 {
		query += fmt.Sprintf(", c%d AS (SELECT id, max(a.x + b.x) AS x FROM c%d a JOIN c%[2]d b USING (id) GROUP BY id)", i+1, i)
	}
	if got := sql(query + " SELECT * FROM c30"); !strings.Contains(got, "DIVIDE_BY_ZERO") {
		t.Errorf("got %q", got)
	}
}

func TestASharedQueryRaisesOnlyForWhatAReaderUses(t *testing.T) {
	sql := runner(t, sessiontest.Start(t, sessiontest.Config(t)))
	const with = `WITH v AS (SELECT name, count(*) AS n, 1 / (count(*) - 1) AS x, sum(int(value)) AS total, max(value) AS last, max(s.b) AS b,
		(SELECT int(max(value)) FROM attributes) AS bad FROM attributes GROUP BY name) `
	expect(t, sql, `CREATE TABLE attributes AS SELECT name, value, named_struct('a', 0, 'b', b) AS s
		FROM VALUES ('size', '1', 2), ('colour', 'red', NULL), ('size', '2', 4) AS t(name, value, b)`, "",
		with+"SELECT string(total), b FROM v WHERE name = 'size' UNION ALL SELECT last, b FROM v WHERE name = 'colour' ORDER BY 1", "\n3 | 4\nred | NULL",
		with+"SELECT x, (SELECT sum(n) FROM v) FROM v WHERE n > 1", "\n1.0 | 3",
		with+"SELECT x, (SELECT sum(n) FROM v) FROM v WHERE n > 0", "DIVIDE_BY_ZERO",
		"CREATE VIEW sums AS SELECT name, count(*) AS n, sum(double(value)) AS total FROM attributes GROUP BY name", "",
		"SELECT total FROM sums WHERE name = 'size' AND total > (SELECT avg(n) FROM sums)", "\n3.0",
		with+"SELECT max(bad) FROM v UNION ALL SELECT min(bad) FROM v WHERE n > 0", "CAST_INVALID_INPUT")
}
