package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// skippable has a file for each four rows, with narrow ranges: near zero, the types' limits and changes of the clocks.
const skippable = `PARTITIONED BY (p) AS SELECT *, date(ts) AS d, CAST(ts AS TIMESTAMP_NTZ) AS wall, unix_millis(ts) AS millis,
	CAST(k / 8 AS DECIMAL(38, 3)) AS price, if(id = 21, double('NaN'), k / 4) AS x, id > 13 AS flag,
	if(id % 9 = 0, NULL, named_struct('k', k, 'in', named_struct('s', s, 'ts', ts))) AS r
	FROM (SELECT id, int(id DIV 4) AS p,
		int(CASE WHEN id < 4 THEN id - 2147483648 WHEN id > 43 THEN id + 2147483600 WHEN id <> 30 THEN id * 3 - 60 END) AS k,
		elt(int(id DIV 6) + 1, '', 'a', 'ab', 'ab%', 'abc', 'aé', 'b', 'é') || repeat('z', int(id % 3)) AS s,
		timestampadd(MINUTE, int(id % 12 * 25), elt(int(id DIV 12) + 1, '2011-01-30 22:00', '2011-02-20 00:30', '2011-11-06 00:30', '2011-12-30 08:00')) AS ts
	FROM range(48))`

func (m *sqlMaker) numberCondition() string {
	e := m.oneOf("k", "k", "r.k", "price", "x")
	for range m.oneOf("1", "12", "123") {
		c := m.oneOf("1", "-1", "3", "0", "2147483647", "1.5", "-2.5D", "4611686018427387904")
		e = "(" + m.oneOf(e, e+" + "+c, c+" - "+e, e+" * "+c, e+" / "+c, c+" / "+e, "-"+e, "floor("+e+")", "round("+e+", -1)", "tinyint("+e+")",
			"bigint("+e+") DIV 7", "try_add("+e+", "+c+")", "try_cast("+e+" AS DECIMAL(3, 1))", "float("+e+")", "abs("+e+")", e+" % 7") + ")"
	}
	return e + m.oneOf(" = 0", " < -20", " >= 30", " > 1e9", " IN (-3, 3, 13)", " BETWEEN -5 AND 5", " IS NULL", " IS NOT NULL", " = double('NaN')")
}

func (m *sqlMaker) timeCondition() string {
	e := m.oneOf("ts", "wall", "d", "r.in.ts", "timestamp_millis(millis)", "timestamp(millis / 1000)", "to_date(from_unixtime(millis DIV 1000))")
	e = "(" + m.oneOf(e, e+" + INTERVAL 1 DAY", e+" - INTERVAL 90 MINUTE", e+" + INTERVAL 1 MONTH", "date_add("+e+", 2)", "add_months("+e+", 1)",
		"from_utc_timestamp("+e+", 'America/St_Johns')") + ")"
	compare, day := m.oneOf(" = ", " < ", " >= "), m.oneOf("2011-01-31", "2011-02-19", "2011-02-28", "2011-11-05", "2011-11-06", "2011-12-31")
	return m.oneOf(e+compare+"'"+day+" 23:30'", "date_format("+e+", 'yyyy-MM-dd HH')"+compare+"'"+day+" 23'", "date_format("+e+", 'dd')"+compare+"'"+day[8:]+"'",
		"date_format("+e+", 'yyyyMM')"+compare+"'"+day[:4]+day[5:7]+"'", "left(string("+e+"), 10)"+compare+"'"+day+"'", "string("+e+") LIKE '"+day[:7]+"%'",
		"datediff('"+day+"', "+e+")"+compare+"1", "unix_timestamp("+e+")"+compare+"unix_timestamp(DATE'"+day+"')")
}

