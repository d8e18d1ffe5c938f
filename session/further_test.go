package session_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"skep/conf"
	"skep/metastore/hive/hivetest"
	"skep/metastore/pgtest"
	"skep/session"
	"skep/session/sessiontest"
	"skep/sql/sqlerr"
)

// lakeCatalog returns the settings of the catalog lake. Each option is KEY=VALUE.
func lakeCatalog(options ...string) []string {
	settings := []string{conf.CatalogPrefix + "lake=org.apache.iceberg.spark.SparkCatalog"}
	for _, option := range options {
		settings = append(settings, conf.CatalogPrefix+"lake."+option)
	}
	return settings
}

func sqliteCatalog(t *testing.T) []string {
	return lakeCatalog("type=jdbc", "uri=jdbc:sqlite:"+filepath.Join(t.TempDir(), "catalog.db"), "warehouse="+t.TempDir())
}

func (s *restServer) catalog() []string {
	return lakeCatalog("type=rest", "uri="+s.url, "credential=skep:sesame")
}

var catalogKinds = map[string]func(*testing.T) []string{
	"sqlite": sqliteCatalog,
	"postgres": func(t *testing.T) []string {
		_, address, _ := strings.Cut(pgtest.Start(t), ":")
		return lakeCatalog("catalog-impl=org.apache.iceberg.jdbc.JdbcCatalog", "uri=jdbc:postgresql:"+address, "warehouse="+t.TempDir())
	},
	"rest": func(t *testing.T) []string { return startREST(t).catalog() },
	"hive": func(t *testing.T) []string { return lakeCatalog("type=hive", "uri="+hivetest.Start(t).URI) },
}

func serverWith(t *testing.T, settings ...string) *shared {
	return &shared{t, sessiontest.Start(t, sessiontest.Config(t, settings...)), map[string]*session.Session{}, t.TempDir()}
}

func TestFurtherCatalogs(t *testing.T) {
	for kind, define := range catalogKinds {
		t.Run(kind, func(t *testing.T) {
			settings := define(t)
			s, other := serverWith(t, settings...), serverWith(t, settings...)
			s.do("a", "CREATE DATABASE lake.d COMMENT 'first'; CREATE DATABASE lake.e; ALTER DATABASE lake.d SET PROPERTIES (k = 'v'); "+
				"CREATE TABLE lake.d.t (id INT, name STRING) PARTITIONED BY (bucket(2, id)); INSERT INTO lake.d.t VALUES (1, 'a'), (2, 'b'); "+
				"CREATE TABLE lake.d.u USING iceberg AS SELECT 1 AS id; CREATE TABLE t AS SELECT 2 AS id, 'plain' AS name")
			s.sees("a", "SHOW CATALOGS", "lake, spark_catalog")
			s.sees("a", "SHOW DATABASES IN lake", "d, e")
			s.sees("a", "SHOW TABLES IN lake.d", "d | t | false, d | u | false")
			s.sees("a", "SELECT l.name, t.name FROM lake.d.t l JOIN spark_catalog.default.t USING (id)", "b | plain")
			s.do("a", "MERGE INTO lake.d.t l USING t ON l.id = t.id WHEN MATCHED THEN UPDATE SET *; ALTER TABLE lake.d.t ADD COLUMN n INT")
			other.sees("a", "SELECT * FROM lake.d.t ORDER BY id", "1 | a | NULL, 2 | plain | NULL")
			other.sees("a", "SELECT count(*) FROM lake.d.t.snapshots", "2")

			s.do("a", "USE lake.d")
			s.sees("a", "SELECT current_catalog(), current_database(), count(*) FROM t", "lake | d | 2")
			s.sees("b", "SELECT current_catalog(), current_database(), count(*) FROM t", "spark_catalog | default | 1")
			s.fails("a", "CREATE TABLE t (a INT)", sqlerr.TableOrViewAlreadyExists, "")
			s.fails("a", "ALTER TABLE u RENAME TO t", sqlerr.TableOrViewAlreadyExists, "")
			s.fails("a", "CREATE TABLE missing.t (a INT)", sqlerr.SchemaNotFound, "")
			s.fails("a", "CREATE TABLE c (a INT) USING csv", sqlerr.UnsupportedFeature, "")
			s.fails("a", "CREATE VIEW v AS SELECT 1", sqlerr.UnsupportedFeature, "")
			s.fails("a", "DROP DATABASE d", sqlerr.SchemaNotEmpty, "")

			// A renamed table keeps its files, and a new one of its old name does not touch them.
			s.do("a", "ALTER TABLE u RENAME TO e.w; CREATE TABLE u AS SELECT 5 AS id; DROP TABLE u PURGE; CREATE OR REPLACE TABLE t AS SELECT 'new' AS s")
			other.sees("a", "SELECT * FROM lake.e.w, lake.d.t", "1 | new")
			other.fails("a", "SELECT * FROM lake.d.u", sqlerr.TableOrViewNotFound, "")
			writeTogether(s, other)
			s.do("a", "DROP DATABASE lake.e CASCADE")
			other.sees("a", "SHOW DATABASES IN lake", "d")
		})
	}
}

