package session_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"skep/conf"
	"skep/pool"
	"skep/session"
	"skep/session/cluster"
	"skep/session/cluster/clustertest"
	"skep/session/sessiontest"
	"skep/sql/sqlerr"
)

// twoSides is a server and the stand-in for its cluster.
type twoSides struct {
	*shared
	spark   *clustertest.Server
	address string
}

var (
	classClause = regexp.MustCompile(`AS '[\w.]+Upper'.*`)
	jvmWords    = strings.NewReplacer("java_method(", "concat(", "ADD JAR ", "SET jar=", "USING `xml`", "USING json")
)

// withoutJVM makes SQL of what the tests send for the JVM.
func withoutJVM(sql string) string {
	if strings.Contains(sql, "`binaryFile`") {
		return "SELECT 1"
	}
	return classClause.ReplaceAllString(jvmWords.Replace(sql), "(s STRING) RETURN upper(s)")
}

// besideCluster starts both sides on one metastore, unless edit gives the server its own.
func besideCluster(t *testing.T, config session.Config, edit ...func(*session.Config, *clustertest.Server)) *twoSides {
	theirs := sessiontest.Config(t, conf.WarehouseDir+"="+config.Settings.Get(conf.WarehouseDir), conf.TimeZone+"=Asia/Tokyo")
	theirs.Store = config.Store
	spark := &clustertest.Server{Engine: sessiontest.Start(t, theirs), Rewrite: withoutJVM}
	for _, change := range edit {
		change(&config, spark)
	}
	target, err := spark.Serve("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(spark.Stop)
	address, _ := cluster.ParseAddress("sc://" + target)
	if config.Cluster, err = cluster.Dial(address); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = config.Cluster.Close() })
	return &twoSides{&shared{t, sessiontest.Start(t, config), map[string]*session.Session{}, t.TempDir()}, spark, target}
}

func (s *shared) fails(user, sql string, class sqlerr.Class, words string) {
	s.Helper()
	if got, err := s.try(user, sql); !class.Has(err) || !strings.Contains(err.Error(), words) {
		s.Errorf("%s gave %q (%v), want %s with %q", sql, got, err, class.Name, words)
	}
}

// runs checks a statement's rows, and that its log says where it ran and why.
func (s *shared) runs(user, sql, want, where string) {
	s.Helper()
	s.do(user, "SET a")
	op := start(s.T, s.sessions[user], session.Request{SQL: strings.ReplaceAll(sql, "$TMP", s.tmp)})
	rows, err := fetchAll(s.T, op)
	if log := strings.Join(op.ReadLog(true, 100), "\n"); strings.Join(rows, ", ") != want || err != nil || !strings.Contains(log, where) {
		s.Errorf("%s gave %q (%v) and the log %q, want %q and %q", sql, rows, err, log, want, where)
	}
}

// agrees checks that a query gives the same columns and rows on both sides.
func (s *shared) agrees(sql string) {
	s.Helper()
	s.do("ana", "SET a")
	var answers []string
	for _, route := range []string{"local", "cluster"} {
		op := start(s.T, s.sessions["ana"], session.Request{SQL: strings.ReplaceAll(sql, "$TMP", s.tmp), Overlay: map[string]string{conf.ClusterRoute: route}})
		rows, err := fetchAll(s.T, op)
		columns, _ := op.Columns(s.Context())
		for _, c := range columns {
			rows = append(rows, c.Name+" "+c.Type.String())
		}
		if log := strings.Join(op.ReadLog(true, 100), "\n"); err != nil || !strings.Contains(log, conf.ClusterRoute+" is "+route) {
			s.Errorf("%s on %s: %v, with the log %q", sql, route, err, log)
		}
		answers = append(answers, strings.Join(rows, "\n"))
	}
	if answers[0] != answers[1] {
		s.Errorf("%s gave\n%.500s\nhere, and on the cluster\n%.500s", sql, answers[0], answers[1])
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came about that " + what)
		}
	}
}

