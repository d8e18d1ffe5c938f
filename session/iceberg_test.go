package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	ice "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"skep/conf"
	"skep/session/sessiontest"
	"skep/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// otherWriter changes a table with iceberg-go's own writers, which make the delete files that Skep only reads.
type otherWriter struct {
	*testing.T
	uri string
}

func (w *otherWriter) LoadTable(ctx context.Context, id table.Identifier) (*table.Table, error) {
	return table.NewFromLocation(ctx, id, w.uri, iceio.LoadFSFunc(nil, w.uri), w)
}

func (w *otherWriter) CommitTable(ctx context.Context, id table.Identifier, _ []table.Requirement, updates []table.Update) (table.Metadata, string, error) {
	base, err := w.LoadTable(ctx, id)
	must(w.T, err)
	next, err := table.UpdateTableMetadata(base.Metadata(), updates, w.uri)
	must(w.T, err)
	text, err := json.Marshal(next)
	w.uri = strings.Replace(w.uri, ".metadata.json", "x.metadata.json", 1)
	return next, w.uri, errors.Join(err, os.WriteFile(w.uri, text, 0o600))
}

func (w *otherWriter) commit(change func(*table.Transaction) error) {
	base, err := w.LoadTable(w.Context(), table.Identifier{"d", "t"})
	must(w.T, err)
	tx := base.NewTransaction()
	must(w.T, change(tx))
	_, err = tx.Commit(w.Context())
	must(w.T, err)
}

// deleteKeys deletes the rows with some values, in JSON, of the field with an id.
func (w *otherWriter) deleteKeys(id int, field arrow.Field, values string) {
	field.Nullable = true
	column, _, err := array.FromJSON(memory.DefaultAllocator, field.Type, strings.NewReader(values))
	must(w.T, err)
	w.commit(func(tx *table.Transaction) error {
		return tx.CommitEqualityDeletes(w.Context(), []int{id}, func(yield func(arrow.RecordBatch, error) bool) {
			yield(array.NewRecordBatch(arrow.NewSchema([]arrow.Field{field}, nil), []arrow.Array{column}, int64(column.Len())), nil)
		}, nil)
	})
}

func TestIcebergDeleteFiles(t *testing.T) {
	sql, warehouse := startLake(t)
	expect(t, sql, "CREATE TABLE base USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS "+
		"SELECT /*+ COALESCE(1) */ id, nullif(string(id % 5), '0') AS s FROM range(20000)", "")
	files, _ := filepath.Glob(warehouse + "/base/metadata/*.metadata.json")
	other := &otherWriter{t, files[0]}
	other.commit(func(tx *table.Transaction) error {
		return tx.Delete(t.Context(), ice.IsIn[int64](ice.Reference("id"), 1, 6, 19996), nil)
	})
	other.deleteKeys(2, arrow.Field{Name: "s", Type: arrow.BinaryTypes.String}, `[null, "2"]`)
	other.deleteKeys(1, arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64}, `[3, 9000, 19999]`)
	const check = "SELECT count(*), sum(id) || '.' FROM "
	left := sql(check + "range(20000) WHERE id % 5 NOT IN (0, 2) AND id NOT IN (1, 6, 19996, 3, 19999)")
	expect(t, sql,
		"CALL system.register_table('t', '"+other.uri+"')", "current_snapshot_id",
		"SELECT DISTINCT content FROM default.t.files", "\n0\n1\n2",
		check+"t", left,
		"SELECT count(*) FROM t", "\n11995",
		"SELECT id FROM t WHERE id < 9", "\n4\n8",
		// A delete by key is of the rows that were there, and holds without its column.
		"INSERT INTO t VALUES (3, '2')", "",
		"ALTER TABLE t DROP COLUMN s", "",
		"SELECT id FROM t WHERE id < 9", "\n3\n4\n8",
		"DELETE FROM t WHERE id IN (2, 3)", "\n1",
		check+"t", left,
		"UPDATE t SET id = id WHERE id < 9", "\n2",
		"CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))", "rewritten",
		check+"t", left)
}

func TestIcebergSkipsFilesAndCleansUpOnlyItsOwn(t *testing.T) {
	sql, warehouse := startLake(t, conf.RetentionCheck+"=false")
	files := func() int {
		paths, _ := filepath.Glob(warehouse + "/t/data/*/*.parquet")
		return len(paths)
	}
	expect(t, sql, "CREATE TABLE t USING iceberg PARTITIONED BY (months(d)) AS SELECT 1 AS n, DATE'2020-01-31' AS d", "")
	spoil(t, warehouse+"/t/data/*/*.parquet")
	expect(t, sql, "INSERT INTO t VALUES (2, DATE'2020-02-01')", "", "SELECT n FROM t WHERE d > '2020-01-31'", "\n2", "UPDATE t SET n = 3 WHERE n = 2", "\n1",
		"CALL system.expire_snapshots('t')", "\n0 | ", "CALL system.remove_orphan_files('t', now())", "orphan_file_location")
	before := files()
	expect(t, sql, "CALL system.expire_snapshots('t', now())", "\n1 | ", "SELECT n FROM t WHERE n >= 2", "\n3", "SELECT count(*) FROM default.t.snapshots", "\n1")
	if after := files(); before != 3 || after != 2 {
		t.Errorf("%d of %d files are left", after, before)
	}
	expect(t, sql, "SET "+conf.RetentionCheck+"=true", "true", "CALL system.remove_orphan_files('t', now())", "error")
}

