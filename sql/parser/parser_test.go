package parser

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"skep/sql/ast"
	"skep/sql/decimal"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// outline prints the operators of an expression in prefix form.
func outline(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Operator:
		parts := []string{e.Name}
		for _, arg := range e.Args {
			parts = append(parts, outline(arg))
		}
		return "(" + strings.Join(parts, " ") + ")"
	case *ast.Ref:
		return strings.Join(e.Parts, ".")
	case *ast.Literal:
		if e.Type.Kind == types.KindString {
			return fmt.Sprintf("%q", e.Value.Str())
		}
		if e.Type.IsFloating() {
			return fmt.Sprintf("%v:%s", e.Value.Float(), e.Type)
		}
		return fmt.Sprintf("%s:%s", decimal.Append(nil, e.Value.Decimal(), e.Type.Scale), e.Type)
	}
	return fmt.Sprintf("%T", e)
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a + b * c - d":                 "(- (+ a (* b c)) d)",
		"a OR b AND NOT c OR d":         "(or a (and b (not c)) d)",
		"a = b IS NULL":                 "(isnull (= a b))",
		"a | b ^ c & d << e >>> f":      "(| a (^ b (& c (>>> (<< d e) f))))",
		"a NOT BETWEEN b AND c AND d":   "(and (not (between a b c)) d)",
		"CASE a WHEN b THEN c END":      "(case a b c)",
		"trim(LEADING a FROM b)":        "(ltrim a b)",
		"-2147483648":                   "-2147483648:INT",
		"2147483648":                    "2147483648:BIGINT",
		"9223372036854775808":           "9223372036854775808:DECIMAL(19,0)",
		"0.050":                         "0.050:DECIMAL(3,3)",
		"12e2BD":                        "1200:DECIMAL(4,0)",
		"1e2":                           "100:DOUBLE",
		"1st.2nd":                       "1st.2nd",
		`'a\tb' "c\%" r'\n' 'it''s'`:    `"a\tbc\\%\\nit's"`,
		`'\u00e9\101'`:                  `"éA"`,
		"a /* x /* y */ */ + -- z\n b":  "(+ a b)",
		"IDENTIFIER('a.`b c`').d":       "a.b c.d",
		"INTERVAL -'1-2' YEAR TO MONTH": "-14:INTERVAL YEAR TO MONTH",
		"((SELECT a) + b)":              "(+ *ast.Subquery b)",
		"((SELECT a) UNION SELECT b)":   "*ast.Subquery",
		"a IN ((SELECT b))":             "(in a *ast.Subquery)",
		"(a, b) -> a":                   "*ast.Lambda",
		"end + select":                  "(+ end select)",
	} {
		e, err := ParseExpr(text, Options{})
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := outline(e); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		sql   string
		class sqlerr.Class
		near  string
	}{
		{"-- nothing", sqlerr.ParseEmptyStatement, ""},
		{"SELECT a FROM t WHERE AND b", sqlerr.ParseSyntaxError, "b"},
		{"SELECT 1 /* open", sqlerr.UnclosedBracketedComment, "/* open"},
		{"SELECT 300Y", sqlerr.InvalidNumericLiteralRange, "300Y"},
		{"SELECT CAST(1 AS money)", sqlerr.UnsupportedDatatype, "money)"},
		{"SELECT * FROM my-table", sqlerr.InvalidIdentifier, "-table"},
		{"SELECT :x", sqlerr.UnboundSQLParameter, ":x"},
		{"COMMIT", sqlerr.InvalidStatementOrClause, "COMMIT"},
	} {
		_, err := Parse(c.sql, Options{})
		e, ok := errors.AsType[*sqlerr.Error](err)
		if !ok || !c.class.Has(err) || c.sql[e.Pos-1:] != c.near {
			t.Errorf("%s: got %#v, want %s at %q", c.sql, err, c.class.Name, c.near)
		}
	}
}

func TestDefinitionsKeepTheirText(t *testing.T) {
	statement, err := Parse("CREATE VIEW v AS  SELECT /* one */ 1 ;", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := statement.(*ast.CreateView).Text; got != "SELECT /* one */ 1" {
		t.Errorf("got %q", got)
	}
}

func TestSchema(t *testing.T) {
	fields, err := ParseSchema("a INT NOT NULL, `b c` MAP<STRING,ARRAY<STRUCT<d:DEC(5,2)>>>", Options{})
	if err != nil {
		t.Fatal(err)
	}
	const want = "STRUCT<a: INT NOT NULL, `b c`: MAP<STRING, ARRAY<STRUCT<d: DECIMAL(5,2)>>>>"
	if got := types.StructOf(fields...).String(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return "SELECT " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	for name, sql := range map[string]string{
		"IN list":     "SELECT a IN (0" + strings.Repeat(", 1", 100000) + ")",
		"OR":          "SELECT a" + strings.Repeat(" OR a", 20000),
		"UNION":       "SELECT 1" + strings.Repeat(" UNION ALL SELECT 1", 5000),
		"parentheses": nested(MaxNesting - 10),
	} {
		if _, err := Parse(sql, Options{}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, sql := range []string{nested(100000), "SELECT " + strings.Repeat("NOT ", 100000), strings.Repeat(" ", MaxBytes+1)} {
		if _, err := Parse(sql, Options{}); !sqlerr.FailedToParseTooComplex.Has(err) {
			t.Errorf("%.20s: got %v", sql, err)
		}
	}
}

// FuzzParse checks that any text gives a statement or an error that points within it. The seeds run with all their prefixes.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"WITH RECURSIVE r(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM r) SELECT /*+ BROADCAST(r) */ * EXCEPT (n) FROM r LIMIT 3",
		"SELECT sum(x) FILTER (WHERE y) OVER (PARTITION BY a ORDER BY b ROWS 1 PRECEDING), v:a[0].b::int FROM t a LEFT JOIN u USING (k)",
		"FROM t TABLESAMPLE (5 PERCENT) |> EXTEND 'a\\u0041' LIKE ANY ('b') AS c |> AGGREGATE count(*) GROUP BY c |> ORDER BY 1.5e3BD",
		"CREATE TABLE t (a VARCHAR(3) DEFAULT 'x' COMMENT 'c') USING csv PARTITIONED BY (a) OPTIONS (k = 1, 'l' true)",
		"INSERT OVERWRITE t PARTITION (a = 1, b) SELECT INTERVAL '1 2' DAY TO HOUR, X'0f' FROM u PIVOT (max(a) FOR b IN (1 x))",
		"CREATE FUNCTION f(a INT) RETURNS TABLE (b INT) RETURN SELECT trim(BOTH 'a' FROM 'b') GROUP BY CUBE (a, (b, c))",
		"ALTER TABLE t ADD COLUMNS (a.b INT FIRST)", "SET `a b` = c;", "DESC FUNCTION <=>", "EXECUTE IMMEDIATE 'x' INTO a USING 1 AS b",
	} {
		for i := range seed {
			f.Add(seed[:i+1])
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		statement, err := Parse(sql, Options{})
		if err == nil && statement != nil {
			return
		}
		if e, ok := errors.AsType[*sqlerr.Error](err); !ok || e.Pos < 1 || int(e.Pos) > len(sql)+1 {
			t.Errorf("%q: %#v", sql, err)
		}
	})
}
