package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skep/session"
	"skep/session/sessiontest"
)

// withSales returns a session whose table t has keys of every kind of range, in many small batches.
func withSales(t *testing.T) *session.Session {
	config := sessiontest.Config(t)
	config.Exec.BatchRows = 64
	s := sessiontest.Start(t, config).Open("tester")
	sortedRows(t, s, `CREATE TABLE t PARTITIONED BY (p) AS SELECT id DIV 1500 AS p, id, date_add(DATE'1969-11-01', nullif(pmod(hash(id), 90), 7)) AS day,
		id DIV 7 - 300 AS rising, 9223372036854775807 - id % 3 AS huge, IF(id < 500, NULL, 4000000000 + id % 5) AS late, id % 3 = 1 AS flag,
		IF(id = 2999, 1e15, id % 9 / 4)::DECIMAL(18, 2) AS leap, elt(int(id % 4 + 1), 'a', string(id DIV 1000), '', NULL) AS label,
		nullif(pmod(hash(id, 1), 220), 3) AS item FROM range(6000)`)
	sortedRows(t, s, `CREATE TABLE items AS SELECT int(id) AS item, string(nullif(id % 7, 2)) AS brand, string(id % 3) AS size, string(id) AS name FROM range(200)`)
	return s
}

// An array is never looked up by a code, so the same keys within one are hashed.
func TestCodesFindTheGroupsThatHashesFind(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(100) {
		m := newSQLMaker(seed)
		keys := make([]string, 1+m.IntN(4))
		for i := range keys {
			keys[i] = m.oneOf("id", "item", "day", "rising", "huge", "late", "flag", "leap", "label", "p", "brand", "size", "name")
		}
		query := "SELECT %s, count(*), sum(id) FROM t " + m.oneOf("", "LEFT", "FULL") + " JOIN items USING (item) GROUP BY ALL"
		plain := fmt.Sprintf(query, strings.Join(keys, ", "))
		wrapped := fmt.Sprintf("SELECT %s, n, total FROM (%s) g(%s, n, total)",
			repeated(len(keys), ", ", func(i int) string { return fmt.Sprintf("k%d[0]", i) }),
			fmt.Sprintf(query, "array("+strings.Join(keys, "), array(")+")"), repeated(len(keys), ", ", func(i int) string { return fmt.Sprint("k", i) }))
		if !slices.Equal(sortedRows(t, s, plain), sortedRows(t, s, wrapped)) {
			t.Fatalf("seed %d: %s", seed, plain)
		}
	}
}

func TestGroupingSetsAreAUnionOfGroupings(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(80) {
		m := newSQLMaker(seed)
		keys := []string{m.oneOf("day", "late", "leap"), m.oneOf("label", "brand"), m.oneOf("flag", "p", "size")}
		aggs := m.oneOf("count(*), sum(leap), min(name), max(huge)", "avg(rising), count(late)", "count(DISTINCT item), sum(id) FILTER (WHERE flag)", "median(id)")
		from := "t LEFT JOIN items USING (item) WHERE " + m.oneOf("true", "true", "id < 90", "id < 0")
		var sets, parts []string
		for i := range 2 + m.IntN(4) {
			absent := m.IntN(8) * min(1, i+m.IntN(2)) // the first set often has all keys
			var set []string
			shown := slices.Clone(keys)
			for k, key := range keys {
				if absent>>k&1 == 0 {
					set = append(set, key)
				} else {
					shown[k] = "NULL"
				}
			}
			sets = append(sets, "("+strings.Join(set, ", ")+")")
			parts = append(parts, fmt.Sprintf("SELECT %s, %d, %s FROM %s GROUP BY %s", strings.Join(shown, ", "), absent&1, aggs, from, strings.Join(append(set, "id < -1"), ", ")))
		}
		query := fmt.Sprintf("SELECT %[1]s, grouping(%s), %s FROM %s GROUP BY %[1]s GROUPING SETS (%[5]s)", strings.Join(keys, ", "), keys[0], aggs, from, strings.Join(sets, ", "))
		if !slices.Equal(sortedRows(t, s, query), sortedRows(t, s, strings.Join(parts, " UNION ALL "))) {
			t.Fatalf("seed %d: %s", seed, query)
		}
	}
}

func TestPercentilesAreThoseOfAWholeSort(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(40) {
		m := newSQLMaker(seed)
		// A frequency other than a plain 1 makes it sort all values.
		query := fmt.Sprintf("SELECT percentile(%s, array(0, 1, %g, %g), %%d) FROM range(%d)",
			m.oneOf("hash(id)", "xxhash64(id) %% 900", "-id / 3", "least(id, 5000)"), m.Float64(), float64(m.IntN(128))/127, 4000+m.IntN(9000))
		got, want := sortedRows(t, s, fmt.Sprintf(query, 1)), sortedRows(t, s, strings.Replace(fmt.Sprintf(query, 1), "), 1) FROM", "), sign(id + 1)::INT) FROM", 1))
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s\ngot %q, want %q", seed, query, got, want)
		}
	}
}

