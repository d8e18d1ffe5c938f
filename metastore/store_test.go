package metastore

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"skep/metastore/pgtest"
	"skep/sql/types"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type opener func() (*Store, error)

func TestEmbedded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	suite(t, func() (*Store, error) { return OpenFile(t.Context(), path) })
}

func TestPostgres(t *testing.T) {
	url := pgtest.Start(t)
	suite(t, func() (*Store, error) { return OpenPostgres(t.Context(), url) })
}

func suite(t *testing.T, open opener) {
	// Several servers start at once on a store that does not exist yet.
	stores, failures := make([]*Store, 4), make([]error, 4)
	var starts sync.WaitGroup
	for i := range stores {
		starts.Go(func() { stores[i], failures[i] = open() })
	}
	starts.Wait()
	must(t, errors.Join(failures...))
	for _, s := range stores {
		defer s.Close()
	}
	t.Run("tables", func(t *testing.T) { testTables(t, stores[0], stores[1]) })
	t.Run("claims", func(t *testing.T) { testClaims(t, stores[0]) })
	t.Run("rollback", func(t *testing.T) { testRollback(t, stores[0]) })
	t.Run("serial updates", func(t *testing.T) { testSerialUpdates(t, stores) })
	t.Run("older schema", func(t *testing.T) { testUpgrade(t, stores[0], open) })
	t.Run("newer schema", func(t *testing.T) {
		_, err := stores[0].db.ExecContext(t.Context(), "INSERT INTO skep_migrations (version_id, is_applied) VALUES (999, true)")
		must(t, err)
		if _, err := open(); err == nil || !strings.Contains(err.Error(), "upgrade Skep") {
			t.Fatalf("opened a store of a later version: %v", err)
		}
	})
}

// testUpgrade takes the store back to its second schema, and opens it again.
func testUpgrade(t *testing.T, old *Store, open opener) {
	ctx, table, partition := t.Context(), sampleTable(), Partition{Name: "day=1", Location: "file:/elsewhere"}
	table.ID, table.Name = "upgraded", "upgraded"
	must(t, old.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.PutDatabase(ctx, &Database{Name: "shop"}), tx.PutTable(ctx, table), tx.AddPartition(ctx, table, partition, []byte("1")))
	}))
	for _, undo := range []string{"ALTER TABLE skep_partitions DROP COLUMN hive", "DELETE FROM skep_migrations WHERE version_id > 2"} {
		_, err := old.db.ExecContext(ctx, undo)
		must(t, err)
	}
	s, err := open()
	must(t, err)
	defer s.Close()
	if got, err := s.Table(ctx, "shop", table.Name); err != nil || !reflect.DeepEqual(got, table) {
		t.Errorf("the table is %+v (%v), want %+v", got, err, table)
	}
	if got, err := s.Partitions(ctx, table); err != nil || !slices.Equal(got, []Partition{partition}) {
		t.Errorf("its partitions are %v (%v)", got, err)
	}
}

func sampleTable() *Table {
	nested := types.StructOf(
		types.Field{Name: "a b", Type: types.ArrayOf(types.DecimalOf(12, 3)), NotNull: true},
		types.Field{Name: "m", Type: types.MapOf(&types.Type{Kind: types.KindString, Bound: types.Varchar, Length: 3}, types.DayTime)})
	return &Table{
		ID: "1", Database: "shop", Name: "orders", Location: "file:/lake/orders", Kind: External, Provider: "parquet", Partitions: 1,
		Columns: []Column{{Field: types.Field{Name: "s", Type: nested, Comment: "it's"}, Default: "NULL"}, {Field: types.Field{Name: "day", Type: types.Date}}},
		Buckets: &Buckets{Count: 4, Columns: []string{"s"}}, Options: map[string]string{"k": "\x00é"}, Owner: "ana", CreatedMs: 7,
	}
}

func testTables(t *testing.T, writer, reader *Store) {
	ctx, want := t.Context(), sampleTable()
	must(t, writer.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.PutDatabase(ctx, &Database{Name: "shop"}), tx.PutTable(ctx, want),
			tx.AddPartition(ctx, &Table{ID: "1"}, Partition{Name: "day=2"}, []byte{0, 0xff}), tx.AddPartition(ctx, &Table{ID: "1"}, Partition{Name: "day=1"}, []byte("12")),
			tx.AddPartition(ctx, &Table{ID: "1"}, Partition{Name: "day=1", Location: "file:/ignored"}, nil),
			tx.PutFunction(ctx, &Function{Database: "shop", Name: "f"}))
	}))
	got, err := reader.Table(ctx, "shop", "orders")
	must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, want %+v", got, want)
	}
	partitions, err := reader.Partitions(ctx, &Table{ID: "1"})
	if want := []Partition{{Name: "day=1"}, {Name: "day=2"}}; err != nil || !slices.Equal(partitions, want) {
		t.Errorf("partitions are %v (%v), want %v", partitions, err, want)
	}
	testPartitionQueries(t, reader)
	must(t, writer.Update(ctx, func(tx *Tx) error { return tx.DeleteDatabase(ctx, "shop") }))
	got, _ = reader.Table(ctx, "shop", "orders")
	partitions, _ = reader.Partitions(ctx, &Table{ID: "1"})
	functions, _ := reader.Functions(ctx, "shop")
	if got != nil || partitions != nil || functions != nil {
		t.Errorf("a dropped database left %v, %v, %v", got, partitions, functions)
	}
}

