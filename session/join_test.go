package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skep/session/sessiontest"
)

// As text, a condition shows the executor no key or inequality, so every pair is tried.
func TestBandsKeepEveryMatch(t *testing.T) {
	for _, mode := range modes {
		s := withRandomTables(t, mode.set)
		for seed := range rounds(60) {
			m := newSQLMaker(seed)
			term := func() string {
				value := m.oneOf("%s.a", "%s.b", "%s.d", "%s.s", "concat('eight by', %s.s)", "CAST(%s.b * 1e20BD * -1 AS DECIMAL(38, 0))",
					"nanvl(-double(%s.d), 0)", "IF(%s.a = 4, double('NaN'), 0.5D)", "date_add(DATE '1970-01-02', %s.a)")
				return fmt.Sprintf(value, "x") + m.oneOf(" < ", " <= ", " > ", " >= ") + fmt.Sprintf(value, "y")
			}
			cond := m.oneOf(term(), term()+" AND "+term(), "x.a BETWEEN y.a - 1 AND y.b", "y.d BETWEEN x.a AND x.b AND "+term(),
				"coalesce(x.a * y.a, 0) <> 0 AND 6 DIV x.a > 6 DIV y.a")
			cond = m.oneOf("", "", "x.a = y.a AND ", "x.s = y.s AND ", "x.b <=> y.a AND x.a % 2 = y.a % 2 AND ") + cond
			query := m.oneOf("SELECT * FROM t3 x "+m.oneOf("", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")+" JOIN t3 y ON %s",
				"SELECT *, EXISTS (SELECT 1 FROM t3 y WHERE %s) FROM t3 x", "SELECT * FROM t3 x WHERE b NOT IN (SELECT a FROM t3 y WHERE %s)")
			got, want := sortedRows(t, s, fmt.Sprintf(query, cond)), sortedRows(t, s, fmt.Sprintf(query, "string("+cond+") = 'true'"))
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s:\n%s\ngot  %q\nwant %q", seed, mode.name, fmt.Sprintf(query, cond), got, want)
			}
		}
	}
}