var valuesOfEachType = []string{
	"true", "-128Y", "-32768S", "-2147483648", "-9223372036854775808L", "0.1F", "double('nan')", "double('-inf')", "4.9E-324", "-1.50BD",
	"-99999999999999999999999999999999.999999BD", `'it\'s \\ $' || '{x} é'`, "'a' COLLATE UTF8_LCASE", "X'00FF'", "X''", "DATE'0001-01-01'",
	"TIMESTAMP'1969-12-31 23:59:59.999999'", "TIMESTAMP_NTZ'1500-03-01 01:02:03.000004'", "INTERVAL '-1-2' YEAR TO MONTH", "INTERVAL 3 MONTH",
	"INTERVAL '-1 02:03:04.000005' DAY TO SECOND", "INTERVAL 25 HOUR", "make_interval(1, 2, 0, -4, 5, 6, 7.000008)", `parse_json('{"a":[1,null]}')`,
	"array(array(1, NULL), NULL, array())", "map('k', named_struct('a b', 1.5BD, 'c', NULL::DATE), 'n', NULL)", "array(map(1, 'a'))",
}

func checkTypes(s *shared) {
	var both []string
	for i, value := range valuesOfEachType {
		s.do("ana", fmt.Sprintf("DECLARE v%d = %s", i, value))
		both = append(both, fmt.Sprintf("v%d AS a%[1]d, if(id = 1, NULL, %s) AS b%[1]d", i, value))
	}
	s.agrees("SELECT NULL AS n, array() AS e, " + strings.Join(both, ", ") + " FROM range(3) ORDER BY id")
	s.agrees("SELECT id, if(id % 3 = 0, NULL, array(string(id))) AS a, id * 10000000000000000.5 AS d FROM range(30000) ORDER BY id")
	s.agrees("SELECT id FROM range(0)")
	s.fails("ana", "SELECT java_method('java.lang.Math', 'abs', 1) FROM range(1) WHERE 1 / id > 0", sqlerr.DivideByZero, "SQLSTATE: 22012")
}

func checkSessionState(s *shared) {
	s.file("in/a.csv", "n;when\n1;2020-01-01 10:00:00\n")
	s.do("ana", "SET TIME ZONE 'America/Lima'; SET spark.sql.ansi.enabled=false; DECLARE k = 2; "+
		"CREATE TEMPORARY VIEW files USING csv OPTIONS (path '$TMP/in', header true, inferSchema true, sep '\\u003B'); "+
		"CREATE TEMPORARY FUNCTION times(x INT) RETURN x * 3; CREATE TEMPORARY VIEW lax (a, b) AS SELECT times(n) * k AS t, int('x') FROM files; "+
		"CREATE GLOBAL TEMPORARY VIEW everyones AS SELECT 5 AS g; RESET spark.sql.ansi.enabled")
	const query = "SELECT *, current_timezone() AS z FROM lax, files, global_temp.everyones ORDER BY a, n"
	s.agrees(query)
	s.file("in/b.csv", "n;when\n4;2021-01-01 10:00:00\n")
	s.do("ana", "SET VAR k = 10; CREATE OR REPLACE TEMPORARY FUNCTION times(x INT) RETURN x * 4; SET TIME ZONE 'UTC'")
	s.agrees(query)
	s.agrees("EXECUTE IMMEDIATE 'SELECT :p || n AS t FROM files ORDER BY n' USING 'x\\'' AS p")
	s.agrees("BEGIN outer: BEGIN DECLARE k = 7; FOR r AS SELECT 1 AS c DO SELECT outer.k + r.c + session.k AS s; END FOR; END; END")
	s.agrees("WITH files AS (SELECT 9 AS n) SELECT * FROM IDENTIFIER('files')")

	s.do("ana", "CREATE TEMPORARY FUNCTION shout AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper'; "+
		"CREATE TEMPORARY VIEW loud AS SELECT shout('a' || n) AS s FROM files; DECLARE top STRING; SET VAR top = (SELECT max(s) FROM loud); "+
		"CREATE TEMPORARY FUNCTION twice(s STRING) RETURNS STRING RETURN shout(s || s)")
	s.runs("ana", "SELECT s, twice('b') FROM loud ORDER BY s", "A1 | BB, A4 | BB", "cluster, because it needs the JVM")
	s.runs("ana", "SELECT top", "A4", "Runs on this server")
	s.sees("ana", "DESCRIBE loud", "s | string | NULL")
	s.do("ana", "DROP VIEW files; DROP TEMPORARY VARIABLE k; SET skep.cluster.route=cluster")
	s.fails("ana", "SELECT * FROM loud", sqlerr.TableOrViewNotFound, "files")
	s.fails("ana", "SELECT k", sqlerr.UnresolvedColumn, "`k`")
	s.do("ana", "RESET skep.cluster.route")
}

