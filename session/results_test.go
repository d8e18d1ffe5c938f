package session_test

import (
	"slices"
	"strings"
	"testing"

	"skep/conf"
	"skep/session"
	"skep/sql/sqlerr"
)

const everyKind = `SELECT id, id % 2 = 0, CAST(id % 100 AS TINYINT), CAST(id AS SMALLINT), CAST(id AS FLOAT), NULL,
	IF(id % 7 = 0, NULL, repeat('é', id % 5)), CAST(id AS DECIMAL(38, 0)) * IF(id > 9000, 10000000000000000000BD, 1), make_interval(0, 1, 0, CAST(id AS INT)),
	IF(id % 3 = 0, NULL, array(id, NULL)), map(string(id), named_struct('a', id, 'b', array('x'))) FROM range(20000)`

func TestScrollingBackReadsTheSpool(t *testing.T) {
	op := start(t, open(t, conf.ResultBuffer+"=16k", conf.DataDir+"="+t.TempDir()), session.Request{SQL: everyKind})
	want, err := fetchAll(t, op)
	if len(want) != 20000 {
		t.Fatalf("fetched %d rows (%v)", len(want), err)
	}
	first, err := fetch(t, op, session.First, 10)
	rest, restErr := fetchAll(t, op)
	if !slices.Equal(append(first, rest...), want) {
		t.Errorf("the second reading differs (%v, %v)", err, restErr)
	}
	if rows, err := fetch(t, op, session.Prior, 15000); len(rows) == 0 || !slices.Equal(rows, want[5000:5000+len(rows)]) {
		t.Errorf("going back gave %d other rows (%v)", len(rows), err)
	}
}

func TestAResultPastTheSpoolOnlyGoesForward(t *testing.T) {
	for _, limit := range []string{conf.SpoolPerResult, conf.SpoolTotal} {
		op := start(t, open(t, conf.ResultBuffer+"=16k", limit+"=64k"), session.Request{SQL: "SELECT id FROM range(50000)"})
		if rows, err := fetchAll(t, op); len(rows) != 50000 {
			t.Errorf("fetched %d rows (%v)", len(rows), err)
		}
		if _, err := fetch(t, op, session.First, 1); !sqlerr.UnsupportedFeature.Has(err) || !strings.Contains(err.Error(), limit) {
			t.Errorf("rewinding gave %v", err)
		}
	}
}

func TestHiveShapes(t *testing.T) {
	s := open(t, conf.HiveShapes+"=true")
	rowsOf(t, s, "CREATE VIEW v AS SELECT 1 AS one")
	if tables, views := rowsOf(t, s, "SHOW TABLES"), rowsOf(t, s, "SHOW VIEWS IN default"); tables != "v" || views != "v" {
		t.Errorf("listed %q and %q", tables, views)
	}
	_, err := fetchAll(t, start(t, s, session.Request{SQL: "DESCRIBE default.nope"}))
	if !sqlerr.TableOrViewNotFound.Has(err) || !strings.Contains(err.Error(), "SemanticException [Error 10001]: Table not found default.nope") {
		t.Errorf("a missing table gave %v", err)
	}
}
