package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skep/session/sessiontest"
)

// An expression is computed for every row if its columns pass through a volatile function.
func TestRememberedValuesAreThoseOfEachRow(t *testing.T) {
	config := sessiontest.Config(t)
	config.Exec.BatchRows = 64
	s := sessiontest.Start(t, config).Open("tester")
	sortedRows(t, s, `CREATE TABLE t PARTITIONED BY (p) AS SELECT id DIV 1500 AS p, date_add(DATE'1969-11-01', nullif(pmod(hash(id), 90), 7)) AS day,
		id DIV 7 - 300 AS rising, 9223372036854775807 - id % 3 AS huge, IF(id < 500, NULL, tinyint(id % 5)) AS late, IF(id = 2999, 1e15, id % 9 / 4)::DECIMAL(18, 2) AS leap,
		elt(int(id % 4 + 1), 'a', string(id DIV 1000), '', NULL) AS label,
		timestamp_seconds(nullif(id * 1999 - 4000000, 1997999)) AS at FROM range(6000)`)
	for seed := range rounds(110) {
		m := newSQLMaker(seed)
		column := func() string { return "<" + m.oneOf("day", "rising", "huge", "late", "leap", "label", "p") + ">" }
		text := m.oneOf("string("+column()+")", "concat_ws('/', string("+column()+"), string("+column()+"))", "date_format(<day>, 'yyyy-MM')",
			"concat(nvl(<label>, '-'), upper(string("+column()+")), string("+column()+"))", "try_divide(6, <late>)", "try_cast(<label> AS INT)",
			"array(<late>, year(<day>))", "<leap> / 3 * 1e12BD", "IF(<late> = 0, 0, 6 DIV <late>)", "month(<day>) = 1 OR day(<day>) = 20",
			"date_format(<at>, 'EEE MMM')", "concat(year(<at>), '/', weekofyear(<at>), hour(<at>))", "IF(<late> = 0, NULL, last_day(<at>))", "datediff(<at>, <day>)")
		query := m.oneOf("SELECT %s, count(*) FROM t GROUP BY 1", "SELECT %s, rising FROM t", "SELECT count(*) FROM t WHERE hash(%s) > 0")
		plain := strings.NewReplacer("<", "", ">", "").Replace(text)
		hidden := strings.NewReplacer("<", "IF(rand() >= 0, ", ">", ", NULL)").Replace(text)
		if got, want := sortedRows(t, s, fmt.Sprintf(query, plain)), sortedRows(t, s, fmt.Sprintf(query, hidden)); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s", seed, fmt.Sprintf(query, plain))
		}
	}
}
