package session_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skep/conf"
	"skep/session"
	"skep/session/sessiontest"
	"skep/sql/sqlerr"
)

// shared is a server with authorisation on, whose administrator is root. $TMP in its statements is a scratch folder.
type shared struct {
	*testing.T
	engine   *session.Engine
	sessions map[string]*session.Session
	tmp      string
}

func share(t *testing.T, edit ...func(*session.Config)) *shared {
	config := sessiontest.Config(t, conf.Authorization+"=true", conf.Administrators+"=root, group:wheel")
	for _, change := range edit {
		change(&config)
	}
	return &shared{t, sessiontest.Start(t, config), map[string]*session.Session{}, t.TempDir()}
}

func (s *shared) logIn(user string, groups ...string) {
	var err error
	if s.sessions[user], err = s.engine.Connect(s.Context(), session.Client{User: user, Groups: groups, Address: "10.0.0.1:5"}); err != nil {
		s.Fatal(err)
	}
}

func (s *shared) try(user, sql string) (string, error) {
	if s.sessions[user] == nil {
		s.logIn(user)
	}
	op := start(s.T, s.sessions[user], session.Request{SQL: strings.ReplaceAll(sql, "$TMP", s.tmp)})
	defer op.Close()
	rows, err := fetchAll(s.T, op)
	return strings.ReplaceAll(strings.Join(rows, ", "), s.tmp, "$TMP"), err
}

// do runs statements that semicolons and a space part.
func (s *shared) do(user, script string) {
	s.Helper()
	for sql := range strings.SplitSeq(script, "; ") {
		if _, err := s.try(user, sql); err != nil {
			s.Fatalf("%s: %s: %v", user, sql, err)
		}
	}
}

func (s *shared) sees(user, sql, want string) {
	s.Helper()
	if got, err := s.try(user, sql); got != want || err != nil {
		s.Errorf("%s: %s gave %q (%v), want %q", user, sql, got, err, want)
	}
}

func (s *shared) denied(user string, statements ...string) {
	s.Helper()
	for _, sql := range statements {
		if got, err := s.try(user, sql); !sqlerr.InsufficientPermissions.Has(err) {
			s.Errorf("%s: %s gave %q (%v), want it denied", user, sql, got, err)
		}
	}
}

