package session_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// A table of many partitions is pruned in the metastore, its folder read as a path after listing, and rows behind a LIMIT not at all.
func TestPruningKeepsTheAnswers(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, `CREATE TABLE t USING csv PARTITIONED BY (n, s, d) AS SELECT id, nullif(CAST(id % 13 - 6 AS INT), 6) AS n,
		elt(CAST(id % 4 + 1 AS INT), 'a', 'ab', 'é', NULL) AS s, date_add(DATE'1969-12-31', CAST(id % 3 AS INT)) AS d FROM range(156)`, "",
		"CREATE TEMP VIEW folder (id BIGINT, n INT, s STRING, d DATE) USING csv OPTIONS (path '"+warehouse+"/t')", "")
	for _, condition := range []string{
		"n = -6", "n < 0", "n >= -1 AND n <= 1", "n IN (-2, 5)", "n IS NULL", "n IS NOT NULL", "n = 3 AND s = 'a'", "n = 3 AND s > 'a'", "n = 3 AND s <= 'a'",
		"n = 0 AND s = 'é' AND d < DATE'1970-01-01'", "s = 'ab'", "d = '1970-01-02' AND n > 4", "n = 1 AND n = 2", "n = 99", "n = 1 OR s = 'a'",
		"n IN (SELECT CAST(id AS INT) FROM range(2))", "n = (SELECT max(n) FROM t)",
		"(n = 1 AND s = 'a') OR (n = 3 AND d > '1970-01-01')", "n % 2 = 0 AND s LIKE 'a_'", "s IS NULL AND year(d) = 1969", "n <> 0 AND 6 DIV n = 2",
		"(n = 1 AND id > 50) OR (n < -3 AND id < 50)", "NOT n <=> 2", "n IN (SELECT CAST(id * 5 - 5 AS INT) FROM range(3))", "n > id",
	} {
		want := sql("SELECT count(*), sum(id) FROM (SELECT * FROM folder LIMIT 999) WHERE " + condition)
		for _, table := range []string{"t", "folder"} {
			if got := sql("SELECT count(*), sum(id) FROM " + table + " WHERE " + condition); got != want || strings.HasPrefix(got, "error") {
				t.Errorf("%s, %s: got %s, want %s", table, condition, got, want)
			}
		}
	}
	expect(t, sql, "INSERT OVERWRITE DIRECTORY '"+warehouse+"/t/n=50/s=a/d=2020-01-01' USING csv VALUES (1)", "",
		"SELECT count(*) FROM t WHERE n = 50", "MSCK REPAIR", "MSCK REPAIR TABLE t", "", "SELECT id FROM t WHERE n = 50", "\n1")
}

func TestScansOpenOnlyThePartitionsThatPass(t *testing.T) {
	for _, days := range []string{"9", "120"} {
		sql, warehouse := startLake(t)
		expect(t, sql, "CREATE TABLE t PARTITIONED BY (d) AS SELECT id, string(date_add(DATE'2020-01-01', int(id))) AS d FROM range("+days+")", "")
		spoil(t, warehouse+"/t/d=2020-01-03/*")
		expect(t, sql,
			"SELECT sum(id) FROM t WHERE d IN ('2020-01-02', '2020-01-05')", "\n5",
			"SELECT sum(id) FROM t WHERE d LIKE '%01-_4' AND d < '2020-01-10'", "\n3",
			"SELECT sum(id) FROM t WHERE d BETWEEN DATE'2020-01-04' AND DATE'2020-01-05'", "\n7",
			"SELECT sum(id) FROM t WHERE day(d) = 3", "FAILED_READ_FILE")
	}
}

func TestConditionsOnPartsOfADateKeepTheirRows(t *testing.T) {
	sql, _ := startLake(t)
	// Each row has a file, whose statistics are that row's values.
	expect(t, sql, `CREATE TABLE t PARTITIONED BY (id) AS SELECT ts, CAST(ts AS TIMESTAMP_NTZ) AS wall, date(ts) AS d, id FROM (
		SELECT id, timestampadd(HOUR, int(id % 10 * 9 - 40), make_timestamp(2011 + int(id DIV 20), 1 + int(id DIV 10 % 2 * 9), 1, 0, 0, 0)) AS ts
		FROM range(60))`, "")
	matched := 0
	for seed := range rounds(200) {
		m := newSQLMaker(seed)
		term := func() string {
			column, unit := m.oneOf("ts", "wall", "d"), m.oneOf("YEAR", "quarter", "mm", "week", "day", "hour", "microsecond")
			compare := m.oneOf(" = ", " < ", " <= ", " > ", " >= ")
			day := m.oneOf("2011-01-01", "2011-10-01", "2011-12-29", "2011-12-31", "2012-01-01", "2012-07-01", "2012-09-24", "2012-10-02")
			return m.oneOf("year("+column+")"+compare+day[:4], "to_date("+column+")"+compare+"'"+day+"'", "timestamp("+column+")"+compare+"'"+day+" 23:00'",
				"trunc("+column+", '"+unit+"')"+compare+"'"+day+"'", "date_trunc('"+unit+"', "+column+")"+compare+"'"+day+"'")
		}
		condition := m.oneOf(term(), term()+" AND "+term(), term()+" OR ("+term()+" AND "+term()+")")
		expect(t, sql, "SET TIME ZONE '"+m.oneOf("UTC", "Pacific/Apia", "+18:00", "-18:00", "America/Sao_Paulo")+"'", "timeZone")
		got, want := sql("SELECT count(*) AS n FROM t WHERE "+condition), sql("SELECT count_if("+condition+") AS n FROM t")
		if got != want || strings.HasPrefix(got, "error") {
			t.Fatalf("seed %d, %s: got %s, want %s", seed, condition, got, want)
		} else if !strings.HasSuffix(got, "\n0") {
			matched++
		}
	}
	if matched < int(rounds(200)/4) {
		t.Errorf("only %d conditions had rows", matched)
	}
}

