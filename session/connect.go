package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"skep/conf"
)

// Client is who a session is for.
type Client struct {
	User    string   // whose rights it has
	Groups  []string // that user's
	Login   string   // who logged in: the user, or a proxy
	Address string   // empty within the process
}

// ErrClosed refuses a statement of a session that has ended.
var ErrClosed = errors.New("the session is closed")

func (e *Engine) newSession(client Client) *Session {
	client.Login = cmp.Or(client.Login, client.User)
	s := &Session{
		state: e.single, ID: e.numbers.Add(1), Opened: time.Now(),
		engine: e, client: client, user: client.User, names: semaphore.NewWeighted(allStatements), operations: map[*Operation]bool{},
	}
	if s.state == nil {
		s.state = e.newState()
	}
	return s
}

// Open starts a session within the process, which no limit counts and Sessions does not list.
func (e *Engine) Open(user string) *Session { return e.newSession(Client{User: user}) }

// Connect starts a client's session. Close it.
func (e *Engine) Connect(ctx context.Context, client Client) (*Session, error) {
	s, limit := e.newSession(client), e.config.Settings.Int(conf.MaxUserSessions)
	if err := e.noteGroups(ctx, s.client); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	others := e.sessions[client.User]
	switch {
	case e.draining:
		return nil, ErrStopping
	case limit > 0 && int64(len(others)) >= limit:
		return nil, fmt.Errorf("%s has %d open sessions, which is all that %s allows; close some", client.User, limit, conf.MaxUserSessions)
	case others == nil:
		e.sessions[client.User] = map[*Session]bool{}
	}
	e.sessions[client.User][s] = true
	return s, nil
}

// Sessions returns the clients' open sessions, oldest first.
func (e *Engine) Sessions() []*Session {
	e.mu.Lock()
	var all []*Session
	for _, some := range e.sessions {
		all = slices.AppendSeq(all, maps.Keys(some))
	}
	e.mu.Unlock()
	slices.SortFunc(all, func(a, b *Session) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// Client returns who the session is for.
func (s *Session) Client() Client { return s.client }

// Operations returns the session's operations that are not closed, oldest first.
func (s *Session) Operations() []*Operation {
	s.engine.mu.Lock()
	defer s.engine.mu.Unlock()
	return oldestFirst(s.operations)
}

// Close stops the session's statements, frees their results and refuses further ones.
func (s *Session) Close() {
	e := s.engine
	e.mu.Lock()
	operations := s.operations
	s.operations = nil
	if delete(e.sessions[s.user], s); len(e.sessions[s.user]) == 0 {
		delete(e.sessions, s.user)
	}
	e.mu.Unlock()
	for op := range operations {
		op.Close()
	}
	if s.state != e.single {
		e.cache.removeViews(&s.views)
		s.mirrors.close()
	}
}
