package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/crypto/bcrypt"

	"skep/conf"
	"skep/hs2/login"
	"skep/session"
	"skep/session/sessiontest"
)

const endless = "SELECT sum(id % 7) FROM range(1000000000000000)"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, settings ...string) (*session.Engine, string) {
	config := sessiontest.Config(t, settings...)
	gate, err := login.New(config.Settings, slog.New(slog.DiscardHandler), nil)
	must(t, err)
	engine := sessiontest.Start(t, config)
	server := httptest.NewServer(Handler(engine, gate))
	t.Cleanup(server.Close)
	return engine, server.URL
}

func start(t *testing.T, engine *session.Engine, user, sql string) *session.Operation {
	s, err := engine.Connect(t.Context(), session.Client{User: user})
	must(t, err)
	op, err := s.Execute(session.Request{SQL: sql})
	must(t, err)
	return op
}

// call takes each header as NAME: VALUE.
func call(t *testing.T, method, url string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(body)
}

func TestUsersSeeAndCancelOnlyTheirOwn(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte("pw"), bcrypt.MinCost)
	must(t, err)
	users := filepath.Join(t.TempDir(), "users")
	must(t, os.WriteFile(users, fmt.Appendf(nil, "ann:%s\nbo:%[1]s\nroot:%[1]s\n", hash), 0o600))
	engine, url := serve(t, conf.Authentication+"=FILE", conf.UserFile+"="+users, "skep.authorization.admins=root")
	as := func(user string) string { return strings.Replace(url, "//", "//"+user+":pw@", 1) }
	op := start(t, engine, "ann", endless)
	cancel := fmt.Sprintf("/api/queries/%d/cancel", op.ID)

	for path, want := range map[string]int{"/": 401, "/metrics": 401, "/api/status": 401, "/healthz": 200, "/readyz": 200} {
		if got, _ := call(t, "GET", url+path); got != want {
			t.Errorf("%s without a login gave %d, want %d", path, got, want)
		}
	}
	for user, want := range map[string]int{"ann": 1, "bo": 0, "root": 1} {
		var seen status
		_, body := call(t, "GET", as(user)+"/api/status")
		if must(t, json.Unmarshal([]byte(body), &seen)); len(seen.Queries) != want || len(seen.Sessions) != want {
			t.Errorf("%s sees %s", user, body)
		}
	}
	if code, _ := call(t, "POST", as("bo")+cancel); code != http.StatusNotFound || op.Status().State != session.Running {
		t.Errorf("another user's cancel gave %d and left it %s", code, op.Status().State)
	}
	if call(t, "POST", as("root")+cancel); op.Status().State != session.Canceled {
		t.Errorf("an administrator's cancel left it %s", op.Status().State)
	}
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	engine, url := serve(t)
	op := start(t, engine, "ann", endless)
	if code, _ := call(t, "POST", fmt.Sprintf("%s/api/queries/%d/cancel", url, op.ID), "Sec-Fetch-Site: cross-site"); code != http.StatusForbidden {
		t.Errorf("a cancel from another site gave %d", code)
	}
	if code, _ := call(t, "GET", url+"/api/status", "Host: other.example"); code != http.StatusMisdirectedRequest {
		t.Errorf("a request under another name gave %d", code)
	}
}

func TestMetricsAndReadiness(t *testing.T) {
	engine, url := serve(t)
	start(t, engine, "ann", "SELECT 1 / 0").Wait(t.Context())
	must(t, engine.Close(t.Context()))
	_, body := call(t, "GET", url+"/metrics")
	for _, line := range []string{`skep_statement_duration_seconds_count{outcome="error",pool="default"} 1`, `skep_pool_running_queries{pool="default"} 0`, "skep_workers 2"} {
		if !strings.Contains(body, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if code, body := call(t, "GET", url+"/readyz"); code != http.StatusServiceUnavailable || body != "stopping\n" {
		t.Errorf("a stopping server's readiness is %d %q", code, body)
	}
}

func TestThePageInChromium(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("SKEP_REQUIRE_SERVERS") == "" {
		t.Skip("SKIPPED: chromium is not installed")
	}
	must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	ctx, stop = chromedp.NewContext(ctx)
	defer stop()
	ctx, stop = context.WithTimeout(ctx, 90*time.Second)
	defer stop()

	engine, url := serve(t)
	sql := "SELECT '<img src=x id=planted>', sum(id % 7) FROM range(1000000000000000)"
	op := start(t, engine, "<b id=planted>", sql)
	must(t, chromedp.Do(ctx, chromedp.Navigate(url), chromedp.Click(chromedp.CSS("#queries a")), chromedp.WaitReady(chromedp.CSS("#plan .step"))))
	read := func(expression string) string {
		text, err := chromedp.Run(ctx, chromedp.Evaluate[string](expression))
		must(t, err)
		return text
	}
	shown, plan := read(`document.querySelector("#sql").textContent`), read(`document.querySelector("#plan").textContent`)
	planted := read(`String(document.querySelector("#planted"))`) != "null"
	must(t, chromedp.Do(ctx, chromedp.Click(chromedp.CSS("#queries button")),
		chromedp.WaitReady(chromedp.CSS("#queries .CANCELED")), chromedp.WaitReady(chromedp.CSS("#chart polygon"))))
	if shown != sql || planted || !strings.Contains(plan, "HashAggregate") || op.Status().State != session.Canceled {
		t.Errorf("the page shows %q and %q; markup got in: %v; the query is %s", shown, plan, planted, op.Status().State)
	}
}