func TestPartsOfADateSkipFiles(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE t USING delta PARTITIONED BY (id) AS SELECT id, make_timestamp(2020 + int(id), 6, 1, 0, 0, 0) AS ts FROM range(3)", "")
	spoil(t, warehouse+"/t/id=2/*")
	expect(t, sql, "SELECT max(ts) FROM t WHERE year(ts) = 2021", "2021-06-01", "SELECT max(ts) FROM t WHERE to_date(ts) <= '2020-06-01'", "2020-06-01",
		"SELECT max(ts) FROM t WHERE date_trunc('month', ts) = '2021-06-01' OR year(ts) = 2020", "2021-06-01", "SELECT max(ts) FROM t WHERE month(ts) = 6", "FAILED_READ_FILE")
}

func TestAJoinsInequalitiesSkipPartitions(t *testing.T) {
	for _, format := range []string{"parquet", "delta"} {
		sql, warehouse := startLake(t)
		expect(t, sql, "CREATE TABLE t USING "+format+" PARTITIONED BY (d, p) AS SELECT id, date_add(DATE'2020-01-01', int(id)) AS d, int(id) - 3 AS p FROM range(9)", "",
			"CREATE TABLE spans AS SELECT *, day(since) - 4L AS least FROM VALUES (DATE'2020-01-03', DATE'2020-01-04'), (DATE'2020-01-04', DATE'2020-01-06'), (NULL, NULL) AS v(since, until)", "")
		spoil(t, warehouse+"/t/d=2020-01-01/*/*")
		const from = "SELECT /*+ BROADCAST(spans) */ sum(id) FROM t "
		expect(t, sql, from+"JOIN spans ON d BETWEEN since AND until", "\n17", from+"JOIN spans ON p > least", "\n63", from+"SEMI JOIN spans ON since <= d", "\n35",
			from+"JOIN spans ON d < until", "FAILED_READ_FILE", from+"LEFT JOIN spans ON d > until", "FAILED_READ_FILE")
	}
}

func TestAJoinsStringKeysSkipPartitions(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE t USING parquet PARTITIONED BY (p) AS SELECT id, concat('p', id % 3) AS p FROM range(9)", "",
		"CREATE TABLE wanted AS SELECT * FROM VALUES 'p0', 'p2', NULL AS v(p)", "")
	spoil(t, warehouse+"/t/p=p1/*")
	const from = "SELECT /*+ BROADCAST(wanted) */ sum(id) FROM t "
	expect(t, sql, from+"JOIN wanted USING (p)", "\n24", from+"ANTI JOIN wanted USING (p)", "FAILED_READ_FILE")
}

func TestFilesBetweenAlternativesAreSkipped(t *testing.T) {
	for _, format := range []string{"delta", "iceberg"} {
		sql, warehouse := startLake(t)
		expect(t, sql, "CREATE TABLE t USING "+format+" PARTITIONED BY (p) AS SELECT id, int(id / 10) AS p FROM range(30)", "")
		spoil(t, warehouse+map[string]string{"delta": "/t/p=1/*", "iceberg": "/t/data/p=1/*"}[format])
		const from = "SELECT sum(id) FROM t WHERE "
		expect(t, sql, from+"id IN (9, 20)", "\n29", from+"id < 3 OR id BETWEEN 20 AND 21 OR id > 28", "\n73", from+"id IN (9, 19, 20)", "FAILED_READ_FILE")
	}
}

func TestALimitOfDistinctRowsEndsItsInput(t *testing.T) {
	sql, _ := startLake(t)
	expect(t, sql, "SELECT count(*) FROM (SELECT DISTINCT if(id < 50000000, id % 7, raise_error('too far')) FROM range(60000000) LIMIT 7)", "\n7")
}

func TestFieldsThatAreNotNamedAreNotRead(t *testing.T) {
	for _, format := range []string{"parquet", "orc"} {
		sql, warehouse := startLake(t)
		expect(t, sql, "CREATE TABLE t USING "+format+" AS SELECT named_struct('a', 7, 'b', array(1)) AS s", "",
			"CREATE TABLE mistaken (s STRUCT<a: INT, b: MAP<INT, INT>>) USING "+format+" LOCATION '"+warehouse+"/t'", "",
			"SELECT s.a FROM mistaken", "\n7", "SELECT s FROM mistaken", "FAILED_READ_FILE")
	}
}

func BenchmarkOnePartition(b *testing.B) {
	for _, partitions := range []int{500, 50000} {
		b.Run(fmt.Sprint(partitions), func(b *testing.B) {
			sql, warehouse := startLake(b)
			for p := range partitions {
				dir := fmt.Sprintf("%s/t/p=%d", warehouse, p)
				if os.MkdirAll(dir, 0o700) != nil || os.WriteFile(dir+"/rows", []byte("7\n"), 0o600) != nil {
					b.Fatal("could not write", dir)
				}
			}
			expect(b, sql, "CREATE TABLE t (id INT) USING csv PARTITIONED BY (p INT) LOCATION 't'", "", "MSCK REPAIR TABLE t", "")
			for b.Loop() {
				expect(b, sql, "SELECT sum(id) FROM t WHERE p = 321", "\n7")
			}
		})
	}
}
