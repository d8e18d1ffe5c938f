package main

import (
	"os"
	"strings"
	"testing"

	"skep/conf"
	"skep/metastore/pgtest"
)

// inWarehouse returns the flags of a server in UTC with a warehouse and further settings, each KEY=VALUE.
func inWarehouse(dir string, settings ...string) (flags []string) {
	for _, setting := range append(settings, conf.TimeZone+"=UTC", conf.WarehouseDir+"="+dir) {
		flags = append(flags, "--conf", setting)
	}
	return flags
}

// imported returns a server whose Postgres has a copy of a Hive metastore's definitions.
func imported(t *testing.T, uri, dir string) sqlServer {
	flags := inWarehouse(dir, conf.MetastoreURL+"="+pgtest.Start(t))
	for _, want := range []string{"Added ", "Added 0 databases, 0 tables and views, 0 partitions and 0 functions"} {
		if out, err := command(t, os.Args[0], append([]string{"import", uri}, flags...)...).CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("the import gave %s (%v), want %q", out, err, want)
		}
	}
	return startServer(t, flags...).named("the copy")
}

func TestOneServerUsesAnothersMetastore(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	owner := startServer(t, inWarehouse(dir, conf.MetastorePort+"=0")...)
	// Nothing listens at the first address.
	guest := startServer(t, inWarehouse(dir, conf.HiveMetastore+"=thrift://127.0.0.1:1,"+owner.metastore)...).named("the guest")
	owners := warehouse{"owners", outside}
	want := takeTurns(t, owner.named("the owner"), guest, owners, warehouse{"guests", outside})
	owners.gives(t, want, imported(t, owner.metastore, dir))
	lakesTakeTurns(t, owner.named("the owner"), guest)

	must(t, owner.Process.Kill())
	_ = owner.Wait()
	guest.refuses(t, "TABLE owners.simple", "cannot be reached")
	guest.sees(t, "SELECT 1", "1")
}

func lakesTakeTurns(t *testing.T, first, second sqlServer) {
	for _, format := range []string{"delta", "iceberg"} {
		first.run(t, "CREATE TABLE t USING "+format+" PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range(4)")
		second.run(t, "DELETE FROM t WHERE id = 1; ALTER TABLE t ADD COLUMN s STRING; ALTER TABLE t RENAME TO u")
		first.run(t, "UPDATE u SET s = 'x' WHERE id = 3")
		second.sees(t, "TABLE u", "0|0|NULL", "2|0|NULL", "3|1|x")
		second.run(t, "DROP TABLE u")
		first.refuses(t, "TABLE u", "TABLE_OR_VIEW_NOT_FOUND")
	}
}
