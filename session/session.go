package session

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"skep/conf"
	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
)

// Session is one user's state in the engine. It may run several statements at once.
type Session struct {
	*state
	ID     uint64 // unique in the engine
	Opened time.Time

	engine     *Engine
	client     Client
	user       string
	names      *semaphore.Weighted // see authorize
	operations map[*Operation]bool // nil once it is closed; guarded by the engine's lock
}

// state is what statements change for those after them.
type state struct {
	views     registry[metastore.Table]
	functions registry[metastore.Function]
	variables registry[variable]
	mirrors   mirrors

	mu    sync.Mutex
	scope scope
}

// scope is the part of a session that a statement reads once, at its start. Its map is never changed.
type scope struct {
	settings conf.Settings
	hivevars map[string]string
	database string
	chosen   bool // the session has left the default catalog, and no longer follows that setting
}

type variable struct {
	analyzer.Variable
	initial string // the text of its DEFAULT
}

func (e *Engine) newState() *state {
	return &state{scope: e.firstScope}
}

func (s *state) current() scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scope
}

// change alters the scope, unless edit fails.
func (s *state) change(edit func(*scope) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.scope
	if err := edit(&next); err != nil {
		return err
	}
	s.scope = next
	return nil
}

// User returns who the session belongs to.
func (s *Session) User() string { return s.user }

// Set does what SET key=value does.
func (s *Session) Set(key, value string) error {
	return s.change(func(sc *scope) (err error) {
		if name, ok := strings.CutPrefix(key, "hivevar:"); ok {
			vars := map[string]string{}
			maps.Copy(vars, sc.hivevars)
			vars[name], sc.hivevars = value, vars
			return nil
		}
		sc.settings, err = s.engine.set(sc.settings, strings.TrimPrefix(key, "hiveconf:"), value)
		return firstError(err, s.engine.followDefaultCatalog(sc))
	})
}

// Use does what USE does. The name may have the catalog before a dot.
func (s *Session) Use(ctx context.Context, database string) error {
	// Every JDBC connection asks for this, and a further catalog need not have it.
	if now := s.current().database; strings.EqualFold(database, defaultDatabase) && (now == defaultDatabase || isFurther(now)) {
		return nil
	}
	op, err := s.start(Request{SQL: "USE " + database}, func(r *run) error {
		return r.statement(&ast.Use{Database: ast.Name{Parts: strings.Split(database, ".")}})
	})
	if err != nil {
		return err
	}
	defer op.Close()
	return op.Wait(ctx).Failure()
}

// Request is a statement to run.
type Request struct {
	SQL     string
	Overlay map[string]string // settings for this statement alone
	Timeout time.Duration     // 0 is none
	Launch  func(work func()) // must see that work is called soon; nil for a new goroutine
}

// Execute starts a statement and returns at once. The statement's own errors show in its status.
func (s *Session) Execute(req Request) (*Operation, error) {
	return s.start(req, func(r *run) error { return r.text(req.SQL) })
}
