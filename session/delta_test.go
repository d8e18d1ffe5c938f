package session_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"skep/conf"
	"skep/session/sessiontest"
	"skep/storage"
)

func (d faultyDisk) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if err := d.after(func() error { return d.Local.PutIfAbsent(ctx, path, data) }); err != nil {
		return err
	}
	return (*d.fault)()
}

func TestDeltaSkipsFilesAndVacuumsOnlyItsOwn(t *testing.T) {
	sql, warehouse := startLake(t, conf.RetentionCheck+"=false")
	files := func(pattern string) int {
		paths, _ := filepath.Glob(filepath.Join(warehouse, pattern))
		return len(paths)
	}
	expect(t, sql, "CREATE TABLE t USING delta AS SELECT 1 AS n, repeat('a', 50) AS s", "", "CREATE TABLE delta.`"+warehouse+"/t/inner` USING delta AS SELECT 1 AS n", "",
		"CREATE TABLE other AS SELECT 1 AS n", "")
	spoil(t, warehouse+"/t/*.parquet")
	if os.WriteFile(warehouse+"/t/notes.txt", nil, 0o600) != nil || os.Symlink(warehouse+"/other", warehouse+"/t/link") != nil {
		t.Fatal("could not add files")
	}
	expect(t, sql, "INSERT INTO t VALUES (2, repeat('b', 50))", "", "SELECT n FROM t WHERE s = repeat('b', 50)", "\n2",
		"UPDATE t SET n = 3 WHERE n = 2", "\n1", "VACUUM t", warehouse)
	before := files("t/*.parquet")
	expect(t, sql, "VACUUM t RETAIN 0 HOURS", warehouse, "SELECT n FROM t WHERE n >= 2", "\n3", "RESTORE t TO VERSION AS OF 1", "DELTA_RESTORE_MISSING_DATA_FILES")
	if after := files("t/*.parquet"); before != 3 || after != 2 || files("t/inner/*.parquet")+files("t/notes.txt")+files("other/*.parquet") != 3 {
		t.Errorf("VACUUM left %d of %d files, or took another's", after, before)
	}
}

// Every writer spells such a path alike, also one that decodes it and encodes it again.
func TestDeltaPathsEscapeOnlyThePercentSign(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE t USING delta PARTITIONED BY (p) AS SELECT id, concat('a', chr(id), 'z') AS p FROM range(32, 127)", "",
		"SELECT count(*) FROM t WHERE p = concat('a', chr(id), 'z')", "\n95")
	commit, err := os.ReadFile(warehouse + "/t/_delta_log/00000000000000000000.json")
	if plain := regexp.MustCompile(`"path":"([\w.=/-]|%25)+"`).FindAll(commit, -1); err != nil || len(plain) != 95 {
		t.Errorf("%d of 95 paths are plain: %v", len(plain), err)
	}
}

func TestADamagedCheckpointIsNamed(t *testing.T) {
	engine, warehouse := sessiontest.Start(t, sessiontest.Config(t)), t.TempDir()
	sql := runner(t, engine)
	table := "delta.`" + warehouse + "/t`"
	expect(t, sql, "CREATE TABLE "+table+" USING delta TBLPROPERTIES ('delta.checkpointInterval' = 1) AS SELECT 1 AS n", "",
		"INSERT INTO "+table+" VALUES (2)", "", "INSERT INTO "+table+" VALUES (3)", "")
	spoil(t, warehouse+"/t/_delta_log/*1.checkpoint.parquet")
	if _, err := output(t, engine.Open("tester"), "SELECT * FROM "+table+" VERSION AS OF 1"); err == nil || !strings.Contains(err.Error(), "01.checkpoint.parquet") {
		t.Errorf("got %v", err)
	}
}

func TestDeltaHistory(t *testing.T) {
	sql, _ := startLake(t)
	expect(t, sql, "CREATE TABLE t USING delta AS SELECT 0 AS n", "", "UPDATE t SET n = 1", "\n1", "UPDATE t SET n = 2", "\n1", "DESCRIBE DETAIL t", "\ndelta | ")
	for _, line := range strings.Split(sql("DESCRIBE HISTORY t LIMIT 2"), "\n")[1:3] {
		cells := strings.Split(line, " | ")
		if expect(t, sql, "SELECT n FROM t TIMESTAMP AS OF '"+cells[1]+"'", "\n"+cells[0]); cells[3] != "tester" || cells[4] != "UPDATE" {
			t.Errorf("the history has %s", line)
		}
	}
	expect(t, sql, "SELECT n FROM t TIMESTAMP AS OF now() + INTERVAL 1 DAY", "DELTA_TIMESTAMP_GREATER_THAN_COMMIT")
}