func testPartitionQueries(t *testing.T, s *Store) {
	ctx := t.Context()
	if got, err := s.PartitionsWithin(ctx, &Table{ID: "1"}, PartitionFilter{Hi: []byte("12"), Keep: func(string) bool { return true }}); err != nil || !slices.Equal(got, []Partition{{Name: "day=2"}}) {
		t.Errorf("below the key of day=1 are %v (%v)", got, err)
	}
	for n, want := range map[int]bool{1: true, 2: false} {
		if got, err := s.HasMorePartitions(ctx, &Table{ID: "1"}, n); err != nil || got != want {
			t.Errorf("more than %d partitions: %t (%v)", n, got, err)
		}
	}
	if sample, count, err := s.SamplePartitions(ctx, &Table{ID: "1"}, 2); err != nil || len(sample) != 2 || count != 2 {
		t.Errorf("the sample is %v of %d (%v)", sample, count, err)
	}
}

func testClaims(t *testing.T, s *Store) {
	ctx := t.Context()
	must(t, s.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.PutDatabase(ctx, &Database{Name: "shop"}), tx.PutTable(ctx, sampleTable()),
			tx.AddPartition(ctx, &Table{ID: "1"}, Partition{Name: "day=1", Location: "file:/é/old"}, nil))
	}))
	for location, want := range map[string]int{
		"file:/lake/orders": 1, "file:/lake": 1, "file:/lake/orders/day=3": 1, "file:/": 2, "file:/é": 1,
		"file:/lake/orders2": 0, "file:/lake/order": 0, "file:/lake/%": 0,
	} {
		if claims, err := s.Claims(ctx, location); err != nil || len(claims) != want {
			t.Errorf("%s has the claims %v (%v), want %d", location, claims, err, want)
		}
	}
}

func testRollback(t *testing.T, s *Store) {
	ctx, failed := t.Context(), errors.New("no")
	err := s.Update(ctx, func(tx *Tx) error { return errors.Join(tx.PutDatabase(ctx, &Database{Name: "half"}), failed) })
	if db, _ := s.Database(ctx, "half"); !errors.Is(err, failed) || db != nil {
		t.Errorf("a failed update gave %v and left %v", err, db)
	}
}

func testSerialUpdates(t *testing.T, stores []*Store) {
	const each = 5
	ctx := t.Context()
	increment := func(tx *Tx) error {
		db, err := tx.Database(ctx, "shop")
		if err != nil {
			return err
		}
		n, _ := strconv.Atoi(db.Comment)
		db.Comment = strconv.Itoa(n + 1)
		return tx.PutDatabase(ctx, db)
	}
	var writers sync.WaitGroup
	for _, s := range stores {
		for range each {
			writers.Go(func() {
				if err := s.Update(ctx, increment); err != nil {
					t.Error(err)
				}
			})
		}
	}
	writers.Wait()
	if db, _ := stores[0].Database(ctx, "shop"); db.Comment != strconv.Itoa(each*len(stores)) {
		t.Errorf("%d increments made %s", each*len(stores), db.Comment)
	}
}

// Users' stores hold this text, so a change to it needs a migration.
func TestStoredForm(t *testing.T) {
	const want = `{"kind":"EXTERNAL","columns":[{"name":"s","type":{"kind":"struct","fields":[` +
		`{"name":"a b","type":{"kind":"array","element":{"kind":"decimal","precision":12,"scale":3}},"notNull":true},` +
		`{"name":"m","type":{"kind":"map","key":{"kind":"string","bound":"varchar","length":3},` +
		`"element":{"kind":"day_time","start":"day","end":"second"}}}]},"comment":"it's","default":"NULL"},` +
		`{"name":"day","type":{"kind":"date"}}],"partitions":1,"buckets":{"count":4,"columns":["s"]},` +
		`"provider":"parquet","options":{"k":"\u0000é"},"owner":"ana","createdMs":7}`
	if got, err := json.Marshal(sampleTable()); string(got) != want {
		t.Errorf("stored as %s (%v)", got, err)
	}
}

func TestBadURLKeepsThePassword(t *testing.T) {
	for _, url := range []string{"postgres://u:swordfish@127.0.0.1:port/db", "postgres://u:swordfish@127.0.0.1:1/db"} {
		if _, err := OpenPostgres(t.Context(), url); err == nil || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}