func (s *shared) file(name, text string) {
	path := filepath.Join(s.tmp, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *shared) link(name, target string) {
	if err := os.Symlink(filepath.Join(s.tmp, target), filepath.Join(s.tmp, name)); err != nil {
		s.Fatal(err)
	}
}

// Each statement is denied to all before its first user in this order, and allowed to that one.
func TestStatementsAgainstPrivileges(t *testing.T) {
	users := []string{"stranger", "reader", "writer", "creator", "owner", "root"}
	s := share(t)
	s.do("root", "GRANT CREATE ON CATALOG TO owner; CREATE ROLE r; CREATE ROLE doomed")
	s.do("owner", "CREATE DATABASE d; CREATE TABLE d.t PARTITIONED BY (p) AS SELECT 1 AS a, 1 AS p; CREATE VIEW d.v AS SELECT a FROM d.t; "+
		"CREATE FUNCTION d.f() RETURN 1; GRANT SELECT ON DATABASE d TO reader; GRANT SELECT, MODIFY ON DATABASE d TO writer; GRANT ALL ON DATABASE d TO creator")
	for _, kind := range []struct {
		least      string
		statements []string
	}{
		{"stranger", []string{
			"SELECT 1", "USE default", "SET CATALOG spark_catalog", "SET a=1", "RESET", "SET TIME ZONE 'UTC'", "DECLARE x = 1", "SET VAR x = 2",
			"DROP TEMPORARY VARIABLE x", "SHOW CATALOGS", "SHOW CURRENT NAMESPACE", "SHOW DATABASES", "SHOW TABLES IN d", "SHOW VIEWS IN d", "SHOW FUNCTIONS",
			"DESCRIBE FUNCTION abs", "SHOW GRANTS", "SHOW ROLES", "REFRESH '/a'", "CREATE TEMP VIEW mine AS SELECT 1", "DROP VIEW mine",
			"CREATE TEMP FUNCTION mine() RETURN 1", "DROP TEMPORARY FUNCTION mine", "CACHE TABLE c AS SELECT 1",
		}},
		{"reader", []string{
			"SELECT * FROM d.t", "TABLE d.v", "SELECT (SELECT max(a) FROM d.t)", "SELECT * FROM IDENTIFIER('d' || '.t')", "SELECT d.f()",
			"EXECUTE IMMEDIATE 'SELECT * FROM d.t'", "EXECUTE IMMEDIATE 'DESCRIBE d.t'", "BEGIN DESCRIBE d.t; END", "BEGIN IF (SELECT count(*) FROM d.t) > 0 THEN SELECT 1; END IF; END",
			"EXPLAIN SELECT * FROM d.t", "DESCRIBE QUERY SELECT * FROM d.t", "DESCRIBE EXTENDED d.t", "DESCRIBE d.t a", "DESCRIBE DATABASE d", "DESCRIBE FUNCTION d.f",
			"SHOW COLUMNS IN t IN d", "SHOW PARTITIONS d.t", "SHOW TBLPROPERTIES d.t", "SHOW CREATE TABLE d.v", "SHOW FUNCTIONS IN d", "REFRESH TABLE d.t",
			"REFRESH FUNCTION d.f", "CACHE TABLE d.t", "SELECT * FROM d.t", "UNCACHE TABLE d.t", "CREATE TEMP VIEW mine AS TABLE d.t",
		}},
		{"writer", []string{
			"INSERT INTO d.t VALUES (2, 2)", "INSERT OVERWRITE d.t VALUES (2, 2)", "FROM range(1) INSERT INTO d.t SELECT 3, 3 INSERT INTO d.t SELECT 4, 4",
			"EXPLAIN INSERT INTO d.t VALUES (2, 2)", "TRUNCATE TABLE d.t", "MSCK REPAIR TABLE d.t", "ANALYZE TABLE d.t COMPUTE STATISTICS",
			"ANALYZE TABLES IN d COMPUTE STATISTICS", "ALTER TABLE d.t ADD PARTITION (p = 9)", "ALTER TABLE d.t DROP PARTITION (p = 9)",
		}},
		{"creator", []string{"CREATE TABLE d.u (a INT)", "CREATE TABLE d.w LIKE d.t", "CREATE VIEW d.x AS TABLE d.t", "CREATE FUNCTION d.g() RETURN 1"}},
		{"owner", []string{
			"ALTER TABLE d.t ADD COLUMN b INT", "COMMENT ON TABLE d.t IS 'x'", "ALTER TABLE d.t SET TBLPROPERTIES (a = 'b')", "ALTER VIEW d.v AS SELECT 2 AS a",
			"CREATE OR REPLACE VIEW d.v AS SELECT 3 AS a", "CREATE OR REPLACE FUNCTION d.f() RETURN 2", "DROP FUNCTION d.f", "ALTER DATABASE d SET DBPROPERTIES (a = 'b')",
			"GRANT SELECT ON d.t TO other", "REVOKE SELECT ON TABLE d.t FROM other", "GRANT SELECT ON SCHEMA d TO GROUP g", "ALTER TABLE d.t RENAME TO d.renamed",
			"DROP VIEW d.v", "DROP TABLE d.renamed", "CREATE DATABASE e",
		}},
		{"root", []string{
			"CREATE TABLE t (a INT)", "CLEAR CACHE", "CREATE ROLE s", "DROP ROLE doomed", "GRANT ROLE r TO other", "REVOKE ROLE r FROM other",
			"ALTER TABLE d.u OWNER TO other", "ALTER DATABASE e SET OWNER USER other", "GRANT SELECT ON CATALOG TO other", "GRANT SELECT ON PATH '/a' TO other",
			"INSERT OVERWRITE DIRECTORY '$TMP/a' USING csv SELECT 1", "SELECT * FROM csv.`$TMP/a`", "CREATE TEMP VIEW files USING csv OPTIONS (PATH '$TMP/a')",
			"CREATE TABLE d.outer USING csv LOCATION '$TMP/a'", "CREATE TABLE d.outer2 USING csv OPTIONS (path '$TMP/a')", "CREATE TABLE d.up (a INT) LOCATION '..'",
			"ALTER TABLE d.u SET LOCATION '$TMP/b'", "ALTER TABLE d.w ADD PARTITION (p = 1) LOCATION '$TMP/c'", "ALTER TABLE d.w PARTITION (p = 1) SET LOCATION '$TMP/d'",
			"CREATE DATABASE f LOCATION '$TMP/e'", "ALTER DATABASE d SET LOCATION '$TMP/f'",
		}},
		{"owner", []string{"DROP DATABASE d CASCADE"}},
	} {
		for _, sql := range kind.statements {
			for _, user := range users[:slices.Index(users, kind.least)] {
				s.denied(user, sql)
			}
			if _, err := s.try(kind.least, sql); err != nil {
				t.Errorf("%s: %s: %v", kind.least, sql, err)
			}
		}
	}
}

func TestRolesGroupsAndRevoking(t *testing.T) {
	s := share(t)
	s.logIn("ana", "sales")
	s.logIn("eve", "wheel")
	s.do("eve", "CREATE TABLE t AS SELECT 1 AS a; CREATE ROLE Analysts; GRANT SELECT ON t TO analysts; GRANT ROLE ANALYSTS TO GROUP sales, USER `bo@x.org`")
	s.sees("ana", "TABLE t", "1")
	s.sees("bo@x.org", "SHOW ROLES", "analysts | USER bo@x.org")
	s.sees("ana", "SHOW GRANTS ON t", "analysts | SELECT | TABLE | default.t | ROLE")
	s.sees("cy", "SHOW GRANTS", "")
	s.denied("sales", "TABLE t")
	s.do("root", "ALTER TABLE t RENAME TO u; REVOKE ROLE analysts FROM 'bo@x.org'")
	s.sees("ana", "TABLE u", "1")
	s.denied("bo@x.org", "TABLE u")
	s.do("root", "DROP ROLE analysts; CREATE ROLE analysts; GRANT ROLE analysts TO ana")
	s.denied("ana", "TABLE u")
	s.do("root", "GRANT ALL PRIVILEGES ON u TO PUBLIC")
	s.do("cy", "INSERT INTO u TABLE u")
	s.sees("root", "SHOW GRANTS PUBLIC", "PUBLIC | MODIFY | TABLE | default.u | PUBLIC, PUBLIC | SELECT | TABLE | default.u | PUBLIC")
	s.do("root", "DROP TABLE u; CREATE TABLE u (a INT)")
	s.denied("cy", "TABLE u")
	for sql, class := range map[string]sqlerr.Class{
		"GRANT ROLE nope TO ana": sqlerr.RoleNotFound, "CREATE ROLE analysts": sqlerr.RoleAlreadyExists, "GRANT CREATE ON u TO ana": sqlerr.InvalidGrant,
		"GRANT SELECT ON nope TO ana": sqlerr.TableOrViewNotFound, "GRANT SELECT ON PATH '/a/*' TO ana": sqlerr.InvalidGrant, "GRANT SELECT ON u TO ''": sqlerr.ParseSyntaxError,
		"GRANT SELECT (a) ON u TO ana": sqlerr.UnsupportedFeature, "GRANT SELECT ON u TO ana WITH GRANT OPTION": sqlerr.UnsupportedFeature,
	} {
		if _, err := s.try("root", sql); !class.Has(err) {
			t.Errorf("%s gave %v", sql, err)
		}
	}
}

func TestAViewRunsWithItsOwnersRights(t *testing.T) {
	s := share(t)
	s.logIn("ana", "hr")
	s.do("root", "CREATE TABLE pay AS SELECT * FROM VALUES ('bo', 1), ('cy', 2) t(name, n); GRANT SELECT ON pay TO GROUP hr; GRANT CREATE ON DATABASE default TO PUBLIC")
	s.do("ana", "CREATE FUNCTION total() RETURN SELECT sum(n) FROM pay; CREATE VIEW own AS SELECT n, total() AS total FROM pay WHERE name = current_user(); GRANT SELECT ON own TO bo")
	s.do("ana", "CREATE GLOBAL TEMP VIEW g AS TABLE pay; CACHE TABLE own; CACHE TABLE pay")
	s.sees("bo", "TABLE own", "1 | 3")
	s.denied("bo", "TABLE pay", "SELECT * FROM own, pay", "SELECT total()", "CREATE VIEW mine AS TABLE pay", "TABLE global_temp.g", "DROP VIEW global_temp.g",
		"CREATE OR REPLACE GLOBAL TEMP VIEW g AS SELECT 1")

	// Whoever can change a part of a view must not gain its owner's rights by that.
	s.do("bo", "CREATE FUNCTION helper() RETURN 1; CREATE VIEW part AS SELECT 1 AS n")
	s.do("root", "CREATE VIEW whole AS SELECT helper() AS h, n FROM part; GRANT SELECT ON whole TO bo; GRANT SELECT ON pay TO bo")
	s.do("bo", "CREATE OR REPLACE FUNCTION helper() RETURN SELECT max(n) FROM pay")
	s.do("root", "REVOKE SELECT ON pay FROM bo; ALTER DATABASE default OWNER TO dee")
	s.denied("bo", "TABLE whole")
	s.denied("dee", "ALTER VIEW whole AS SELECT 1 AS n")

	s.logIn("ana")
	s.denied("bo", "TABLE own")
}

func TestListingsShowOnlyWhatMayBeSeen(t *testing.T) {
	s := share(t)
	s.do("root", "CREATE DATABASE shop; CREATE DATABASE hr; CREATE TABLE shop.a (x INT); CREATE VIEW shop.b AS SELECT 1 AS y; CREATE TABLE hr.c (z INT); "+
		"CREATE GLOBAL TEMP VIEW g AS SELECT 1; GRANT MODIFY ON shop.a TO ana")
	for sql, want := range map[string]string{
		"SHOW DATABASES": "default, shop", "SHOW TABLES IN shop": "shop | a | false", "SHOW TABLES IN hr": "", "SHOW VIEWS IN shop": "", "SHOW VIEWS IN global_temp": "",
		"SHOW TABLE EXTENDED IN hr LIKE '*'": "", "SELECT column_name FROM information_schema.columns": "x", "SELECT schema_name FROM information_schema.schemata": "default, shop",
	} {
		s.sees("ana", sql, want)
	}
	op, err := s.sessions["ana"].Browse(func(b *session.Browser) (*session.Rows, error) {
		relations, err := b.Relations([]string{"shop", "hr", "global_temp"})
		if len(relations) != 1 || relations[0].Name != "a" {
			t.Errorf("a metadata call shows %v", relations)
		}
		return &session.Rows{}, err
	})
	if err != nil || op.Wait(t.Context()).Failure() != nil {
		t.Errorf("the metadata call failed: %v", err)
	}
}

func TestPathGrants(t *testing.T) {
	s := share(t)
	for _, name := range []string{"open/a/1.csv", "opener/1.csv", "closed/1.csv", "open/mixed/1.csv", "work/1.csv"} {
		s.file(name, "x\n")
	}
	s.link("open/door", "closed")
	s.link("open/mixed/2.csv", "closed/1.csv")
	s.link("work/dangling", "closed/new")
	s.do("root", "GRANT SELECT ON PATH '$TMP/open/' TO ana; GRANT ALL ON PATH 'file://$TMP/work' TO ana; GRANT CREATE ON DATABASE default TO ana")
	s.sees("ana", "SELECT * FROM csv.`$TMP/open/a/*.csv`", "x")
	s.do("ana", "CREATE TABLE t USING csv LOCATION '$TMP/open/a'; CREATE TEMP VIEW v USING csv OPTIONS (path '$TMP/open/a'); "+
		"CREATE TABLE later (a STRING) USING csv LOCATION '$TMP/open/mixed'; CREATE TABLE h (a STRING) STORED AS textfile; LOAD DATA LOCAL INPATH '$TMP/open/a' INTO TABLE h; "+
		"INSERT OVERWRITE DIRECTORY '$TMP/work/new/deep' USING csv TABLE t; CREATE VIEW shown AS SELECT * FROM csv.`$TMP/open/a`; GRANT SELECT ON shown TO bo")
	s.sees("bo", "TABLE shown", "x")
	s.denied("bo", "SELECT * FROM shown, csv.`$TMP/open/a`")
	s.denied("ana", "TABLE csv.`$TMP/opener`", "TABLE csv.`$TMP/open/../closed`", "TABLE csv.`$TMP/open/door`", "TABLE csv.`$TMP/open/mixed`", "TABLE later",
		"TABLE csv.`$TMP/open/{a,../closed}`", "TABLE csv.`$TMP/open/d*`", "TABLE csv.`$TMP/nothing`",
		"INSERT INTO t VALUES ('y')", "INSERT OVERWRITE v VALUES ('y')", "INSERT OVERWRITE DIRECTORY '$TMP/open/a' USING csv SELECT 1",
		"INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path '$TMP/closed') SELECT 1", "CREATE TABLE u LOCATION '$TMP/open/new' AS SELECT 1",
		"LOAD DATA INPATH '$TMP/open/a' INTO TABLE h", "LOAD DATA INPATH '$TMP/work/{1.csv,../open/a}' INTO TABLE h", "LOAD DATA LOCAL INPATH '$TMP/closed' INTO TABLE h")
	if _, err := s.try("ana", "INSERT OVERWRITE DIRECTORY '$TMP/work/dangling' USING csv SELECT 1"); err == nil {
		t.Error("a write went through a link that leads nowhere yet")
	}
	s.do("root", "REVOKE SELECT ON PATH '$TMP/open' FROM ana")
	s.denied("ana", "TABLE v")
	s.denied("bo", "TABLE shown")
}

func TestTheServersOwnFilesAreOutOfReach(t *testing.T) {
	tmp := t.TempDir()
	if err := errors.Join(os.Mkdir(tmp+"/data", 0o700), os.Symlink("data", tmp+"/linked")); err != nil {
		t.Fatal(err)
	}
	config := sessiontest.Config(t, conf.DataDir+"="+tmp+"/linked", conf.WarehouseDir+"="+tmp+"/linked/warehouse")
	config.Private = []string{tmp + "/etc/users"}
	s := &shared{t, sessiontest.Start(t, config), map[string]*session.Session{}, tmp}
	for _, name := range []string{"data/metastore.db", "etc/users", "etc/other.csv", "lake/1.csv"} {
		s.file(name, "x\n")
	}
	s.link("lake/2.csv", "etc/users")
	s.do("ana", "CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS a, 1 AS p; TABLE parquet.`$TMP/data/warehouse/t`; TABLE csv.`$TMP/etc/other.csv`")
	s.denied("ana", "TABLE text.`$TMP/data/metastore.db`", "TABLE text.`$TMP/data/warehouse/../metastore.db`", "TABLE text.`$TMP/etc`", "TABLE text.`$TMP/e*/u*`",
		"TABLE csv.`$TMP/lake`", "TABLE text.`/proc/self/cmdline`", "CREATE TABLE u (a STRING) USING csv LOCATION '$TMP/data'",
		"CREATE TEMP VIEW v USING csv OPTIONS (path '$TMP/etc/users')", "INSERT OVERWRITE DIRECTORY '$TMP/etc' USING csv SELECT 1",
		"INSERT OVERWRITE DIRECTORY '$TMP/data/new' USING csv SELECT 1", "ALTER TABLE t ADD PARTITION (p = 2) LOCATION '$TMP/etc'", "CREATE DATABASE d LOCATION '..'")
	if _, err := s.try("ana", "GRANT SELECT ON t TO bo"); !sqlerr.InvalidStatementOrClause.Has(err) {
		t.Errorf("without authorisation, GRANT gave %v", err)
	}
}

func TestAuditLines(t *testing.T) {
	var log bytes.Buffer
	s := share(t, func(c *session.Config) { c.Audit = slog.New(slog.NewJSONHandler(&log, nil)) })
	s.do("root", "CREATE TABLE t (a INT) OPTIONS (password 'swordfish'); CREATE VIEW v AS TABLE t; INSERT INTO t SELECT 1; TABLE v")
	s.denied("ana", "TABLE t")
	if _, err := s.try("ana", "SET my.token=swordfish; oops"); err == nil {
		t.Error("the syntax error passed")
	}
	var got []string
	for text := range strings.Lines(log.String()) {
		var line struct {
			User, Address, Kind, Outcome string
			Objects                      []string
		}
		if err := json.Unmarshal([]byte(text), &line); err != nil || strings.Contains(text, "swordfish") || line.Address != "10.0.0.1:5" {
			t.Errorf("the line is %s (%v)", text, err)
		}
		got = append(got, fmt.Sprint(line.User, " ", line.Kind, line.Objects, line.Outcome))
	}
	if want := []string{
		"root CreateTable[default.t]FINISHED", "root CreateView[default.v default.t]FINISHED", "root Insert[default.t]FINISHED",
		"root QueryStatement[default.v default.t]FINISHED", "ana QueryStatement[default.t]DENIED", "ana []ERROR",
	}; !slices.Equal(got, want) {
		t.Errorf("the log has %q", got)
	}
	for _, sql := range []string{"DESCRIBE EXTENDED t", "DESCRIBE EXTENDED t AS JSON", "SHOW CREATE TABLE t", "SHOW TBLPROPERTIES t", "SHOW TABLE EXTENDED LIKE 't'", "EXPLAIN EXTENDED TABLE t"} {
		if shown, _ := s.try("root", sql); strings.Contains(shown, "swordfish") {
			t.Errorf("%s shows %s", sql, shown)
		}
	}
}

func TestUsersKillOnlyTheirOwnQueries(t *testing.T) {
	s := share(t)
	s.logIn("ana")
	for _, killer := range []string{"ana", "root"} {
		op := start(t, s.sessions["ana"], session.Request{SQL: endless})
		if _, err := op.Columns(t.Context()); err != nil {
			t.Fatal(err)
		}
		if _, err := s.try("bo", fmt.Sprint("KILL QUERY ", op.ID)); err == nil {
			t.Error("another user killed the query")
		}
		if s.do(killer, fmt.Sprintf("KILL QUERY '%d'", op.ID)); op.Status().State != session.Canceled {
			t.Errorf("after %s killed it, the state is %s", killer, op.Status().State)
		}
	}
}
