package hs2

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive"
	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
	"skep/hs2/client"
	"skep/hs2/login"
	"skep/hs2/transport"
	"skep/session/sessiontest"
)

const endless = "SELECT sum(id % 7) FROM range(1000000000000000)"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// faults fails the test if the server logs a panic.
type faults struct{ testing.TB }

func (t faults) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "goroutine") {
		t.Errorf("the server logged %s", line)
	}
	return len(line), nil
}

// serve takes each setting as KEY=VALUE.
func serve(t testing.TB, settings ...string) (*Server, string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	engine := sessiontest.Config(t, append(settings, conf.LongPoll+"=20ms")...)
	config := Config{Engine: sessiontest.Start(t, engine), Settings: engine.Settings, Log: slog.New(slog.NewTextHandler(faults{t}, nil))}
	config.Gate, err = login.New(config.Settings, config.Log, nil)
	must(t, err)
	config.TLS, err = LoadTLS(config.Settings, config.Log)
	must(t, err)
	s := NewServer(config)
	s.Serve(listener)
	t.Cleanup(s.Close)
	return s, listener.Addr().String()
}

func connect(t testing.TB, address string, configuration map[string]string) *client.Conn {
	c, err := client.Dial(t.Context(), address, "ana", "x", configuration)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// show returns a result's rows, or its SQLSTATE and error. With columns, it shows only those.
func show(t *testing.T, r *client.Result, columns ...int) string {
	err := r.Wait(t.Context())
	if refused, ok := errors.AsType[*client.Error](err); ok {
		return refused.State + " " + refused.Message
	}
	rows, err := r.Fetch(t.Context())
	must(t, errors.Join(err, r.Close(t.Context())))
	var lines []string
	for _, row := range rows {
		var cells []string
		for i, cell := range row {
			if cell == nil {
				cell = new("NULL")
			}
			if len(columns) == 0 || len(cells) < len(columns) && columns[len(cells)] == i {
				cells = append(cells, *cell)
			}
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, ";")
}

func ask(t *testing.T, c *client.Conn, sql string) string {
	r, err := c.Start(t.Context(), sql)
	must(t, err)
	return show(t, r)
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want && (!strings.HasSuffix(want, "...") || !strings.HasPrefix(got, strings.TrimSuffix(want, "..."))) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnIndependentClient(t *testing.T) {
	_, address := serve(t)
	configuration := gohive.NewConnectConfiguration()
	configuration.Username, configuration.Password, configuration.FetchSize = "ana", "x", 700
	tcp, err := net.ResolveTCPAddr("tcp", address)
	must(t, err)
	conn, err := gohive.Connect("127.0.0.1", tcp.Port, "NONE", configuration)
	must(t, err)
	defer conn.Close()
	cursor := conn.Cursor()
	cursor.Exec(t.Context(), "SELECT id, current_user() FROM range(5000)")
	must(t, cursor.Err)
	var id, next int64
	for user := ""; cursor.HasMore(t.Context()); next++ {
		if cursor.FetchOne(t.Context(), &id, &user); id != next || user != "ana" {
			t.Fatalf("row %d is %d, %s (%v)", next, id, user, cursor.Err)
		}
	}
	if next != 5000 {
		t.Errorf("fetched %d rows (%v)", next, cursor.Err)
	}
}

func TestOpenSessionConfiguration(t *testing.T) {
	_, address := serve(t)
	ask(t, connect(t, address, nil), "CREATE DATABASE shop")
	c := connect(t, address, map[string]string{
		"use:database": "spark_catalog.shop", "set:hivevar:n": "7", "set:hiveconf:spark.sql.ansi.enabled": "false",
		"spark.sql.session.timeZone": "Asia/Tokyo", "kyuubi.client.version": "1", "use:catalog": "any", "spark.driver.memory": "4g",
	})
	expect(t, ask(t, c, "SELECT current_database(), ${n} / 0, CAST(0 AS TIMESTAMP)"), "shop,NULL,1970-01-01 09:00:00")
	for key, want := range map[string]string{
		"use:database": "SCHEMA_NOT_FOUND", "set:spark.sql.ansi.enabled": "INVALID_CONF_VALUE", "hive.server2.proxy.user": "may not act as",
	} {
		if _, err := client.Dial(t.Context(), address, "ana", "x", map[string]string{key: "nope"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", key, err)
		}
	}
	resp, err := c.Service.OpenSession(t.Context(), &hiveserver.TOpenSessionReq{ClientProtocol: 99})
	if err != nil || resp.ServerProtocolVersion != latestVersion || resp.Configuration[fetchSizeKey] == "" {
		t.Errorf("a later protocol gave %v, %v", resp, err)
	}
	if _, err := client.Dial(t.Context(), address, "ana", "", nil); err == nil || !strings.Contains(err.Error(), "Error validating the login") {
		t.Errorf("an empty password gave %v", err)
	}
}

func TestStatements(t *testing.T) {
	_, address := serve(t)
	ctx, c := t.Context(), connect(t, address, nil)
	expect(t, ask(t, c, "SELECT * FROM nope"), "42P01 [TABLE_OR_VIEW_NOT_FOUND]...")
	sync := func(sql string, overlay map[string]string) *hiveserver.TExecuteStatementResp {
		resp, err := c.Service.ExecuteStatement(ctx, &hiveserver.TExecuteStatementReq{SessionHandle: c.Session, Statement: sql, ConfOverlay: overlay})
		must(t, err)
		return resp
	}
	if resp := sync("SELECT 1 / 0", nil); resp.Status.GetSqlState() != "22012" || resp.OperationHandle != nil {
		t.Errorf("a failed synchronous statement gave %v", resp)
	}
	expect(t, show(t, c.Result(sync("SELECT 1 / 0", map[string]string{"spark.sql.ansi.enabled": "false"}).OperationHandle)), "NULL")
	if rows := sync("CREATE TABLE t AS SELECT * FROM range(3)", nil).OperationHandle.GetModifiedRowCount(); rows != 3 {
		t.Errorf("wrote %v rows", rows)
	}

	r, err := c.Start(ctx, endless)
	must(t, err)
	if columns, err := r.Columns(ctx); err != nil || len(columns) != 1 {
		t.Errorf("a running query's columns are %v (%v)", columns, err)
	}
	if _, err := r.Fetch(ctx); err == nil || err.Error() != "Expected state FINISHED, but found RUNNING" {
		t.Errorf("an early fetch gave %v", err)
	}
	_, err = connect(t, address, nil).Service.CancelOperation(ctx, &hiveserver.TCancelOperationReq{OperationHandle: r.Handle})
	must(t, err)
	expect(t, show(t, r), " the statement ended in CANCELED_STATE")
	if log, err := r.Log(ctx); len(log) == 0 {
		t.Errorf("the log is empty (%v)", err)
	}
	last, err := c.Service.FetchResults(ctx, &hiveserver.TFetchResultsReq{OperationHandle: r.Handle, Orientation: hiveserver.TFetchOrientation_FETCH_LAST})
	must(t, err)
	expect(t, last.Status.GetSqlState(), "HY106")
	r.Handle.OperationId.Secret[0]++
	expect(t, show(t, r), " Invalid OperationHandle...")
}

func TestMetadataCalls(t *testing.T) {
	_, address := serve(t)
	ctx, c := t.Context(), connect(t, address, nil)
	for _, sql := range []string{
		"CREATE DATABASE a_b", "CREATE DATABASE axb", "CREATE TEMP VIEW mine AS SELECT 1 AS one", "CREATE VIEW axb.v AS SELECT 1 AS one",
		"CREATE TABLE a_b.t (p INT, Price DECIMAL(12,3), code VARCHAR(9)) USING parquet PARTITIONED BY (p)",
	} {
		expect(t, ask(t, c, sql), "")
	}
	for pattern, want := range map[hiveserver.TPatternOrIdentifier]string{
		"": "a_b;axb;default;global_temp", "*": "a_b;axb;default;global_temp", ".*b": "a_b;axb", "A_B": "a_b;axb", `a\_b`: "a_b", "axb|d%": "axb;default", "(": "",
	} {
		resp, err := c.Service.GetSchemas(ctx, &hiveserver.TGetSchemasReq{SessionHandle: c.Session, SchemaName: &pattern})
		must(t, err)
		expect(t, show(t, c.Result(resp.OperationHandle), 0), want)
	}
	tables, err := c.Service.GetTables(ctx, &hiveserver.TGetTablesReq{SessionHandle: c.Session, TableTypes: []string{"VIEW"}})
	must(t, err)
	expect(t, show(t, c.Result(tables.OperationHandle), 1, 2, 3), "axb,v,VIEW;NULL,mine,VIEW")
	columns, err := c.Service.GetColumns(ctx, &hiveserver.TGetColumnsReq{SessionHandle: c.Session, TableName: new(hiveserver.TPatternOrIdentifier("T"))})
	must(t, err)
	expect(t, show(t, c.Result(columns.OperationHandle), 3, 4, 5, 6, 16), "Price,3,DECIMAL(12,3),12,1;code,12,VARCHAR(9),9,2;p,4,INT,10,3")
	info, err := c.Service.GetInfo(ctx, &hiveserver.TGetInfoReq{SessionHandle: c.Session, InfoType: hiveserver.TGetInfoType_CLI_TXN_CAPABLE})
	if err != nil || info.Status.StatusCode != hiveserver.TStatusCode_ERROR_STATUS {
		t.Errorf("an unknown kind of information gave %v, %v", info, err)
	}
	_, err = c.Service.Client_().Call(ctx, "GetLog", &hiveserver.TCLIServiceGetQueryIdArgs{Req: &hiveserver.TGetQueryIdReq{OperationHandle: tables.OperationHandle}},
		&hiveserver.TCLIServiceGetQueryIdResult{})
	if refused, ok := errors.AsType[thrift.TApplicationException](err); !ok || refused.TypeId() != thrift.UNKNOWN_METHOD {
		t.Errorf("an unknown method gave %v", err)
	}
	expect(t, ask(t, c, "SELECT 1"), "1")
}

func TestGarbageHurtsOnlyItsSender(t *testing.T) {
	_, address := serve(t)
	bystander, random := connect(t, address, nil), rand.NewChaCha8([32]byte{1})
	frame := func(body string) string { return string(binary.BigEndian.AppendUint32(nil, uint32(len(body)))) + body }
	call := func(name string) string { return "\x80\x01\x00\x01" + frame(name) + "\x00\x00\x00\x01" }
	inputs := []string{
		"GET / HTTP/1.1\r\n\r\n", "\x01\xff\xff\xff\xff", "\x01" + frame("GSSAPI"), "\xff\xff\xff\xff", frame("\x80\x01"),
		frame(call("ExecuteStatement") + "\x00"), frame(call("FetchResults") + "\x00"),
		frame(call("OpenSession") + "\x0c\x00\x01\x0d\x00\x04\x0b\x0b\x00\x3f\xff\xff"),
		frame(call("Nested") + strings.Repeat("\x0c\x00\x01", 100000)),
	}
	for n := range 50 {
		noise := make([]byte, 3*n)
		_, _ = random.Read(noise)
		inputs = append(inputs, frame(call("GetTables")+string(noise)))
	}
	for _, input := range inputs {
		for _, loggedIn := range []bool{false, true} {
			conn, err := net.Dial("tcp", address)
			must(t, err)
			if loggedIn {
				must(t, transport.Framed(bufio.NewReader(conn), conn, 1<<20).Login("eve", "x"))
			}
			// The server may hang up at any point; what matters is that it does.
			_, _ = io.WriteString(conn, input)
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
			must(t, conn.Close())
		}
	}
	expect(t, ask(t, bystander, "SELECT 1"), "1")
}
