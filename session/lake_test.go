package session_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skep/conf"
	"skep/session/sessiontest"
	"skep/storage"
	"skep/storage/s3/s3test"
)

// expect runs pairs of a statement and a part of its output. The empty part expects no output.
func expect(t testing.TB, sql func(string) string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := sql(pairs[i]), pairs[i+1]; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s\n---- got\n%s\n---- want within it\n%s", pairs[i], got, want)
		}
	}
}

// spoil makes the files that match unreadable, and leaves their sizes and times, so that only a read finds out.
func spoil(t *testing.T, pattern string) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || os.WriteFile(path, make([]byte, info.Size()), 0o600) != nil || os.Chtimes(path, info.ModTime(), info.ModTime()) != nil {
			t.Fatalf("could not spoil %s", path)
		}
	}
}

func startLake(t testing.TB, settings ...string) (sql func(string) string, warehouse string) {
	config := sessiontest.Config(t, settings...)
	return runner(t, sessiontest.Start(t, config)), config.Settings.Get(conf.WarehouseDir)
}

func TestTablesOnS3(t *testing.T) {
	sql, _ := startLake(t, conf.S3+"endpoint="+s3test.Start(t), conf.S3+"path.style.access=true", conf.WarehouseDir+"=s3://lake/warehouse",
		conf.S3+"access.key="+s3test.AccessKey, conf.S3+"secret.key=wrong", conf.S3+"bucket.lake.secret.key="+s3test.SecretKey)
	expect(t, sql,
		"CREATE TABLE t PARTITIONED BY (p) AS SELECT id, concat('a/', id % 3) AS p FROM range(300000)", "",
		"INSERT OVERWRITE t PARTITION (p = 'a/1') VALUES (7)", "",
		"INSERT INTO t SELECT 1 / (id - 5000), 'x' FROM range(9000)", "DIVIDE_BY_ZERO",
		"ALTER TABLE t RENAME TO u", "",
		"SELECT p, count(*), max(id) FROM u GROUP BY p", "a/0 | 100000 | 299997\na/1 | 1 | 7\na/2 | 100000 | 299999",
		"INSERT OVERWRITE DIRECTORY 's3a://lake/out' USING csv OPTIONS (compression 'gzip') SELECT * FROM u WHERE id = 7", "",
		"SELECT * FROM csv.`s3://lake/o*/*.gz`", "7 | a/1",
		"CREATE TABLE e (id BIGINT) PARTITIONED BY (p STRING) LOCATION 's3://lake/warehouse/u'", "",
		"MSCK REPAIR TABLE e", "",
		"SELECT count(*) FROM e", "200001",
		"DROP TABLE e", "",
		"CREATE TABLE d USING delta PARTITIONED BY (p) TBLPROPERTIES (delta.checkpointInterval = 2) AS SELECT * FROM u WHERE id < 9", "",
		"DELETE FROM d WHERE id < 3", "\n2",
		"MERGE INTO d USING u ON d.id = u.id AND u.id = 7 WHEN MATCHED THEN UPDATE SET id = 100", "\n1",
		"SELECT (SELECT sum(id) FROM d), sum(id) FROM d VERSION AS OF 0", "122 | 31",
		"VACUUM d", "warehouse/d",
		"CREATE TABLE i USING iceberg PARTITIONED BY (p) AS TABLE d", "",
		"MERGE INTO i USING d ON i.id = d.id AND d.id = 100 WHEN MATCHED THEN DELETE", "\n1",
		"CALL system.expire_snapshots('i', now())", "\n1 | ",
		"SELECT sum(id) FROM i", "\n22",
		"DROP TABLE i", "",
		"DROP TABLE d", "",
		"DROP TABLE u", "",
		"SELECT * FROM parquet.`s3://lake/nothing`", "PATH_NOT_FOUND",
		"SELECT * FROM parquet.`s3://key:secret@lake/out`", "PATH_NOT_FOUND")
	at, _ := storage.Locate("s3://lake/warehouse")
	if files, err := storage.List(t.Context(), at); len(files) > 0 || err != nil {
		t.Errorf("dropping left %v, %v", files, err)
	}
}

func TestCachedRowsAreNotReadAgain(t *testing.T) {
	sql, warehouse := startLake(t, conf.CacheLimit+"=1m")
	for _, name := range []string{"a", "b"} {
		expect(t, sql, "CREATE TABLE "+name+" USING json AS SELECT id FROM range(60000)", "", "CACHE TABLE "+name, "")
	}
	expect(t, sql, "CREATE TABLE large AS SELECT id FROM range(500000)", "", "CACHE TABLE large", "does not fit")
	expect(t, sql, "SELECT count(id) FROM large", "500000", "SELECT count(id) FROM a", "60000", "SELECT count(id) FROM b", "60000")
	spoil(t, warehouse+"/b/*")
	expect(t, sql, "SELECT count(id) FROM b", "60000", "REFRESH TABLE b", "", "SELECT count(id) FROM b", "\n0\nWARNING")
}

func TestScansReadOnlyTheirBuckets(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql,
		"CREATE TABLE t USING orc CLUSTERED BY (id) INTO 4 BUCKETS AS SELECT id FROM range(100)", "",
		"SELECT pmod(hash(42L), 4)", "\n0")
	spoil(t, warehouse+"/t/*_0000[123].*")
	expect(t, sql, "SELECT id FROM t WHERE id = 42", "\n42", "SELECT id FROM t WHERE id > 42", "FAILED_READ_FILE")
}

func TestRowsInAnyOrderGiveFewFilesForEachPartition(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 300 AS p FROM range(30000)", "")
	const workers = 2
	if files, _ := filepath.Glob(warehouse + "/t/p=*/*"); len(files) < 300 || len(files) > 300*workers {
		t.Errorf("300 partitions have %d files", len(files))
	}
}

func TestDamagedFilesAreSkippedOnRequest(t *testing.T) {
	for _, format := range []string{"parquet", "orc", "json OPTIONS (compression 'gzip')"} {
		sql, warehouse := startLake(t)
		expect(t, sql, "CREATE TABLE t USING "+format+" PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range(10)", "")
		spoil(t, warehouse+"/t/p=0/*")
		expect(t, sql,
			"SELECT sum(id) FROM t", "FAILED_READ_FILE",
			"SET spark.sql.files.ignoreCorruptFiles=true", "true",
			"SELECT sum(id), max(p) FROM t", "25 | 1\nWARNING: The rest of a file was skipped",
			"SELECT sum(id) FROM "+strings.Fields(format)[0]+".`"+warehouse+"/t`", "25\nWARNING")
	}
}