func (m *sqlMaker) textCondition() string {
	s, text := m.oneOf("s", "r.in.s", "s COLLATE UTF8_LCASE"), m.oneOf("", "a", "A", "ab", "abz", "aé", "aéz", "é")
	return m.oneOf(s+" LIKE '"+text+m.oneOf("%", "_", "%z", `\\%%`, "")+"'", s+" LIKE 'abb%%' ESCAPE 'b'", "startswith("+s+", '"+text+"')",
		"substr("+s+", "+m.oneOf("0", "1", "2", "-1")+", "+m.oneOf("0", "1", "2")+")"+m.oneOf(" = ", " <= ", " > ")+"'"+text+"'",
		"left("+s+", 2) IN ('a', '"+text+"')", s+" IS NULL", "flag", "NOT flag")
}

// An aggregate's condition skips nothing, and so is the judge.
func TestSkippedFilesHoldNoWantedRow(t *testing.T) {
	sql, _ := startLake(t)
	formats := []string{"parquet", "delta", "iceberg", "orc"}
	for _, format := range formats {
		expect(t, sql, "CREATE TABLE t_"+format+" USING "+format+" "+skippable, "")
	}
	matched := 0
	for seed := range rounds(900) {
		m := newSQLMaker(seed)
		term := []func() string{m.numberCondition, m.timeCondition, m.textCondition}[seed%3]
		condition, from := term(), " AS n FROM t_"+m.oneOf(append(formats, "parquet")...)
		if seed%5 == 0 {
			condition += " OR " + term()
		}
		expect(t, sql, "SET TIME ZONE '"+m.oneOf("UTC", "Pacific/Apia", "America/St_Johns", "America/Sao_Paulo")+"'", "timeZone",
			"SET spark.sql.ansi.enabled="+m.oneOf("true", "false", "false"), "ansi")
		got, want := sql("SELECT count(*)"+from+" WHERE "+condition), sql("SELECT count_if("+condition+")"+from)
		switch {
		case strings.HasPrefix(got, "error") && strings.HasPrefix(want, "error"):
		case got != want:
			t.Fatalf("seed %d,%s WHERE %s: got %s, want %s", seed, from, condition, got, want)
		case !strings.HasSuffix(got, "\n0"):
			matched++
		}
	}
	if matched < int(rounds(900)/2) {
		t.Errorf("only %d conditions had rows", matched)
	}
}

func TestExpressionsOverAColumnSkipFiles(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE t USING delta "+skippable, "")
	spoil(t, warehouse+"/t/p=2/*")
	for _, ansi := range []bool{true, false} {
		expect(t, sql, fmt.Sprint("SET spark.sql.ansi.enabled=", ansi), "ansi")
		for condition, want := range map[string]string{
			"1 - id * 2 < -90": "\n2", "floor(id / 10) = 4": "\n8", "-id > -2 OR round(id, -1) = 50": "\n5", "s LIKE 'b%'": "\n6", "left(s, 2) IN ('bz', 'éz')": "\n8",
			"to_date(from_unixtime(millis DIV 1000)) = '2011-11-06'": "\n11", "date_format(d, 'yyyyMM') = '201112'": "\n12", "datediff('2011-12-31', d) < 9": "\n12",
			"ts + INTERVAL 1 HOUR > '2011-12-01'": "\n12", "id % 50 = 40": "FAILED_READ_FILE",
		} {
			expect(t, sql, "SELECT count(x) FROM t WHERE "+condition, want)
		}
	}
}

func TestValuesThatAreOnlyCountedAreNotDecoded(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE t USING parquet AS SELECT repeat('w', 40) || id AS s, nullif(id, 3) AS n FROM range(9)", "")
	files, _ := filepath.Glob(warehouse + "/t/*.parquet")
	data, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	clear(data[4:12]) // the header of the first column's first page
	if err := os.WriteFile(files[0], data, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, sql, "SELECT count(s) * 100 + count(n) FROM t", "\n908", "SELECT sum(n) FROM t WHERE s IS NOT NULL", "\n33", "SELECT count(n) FROM t WHERE s IS NULL", "\n0",
		"SELECT count(DISTINCT s) FROM t", "FAILED_READ_FILE", "SELECT count(s) FILTER (WHERE s > 'w') FROM t", "FAILED_READ_FILE",
		"SELECT s FROM t WHERE s IS NOT NULL", "FAILED_READ_FILE")
}