func TestKeysThatAscendKeepEveryMatch(t *testing.T) {
	for _, mode := range modes {
		s := withRandomTables(t, mode.set)
		for seed := range rounds(80) {
			m := newSQLMaker(seed)
			side := func() string {
				key := m.oneOf("id", "id", "id * 3 - 20", "id DIV 3", "id DIV 16", "(id + 1) DIV 40", "id - id % 5 * (id % 2)", "id % 32", "id % 16", "nullif(id, 33)")
				return fmt.Sprintf("(SELECT id, %s(%s) k, %s j FROM range(%s))", m.oneOf("int", "bigint", "bigint"), key, m.oneOf("id % 2", "nullif(id % 3, 1)"), m.oneOf("1", "48", "70"))
			}
			cond := m.oneOf("x.k = y.k", "x.k = y.k", "x.k <=> y.k") + m.oneOf("", "", " AND x.j = y.j", " AND x.id <> y.id")
			query := fmt.Sprintf("SELECT /*+ BROADCAST(%s) */ * FROM %s x %s JOIN %s y ON ", m.oneOf("x", "y"), side(), m.oneOf("", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"), side())
			if got, want := sortedRows(t, s, query+cond), sortedRows(t, s, query+"string("+cond+") = 'true'"); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s:\n%s\ngot  %q\nwant %q", seed, mode.name, query+cond, got, want)
			}
		}
	}
}

func TestAJoinOnAlternativesGivesEachPairOnce(t *testing.T) {
	s, split := withSales(t), 0
	for seed := range rounds(100) {
		m := newSQLMaker(seed)
		cond := "(" + repeated(2+m.IntN(2), " OR ", func(int) string {
			return m.oneOf("t.item = i.item", "t.item <=> nullif(i.item, 4)", "id = i.item", "rising = i.item AND flag", "label = name AND id = i.item", "label = name AND p > 0",
				"i.item IN (id, rising)", "i.item IN (id, rising)", "name = '7'", "id = 44 AND id > i.item")
		}) + ")" + m.oneOf("", " AND id > i.item")
		query := m.oneOf("SELECT id, name FROM t "+m.oneOf("", "LEFT", "RIGHT", "FULL")+" JOIN items i ON %s", "SELECT id FROM t "+m.oneOf("SEMI", "ANTI")+" JOIN items i ON %s",
			"SELECT name, EXISTS (SELECT 1 FROM t WHERE %s) FROM items i")
		split += strings.Count(sortedRows(t, s, "EXPLAIN "+fmt.Sprintf(query, cond))[0], "rows of a join")
		if !slices.Equal(sortedRows(t, s, fmt.Sprintf(query, cond)), sortedRows(t, s, fmt.Sprintf(query, "string("+cond+") = 'true'"))) {
			t.Fatalf("seed %d: %s", seed, cond)
		}
	}
	if split == 0 {
		t.Error("no join was split")
	}
}

func TestUnwrappedConditionsKeepTheirRows(t *testing.T) {
	s := withRandomTables(t, modes[0].set)
	for seed := range rounds(300) {
		m := newSQLMaker(seed)
		null := func() string {
			return m.oneOf("x.a", "x.a", "y.b", "y.b", "y.a") + m.oneOf(" IS NULL", " IS NULL", " IS NOT NULL")
		}
		result := func() string { return m.oneOf("1", "0", "0", "NULL", "x.a") }
		cond := m.oneOf("x.a = y.b", "y.b = x.a AND "+null(), "x.a < y.b", "x.a = 1 OR x.a = 2 OR y.b = 3 OR x.a = 4 OR x.a = NULL OR x.a = 0") + " OR " + null() + " AND " + null()
		for range m.IntN(3) {
			cond = fmt.Sprintf(m.oneOf("(%s) IS TRUE", "(%s) IS NOT TRUE", "NOT (%s)", "coalesce(%s, false)", "coalesce(%s, true)", "IF(%s, true, NULL)", "(%s) AND x.b > 1",
				"CASE WHEN %s THEN "+result()+m.oneOf("", " WHEN y.a > 2 THEN "+result())+" ELSE "+result()+" END"+m.oneOf(" = 1", " <> 0", " = 0", " <=> 0", " < 1")), cond)
		}
		join := m.oneOf("JOIN t3 y ON", "FULL JOIN t3 y ON", "ANTI JOIN t3 y ON", ", t3 y WHERE")
		query := "SELECT * FROM t3 x " + join + " " + cond
		if !slices.Equal(sortedRows(t, s, query), sortedRows(t, s, "SELECT * FROM t3 x "+join+" string("+cond+") = 'true'")) {
			t.Fatalf("seed %d: %s", seed, query)
		}
	}
}

// In an array, a function of the outer row is no key of the subquery.
func TestComputedOuterKeysGiveEachRowItsOwnResult(t *testing.T) {
	s := withRandomTables(t, modes[0].set)
	for seed := range rounds(100) {
		m := newSQLMaker(seed)
		key := m.oneOf("nvl(%s.a, 1)", "bigint(%s.b)", "length(%s.s)", "greatest(%[1]s.a, %[1]s.b)", "%s.a > 2")
		inner, outer := fmt.Sprintf(key, "y"), fmt.Sprintf(key, "x")
		query := m.oneOf("SELECT *, (SELECT count(*) FROM t3 y WHERE %s) FROM t3 x", "SELECT * FROM t3 x WHERE b IN (SELECT max(b) FROM t3 y WHERE %s GROUP BY s)",
			"SELECT * FROM t3 x LEFT JOIN LATERAL (SELECT y.b FROM t3 y WHERE %s ORDER BY y.b LIMIT 2) ON true",
			"SELECT * FROM t3 z WHERE EXISTS (SELECT 1 FROM t3 x WHERE z.a = (SELECT min(y.a) FROM t3 y WHERE %s AND y.b <> 2))")
		more := m.oneOf("", " AND y.b <= x.b")
		got := sortedRows(t, s, fmt.Sprintf(query, "("+inner+") = ("+outer+")"+more))
		if !slices.Equal(got, sortedRows(t, s, fmt.Sprintf(query, "array_contains(array("+inner+"), "+outer+")"+more))) {
			t.Fatalf("seed %d: %s by %s%s", seed, query, key, more)
		}
	}
}

// Each file has a dictionary of its own, and the last has too many values for one of tiny batches.
func TestHeldStringsKeepTheirValues(t *testing.T) {
	for _, mode := range modes {
		s := withRandomTables(t, mode.set)
		sortedRows(t, s, "CREATE TABLE names (id BIGINT, few STRING, many STRING) USING parquet")
		for file, values := range []int{1, 2, 3, 9} {
			sortedRows(t, s, fmt.Sprintf("INSERT INTO names SELECT id, nullif(string(id %% 3 + %d), '2'), string(id %% %d) FROM range(%d, %d)",
				file, values, 50*file, 50*file+50))
		}
		const few, many = "nullif(string(r.id % 3 + r.id DIV 50), '2')", "string(r.id % array(1, 2, 3, 9)[int(r.id DIV 50)])"
		for _, cols := range [][2]string{{"few", few}, {"few, many", few + ", " + many}} {
			for _, join := range []string{"JOIN", "RIGHT JOIN"} {
				got := sortedRows(t, s, "SELECT /*+ BROADCAST(n) */ n.id, "+cols[0]+" FROM range(190) r "+join+" names n ON r.id = n.id WHERE n.id % 7 > 0 AND n.id < 190")
				if want := sortedRows(t, s, "SELECT id, "+cols[1]+" FROM range(190) r WHERE id % 7 > 0"); !slices.Equal(got, want) {
					t.Errorf("%s, %s of %s:\ngot  %q\nwant %q", mode.name, join, cols[0], got, want)
				}
			}
		}
	}
}

func TestAJoinHoldsNarrowRowsRatherThanLongTexts(t *testing.T) {
	s := sessiontest.Start(t, sessiontest.Config(t)).Open("tester")
	const query = `EXPLAIN SELECT %s FROM (SELECT id, md5(string(id)) a, sha1(string(id)) b, sha2(string(id), 256) c FROM range(20000)) people
		JOIN (SELECT id, id DIV 2 AS person FROM range(40000) WHERE id < 4000) orders ON person = people.id
		JOIN (SELECT id AS line, id %% 40000 AS purchase FROM range(60000)) lines ON purchase = orders.id`
	for columns, want := range map[string]string{"people.id, line": "purchase#", "a, b, c, line": "person#"} {
		_, last, _ := strings.Cut(sortedRows(t, s, fmt.Sprintf(query, columns))[0], "HashJoin")
		if last, _, _ = strings.Cut(last, ", build"); !strings.Contains(last, want) {
			t.Errorf("for %s, the last join is%s", columns, last)
		}
	}
}
