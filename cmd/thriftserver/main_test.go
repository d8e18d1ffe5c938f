package main

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"skep/hs2/client"
	"skep/metastore/pgtest"
)

// asServer makes the test binary be the program.
const asServer = "SKEP_TEST_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		main()
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), asServer+"=1", "SPARK_CONF_DIR="+t.TempDir(), "XDG_DATA_HOME="+t.TempDir())
	return cmd
}

type process struct {
	*exec.Cmd
	url, metastore string
}

var jdbcURL, metastoreURI = regexp.MustCompile(`jdbc:hive2://\S+`), regexp.MustCompile(`thrift://\S+`)

func startServer(t *testing.T, args ...string) *process {
	cmd := command(t, os.Args[0], append([]string{"--hiveconf", "hive.server2.thrift.port=0"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	p := &process{Cmd: cmd}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		p.metastore += metastoreURI.FindString(lines.Text())
		if p.url = jdbcURL.FindString(lines.Text()); p.url != "" {
			return p
		}
	}
	t.Fatal("the server did not start")
	return nil
}

func (p *process) dial(t *testing.T) *client.Conn {
	conn, err := client.Dial(t.Context(), strings.TrimPrefix(p.url, "jdbc:hive2://"), "ana", "x", nil)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func expectSQL(t *testing.T, url, sql, want string) {
	t.Helper()
	if out, err := command(t, os.Args[0], "sql", "-u", url, "--format", "csv", "-e", sql).CombinedOutput(); string(out) != want || err != nil {
		t.Errorf("%s\ngave %q (%v), want %q", sql, out, err, want)
	}
}

func TestRestartAndSharing(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { restartAndShare(t) })
	t.Run("postgres", func(t *testing.T) { restartAndShare(t, "--conf", "skep.metastore.url="+pgtest.Start(t)) })
}

func restartAndShare(t *testing.T, args ...string) {
	data := t.TempDir()
	args = append(args, "--conf", "skep.data.dir="+data)
	first, second := startServer(t, args...), startServer(t, args...)
	expectSQL(t, first.url, `CREATE DATABASE shop; USE shop;
		CREATE TABLE orders PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range(4);
		CREATE VIEW total AS SELECT sum(id) AS n FROM orders; SELECT * FROM total`, "n\n6\n")
	expectSQL(t, second.url, "INSERT OVERWRITE shop.orders PARTITION (p = 0) VALUES (100)", "")
	expectSQL(t, first.url+"/shop", "SELECT * FROM total", "n\n104\n")
	must(t, first.Process.Signal(syscall.SIGTERM))
	must(t, first.Wait())

	// The second dies in the middle of an overwrite.
	_, err := second.dial(t).Start(t.Context(), "INSERT OVERWRITE shop.orders SELECT id, 7 FROM range(1000000000000000)")
	must(t, err)
	staged := func() []string {
		files, _ := filepath.Glob(filepath.Join(data, "warehouse/shop.db/orders/_skep/*/*"))
		return files
	}
	for len(staged()) == 0 {
		time.Sleep(time.Millisecond)
	}
	must(t, second.Process.Kill())
	_ = second.Wait()

	expectSQL(t, startServer(t, args...).url, "SELECT * FROM shop.total; SHOW PARTITIONS shop.orders", "n\n104\npartition\np=0\np=1\n")
	if left := staged(); len(left) > 0 {
		t.Errorf("the restart left %v", left)
	}
}

func TestStoppingLetsAResultBeFetched(t *testing.T) {
	server := startServer(t)
	result, err := server.dial(t).Start(t.Context(), "SELECT id FROM range(700000)")
	must(t, err)
	must(t, server.Process.Signal(syscall.SIGTERM))
	must(t, result.Wait(t.Context()))
	for n := 0; ; {
		rows, err := result.Fetch(t.Context())
		must(t, err)
		if n += len(rows); len(rows) == 0 && n != 700000 {
			t.Fatalf("fetched %d rows", n)
		} else if len(rows) == 0 {
			break
		}
	}
	must(t, server.Wait())
}

func TestAFailedStartSaysWhy(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	for setting, want := range map[string]string{
		fmt.Sprint("hive.server2.thrift.port=", taken.Addr().(*net.TCPAddr).Port): "is taken",
		"skep.metastore.url=postgres://127.0.0.1:1/db":                            "unreachable",
		"spark.sql.session.timeZone=Mars/Olympus":                                 "takes a zone",
		"spark.master=local[0]":                                                   "local[N]",
		"skep.memory.limit=4":                                                     "give it a unit",
		"spark.scheduler.allocation.file=/absent.xml":                             "/absent.xml",
	} {
		out, err := command(t, os.Args[0], "--conf", "hive.server2.thrift.port=0", "--conf", setting).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s gave %s (%v), want %q", setting, out, err, want)
		}
	}
}

func TestScripts(t *testing.T) {
	home := t.TempDir()
	self, err := os.ReadFile(os.Args[0])
	must(t, err)
	must(t, os.CopyFS(filepath.Join(home, "sbin"), os.DirFS("../../sbin")))
	must(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
	must(t, os.WriteFile(filepath.Join(home, "bin", "thriftserver"), self, 0o755))
	script := func(name, args, want string, succeeds bool) string {
		cmd := command(t, filepath.Join(home, "sbin", name+"-thriftserver.sh"), strings.Fields(args)...)
		cmd.Env = append(cmd.Env, "XDG_DATA_HOME="+home, "SPARK_PID_DIR=", "SPARK_LOG_DIR=")
		out, err := cmd.CombinedOutput()
		if (err == nil) != succeeds || !strings.Contains(string(out), want) {
			t.Errorf("%s %s gave %s (%v), want %q", name, args, out, err, want)
		}
		return string(out)
	}
	const flags = "--master yarn --deploy-mode client --hiveconf hive.server2.thrift.port=0 " +
		"--conf spark.scheduler.mode=FAIR --conf spark.sql.thriftServer.incrementalCollect=true"
	script("start", "--conf skep.typo=1", "no setting skep.typo", false)
	url := jdbcURL.FindString(script("start", flags, "all work runs on this machine", true))
	expectSQL(t, url, "SELECT 'a,b' AS s, NULL AS n", "s,n\n\"a,b\",\n")
	script("start", flags, "already running", false)
	script("stop", "", "has stopped", true)
	script("stop", "", "not running", true)
}

func TestShellPrintsTablesAndStopsAtAnError(t *testing.T) {
	cmd := command(t, os.Args[0], "sql", "-u", startServer(t).url, "--hivevar", "n=7")
	cmd.Stdin = strings.NewReader("\ufeffSELECT * FROM VALUES (${n}, 'a\\nb'), (100, NULL) t(n, text);\r\nSELECT nope; SELECT 2")
	const want = `+-----+------+
|   n | text |
+-----+------+
|   7 | a    |
|     | b    |
| 100 | NULL |
+-----+------+
`
	if out, err := cmd.Output(); string(out) != want || err == nil {
		t.Errorf("got (%v)\n%s", err, out)
	}
}

func TestSplitStatements(t *testing.T) {
	for text, want := range map[string][]string{
		"a; ;b;":                {"a", "b", ""},
		`a ';\';' "; " ;c`:      {`a ';\';' "; "`, "c"},
		"`;\\`; r'\\'; or'\\';": {"`;\\`", `r'\'`, ` or'\';`},
		"-- it's;\na; -- end":   {"-- it's;\na", ""},
		"/* ; /* ; */ ; */;a;":  {"a", ""},
		"a; /* open;":           {"a", " /* open;"},
	} {
		if statements, rest := splitStatements(text); !slices.Equal(append(statements, rest), want) {
			t.Errorf("%q gave %q and %q", text, statements, rest)
		}
	}
}
