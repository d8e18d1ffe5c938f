package session_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skep/conf"
	"skep/exec"
	"skep/exec/spill"
	"skep/session"
	"skep/session/display"
	"skep/session/sessiontest"
	"skep/sql/sqlerr"
)

// Each file in testdata is a list of cases, parted by blank lines, that run in order on an empty catalog:
//
//	# What the case pins.
//	SELECT a, b FROM t ORDER BY a
//	----
//	a:INT | b:STRING
//	1 | x
//
// A case without ---- must succeed and have no result. An error shows as its class, and the warnings of the operation
// log follow the rows. Rows are sorted unless the statement has an ORDER BY outside brackets. A first line
// @name runs the statement in another session. $TMP is a scratch folder and $WAREHOUSE the warehouse.

var update = flag.Bool("update", false, "rewrite the outputs in testdata")

// modes are ways to run that must all give the same answers.
var modes = []struct {
	name string
	set  func(*session.Config)
}{
	{"normal", func(*session.Config) {}},
	{"tiny batches", func(c *session.Config) { c.Exec.BatchRows = 2 }},
	{"unoptimized", func(c *session.Config) { c.Unoptimized = true }},
	{"colliding hashes", func(c *session.Config) { c.Exec.CollideHashes = true }},
	{"spilling", func(c *session.Config) {
		c.Exec = exec.Options{Disk: spill.NewDisk(os.TempDir(), conf.SpillLimit, 1<<30), AlwaysSpill: true, BatchRows: 3}
	}},
}

func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.test")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no golden files: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".test"), func(t *testing.T) {
			for i, mode := range modes {
				t.Run(mode.name, func(t *testing.T) {
					config := sessiontest.Config(t)
					mode.set(&config)
					replay(t, path, config, *update && i == 0)
				})
			}
		})
	}
}

var commentLines = regexp.MustCompile(`\A(#.*\n?)*`)

func replay(t *testing.T, path string, config session.Config, rewrite bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	tmp, warehouse := t.TempDir(), config.Settings.Get(conf.WarehouseDir)
	expand, shorten := strings.NewReplacer("$TMP", tmp, "$WAREHOUSE", warehouse), strings.NewReplacer(tmp, "$TMP", warehouse, "$WAREHOUSE")
	engine, sessions := sessiontest.Start(t, config), map[string]*session.Session{}
	cases, line := strings.Split(strings.TrimRight(string(text), "\n"), "\n\n"), 1
	for i, c := range cases {
		input, want, _ := strings.Cut(c, "\n----")
		sql, name, at := commentLines.ReplaceAllString(input, ""), "", line
		line += strings.Count(c, "\n") + 2
		if strings.HasPrefix(sql, "@") {
			name, sql, _ = strings.Cut(sql, "\n")
		}
		if sql == "" || config.Unoptimized && strings.HasPrefix(sql, "EXPLAIN") {
			continue
		}
		if sessions[name] == nil {
			sessions[name] = engine.Open("tester")
		}
		got, err := output(t, sessions[name], expand.Replace(sql))
		got = shorten.Replace(got)
		if cases[i] = input; got != "" {
			cases[i] += "\n----\n" + got
		}
		if want = strings.TrimPrefix(want, "\n"); got != want && !rewrite {
			t.Errorf("%s:%d:\n%s\n---- got (error: %v)\n%s\n---- want\n%s", path, at, sql, err, got, want)
		}
	}
	if rewrite {
		if err := os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

var (
	bracketed  = regexp.MustCompile(`\([^()]*\)`)
	orderBy    = regexp.MustCompile(`(?i)\bORDER\s+BY\b|\A(SHOW|DESC|EXPLAIN)`)
	emptyLines = regexp.MustCompile(`(?m)^$`)
	clockTime  = regexp.MustCompile(`\w{3} \w{3} \d\d \d\d:\d\d:\d\d UTC \d{4}`)
	dataFile   = regexp.MustCompile(`part-[0-9a-f-]{36}-\S*parquet`)
)

func isOrdered(sql string) bool {
	for bracketed.MatchString(sql) {
		sql = bracketed.ReplaceAllString(sql, " ")
	}
	return orderBy.MatchString(sql)
}

// output runs a statement and returns what a golden file shows of it.
func output(t testing.TB, s *session.Session, sql string) (string, error) {
	op, err := s.Execute(session.Request{SQL: sql})
	if err != nil {
		t.Fatal(err)
	}
	defer op.Close()
	rows, err := fetchAll(t, op)
	if classed, ok := errors.AsType[*sqlerr.Error](err); ok && classed.Class.Name != "" {
		return "error: " + classed.Class.Name, err
	} else if err != nil {
		return "error: " + strings.SplitN(err.Error(), "\n", 2)[0], err
	}
	if !isOrdered(sql) {
		slices.Sort(rows)
	}
	columns, err := op.Columns(t.Context())
	var header []string
	for _, c := range columns {
		header = append(header, c.Name+":"+c.Type.String())
	}
	if len(rows) > 0 || !slices.Equal(header, []string{"Result:STRING"}) {
		rows = slices.Insert(rows, 0, strings.Join(header, " | "))
	}
	for _, line := range op.ReadLog(true, 100) {
		if strings.HasPrefix(line, "WARNING") {
			rows = append(rows, dataFile.ReplaceAllString(line, "<file>"))
		}
	}
	if len(rows) == 0 {
		return "", err
	}
	// A blank line would end the case.
	return emptyLines.ReplaceAllString(clockTime.ReplaceAllString(strings.Join(rows, "\n"), "<time>"), "<empty>"), err
}

func fetchAll(t testing.TB, op *session.Operation) (rows []string, err error) {
	op.Wait(t.Context())
	for more := true; more && err == nil; {
		var some []string
		some, err = fetch(t, op, session.Next, 1000)
		rows, more = append(rows, some...), len(some) > 0
	}
	return rows, err
}

func fetch(t testing.TB, op *session.Operation, from session.Direction, limit int64) (rows []string, err error) {
	err = op.Fetch(t.Context(), from, limit, func(page *session.Page, _ func() error) error {
		printer := display.New(page.Zone)
		for _, part := range page.Parts {
			for row := part.Lo; row < part.Hi; row++ {
				cells := make([]string, len(part.Batch.Cols))
				for i, v := range part.Batch.Cols {
					if cells[i] = "NULL"; !v.IsNull(row) {
						cells[i] = string(printer.Append(nil, v.Cell(row)))
					}
				}
				rows = append(rows, strings.Join(cells, " | "))
			}
		}
		return nil
	})
	return rows, err
}
