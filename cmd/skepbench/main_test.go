package main

import (
	"encoding/xml"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"skep/conf"
	"skep/hs2"
	"skep/hs2/client"
	"skep/hs2/login"
	"skep/session/sessiontest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, settings ...string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	engine := sessiontest.Config(t, settings...)
	config := hs2.Config{Engine: sessiontest.Start(t, engine), Settings: engine.Settings, Log: slog.New(slog.DiscardHandler)}
	config.Gate, err = login.New(config.Settings, config.Log, nil)
	must(t, err)
	server := hs2.NewServer(config)
	server.Serve(listener)
	t.Cleanup(server.Close)
	return listener.Addr().String()
}

func TestBenchmarks(t *testing.T) {
	first, second := serve(t), serve(t, conf.TimeZone+"=Asia/Tokyo")
	tables, queries, chart := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "chart.svg")
	conn, err := connect(t.Context(), first, "ann", "")
	must(t, err)
	defer conn.Close()
	must(t, execute(t.Context(), conn, "INSERT OVERWRITE DIRECTORY '"+tables+"/numbers' USING parquet SELECT * FROM range(5)", func([]client.Row) {}))
	must(t, os.WriteFile(filepath.Join(queries, "a&b.sql"), []byte("SELECT * FROM numbers;\n"), 0o600))
	expect := func(pattern string, args ...string) {
		t.Helper()
		var out strings.Builder
		if err := run(t.Context(), args, &out); err != nil {
			out.WriteString(err.Error())
		}
		if !regexp.MustCompile(pattern).MatchString(out.String()) {
			t.Errorf("%v gave\n%s", args, &out)
		}
	}

	timing := []string{"time", "-tables", tables, "-queries", queries, "-chart", chart, "one=" + first, "two=" + second}
	inTurns := append([]string{"time", "-turns"}, timing[1:]...)
	for _, args := range [][]string{timing, inTurns} {
		expect(`^query +one +two\na&b +[\d.]+ +[\d.]+\ntotal `, args...)
	}
	svg, err := os.ReadFile(chart)
	must(t, err)
	must(t, xml.Unmarshal(svg, new(struct{})))
	expect(`no query ended in time`, "load", "-tables", tables, "-for", "0s", first, "2:default:"+queries)
	expect(`is not CLIENTS:POOL:QUERIES`, "load", first, queries)

	must(t, os.WriteFile(filepath.Join(queries, "zone.sql"), []byte("SELECT current_timezone()"), 0o600))
	for _, args := range [][]string{timing, inTurns} {
		expect(`^two: zone: its 1 rows are not the first`, args...)
	}
}
