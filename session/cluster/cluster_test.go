package cluster_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"skep/conf"
	"skep/metastore"
	"skep/pool"
	"skep/session"
	"skep/session/cluster"
	"skep/session/cluster/clustertest"
	"skep/session/sessiontest"
	"skep/sql/sqlerr"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAddresses(t *testing.T) {
	const most = 256 << 20
	bearer := map[string]string{"authorization": "Bearer a=b;c"}
	for text, want := range map[string]cluster.Address{
		"sc://spark":                                {Target: "spark:15002", Headers: map[string]string{}, MaxMessage: most},
		" sc://[::1]:7/; ":                          {Target: "[::1]:7", Headers: map[string]string{}, MaxMessage: most},
		"sc://spark:443/;token=a=b%3Bc":             {Target: "spark:443", TLS: true, Headers: bearer, MaxMessage: most},
		"sc://localhost/;token=a=b%3Bc":             {Target: "localhost:15002", Headers: bearer, MaxMessage: most},
		"sc://spark/;use_ssl=false;token=a=b%3Bc":   {Target: "spark:15002", Headers: bearer, MaxMessage: most},
		"sc://spark/;USE_SSL=True;X-Id=7;user_id=u": {Target: "spark:15002", TLS: true, User: "u", Headers: map[string]string{"x-id": "7"}, MaxMessage: most},
	} {
		if got, err := cluster.ParseAddress(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v (%v), want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "spark:15002", "http://spark", "sc://", "sc://spark:99999", "sc://spark/path;token=hush", "sc://spark/;hush", "sc://u:hush@spark",
		"sc://spark/;use_ssl=hush", "sc://spark/;session_id=hush", "sc://spark/;token=hush%0A", "sc://spark?token=hush",
	} {
		if _, err := cluster.ParseAddress(text); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gave %v, want an error that quotes no value", text, err)
		}
	}
}

func TestAWrongTokenIsNamed(t *testing.T) {
	server := &clustertest.Server{Engine: sessiontest.Start(t, sessiontest.Config(t)), Token: "right"}
	target, err := server.Serve("127.0.0.1:0")
	must(t, err)
	defer server.Stop()
	for token, works := range map[string]bool{"right": true, "wrong": false} {
		address, err := cluster.ParseAddress("sc://" + target + "/;token=" + token)
		must(t, err)
		client, err := cluster.Dial(address)
		must(t, err)
		rows, err := client.Open("ana").Run(t.Context(), "SELECT 7")
		if works && (err != nil || rows[0][0].Int() != 7) || !works && !strings.Contains(fmt.Sprint(err), "refuses the token") {
			t.Errorf("the %s token gave %v, %v", token, rows, err)
		}
		must(t, client.Close())
	}
}

// asSubmit makes the test binary stand in for spark-submit. It names the file that gets its pid and arguments.
const asSubmit = "SKEP_TEST_SPARK_SUBMIT"

func TestMain(m *testing.M) {
	if os.Getenv(asSubmit) == "" {
		m.Run()
		return
	}
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	properties, err := os.ReadFile(os.Args[4])
	check(err)
	check(os.WriteFile(os.Getenv(asSubmit), fmt.Appendf(nil, "%d %s\n%s", os.Getpid(), os.Args[1:], properties), 0o600))
	store, err := metastore.OpenMemory(context.Background())
	check(err)
	settings, err := conf.Settings{}.Configure(conf.WarehouseDir, os.Getenv(asSubmit)+".warehouse")
	check(err)
	memory := pool.NewBudget("memory", 1<<30)
	engine, err := session.NewEngine(context.Background(),
		session.Config{Settings: settings, Store: store, Scheduler: pool.New(1, pool.Fair, memory, nil), Memory: memory, Log: slog.Default()})
	check(err)
	server := &clustertest.Server{Engine: engine, Token: os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")}
	_, err = server.Serve("127.0.0.1:" + regexp.MustCompile(`binding.port=(\d+)`).FindStringSubmatch(string(properties))[1])
	check(err)
	time.Sleep(time.Minute)
}

func launch(t *testing.T, script string) *cluster.Client {
	home := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, "bin", "spark-submit"), []byte("#!/bin/sh\n"+script), 0o700))
	client, err := cluster.Start(cluster.Launch{
		Home: home, Flags: []string{"--queue", "a b"}, Settings: map[string]string{"spark.secret": "é\\ x\n"},
		Dir: home, LogFile: filepath.Join(home, "log"), Patience: time.Minute, Log: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	return client
}

func TestALaunchedServerIsRestartedAndEnded(t *testing.T) {
	report := filepath.Join(t.TempDir(), "report")
	client := launch(t, fmt.Sprintf(`%s=%q exec %q "$@"`, asSubmit, report, os.Args[0]))
	running := func() (pid int, text string) {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			err := client.Await(t.Context(), func() {})
			if err == nil {
				_, err = client.Open("ana").Run(t.Context(), "SELECT 1")
			}
			if err == nil {
				break
			} else if !sqlerr.ClusterUnavailable.Has(err) || time.Now().After(deadline) {
				t.Fatal(err)
			}
		}
		data, err := os.ReadFile(report)
		must(t, err)
		pid, err = strconv.Atoi(strings.Fields(string(data))[0])
		must(t, err)
		return pid, string(data)
	}
	first, text := running()
	for _, want := range []string{"--queue a b spark-internal]", "binding.address=127.0.0.1\n", `spark.secret=\u00e9\u005c\u0020x\u000a` + "\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("spark-submit got no %q in %s", want, text)
		}
	}
	address, err := cluster.ParseAddress(client.Name())
	must(t, err)
	stranger, err := cluster.Dial(address)
	must(t, err)
	if _, err := stranger.Open("eve").Run(t.Context(), "SELECT 1"); !sqlerr.ClusterUnavailable.Has(err) {
		t.Errorf("a client without the token got %v", err)
	}
	must(t, stranger.Close())

	must(t, syscall.Kill(first, syscall.SIGKILL))
	second := first
	for second == first {
		second, _ = running()
	}
	must(t, client.Close())
	if syscall.Kill(second, 0) == nil {
		t.Error("the server outlived its client")
	}
}

func TestAServerThatCannotStartIsReported(t *testing.T) {
	client := launch(t, "exit 3")
	defer client.Close()
	if err := client.Await(t.Context(), func() {}); !sqlerr.ClusterUnavailable.Has(err) || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("got %v", err)
	}
}