// The second statement of each pair commits while the first is writing its files.
func TestWhichCommitsConflict(t *testing.T) {
	first, dir := startLake(t)
	second, _ := startLake(t)
	for i, c := range []struct{ first, second, outcome, sum string }{
		{"INSERT INTO $ VALUES (100, 1)", "DELETE FROM $", "", "100"},
		{"UPDATE $ SET n = 100 WHERE p = 1", "INSERT INTO $ VALUES (10, 1)", "\n1", "112"},
		{"UPDATE $ SET n = 100 WHERE p = 1", "UPDATE $ SET n = 20 WHERE p = 2", "\n1", "120"},
		{"UPDATE $ SET n = 100 WHERE n = 1", "UPDATE $ SET n = 20 WHERE n = 2", "\n1", "120"},
		{"UPDATE $ SET n = 100 WHERE p = 1", "UPDATE $ SET n = 10 WHERE p = 1", "DELTA_CONCURRENT_DELETE_DELETE", "12"},
		{"UPDATE $ SET n = 100 WHERE p = 1", "UPDATE $ SET p = 1 WHERE p = 2", "DELTA_CONCURRENT_APPEND", "3"},
		{"INSERT INTO $ SELECT sum(n), 3 FROM $", "DELETE FROM $ WHERE p = 2", "DELTA_CONCURRENT_DELETE_READ", "1"},
		{"INSERT INTO $ VALUES (100, 1)", "ALTER TABLE $ ADD COLUMN c INT", "DELTA_METADATA_CHANGED", "3"},
		{"ALTER TABLE $ ADD CONSTRAINT c CHECK (n < 9)", "INSERT INTO $ VALUES (10, 1)", "DELTA_CONCURRENT_APPEND", "13"},
		{"MERGE INTO $ t USING VALUES (7) s (k) ON n = k WHEN NOT MATCHED THEN INSERT (n) VALUES (k)", "INSERT INTO $ SELECT 7, 1 FROM $ LIMIT 1", "DELTA_CONCURRENT_APPEND", "10"},
	} {
		plain, hooked := strings.NewReplacer("$", fmt.Sprintf("delta.`%s/%d`", dir, i)), strings.NewReplacer("$", fmt.Sprintf("delta.`racing:%s/%d`", dir, i))
		expect(t, second, plain.Replace("CREATE TABLE $ USING delta PARTITIONED BY (p) AS SELECT id AS n, id AS p FROM range(1, 3)"), "")
		race := sync.OnceValue(func() error { second(plain.Replace(c.second)); return nil })
		storage.Mount("racing", func(string) (storage.FileSystem, error) { return racingDisk{race: &race}, nil })
		expect(t, first, hooked.Replace(c.first), c.outcome, plain.Replace("SELECT sum(n) || '.' FROM $"), "\n"+c.sum+".")
	}
}

// racingDisk lets another writer in just before a commit.
type racingDisk struct {
	storage.Local
	race *func() error
}

func (racingDisk) URI(path string) string { return "racing:" + path }

func (d racingDisk) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if err := (*d.race)(); err != nil {
		return err
	}
	return d.Local.PutIfAbsent(ctx, path, data)
}

func TestKillAtEachStepOfAMerge(t *testing.T) {
	sql, dir := startLake(t)
	if dir, isChild := doomed(); isChild {
		sql("MERGE INTO delta.`faulty:" + dir + "/t`" + replacingMerge)
		return
	}
	outcomes := ""
	for step, killed := 1, true; killed; step++ {
		table := fmt.Sprintf("%s/%d/t", dir, step)
		expect(t, sql, "CREATE TABLE delta.`"+table+"` USING delta PARTITIONED BY (p) TBLPROPERTIES (delta.checkpointInterval = 1) AS "+
			"SELECT * FROM VALUES ('old', 1), ('old', 2) t (v, p)", "")
		killed = killAt(t, step, filepath.Dir(table))
		outcomes += map[string]string{oldRows: "o", newRows: "n"}[sql("TABLE delta.`"+table+"`")] + " "
	}
	if !strings.Contains(outcomes, "o o o n n n ") || strings.Contains(outcomes, "n o") || strings.Contains(outcomes, "  ") {
		t.Errorf("the steps left the old or new rows as %q; want one point of commit among them", outcomes)
	}
}

func TestDeltaNeedsGrants(t *testing.T) {
	s := share(t)
	s.do("root", "CREATE TABLE t USING delta AS SELECT 1 AS a; CREATE TABLE secret USING delta AS TABLE t; CREATE TABLE delta.`$TMP/p` USING delta AS TABLE t; "+
		"GRANT SELECT ON t TO reader; GRANT SELECT, MODIFY ON t TO writer; GRANT SELECT ON PATH '$TMP' TO reader; GRANT CREATE ON DATABASE default TO reader")
	s.denied("stranger", "SELECT * FROM t VERSION AS OF 0", "DESCRIBE HISTORY t", "DESCRIBE DETAIL '$TMP/p'", "DESCRIBE delta.`$TMP/p`", "SHOW TBLPROPERTIES delta.`$TMP/p`")
	s.do("reader", "DESCRIBE HISTORY t; CREATE TABLE mine USING delta LOCATION '$TMP/p'; CREATE TEMP VIEW v USING delta OPTIONS (path '$TMP/p')")
	for _, table := range []string{"t", "mine", "v", "delta.`$TMP/p`"} {
		s.denied("reader", "DELETE FROM "+table, "INSERT INTO "+table+" VALUES (2)", "OPTIMIZE "+table, "VACUUM "+table, "RESTORE "+table+" TO VERSION AS OF 0",
			"ALTER TABLE "+table+" ADD COLUMN b INT", "TRUNCATE TABLE "+table)
	}
	s.denied("reader", "CREATE OR REPLACE TABLE mine (a INT) USING delta", "CREATE TABLE more (a INT) USING delta LOCATION '$TMP/new'")
	s.denied("writer", "MERGE INTO t USING secret ON true WHEN MATCHED THEN DELETE", "UPDATE t SET a = (TABLE secret)", "VACUUM t")
	s.sees("writer", "UPDATE t SET a = 2", "1")
}
