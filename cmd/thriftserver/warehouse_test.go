package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"skep/hs2/client"
)

// sqlServer is Skep or Spark. Each use of it is a new session, since Spark's keep the tables that they have read.
type sqlServer struct{ name, address string }

func (p *process) named(name string) sqlServer {
	return sqlServer{name, strings.TrimPrefix(p.url, "jdbc:hive2://")}
}

// answer returns a statement's columns, and its rows in sorted order.
func answer(t *testing.T, conn *client.Conn, sql string) (string, error) {
	result, err := conn.Start(t.Context(), sql)
	if err != nil {
		return "", err
	}
	defer result.Close(t.Context())
	if err := result.Wait(t.Context()); err != nil {
		return "", err
	}
	columns, err := result.Columns(t.Context())
	var header, lines []string
	for _, c := range columns {
		header = append(header, fmt.Sprint(c.ColumnName, ":", c.TypeDesc.Types[0].PrimitiveEntry.Type))
	}
	for more := err == nil; more; {
		var rows []client.Row
		rows, err = result.Fetch(t.Context())
		more = len(rows) > 0
		for _, row := range rows {
			var values []string
			for _, value := range row {
				values = append(values, *cmp.Or(value, new("NULL")))
			}
			lines = append(lines, strings.Join(values, "|"))
		}
	}
	slices.Sort(lines)
	return strings.Join(header, "|") + "\n" + strings.Join(lines, "\n"), err
}

func (s sqlServer) dial(t *testing.T) *client.Conn {
	conn, err := client.Dial(t.Context(), s.address, "ana", "x", nil)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// run returns the answers to a script.
func (s sqlServer) run(t *testing.T, script string) (answers []string) {
	t.Helper()
	conn := s.dial(t)
	defer conn.Close()
	for _, sql := range statementsOf(script) {
		text, err := answer(t, conn, sql)
		if err != nil {
			t.Errorf("%s: %.200s: %.600v", s.name, sql, err)
		}
		answers = append(answers, text)
	}
	return answers
}

func statementsOf(script string) []string {
	statements, _ := splitStatements(script + ";")
	return statements
}

// sees checks the rows of a script's last statement.
func (s sqlServer) sees(t *testing.T, script string, want ...string) {
	t.Helper()
	answers := s.run(t, script)
	if _, got, _ := strings.Cut(answers[len(answers)-1], "\n"); got != strings.Join(want, "\n") {
		t.Errorf("%s: %s gave %q, want %q", s.name, script, got, want)
	}
}

func (s sqlServer) refuses(t *testing.T, sql, words string) {
	t.Helper()
	if got, err := answer(t, s.dial(t), sql); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%s: %s gave %q (%v), want an error with %q", s.name, sql, got, err, words)
	}
}

// warehouse is a database with a table of every kind. Its external ones are in dir.
type warehouse struct{ database, dir string }

func (w warehouse) script(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name + ".sql")
	must(t, err)
	var wide []string // a schema that takes several properties
	for i := range 300 {
		wide = append(wide, fmt.Sprintf("Column%d INT COMMENT 'née %[1]d'", i+1))
	}
	return strings.NewReplacer("${db}", w.database, "${dir}", w.dir, "${wide}", strings.Join(wide, ", ")).Replace(string(text))
}

func (w warehouse) create(t *testing.T, by sqlServer) { by.run(t, w.script(t, "kinds")) }

func (w warehouse) change(t *testing.T, by sqlServer) { by.run(t, w.script(t, "changes")) }

// answers are the same for any database and folder.
func (w warehouse) answers(t *testing.T, of sqlServer) []string {
	answers := of.run(t, w.script(t, "queries"))
	for i := range answers {
		answers[i] = strings.NewReplacer(w.dir, "DIR", w.database, "DB").Replace(answers[i])
	}
	return answers
}

func (w warehouse) gives(t *testing.T, want []string, servers ...sqlServer) {
	t.Helper()
	queries := statementsOf(w.script(t, "queries"))
	for _, s := range servers {
		for i, got := range w.answers(t, s) {
			if got != want[i] {
				t.Errorf("%s in %s: %s gave\n%.900s\nwant\n%.900s", s.name, w.database, queries[i], got, want[i])
			}
		}
	}
}

// takeTurns has each of two servers of one metastore read and change what the other created. The first one's answers are right.
func takeTurns(t *testing.T, first, second sqlServer, a, b warehouse) []string {
	a.create(t, first)
	b.create(t, second)
	want := a.answers(t, first)
	a.gives(t, want, second)
	b.gives(t, want, first, second)
	a.change(t, second)
	b.change(t, first)
	want = b.answers(t, first)
	a.gives(t, want, first, second)
	b.gives(t, want, second)
	return want
}
