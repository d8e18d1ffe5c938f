// Package web serves the page that shows the server at work, and its metrics and health checks.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"time"

	"skep/hs2/login"
	"skep/session"
)

//go:embed page
var embedded embed.FS

type site struct {
	engine *session.Engine
	gate   *login.Gate
}

// Handler returns all routes. Only the health checks answer without a login.
func Handler(engine *session.Engine, gate *login.Gate) http.Handler {
	s, mux := site{engine, gate}, http.NewServeMux()
	page, _ := fs.Sub(embedded, "page") // the name is valid
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "ok", http.StatusOK) })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /", s.guarded(ignoringView(http.FileServerFS(page))))
	mux.Handle("GET /metrics", s.guarded(ignoringView(metrics(engine))))
	mux.Handle("GET /api/status", s.guarded(s.status))
	mux.Handle("GET /api/queries/{id}/plan", s.guarded(plan))
	mux.Handle("POST /api/queries/{id}/cancel", s.guarded(cancel))
	return http.NewCrossOriginProtection().Handler(mux)
}

type route func(http.ResponseWriter, *http.Request, session.View)

func ignoringView(h http.Handler) route {
	return func(w http.ResponseWriter, r *http.Request, _ session.View) { h.ServeHTTP(w, r) }
}

func (s site) guarded(serve route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if s.gate.Unchecked() && rebound(r) {
			http.Error(w, "Without logins, this page answers on loopback only to localhost or an IP address.", http.StatusMisdirectedRequest)
			return
		}
		if view := s.engine.View(session.Client{User: "anonymous"}); s.gate.Unchecked() && view.All() {
			serve(w, r, view)
		} else if who := s.gate.Request(w, r); who != nil {
			serve(w, r, s.engine.View(session.Client{User: who.User, Groups: who.Groups}))
		}
	}
}

// rebound reports whether a request reached loopback under another's name, as when a web site points its own there.
func rebound(r *http.Request) bool {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = r.Host
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return local != nil && local.IP.IsLoopback() && host != "localhost" && net.ParseIP(host) == nil
}

func (s site) ready(w http.ResponseWriter, r *http.Request) {
	ctx, stop := context.WithTimeout(r.Context(), 2*time.Second)
	defer stop()
	switch err := s.engine.Ready(ctx); {
	case err == nil:
		http.Error(w, "ready", http.StatusOK)
	case errors.Is(err, session.ErrStopping):
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	default: // the cause may name hosts, and this route has no login
		http.Error(w, "the metastore does not answer", http.StatusServiceUnavailable)
	}
}

type status struct {
	Now         time.Time       `json:"now"`
	Workers     int             `json:"workers"`
	Memory      int64           `json:"memory"`
	MemoryLimit int64           `json:"memoryLimit"`
	Spilled     int64           `json:"spilled"`
	Open        int             `json:"open"`
	Pools       []poolStatus    `json:"pools"`
	Queries     []session.Query `json:"queries"`
	Sessions    []sessionStatus `json:"sessions"`
}

type poolStatus struct {
	Name    string        `json:"name"`
	Weight  int           `json:"weight"`
	Running int           `json:"running"`
	Queued  int           `json:"queued"`
	Memory  int64         `json:"memory"`
	Worked  time.Duration `json:"worked"`
}

type sessionStatus struct {
	ID       uint64    `json:"id"`
	User     string    `json:"user"`
	Address  string    `json:"address"`
	Database string    `json:"database"`
	Opened   time.Time `json:"opened"`
}

// maxSessions is how many of the newest sessions the page lists.
const maxSessions = 200

func (s site) status(w http.ResponseWriter, _ *http.Request, view session.View) {
	load, sessions := s.engine.Load(), view.Sessions()
	reply := status{
		Now: time.Now(), Workers: load.Workers, Memory: load.Memory, MemoryLimit: load.MemoryLimit, Spilled: load.Spilled,
		Open: load.Sessions, Queries: view.Queries(), Sessions: []sessionStatus{},
	}
	for _, p := range load.Pools {
		reply.Pools = append(reply.Pools, poolStatus{p.Name, p.Weight, p.Running, p.Queued, p.MemoryUsed, p.Time})
	}
	for _, open := range sessions[max(0, len(sessions)-maxSessions):] {
		reply.Sessions = append(reply.Sessions, sessionStatus{open.ID, open.User(), open.Client().Address, open.Database(), open.Opened})
	}
	send(w, reply)
}

func send[T any](w http.ResponseWriter, reply T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // it fails only if the client has gone
}

// queryID returns 0, which no query has, for what is not a number.
func queryID(r *http.Request) uint64 {
	id, _ := strconv.ParseUint(r.PathValue("id"), 10, 64)
	return id
}

func plan(w http.ResponseWriter, r *http.Request, view session.View) { send(w, view.Plan(queryID(r))) }

func cancel(w http.ResponseWriter, r *http.Request, view session.View) {
	if err := view.Kill(queryID(r)); err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
	}
}