func TestEveryTypeCrossesToTheClusterAndBack(t *testing.T) {
	checkTypes(besideCluster(t, sessiontest.Config(t)).shared)
}

func TestTheSessionHoldsOnTheCluster(t *testing.T) {
	checkSessionState(besideCluster(t, sessiontest.Config(t)).shared)
}

func TestWithRealSpark(t *testing.T) {
	if os.Getenv("SPARK_HOME") == "" {
		t.Skip("SPARK_HOME is not set")
	}
	config, dir := sessiontest.Config(t), t.TempDir()
	t.Setenv("SPARK_LOCAL_IP", "127.0.0.1")
	var err error
	if config.Cluster, err = cluster.Start(cluster.Launch{
		Home: os.Getenv("SPARK_HOME"), Dir: dir, LogFile: filepath.Join(dir, "log"), Patience: 5 * time.Minute, Log: slog.New(slog.DiscardHandler),
		Settings: map[string]string{
			"spark.master": "local[1]", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1", conf.CatalogKind: "hive", conf.WarehouseDir: dir,
			"spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:test;create=true",
			"spark.driver.extraJavaOptions":               "-XX:TieredStopAtLevel=1 -Dderby.system.home=" + dir,
		},
	}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = config.Cluster.Close() })
	s := &shared{t, sessiontest.Start(t, config), map[string]*session.Session{}, t.TempDir()}
	checkTypes(s)
	checkSessionState(s)
	s.do("ana", "CREATE TEMPORARY VIEW sink (n INT) USING parquet OPTIONS (path '$TMP'); CREATE TABLE unshared AS SELECT 1 AS n")
	s.do("ana", "DROP VIEW sink; INSERT OVERWRITE DIRECTORY '$TMP/sink' USING parquet SELECT 1 AS n; CREATE TEMPORARY VIEW sink USING parquet OPTIONS (path '$TMP/sink')")
	s.runs("ana", "INSERT INTO sink SELECT int(reflect('java.lang.Math', 'abs', -2))", "", "Runs on the Spark cluster")
	s.runs("ana", "SELECT n FROM sink ORDER BY n", "1, 2", "Runs on this server")
	s.fails("ana", "SELECT shout('a') FROM unshared", sqlerr.CannotRunOnCluster, "has none of that name")
	s.fails("ana", "CREATE TABLE fresh AS SELECT shout('a') AS s", sqlerr.CannotRunOnCluster, "has a catalog of its own")
}

