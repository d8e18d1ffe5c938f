package hs2

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"skep/session"
)

// maxOperations bounds the results that one session can hold open.
const maxOperations = 10000

// handle is a guid and then a secret. Only both together find anything.
type handle [32]byte

func newHandle() (h handle) {
	_, _ = rand.Read(h[:]) // it never fails
	return h
}

func handleOf(id *hiveserver.THandleIdentifier) (h handle) {
	if id != nil && len(id.GUID) == 16 && len(id.Secret) == 16 {
		copy(h[:], id.GUID)
		copy(h[16:], id.Secret)
	}
	return h
}

func (h handle) identifier() *hiveserver.THandleIdentifier {
	return &hiveserver.THandleIdentifier{GUID: h[:16], Secret: h[16:]}
}

// service holds the handles of all connections, since a handle works from any.
type service struct {
	engine  *session.Engine
	options Options

	mu         sync.RWMutex
	sessions   map[handle]*openSession
	operations map[handle]*openOperation
}

type openSession struct {
	*session.Session
	version    hiveserver.TProtocolVersion
	used       atomic.Int64              // Unix seconds
	operations map[handle]*openOperation // guarded by the service's lock
}

type openOperation struct {
	*session.Operation
	session  *openSession
	metadata bool
}

func newService(engine *session.Engine, options Options) *service {
	return &service{
		engine: engine, options: options,
		sessions: map[handle]*openSession{}, operations: map[handle]*openOperation{},
	}
}

// hiveError is worded as Hive words it, since clients match on that.
type hiveError string

func (e hiveError) Error() string { return string(e) }

const (
	errNoSession   = hiveError("Invalid SessionHandle: the session is closed, or the server has restarted")
	errNoOperation = hiveError("Invalid OperationHandle: the operation is closed, or the server has restarted")
)

func (s *service) addSession(open *openSession) handle {
	h := newHandle()
	open.used.Store(time.Now().Unix())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[h] = open
	return h
}

func (s *service) session(h *hiveserver.TSessionHandle) (*openSession, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	open := s.sessions[handleOf(h.SessionId)]
	if open == nil {
		return nil, errNoSession
	}
	open.used.Store(time.Now().Unix())
	return open, nil
}

func (s *service) closeSession(h handle) bool {
	s.mu.Lock()
	open := s.sessions[h]
	var operations map[handle]*openOperation
	if open != nil {
		operations, open.operations = open.operations, nil
	}
	delete(s.sessions, h)
	for id := range operations {
		delete(s.operations, id)
	}
	s.mu.Unlock()
	for _, op := range operations {
		op.Close()
	}
	return open != nil
}

// addOperation closes op if it fails.
func (s *service) addOperation(op *openOperation) (handle, error) {
	h := newHandle()
	s.mu.Lock()
	defer s.mu.Unlock()
	if op.session.operations == nil {
		op.Close()
		return h, errNoSession
	}
	if len(op.session.operations) >= maxOperations {
		op.Close()
		return h, errors.New("the session has too many open operations; close the statements that are done with")
	}
	s.operations[h], op.session.operations[h] = op, op
	return h, nil
}

func (s *service) operation(h *hiveserver.TOperationHandle) (*openOperation, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	op := s.operations[handleOf(h.OperationId)]
	if op == nil {
		return nil, errNoOperation
	}
	op.session.used.Store(time.Now().Unix())
	return op, nil
}

func (s *service) closeOperation(h handle) error {
	s.mu.Lock()
	op := s.operations[h]
	if op != nil {
		delete(s.operations, h)
		delete(op.session.operations, h)
	}
	s.mu.Unlock()
	if op == nil {
		return errNoOperation
	}
	op.Close()
	return nil
}

func (s *service) expireSessions(ctx context.Context) {
	limit := s.options.IdleSession
	if limit <= 0 {
		return
	}
	ticker := time.NewTicker(min(limit, time.Minute))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			for _, h := range s.idleSessions(now.Add(-limit)) {
				s.closeSession(h)
			}
		}
	}
}

// idleSessions returns those that have made no call since a time and run no statement.
func (s *service) idleSessions(since time.Time) (idle []handle) {
	running := func(op *openOperation) bool { return op.Status().State == session.Running }
	s.mu.RLock()
	defer s.mu.RUnlock()
	for h, open := range s.sessions {
		if open.used.Load() < since.Unix() && !slices.ContainsFunc(slices.Collect(maps.Values(open.operations)), running) {
			idle = append(idle, h)
		}
	}
	return idle
}
