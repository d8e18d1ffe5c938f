package builtin_test

import (
	"strings"
	"testing"

	"skep/exec/function/builtin"
	"skep/session"
	"skep/session/sessiontest"
)

func TestExamples(t *testing.T) {
	s := sessiontest.Start(t, sessiontest.Config(t)).Open("tester")
	for _, name := range builtin.Library.Names() {
		doc := builtin.Library.Lookup(name).Doc
		if doc.Example == "" {
			t.Errorf("%s has no line in reference/", name)
			continue
		}
		sql := "SELECT CAST((" + doc.Example + ") AS STRING)"
		if strings.HasPrefix(doc.Example, "SELECT") {
			sql = "SELECT CAST(r AS STRING) FROM (" + doc.Example + ") AS q(r)"
		}
		if got, err := column(t, s, sql); err != nil || got != doc.Result {
			t.Errorf("%s: got %s (%v), want %s", doc.Example, got, err, doc.Result)
		}
	}
}

// column runs a query of one STRING column, and joins its rows.
func column(t *testing.T, s *session.Session, sql string) (string, error) {
	op, err := s.Execute(session.Request{SQL: sql})
	if err != nil {
		return "", err
	}
	defer op.Close()
	op.Wait(t.Context())
	var rows []string
	err = op.Fetch(t.Context(), session.Next, 100, func(page *session.Page, _ func() error) error {
		for _, part := range page.Parts {
			for row := part.Lo; row < part.Hi; row++ {
				if value := part.Batch.Cols[0].Cell(row).Value(); value.IsNull() {
					rows = append(rows, "NULL")
				} else {
					rows = append(rows, value.Str())
				}
			}
		}
		return nil
	})
	return strings.Join(rows, ", "), err
}
