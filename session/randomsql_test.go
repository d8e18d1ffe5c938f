package session_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// sqlMaker writes random queries whose answers SQL defines. Every relation has the columns a INT, b BIGINT,
// s STRING and d DECIMAL(9,2), so any can stand wherever another does.
type sqlMaker struct {
	*rand.Rand
	aliases int
}

func newSQLMaker(seed uint64) *sqlMaker { return &sqlMaker{Rand: rand.New(rand.NewPCG(seed, 7))} }

func (m *sqlMaker) oneOf(choices ...string) string { return choices[m.IntN(len(choices))] }

// tables returns the statements that make t0 to t3. One is empty, and one has keys too far apart for a bitmap.
func (m *sqlMaker) tables() (statements []string) {
	for i, rows := range []int{0, 5, 14, 40} {
		statements = append(statements, fmt.Sprintf("CREATE TABLE t%d (a INT, b BIGINT, s STRING, d DECIMAL(9,2)) USING parquet", i))
		values := make([]string, rows)
		for k := range values {
			b := m.oneOf("NULL", "0", "1", "2", "3", "5", []string{"8", "8", "4000000000000", "13"}[i])
			values[k] = fmt.Sprintf("(%s, %s, %s, %s)", m.oneOf("NULL", "0", "1", "1", "2", "3", "4", "-1"), b,
				m.oneOf("NULL", "''", "'a'", "'ab'", "'b'", "'a long piece of text'"), m.oneOf("NULL", "0.50", "1.00", "2.00", "-7.25"))
		}
		for half := 0; half < 2 && rows > 0; half++ {
			statements = append(statements, fmt.Sprintf("INSERT INTO t%d VALUES %s", i, strings.Join(values[half*rows/2:(half+1)*rows/2], ", ")))
		}
	}
	return statements
}

func (m *sqlMaker) alias() string {
	m.aliases++
	return fmt.Sprint("r", m.aliases)
}

// number returns a whole number computed from the relations in scope.
func (m *sqlMaker) number(scope []string, depth int) string {
	r := m.oneOf(scope...)
	switch pick := m.IntN(10); {
	case pick == 0:
		return fmt.Sprint(m.IntN(4))
	case pick == 1:
		return fmt.Sprintf("(%s.a + 1)", r)
	case pick == 2:
		return fmt.Sprintf("coalesce(%s.b, %s.a)", r, m.oneOf(scope...))
	case pick == 3 && depth > 0:
		return fmt.Sprintf("CASE WHEN %s THEN %s.a ELSE length(%[2]s.s) END", m.condition(scope, 0), r)
	case pick == 4 && depth > 0:
		inner, from := m.correlated(scope, depth)
		return fmt.Sprintf("(SELECT %s(%s.a) %s)", m.oneOf("count", "max", "sum"), inner, from)
	}
	return r + m.oneOf(".a", ".a", ".b")
}

// correlated returns the FROM and WHERE of a subquery that may read the relations in scope.
func (m *sqlMaker) correlated(scope []string, depth int) (alias, from string) {
	alias, outer := m.alias(), m.oneOf(scope...)
	link := fmt.Sprintf("%s.%s %s %s.%s", alias, m.oneOf("a", "b"), m.oneOf("=", "=", "=", "<", "<=>", "<>"), outer, m.oneOf("a", "b"))
	switch m.IntN(5) {
	case 0:
		link = "true"
	case 1:
		link += fmt.Sprintf(" %s %s.s = %s.s", m.oneOf("AND", "OR"), alias, outer)
	}
	return alias, fmt.Sprintf("FROM %s %s WHERE (%s) AND %s", m.relation(depth-1), alias, link, m.condition([]string{alias}, depth-1))
}

func (m *sqlMaker) condition(scope []string, depth int) string {
	r, not := m.oneOf(scope...), m.oneOf("", "NOT ")
	switch pick := m.IntN(14); {
	case pick == 0:
		return fmt.Sprintf("%s.%s IS %sNULL", r, m.oneOf("a", "b", "s", "d"), not)
	case pick == 1:
		return fmt.Sprintf("%s.a %sIN (1, %s)", r, not, m.oneOf("2", "NULL", "3, 4", r+".b"))
	case pick == 2:
		return r + ".s " + m.oneOf("LIKE 'a%'", "<> 'b'", "IN ('a', '')", ">= "+m.oneOf(scope...)+".s")
	case pick == 3:
		return fmt.Sprintf("%s.d %sBETWEEN 0.5 AND %s", r, not, m.oneOf("1", "1.999", r+".a"))
	case pick <= 6 && depth >= 0:
		return fmt.Sprintf("%s(%s %s %s)", not, m.condition(scope, depth-1), m.oneOf("AND", "OR", "OR"), m.condition(scope, depth-1))
	case pick == 7 && depth > 0:
		_, from := m.correlated(scope, depth)
		return fmt.Sprintf("%sEXISTS (SELECT 1 %s)", not, from)
	case pick == 8 && depth > 0:
		inner, from := m.correlated(scope, depth)
		return fmt.Sprintf("%s.a %sIN (SELECT %s.%s %s)", r, not, inner, m.oneOf("a", "b"), from)
	}
	return fmt.Sprintf("%s %s %s", m.number(scope, depth), m.oneOf("=", "<>", "<", "<=", ">", ">=", "<=>"), m.number(scope, 0))
}