func TestRouting(t *testing.T) {
	config := sessiontest.Config(t, conf.ClusterThreshold+"=3k", conf.ClusterPools+"=listed")
	config.Scheduler.Configure([]pool.Config{{Name: "marked", Remote: true}, {Name: "listed"}})
	s := besideCluster(t, config)
	const here, there = "Runs on this server, because ", "Runs on the Spark cluster, because "
	s.do("ana", "CREATE TABLE t USING csv PARTITIONED BY (p) AS SELECT repeat('x', 1000) AS a, id AS p FROM range(5)")
	if n := s.spark.Count(""); n > 0 {
		t.Errorf("local work made %d calls", n)
	}
	s.runs("ana", "SELECT count(*) FROM t WHERE p < 1", "1", here+"it scans at most about 1001 bytes")
	s.runs("ana", "SELECT count(*) FROM t", "5", there+"it scans about 5005 bytes")
	s.runs("ana", "SELECT max(current_user()) FROM t", "ana", here+"the cluster does not know the user's name")
	s.runs("ana", "CREATE TABLE copy AS SELECT p FROM t", "", there+"it scans")
	s.sees("ana", "SELECT table_owner FROM information_schema.tables WHERE table_name = 'copy'", "ana")
	s.runs("ana", "SELECT java_method('a', 'b')", "ab", there+"it needs the JVM")
	s.fails("ana", "SELECT java_method('a', user)", sqlerr.CannotRunOnCluster, "the user's name")
	s.fails("ana", "SELECT nothing()", sqlerr.UnresolvedRoutine, "nearest")
	s.file("x/a.json", `{"a": 1}`)
	s.do("ana", "CREATE TEMPORARY VIEW x USING xml OPTIONS (path '$TMP/x')")
	s.runs("ana", "SELECT a FROM x", "1", there+"it needs the JVM: Skep does not support the format xml")
	for _, name := range []string{"marked", "listed"} {
		s.do("ana", "SET spark.sql.thriftserver.scheduler.pool="+name)
		s.runs("ana", "SELECT 1", "1", there+"the pool "+name+" is remote")
	}
	s.runs("ana", "SELECT site, site_reason FROM system.runtime.queries WHERE query = 'SELECT 1' AND pool = 'marked'",
		"cluster | the pool marked is remote", here+"it reads `system`")
	for route, want := range map[string]string{"auto": there + "the pool listed is remote", "local": here + "skep.cluster.route is local"} {
		s.do("ana", "SET skep.cluster.route="+route)
		if got, err := s.try("ana", "EXPLAIN SELECT 1"); !strings.HasPrefix(got, "== Route ==\n"+want+"\n") || !strings.Contains(got, "Physical Plan") {
			t.Errorf("EXPLAIN gave %q (%v)", got, err)
		}
	}
	s.do("ana", "SET skep.cluster.route=local")
	s.fails("ana", "SELECT java_method('a', 'b')", sqlerr.UnsupportedFeature, "java_method")

	alone := &shared{t, sessiontest.Start(t, sessiontest.Config(t, conf.ClusterRoute+"=cluster")), map[string]*session.Session{}, ""}
	alone.fails("ana", "SELECT 1", sqlerr.ClusterUnavailable, "the server has none")
	alone.fails("ana", "ADD JAR /a.jar", sqlerr.UnsupportedFeature, "ADD JAR")
}

