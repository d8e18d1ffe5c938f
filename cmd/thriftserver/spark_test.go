package main

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skep/conf"
	"skep/metastore/pgtest"
)

// These tests need SPARK_HOME and a JDK, and take some minutes.

func sparkHome(t *testing.T) string {
	if os.Getenv("SPARK_HOME") == "" {
		t.Skip("SPARK_HOME is not set")
	}
	return os.Getenv("SPARK_HOME")
}

// jvm returns a command that runs in a scratch folder and ends with the test.
func jvm(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1")
	t.Cleanup(func() {
		if cmd.Process != nil {
			_, _ = cmd.Process.Kill(), cmd.Wait()
		}
	})
	return cmd
}

// startHive returns the address of the Hive 2.3 metastore that Spark's jars hold.
func startHive(t *testing.T, warehouse string) string {
	source, err := filepath.Abs("testdata/LoopbackMetastore.java")
	must(t, err)
	cmd := jvm(t, "java", "-Xmx512m", "-cp", filepath.Join(sparkHome(t), "jars", "*"), source, "0", warehouse)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if port, found := strings.CutPrefix(lines.Text(), "port "); found {
			return "thrift://127.0.0.1:" + port
		}
	}
	t.Fatal("Hive's metastore did not start")
	return ""
}

func startSpark(t *testing.T, metastore, warehouse string) sqlServer {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	flags := inWarehouse(warehouse, "spark.hadoop."+conf.HiveMetastore+"="+metastore, "spark.ui.enabled=false", "spark.sql.shuffle.partitions=1",
		"spark.hadoop.hive.exec.dynamic.partition.mode=nonstrict")
	must(t, jvm(t, filepath.Join(sparkHome(t), "bin", "spark-submit"), append(flags,
		"--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "--master", "local[1]", "spark-internal",
		"--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1", "--hiveconf", fmt.Sprint("hive.server2.thrift.port=", free.Addr().(*net.TCPAddr).Port))...).Start())
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if conn, err := net.Dial("tcp", free.Addr().String()); err == nil {
			must(t, conn.Close())
			return sqlServer{"Spark", free.Addr().String()}
		}
	}
	t.Fatal("Spark did not start")
	return sqlServer{}
}

func TestSparkAndSkepShareAHiveMetastore(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	uri := startHive(t, dir)
	spark, skep := startSpark(t, uri, dir), startServer(t, inWarehouse(dir, conf.HiveMetastore+"="+uri)...).named("Skep")
	sparks := warehouse{"sparks", outside}
	want := takeTurns(t, spark, skep, sparks, warehouse{"skeps", outside})
	lakesTakeTurns(t, skep, skep)
	spark.run(t, "CREATE TABLE pairs (a INT) STORED AS SEQUENCEFILE; INSERT INTO pairs VALUES (1)")
	copied := imported(t, uri, dir)
	sparks.gives(t, want, copied)
	for _, s := range []sqlServer{skep, copied} {
		s.sees(t, "SHOW TABLES", "default|pairs|false")
		s.refuses(t, "TABLE pairs", "SequenceFile")
	}
}

func TestSparkUsesSkepsMetastore(t *testing.T) {
	sparkHome(t)
	dir, outside := t.TempDir(), t.TempDir()
	skep := startServer(t, inWarehouse(dir, conf.MetastorePort+"=0", conf.MetastoreURL+"="+pgtest.Start(t))...)
	takeTurns(t, startSpark(t, skep.metastore, dir), skep.named("Skep"), warehouse{"sparks", outside}, warehouse{"skeps", outside})
}