func TestDistinctIntegersAreAsManyAsTheirTexts(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(60) {
		m := newSQLMaker(seed)
		value := m.oneOf("id", "day", "rising", "huge", "-huge - 1", "late", "item", "xxhash64(item)", "tinyint(id % 256 - 128)", "timestamp_micros(rising)")
		query := "SELECT count(DISTINCT %s) " + m.oneOf("", "FILTER (WHERE flag)") + ", count(*) FROM t " + m.oneOf("", "WHERE id < 500", "WHERE id < 0") +
			m.oneOf("", " GROUP BY label", " GROUP BY id DIV 9", " GROUP BY ROLLUP (flag, day)")
		if !slices.Equal(sortedRows(t, s, fmt.Sprintf(query, value)), sortedRows(t, s, fmt.Sprintf(query, "string("+value+")"))) {
			t.Fatalf("seed %d: "+query, seed, value)
		}
	}
}

func TestExtremesOfWideDecimalsAreTheEndsOfASort(t *testing.T) {
	s := withSales(t)
	got := sortedRows(t, s, `SELECT count(*), count_if(low <=> array_min(list) AND high <=> array_max(list)) FROM (
		SELECT min(x) AS low, max(x) AS high, collect_list(x) AS list FROM (SELECT id, (item - 99) * IF(id < 3000, 1BD, 1e25BD) / 7 AS x FROM t) GROUP BY id % 2000 DIV 2)`)
	if want := sortedRows(t, s, "SELECT 1000, 1000"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestChosenRowsAreTheEndsOfASort(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(60) {
		m := newSQLMaker(seed)
		key := m.oneOf("string(item)", "concat('the same start', label, item)", "day", "(item - 99) * IF(id < 3000, 1BD, 1e25BD)", "(item - 99) / 0.5D", "array(item, late)")
		query := fmt.Sprintf(`SELECT count_if(NOT (low <=> array_min(list) AND high <=> array_max(list) AND at_low <=> array(low) AND at_high <=> array(high)))
			FROM (SELECT min(x) AS low, max(x) AS high, nvl(min_by(array(x), x), array(NULL)) AS at_low, nvl(max_by(array(x), x), array(NULL)) AS at_high, collect_list(x) AS list
			FROM (SELECT *, %s AS x FROM t) GROUP BY %s)`, key, m.oneOf("flag", "id % 2500", "rising", "p"))
		if got := rowsOf(t, s, query); got != "0" {
			t.Fatalf("seed %d: %s groups differ in %s", seed, got, query)
		}
	}
}

func TestAModeIsTheLeastOfTheMostFrequent(t *testing.T) {
	s := withSales(t)
	for seed := range rounds(40) {
		m := newSQLMaker(seed)
		value, key, filter := m.oneOf("item", "day", "label", "leap", "double(item)", "array(late)"), m.oneOf("flag", "p", "id % 500"), m.oneOf("true", "id % 5 > 1")
		query := fmt.Sprintf("SELECT * FROM (SELECT %s, mode(%s) FILTER (WHERE %s) AS x FROM t GROUP BY 1) WHERE x IS NOT NULL", key, value, filter)
		counted := fmt.Sprintf(`SELECT k, min(struct(-n, x)).x FROM (SELECT %s AS k, %s AS x, count(*) AS n FROM t WHERE %s GROUP BY 1, 2) WHERE x IS NOT NULL GROUP BY k`, key, value, filter)
		if !slices.Equal(sortedRows(t, s, query), sortedRows(t, s, counted)) {
			t.Fatalf("seed %d: %s", seed, query)
		}
	}
}

func TestAggregatesMeetRowsInTheOrderOfTheInput(t *testing.T) {
	const rows = "(SELECT * FROM range(2500) UNION ALL SELECT * FROM range(2500, 4000))"
	for _, mode := range modes {
		config := sessiontest.Config(t)
		config.Exec.BatchRows = 8
		mode.set(&config)
		sql := runner(t, sessiontest.Start(t, config))
		for _, keys := range []string{"ALL", "id % 3", "id % 300", "id DIV 7", "ROLLUP (id % 5, id % 2)"} {
			query := fmt.Sprintf(`SELECT bool_and(ok) FROM (SELECT first(id) = min(id) AND last(id) = max(id) AND max_by(id, id DIV 2000) = max(id)
				AND first(nullif(id, least(id, 900))) IGNORE NULLS <=> min(id) FILTER (WHERE id > 900)
				AND collect_list(id) FILTER (WHERE id %% 11 > 0) = array_sort(collect_list(id) FILTER (WHERE id %% 11 > 0))
				AND listagg(id, ',') = array_join(array_sort(collect_list(id)), ',') AS ok FROM %s GROUP BY %s)`, rows, keys)
			if got := sql(query); !strings.HasSuffix(got, "\ntrue") {
				t.Errorf("%s, by %s: %s", mode.name, keys, got)
			}
		}
	}
}