func TestANameMeansOneTableOnBothSides(t *testing.T) {
	s := besideCluster(t, sessiontest.Config(t, conf.ClusterRoute+"=cluster"))
	s.do("ana", "CREATE DATABASE d; USE d; CREATE TABLE t (n INT); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT n FROM t; CREATE TEMP VIEW t AS SELECT 2 AS n")
	s.sees("ana", "SELECT * FROM t, v", "2 | 1")
	s.do("ana", "DROP VIEW t; CREATE TEMP VIEW pair AS SELECT 1 AS a, 2 AS b; CREATE TEMP VIEW over AS SELECT * FROM pair")
	s.sees("ana", "SELECT * FROM t, over", "1 | 1 | 2")
	s.do("ana", "CREATE OR REPLACE TEMP VIEW pair AS SELECT 2 AS b, 1 AS a; CREATE DATABASE theirs; CREATE TABLE theirs.t (n INT)")
	s.fails("ana", "SELECT * FROM over", sqlerr.IncompatibleViewSchemaChange, "Create the view again")
	s.fails("ana", "SELECT * FROM theirs.t", sqlerr.CannotRunOnCluster, "takes that name for a catalog")

	apart := besideCluster(t, sessiontest.Config(t), func(config *session.Config, _ *clustertest.Server) { *config = sessiontest.Config(t) })
	theirs := apart.spark.Engine.Open("spark")
	rowsOf(t, theirs, "CREATE TABLE both AS SELECT 'theirs' AS s")
	rowsOf(t, theirs, "CREATE VIEW v AS SELECT 'theirs' AS s")
	apart.do("ana", "CREATE TABLE both AS SELECT 'ours' AS s; CREATE TABLE ours (s STRING); CREATE VIEW v AS SELECT 'ours' AS s; SET skep.cluster.route=cluster")
	for sql, words := range map[string]string{
		"SELECT * FROM both": "another folder", "INSERT INTO both VALUES ('x')": "another folder", "SELECT (SELECT max(s) FROM ours)": "none of that name",
		"SELECT * FROM v": "another definition", "CREATE TABLE fresh AS SELECT 1 AS n": "another folder",
	} {
		apart.fails("ana", sql, sqlerr.CannotRunOnCluster, words)
	}
}

func TestGrantsAreCheckedBeforeAnythingIsSent(t *testing.T) {
	s := besideCluster(t, sessiontest.Config(t, conf.Authorization+"=true", conf.Administrators+"=root"))
	s.file("x/a.json", `{"a": 1}`)
	s.do("root", "CREATE TABLE secret AS SELECT 'hush' AS s; CREATE VIEW part AS SELECT length(s) AS n FROM secret; GRANT SELECT ON part TO ana; "+
		"GRANT CREATE ON DATABASE default TO ana; GRANT SELECT ON PATH '$TMP/x' TO ana; GRANT ALL ON CATALOG TO all; GRANT EXECUTE ON CATALOG TO coder")
	s.do("ana", "SET skep.cluster.route=cluster; SET spark.sql.catalyst.plugin=a.B")
	s.denied("ana", "SELECT * FROM secret", "SELECT (SELECT 1 FROM part WHERE EXISTS (FROM secret SELECT s))", "SELECT * FROM IDENTIFIER('sec' || 'ret')",
		"WITH a AS (SELECT * FROM secret), secret AS (SELECT 1) SELECT * FROM a", "SELECT * FROM json.`$TMP`", "INSERT INTO secret VALUES ('x')",
		"EXPLAIN SELECT * FROM secret", "SELECT reflect('a', 'b')", "ADD JAR /a.jar", "CREATE TEMPORARY FUNCTION f AS 'a.Upper'", "CREATE FUNCTION f AS 'a.Upper'",
		"CREATE TEMPORARY VIEW j USING jdbc OPTIONS (url 'jdbc:x')", "SELECT * FROM xml.`$TMP/x`", "CREATE TABLE c USING a.B AS SELECT 1 AS n",
		"CREATE TABLE c ROW FORMAT SERDE 'a.B'", "CREATE TEMPORARY VIEW r AS SELECT reflect('a', 'b')")
	s.denied("all", "SELECT java_method('a', 'b')")
	s.denied("coder", "SELECT java_method('a', s) FROM secret", "SELECT java_method('a', 'b'), unknown()", "CREATE TEMP VIEW v AS SELECT java_method('a', s) FROM secret")
	s.runs("ana", "SELECT * FROM IDENTIFIER(lower('PART'))", "4", "this server, because its grants cannot be checked for a computed IDENTIFIER()")
	s.runs("ana", "SELECT * FROM json.`$TMP/x` WITH (paths = 'other')", "1", "this server, because its grants cannot be checked for the option paths")
	if n := s.spark.Count(""); n > 0 {
		t.Fatalf("the cluster got %d calls", n)
	}
	s.runs("ana", "WITH secret AS (SELECT n FROM part) SELECT * FROM secret, json.`$TMP/x`", "4 | 1", "were left out: spark.sql.catalyst.plugin")
	if s.spark.Count("set spark.sql.catalyst") > 0 {
		t.Error("the cluster got a setting that may name a class")
	}
	s.do("coder", "ADD JAR /a.jar; CREATE TEMPORARY FUNCTION f AS 'a.Upper' USING JAR '/a.jar'")
	s.sees("coder", "SELECT f('a')", "A")
	s.do("root", "REVOKE ALL ON CATALOG FROM coder")
	s.denied("coder", "SELECT f('a')")
}