func (m *sqlMaker) relation(depth int) string {
	if depth <= 0 {
		return m.oneOf("t0", "t1", "t1", "t2", "t2", "t2", "t3", "t3")
	}
	return "(" + m.query(depth) + ")"
}

func (m *sqlMaker) query(depth int) string {
	r := m.alias()
	from, own := m.relation(depth-1)+" "+r, []string{r}
	switch m.IntN(10) {
	case 0, 1:
		return fmt.Sprintf("SELECT * FROM %s WHERE %s", from, m.condition(own, depth))
	case 2:
		return fmt.Sprintf("SELECT a, CAST(%s AS BIGINT) AS b, s, d FROM %s", m.number(own, depth), from)
	case 3:
		return fmt.Sprintf("SELECT a, %s AS b, %s AS s, min(d) AS d FROM %s GROUP BY %s",
			m.oneOf("count(*)", "sum(b)", "count(DISTINCT b)", "sum(DISTINCT a) FILTER (WHERE b > 1)"), m.oneOf("max(s)", "s"), from, m.oneOf("a, s", "ROLLUP(a, s)"))
	case 4:
		return fmt.Sprintf("SELECT * FROM %s %s SELECT * FROM %s",
			from, m.oneOf("UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"), m.relation(depth-1))
	case 5:
		return fmt.Sprintf("SELECT * FROM %s ORDER BY %s, b DESC, s, d, a LIMIT %d OFFSET %d", from, m.oneOf("a", "s DESC NULLS FIRST", "d NULLS LAST"), m.IntN(12), m.IntN(3))
	case 6:
		return fmt.Sprintf("SELECT a, CAST(%s AS BIGINT) AS b, s, d FROM %s", m.window(), from)
	case 7:
		inner, rest := m.correlated(own, depth)
		return fmt.Sprintf("SELECT %s.a, l.b, l.s, %[1]s.d FROM %s %s JOIN LATERAL (SELECT %s.b, %[4]s.s %s %s) l", r, from,
			m.oneOf("", "LEFT"), inner, rest, m.oneOf("", "ORDER BY 1, 2 LIMIT 2", "GROUP BY 1, 2", "UNION ALL SELECT 7, 'u'"))
	}
	return m.join(from, own, depth)
}

func (m *sqlMaker) join(from string, scope []string, depth int) string {
	for range 1 + m.IntN(3) {
		r, kind := m.alias(), m.oneOf("", "", "", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
		column := m.oneOf("a", "a", "b", "s", "d")
		on := fmt.Sprintf("%s.%s %s %s.%[2]s", m.oneOf(scope...), column, m.oneOf("=", "=", "=", "<=>"), r)
		if m.IntN(2) == 0 {
			on += m.oneOf(" AND ", " AND ", " AND ", " OR ") + m.condition(append(scope, r), 0)
		}
		from += fmt.Sprintf(" %s JOIN %s %s ON %s", kind, m.relation(m.IntN(depth)), r, on)
		if kind != "SEMI" && kind != "ANTI" {
			scope = append(scope, r)
		}
	}
	return fmt.Sprintf("SELECT %s.a, %s.b, %s.s, %s.d FROM %s WHERE %s ORDER BY 2, 1, 4, 3 LIMIT 60",
		m.oneOf(scope...), m.oneOf(scope...), m.oneOf(scope...), m.oneOf(scope...), from, m.oneOf("true", m.condition(scope, 1)))
}

func (m *sqlMaker) window() string {
	partition := m.oneOf("", "PARTITION BY s ", "PARTITION BY a, d ")
	if m.IntN(3) == 0 {
		return fmt.Sprintf("%s OVER (%sORDER BY a DESC, b, s, d)", m.oneOf("row_number()", "rank()", "dense_rank()", "lag(b, 2)"), partition)
	}
	order := "ORDER BY a, b, s, d ROWS"
	if m.IntN(2) == 0 {
		order = "ORDER BY a " + m.oneOf("", "DESC", "NULLS LAST") + " RANGE"
	}
	return fmt.Sprintf("%s OVER (%s%s BETWEEN %s AND %s)", m.oneOf("sum(b)", "count(s)", "min(b)"), partition, order,
		m.oneOf("UNBOUNDED PRECEDING", "20 PRECEDING", "1 PRECEDING", "CURRENT ROW"), m.oneOf("CURRENT ROW", "2 FOLLOWING", "UNBOUNDED FOLLOWING"))
}
