package conf

import (
	"maps"
	"slices"
	"testing"
)

func TestSparkGetsTheUsersFlags(t *testing.T) {
	startup, err := Load([]string{
		"--master", "yarn", "--queue", "etl", "--class", "a.B", "-v", "--deploy-mode", "client", "--driver-memory", "2g", "--conf", "spark.ui.port=1",
		"--conf", "spark.executor.cores=3", "--hiveconf", "hive.exec.compress.output=true", "--hiveconf", "hive.server2.keystore.password=hush",
		"--conf", "skep.data.dir=/data", "--conf", "skep.metastore.url=postgres://u:hush@db", "--conf", MetastorePort + "=9083",
	}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	flags, settings, err := startup.Submission()
	want := map[string]string{
		Master: "yarn", DriverMemory: "2g", UIEnabled: "false", UIPort: "1", WarehouseDir: "file:/data/warehouse", "spark.app.name": "Skep",
		"spark.executor.cores": "3", "spark.hadoop.hive.exec.compress.output": "true", "spark.submit.deployMode": "client",
		CatalogKind: "hive", "spark.hadoop.hive.metastore.uris": "thrift://127.0.0.1:9083",
		"spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:skep;create=true",
	}
	if err != nil || !slices.Equal(flags, []string{"--queue", "etl", "-v"}) || !maps.Equal(settings, want) {
		t.Errorf("got %q and %q (%v)", flags, settings, err)
	}
	startup, _ = Load([]string{"--master", "yarn", "--deploy-mode=cluster"}, t.TempDir())
	if _, _, err := startup.Submission(); err == nil {
		t.Error("the deploy mode cluster was taken")
	}
	if got := Redact(Remote, "sc://spark/;x-key=hush"); got != Redacted {
		t.Errorf("SET would show %s", got)
	}
}

func TestSparkIsToldWhereTheCatalogIs(t *testing.T) {
	for want, pairs := range map[string][]string{
		"":                        {HiveMetastore + "=thrift://a:1", CatalogKind + "=in-memory"},
		"thrift://a:1,thrift://b": {"spark.hadoop." + HiveMetastore + "=thrift://a:1,thrift://b"},
		"thrift://127.0.0.1:9083": {MetastorePort + "=9083", MetastoreBindHost + "=0.0.0.0"},
		"thrift://[::1]:9083":     {MetastorePort + "=9083", MetastoreBindHost + "=::1"},
	} {
		var flags []string
		for _, pair := range pairs {
			flags = append(flags, "--conf", pair)
		}
		startup, err := Load(flags, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if _, settings, _ := startup.Submission(); settings["spark.hadoop."+HiveMetastore] != want {
			t.Errorf("with %q, Spark gets %q", pairs, settings)
		}
	}
}