func TestCancelTimeoutAndCloseReachTheCluster(t *testing.T) {
	s := besideCluster(t, sessiontest.Config(t, conf.ClusterRoute+"=cluster", conf.ResultBuffer+"=64k"))
	s.logIn("ana")
	working := func() bool {
		return strings.Contains(rowsOf(t, s.spark.Engine.Open("spark"), "SELECT query FROM system.runtime.queries WHERE state IN ('RUNNING', 'STREAMING')"), "range(")
	}
	for i, end := range []func(*session.Operation){(*session.Operation).Cancel, (*session.Operation).Close} {
		op := start(t, s.sessions["ana"], session.Request{SQL: []string{endless, bottomless}[i]})
		eventually(t, "the cluster works", working)
		end(op)
		eventually(t, "the cluster is interrupted", func() bool { return s.spark.Count("Interrupt") == i+1 && !working() })
	}
	timed := start(t, s.sessions["ana"], session.Request{SQL: endless, Timeout: 200 * time.Millisecond})
	if state := timed.Wait(t.Context()).State; state != session.TimedOut {
		t.Errorf("the state is %s", state)
	}
	eventually(t, "the cluster rests", func() bool { return !working() })
	s.sees("ana", "SELECT 1", "1")
	s.sessions["ana"].Close()
	eventually(t, "all sessions are released", func() bool { return s.spark.Sessions() == 0 })
}

func TestALostClusterFailsOnlyItsOwnStatements(t *testing.T) {
	var hiccups atomic.Int32
	s := besideCluster(t, sessiontest.Config(t), func(_ *session.Config, spark *clustertest.Server) {
		spark.Cut = func(sql string, n int) bool {
			return strings.HasPrefix(sql, "INSERT") && n == 1 || strings.Contains(sql, "range(") && n == 2 && hiccups.Add(1) == 1
		}
	})
	s.do("ana", "CREATE TABLE t (s STRING); ADD JAR /a.jar; CREATE TEMPORARY FUNCTION f AS 'a.Upper'; CREATE TEMP VIEW v AS SELECT f('a') AS s")
	s.agrees("SELECT id FROM range(20000)")
	s.fails("ana", "INSERT INTO t SELECT s FROM v", sqlerr.ClusterUnavailable, "may or may not have been done")
	s.sees("ana", "SELECT s FROM t", "A")
	if hiccups.Load() == 0 || s.spark.Count("INSERT") != 1 {
		t.Errorf("%d streams broke, and the write was sent %d times", hiccups.Load(), s.spark.Count("INSERT"))
	}
	for _, noticed := range []bool{true, false} {
		s.sees("ana", "SELECT s FROM v", "A")
		if s.spark.Stop(); noticed {
			s.fails("ana", "SELECT s FROM v", sqlerr.ClusterUnavailable, s.address)
			s.sees("ana", "SELECT count(*) FROM t", "1")
		}
		jars := s.spark.Count("ADD JAR")
		if _, err := s.spark.Serve(s.address); err != nil {
			t.Fatal(err)
		}
		eventually(t, "another user reaches the cluster", func() bool { _, err := s.try("bo", "SELECT java_method('a', 'b')"); return err == nil })
		if s.sees("ana", "SELECT s FROM v", "A"); s.spark.Count("ADD JAR") != jars+1 {
			t.Error("the jar was not added again")
		}
	}
}