// writeTogether has two servers add rows to one table at once.
func writeTogether(servers ...*shared) {
	var writers sync.WaitGroup
	for i, s := range servers {
		writers.Go(func() {
			for n := range 5 {
				s.sees("a", fmt.Sprintf("INSERT INTO lake.e.w VALUES (%d)", 10+5*i+n), "")
			}
		})
	}
	writers.Wait()
	servers[0].sees("a", "SELECT count(*), count(DISTINCT id) FROM lake.e.w", "11 | 11")
}

func TestNestedDatabases(t *testing.T) {
	for _, kind := range []string{"sqlite", "rest"} {
		s := serverWith(t, catalogKinds[kind](t)...)
		s.do("a", "CREATE DATABASE lake.d; CREATE DATABASE lake.d.inner; CREATE TABLE lake.d.inner.t AS SELECT 1 AS id")
		s.sees("a", "SHOW DATABASES IN lake", "d")
		s.sees("a", "SHOW DATABASES IN lake.d", "d.inner")
		s.sees("a", "SELECT lake.d.inner.t.id FROM lake.d.inner.t", "1")
		s.fails("a", "DROP DATABASE lake.d CASCADE", sqlerr.SchemaNotEmpty, "")
	}
}

func TestDefaultCatalog(t *testing.T) {
	s := serverWith(t, append(sqliteCatalog(t), conf.DefaultCatalog+"=lake")...)
	s.do("a", "CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1 AS id; CREATE VIEW spark_catalog.default.v AS TABLE d.t")
	s.sees("b", "SELECT current_catalog(), id FROM lake.d.t", "lake | 1")
	s.do("b", "SET CATALOG spark_catalog")
	s.sees("b", "TABLE v", "1")
	s.fails("b", "TABLE d.t", sqlerr.TableOrViewNotFound, "")
}

func TestOnlyPurgeDeletesFiles(t *testing.T) {
	s := serverWith(t, sqliteCatalog(t)...)
	s.do("a", "CREATE DATABASE lake.d; CREATE TABLE lake.d.kept LOCATION '$TMP/kept' AS SELECT 1 AS id; CREATE TABLE lake.d.gone LOCATION '$TMP/gone' AS SELECT 1 AS id")
	s.file("gone/data/foreign.parquet", "not the table's")
	s.do("a", "DROP TABLE lake.d.kept; DROP TABLE lake.d.gone PURGE")
	for pattern, want := range map[string]int{"kept/data/*.parquet": 1, "gone/data/*.parquet": 1, "gone/data/foreign*": 1, "gone/metadata/*": 0} {
		if found, _ := filepath.Glob(filepath.Join(s.tmp, pattern)); len(found) != want {
			t.Errorf("%s matches %v, want %d files", pattern, found, want)
		}
	}
}