// overtakenDisk lets another writer in before the first file of metadata.
type overtakenDisk struct{ racingDisk }

func (d overtakenDisk) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	if strings.Contains(path, "/metadata/") {
		_ = (*d.race)()
	}
	return d.Local.Create(ctx, path)
}

// The second statement of each pair commits just before the first.
func TestWhichIcebergCommitsConflict(t *testing.T) {
	config := sessiontest.Config(t)
	first, second, dir := runner(t, sessiontest.Start(t, config)), runner(t, sessiontest.Start(t, config)), t.TempDir()
	for i, c := range []struct{ first, second, outcome, sum string }{
		{"INSERT INTO $ VALUES (100, 1)", "DELETE FROM $", "", "100"},
		{"UPDATE $ SET n = 100 WHERE p = 1", "UPDATE $ SET n = 20 WHERE p = 2", "\n1", "120"},
		{"UPDATE $ SET n = 100 WHERE n = 1", "INSERT INTO $ VALUES (10, 1)", "\n1", "112"},
		{"UPDATE $ SET n = 100 WHERE p = 1", "INSERT INTO $ VALUES (10, 1)", "ICEBERG_COMMIT_CONFLICT.ROWS_ADDED", "13"},
		{"UPDATE $ SET n = 100 WHERE p = 1", "UPDATE $ SET n = 10 WHERE p = 1", "ICEBERG_COMMIT_CONFLICT.FILE_REPLACED", "12"},
		{"UPDATE $ SET n = (SELECT sum(n) FROM $) WHERE p = 1", "DELETE FROM $ WHERE p = 2", "ICEBERG_COMMIT_CONFLICT.ROWS_REMOVED", "1"},
		{"INSERT INTO $ VALUES (100, 1)", "ALTER TABLE $ ADD COLUMN c INT", "ICEBERG_COMMIT_CONFLICT.METADATA_CHANGED", "3"},
		{"ALTER TABLE $ ALTER COLUMN n SET NOT NULL", "INSERT INTO $ VALUES (NULL, 1)", "ICEBERG_COMMIT_CONFLICT.ROWS_ADDED", "3"},
		{"MERGE INTO $ t USING VALUES (7) s (k) ON n = k WHEN NOT MATCHED THEN INSERT (n) VALUES (k)", "INSERT INTO $ VALUES (7, 1)", "ICEBERG_COMMIT_CONFLICT.ROWS_ADDED", "10"},
	} {
		named, race := strings.NewReplacer("$", fmt.Sprint("t", i)), func() error { return nil }
		storage.Mount("racing", func(string) (storage.FileSystem, error) { return overtakenDisk{racingDisk{race: &race}}, nil })
		expect(t, second, named.Replace("CREATE TABLE $ USING iceberg PARTITIONED BY (p) LOCATION 'racing:"+dir+"/$' AS SELECT id AS n, id AS p FROM range(1, 3)"), "")
		race = func() error {
			race = func() error { return nil }
			second(named.Replace(c.second))
			return nil
		}
		expect(t, first, named.Replace(c.first), c.outcome, named.Replace("SELECT sum(n) || '.' FROM $"), "\n"+c.sum+".")
	}
}

func TestKillAtEachStepOfAnIcebergMerge(t *testing.T) {
	if dir, isChild := doomed(); isChild {
		withServer(t, dir, func(sql func(string) string) { sql("MERGE INTO t" + replacingMerge) })
		return
	}
	outcomes := ""
	mountFaulty(func() error { return nil })
	for step, killed := 1, true; killed; step++ {
		dir := t.TempDir()
		withServer(t, dir, func(sql func(string) string) {
			expect(t, sql, "CREATE TABLE t USING iceberg PARTITIONED BY (p) LOCATION 'faulty:"+dir+"/t' AS SELECT * FROM VALUES ('old', 1), ('old', 2) t (v, p)", "")
		})
		killed = killAt(t, step, dir)
		withServer(t, dir, func(sql func(string) string) {
			outcomes += map[string]string{oldRows: "o", newRows: "n"}[sql("TABLE t")] + " "
		})
	}
	if !strings.HasPrefix(outcomes, "o o o ") || !strings.HasSuffix(outcomes, "n ") || strings.Contains(outcomes, "n o") || strings.Contains(outcomes, "  ") {
		t.Errorf("the steps left the old or new rows as %q; want one point of commit among them", outcomes)
	}
}

func TestIcebergNeedsGrants(t *testing.T) {
	s := share(t)
	s.do("root", "CREATE TABLE t USING iceberg LOCATION '$TMP/t' AS SELECT 1 AS a; GRANT SELECT ON t TO reader; GRANT SELECT, MODIFY ON t TO writer; "+
		"GRANT CREATE ON DATABASE default TO stranger")
	metadata, _ := filepath.Glob(s.tmp + "/t/metadata/*.json")
	s.denied("stranger", "TABLE default.t.files", "SELECT * FROM t VERSION AS OF 'main'", "CALL system.register_table('mine', '"+metadata[0]+"')")
	s.denied("reader", "DELETE FROM t", "ALTER TABLE t ADD PARTITION FIELD a", "CALL system.rewrite_data_files('t')")
	s.denied("writer", "CALL system.expire_snapshots('t')", "CALL system.remove_orphan_files('t')", "CALL system.rollback_to_snapshot('t', 1)")
	s.sees("writer", "UPDATE t SET a = 2", "1")
}
