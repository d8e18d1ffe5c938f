package hs2

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
	"software.sslmate.com/src/go-pkcs12"

	"skep/conf"
	"skep/hs2/client"
	"skep/hs2/peertest"
	"skep/hs2/transport"
)

var transports = []string{"sasl", "nosasl", "http"}

// peer is a client over any transport. Apart from SASL, it is Thrift's own.
type peer struct {
	*hiveserver.TCLIServiceClient
	session *hiveserver.TSessionHandle
	drop    func()
}

func thriftClient(t thrift.TTransport) *hiveserver.TCLIServiceClient {
	return hiveserver.NewTCLIServiceClientFactory(t, thrift.NewTBinaryProtocolFactoryConf(nil))
}

func overHTTP(t *testing.T, address string, secure *tls.Config, authorization string) (*peer, *thrift.THttpClient) {
	jar, _ := cookiejar.New(nil)
	pool, scheme := &http.Transport{TLSClientConfig: secure}, "http://"
	if secure != nil {
		scheme = "https://"
	}
	t.Cleanup(pool.CloseIdleConnections)
	opened, err := thrift.NewTHttpClientWithOptions(scheme+address+"/cliservice", thrift.THttpClientOptions{Client: &http.Client{Transport: pool, Jar: jar}})
	must(t, err)
	web := opened.(*thrift.THttpClient)
	web.SetHeader("Authorization", authorization)
	return &peer{TCLIServiceClient: thriftClient(web), drop: pool.CloseIdleConnections}, web
}

func basic(user, password string) string {
	r := &http.Request{Header: http.Header{}}
	r.SetBasicAuth(user, password)
	return r.Header.Get("Authorization")
}

func dialOver(t *testing.T, kind, address string, options client.Options) (*peer, error) {
	if kind == "http" {
		p, _ := overHTTP(t, address, options.TLS, basic(options.User, options.Password))
		return p, p.open(t, options)
	}
	conn, err := net.Dial("tcp", address)
	must(t, err)
	p := &peer{drop: func() { _ = conn.Close() }}
	t.Cleanup(p.drop)
	wire := conn
	if options.TLS != nil {
		wire = tls.Client(conn, options.TLS)
	}
	if kind == "nosasl" {
		p.TCLIServiceClient = thriftClient(thrift.NewStreamTransport(wire, wire))
		return p, p.open(t, options)
	}
	framed := transport.Framed(bufio.NewReader(wire), wire, 1<<40)
	if err := framed.Login(options.User, options.Password); err != nil {
		return nil, err
	}
	p.TCLIServiceClient = thriftClient(framed)
	return p, p.open(t, options)
}

func failureOf(status *hiveserver.TStatus) error {
	if status.StatusCode == hiveserver.TStatusCode_SUCCESS_STATUS {
		return nil
	}
	return errors.New(status.GetErrorMessage())
}

func (p *peer) open(t *testing.T, options client.Options) error {
	resp, err := p.OpenSession(t.Context(), &hiveserver.TOpenSessionReq{
		ClientProtocol: latestVersion, Username: &options.User, Password: &options.Password, Configuration: options.Configuration,
	})
	if err != nil {
		return err
	}
	p.session = resp.SessionHandle
	return failureOf(resp.Status)
}

func (p *peer) execute(ctx context.Context, sql string, async bool) (*hiveserver.TOperationHandle, error) {
	resp, err := p.ExecuteStatement(ctx, &hiveserver.TExecuteStatementReq{SessionHandle: p.session, Statement: sql, RunAsync: async})
	if err != nil {
		return nil, err
	}
	return resp.OperationHandle, failureOf(resp.Status)
}

// user returns current_user(), or why it cannot.
func (p *peer) user(t *testing.T) string {
	h, err := p.execute(t.Context(), "SELECT current_user()", false)
	if err != nil {
		return err.Error()
	}
	resp, err := p.FetchResults(t.Context(), &hiveserver.TFetchResultsReq{OperationHandle: h, MaxRows: 1})
	must(t, err)
	return resp.Results.Columns[0].StringVal.Values[0]
}