func TestGrantsInAFurtherCatalog(t *testing.T) {
	s := serverWith(t, append(sqliteCatalog(t), conf.Authorization+"=true", conf.Administrators+"=root")...)
	s.do("root", "GRANT ALL ON CATALOG TO stranger; GRANT CREATE ON CATALOG lake TO owner")
	s.do("owner", "CREATE DATABASE lake.d; CREATE TABLE lake.d.t AS SELECT 1 AS id; INSERT INTO lake.d.t VALUES (2); GRANT SELECT ON lake.d.t TO reader")
	s.denied("stranger", "TABLE lake.d.t", "TABLE lake.d.t.files", "CREATE DATABASE lake.e", "CREATE TABLE lake.d.u (a INT)")
	s.denied("reader", "DELETE FROM lake.d.t", "DROP TABLE lake.d.t", "CALL lake.system.rewrite_data_files('d.t')")
	s.denied("owner", "CREATE TABLE lake.d.u (a INT) LOCATION 'u'", "CREATE DATABASE lake.e LOCATION '$TMP'")
	s.do("root", "CREATE DATABASE lake.closed")
	s.denied("owner", "ALTER TABLE lake.d.t RENAME TO closed.t")
	s.do("owner", "ALTER TABLE lake.d.t RENAME TO d.u; CREATE TABLE lake.d.t AS SELECT 3 AS id")
	s.sees("reader", "SELECT sum(id) FROM lake.d.u", "3")
	s.denied("reader", "TABLE lake.d.t")
	s.do("root", "ALTER TABLE lake.d.t OWNER TO reader")
	s.do("reader", "DROP TABLE lake.d.t")
}

func TestACommitWithoutAnAnswerKeepsItsFiles(t *testing.T) {
	server := startREST(t)
	s := serverWith(t, server.catalog()...)
	s.do("a", "CREATE DATABASE lake.d; CREATE TABLE lake.d.t AS SELECT 1 AS id")
	server.mu.Lock()
	server.afterCommit = http.StatusGatewayTimeout
	server.mu.Unlock()
	if _, err := s.try("a", "INSERT INTO lake.d.t VALUES (2)"); err == nil || !strings.Contains(err.Error(), "did not say whether") {
		t.Errorf("the insert gave %v", err)
	}
	s.sees("a", "SELECT id FROM lake.d.t ORDER BY id", "1, 2")
}

func TestACatalogThatRefusesFailsOnlyItsStatements(t *testing.T) {
	s := serverWith(t, lakeCatalog("type=rest", "uri="+startREST(t).url, "token=wrong")...)
	if _, err := s.try("a", "TABLE lake.d.t"); err == nil || !strings.Contains(err.Error(), "the catalog lake answered 401") {
		t.Errorf("the query gave %v", err)
	}
	s.do("a", "CREATE TABLE t AS SELECT 1 AS id; SHOW TABLES")
	s.sees("a", "SELECT table_name FROM information_schema.tables WHERE table_schema = 'default'", "t")
}

func TestCatalogsThatCannotBeOpened(t *testing.T) {
	for want, settings := range map[string][]string{
		"type hadoop":           lakeCatalog("type=hadoop"),
		"JDBC catalog in mysql": lakeCatalog("type=jdbc", "uri=jdbc:mysql://127.0.0.1/a", "warehouse=/a"),
		"option warehouse":      lakeCatalog("type=jdbc", "uri=jdbc:sqlite:a"),
		"https://host":          lakeCatalog("type=rest", "uri=127.0.0.1"),
		"sigv4":                 lakeCatalog("type=rest", "uri=http://127.0.0.1", "rest.sigv4-enabled=true"),
		"fs.s3a.endpoint":       lakeCatalog("type=rest", "uri=http://127.0.0.1", "s3.endpoint=http://127.0.0.1:1"),
		"no class":              lakeCatalog("type=rest")[1:],
	} {
		if _, err := session.NewEngine(t.Context(), sessiontest.Config(t, settings...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want an error with %q", settings, err, want)
		}
	}
}
