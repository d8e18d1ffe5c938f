package analyzer_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"skep/exec/function/builtin"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// views is a catalog of temporary views, by name.
type views map[string]string

func (v views) Relation(_ *plan.Env, name ast.Name, _ ast.Properties, _ bool) (*analyzer.Relation, error) {
	if v[name.Last()] == "" {
		return nil, sqlerr.TableOrViewNotFound.Errorf("There is no %s.", name)
	}
	return &analyzer.Relation{Name: name.Parts, Temporary: true, View: &analyzer.View{Text: v[name.Last()]}}, nil
}

func (views) Function(*plan.Env, ast.Name, bool) (*analyzer.Function, error) { return nil, nil }
func (views) Variable(string) *analyzer.Variable                             { return nil }
func (views) Local(string, string) *analyzer.Variable                        { return nil }

func bind(sql string) (plan.Node, error) {
	env := &plan.Env{ANSI: true, Zone: time.UTC, Setting: func(string) string { return "" }, Library: builtin.Library, IDs: &plan.IDs{}}
	a := analyzer.New(env, views{"t": "SELECT id AS amount, id % 3 AS region FROM range(9)", "loop": "TABLE loop", "broken": "SELECT gone"})
	statement, err := a.Parse(sql, nil)
	if err != nil {
		return nil, err
	}
	return a.Query(statement.(*ast.QueryStatement).Query)
}

func repeated(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func TestLargeStatements(t *testing.T) {
	for sql, columns := range map[string]int{
		"SELECT amount FROM t WHERE amount IN (" + repeated(100000, "#", ", ") + ")":                            1,
		"SELECT amount FROM t WHERE " + repeated(2000, "amount = #", " OR "):                                    1,
		repeated(1000, "SELECT #, region FROM t", " UNION ALL "):                                                2,
		"SELECT " + repeated(5000, "amount + # AS c#", ", ") + " FROM t ORDER BY " + repeated(5000, "c#", ", "): 5000,
		"SELECT " + repeated(5000, "sum(amount + #)", ", ") + " FROM t GROUP BY region":                         5000,
	} {
		n, err := bind(sql)
		if err != nil || len(n.Output()) != columns {
			t.Errorf("%.50s: %v", sql, err)
		}
	}
	if _, err := bind("SELECT " + repeated(50000, "#", " + ")); !sqlerr.FailedToParseTooComplex.Has(err) {
		t.Errorf("a long chain: %v", err)
	}
}

func TestColumnsAreDefinedOnce(t *testing.T) {
	for _, sql := range []string{
		"SELECT * FROM t a JOIN t b USING (region)",
		"SELECT (SELECT max(amount) FROM t) BETWEEN 1 AND 2, nullif((SELECT 1), 2)",
		"SELECT (WITH c AS (SELECT amount) SELECT count(*) FROM c a, c b) FROM t",
		"SELECT (SELECT region) AS r, count(*) FROM t GROUP BY ROLLUP (r) HAVING r > 0",
	} {
		n, err := bind(sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		seen := plan.ColSet{}
		plan.Visit(n, func(n plan.Node) {
			for _, col := range plan.Defined(n) {
				if seen[col.ID] {
					t.Errorf("%s: %s is defined twice", sql, col.Name)
				}
				seen[col.ID] = true
			}
		})
		if outer := plan.OuterColumns(n); len(outer) > 0 {
			t.Errorf("%s: reads undefined columns %v", sql, outer)
		}
	}
}

func TestErrorsPointAndSuggest(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT regoin FROM t":       "The nearest names are `t`.`region`, `t`.`amount`. SQLSTATE: 42703 (line 1, pos 7)",
		"SELECT 1,\n  coalesc(1, 2)": "The nearest names are `coalesce`",
		"SELECT 1 FROM t, broken":    "(line 1, pos 17)",
		"TABLE loop":                 "[RECURSIVE_VIEW]",
	} {
		_, err := bind(sql)
		if e, ok := errors.AsType[*sqlerr.Error](err); !ok || !strings.Contains(e.Render(sql), want) {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}