// whoIs returns the user whom a login gives, or why it fails.
func whoIs(t *testing.T, kind, address string, options client.Options) string {
	p, err := dialOver(t, kind, address, options)
	if err != nil {
		return err.Error()
	}
	defer p.drop()
	return p.user(t)
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to hold %q", got, want)
	}
}

func TestOnePortServesEveryTransport(t *testing.T) {
	c := peertest.NewCertificate(t)
	keystore, err := pkcs12.Modern.Encode(c.Key, c.Certificate, nil, "changeit")
	must(t, err)
	_, plain := serve(t)
	_, fromPEM := serve(t, conf.UseTLS+"=true", conf.TLSCertificate+"="+c.File, conf.TLSKey+"="+c.KeyFile)
	_, fromKeystore := serve(t, conf.UseTLS+"=true", conf.Keystore+"="+peertest.File(t, string(keystore)), conf.KeystorePassword+"=changeit")
	clear := client.Options{User: "ana", Password: "x"}
	secure := client.Options{User: "ana", Password: "x", TLS: &tls.Config{RootCAs: c.Pool, ServerName: "127.0.0.1"}}
	for _, kind := range transports {
		expect(t, whoIs(t, kind, plain, clear), "ana")
		expect(t, whoIs(t, kind, fromPEM, secure), "ana")
		expect(t, whoIs(t, kind, fromKeystore, secure), "ana")
		contains(t, whoIs(t, kind, plain, secure), "handshake failure")
		contains(t, whoIs(t, kind, fromPEM, clear), map[bool]string{false: "add ssl=true", true: "403"}[kind == "http"])
	}
}

func TestHTTPSaysWhatIsWrong(t *testing.T) {
	_, address := serve(t, conf.MaxMessage+"=1k")
	for _, c := range []struct {
		method, path, header, body string
		status                     int
		says                       string
	}{
		{"POST", "/", "", "", 404, "httpPath=cliservice"},
		{"GET", "/cliservice", "", "", 405, "POST"},
		{"POST", "/cliservice/below", "", "", 401, "Authorization: Basic"},
		{"POST", "/cliservice", "Authorization=" + basic("ana", ""), "", 401, "password is empty"},
		{"POST", "/cliservice", "Cookie=hive.server2.auth=cu=ana&ex=99999999999&s=x", "", 401, "Authorization"},
		{"POST", "/cliservice", "Origin=http://elsewhere.test", "", 403, "cross-origin"},
		{"POST", "/cliservice", "", strings.Repeat("x", 2000), 413, conf.MaxMessage},
	} {
		req, err := http.NewRequest(c.method, "http://"+address+c.path, strings.NewReader(c.body))
		must(t, err)
		if name, value, ok := strings.Cut(c.header, "="); ok {
			req.Header.Set(name, value)
		}
		resp, err := new(http.Transport).RoundTrip(req)
		must(t, err)
		body, err := io.ReadAll(resp.Body)
		if must(t, errors.Join(err, resp.Body.Close())); resp.StatusCode != c.status || !strings.Contains(string(body), c.says) {
			t.Errorf("%+v gave %s %s", c, resp.Status, body)
		}
	}
}

func TestACookieAndASessionOutliveTheirConnection(t *testing.T) {
	_, address := serve(t)
	p, web := overHTTP(t, address, nil, basic("ana lu&s=", "x"))
	must(t, p.open(t, client.Options{}))
	web.DelHeader("Authorization")
	p.drop()
	expect(t, p.user(t), "ana lu&s=")
	web.SetHeader("Authorization", basic("bo", "x"))
	expect(t, p.user(t), "Invalid SessionHandle...")
}

func TestPyHivesBareSettingsApply(t *testing.T) {
	_, address := serve(t)
	c := connect(t, address, map[string]string{conf.HiveShapes: "true"})
	ask(t, c, "CREATE VIEW v AS SELECT 1 AS one")
	expect(t, ask(t, c, "SHOW TABLES"), "v")
}
