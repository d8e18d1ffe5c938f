package hs2

import (
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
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

// service holds the handles of all connections, since a handle works from any of its user's.
type service struct {
	Config
	maxMessage int64
	longPoll   time.Duration

	mu         sync.RWMutex
	sessions   map[handle]*openSession
	operations map[handle]*openOperation
}

type openSession struct {
	*session.Session
	lastUse
	handle     handle
	version    hiveserver.TProtocolVersion
	operations map[handle]*openOperation // guarded by the service's lock
}

type openOperation struct {
	*session.Operation
	lastUse
	progress
	handle   handle
	session  *openSession
	metadata bool
	calls    atomic.Int32 // that are waiting for it now
	ahead    encodedPage
}

func newService(config Config) *service {
	return &service{
		Config: config, maxMessage: config.Settings.Size(conf.MaxMessage), longPoll: config.Settings.Duration(conf.LongPoll),
		sessions: map[handle]*openSession{}, operations: map[handle]*openOperation{},
	}
}

// hiveError is worded as Hive words it, since clients match on that.
type hiveError string

func (e hiveError) Error() string { return string(e) }

const (
	errNoSession   = hiveError("Invalid SessionHandle: the session is closed or another user's, or the server has restarted")
	errNoOperation = hiveError("Invalid OperationHandle: the operation is closed or another user's, or the server has restarted")
)

func (s *service) addSession(open *openSession) {
	open.handle = newHandle()
	open.touch()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[open.handle] = open
}

// owns reports whether the client is the one who logged in for a session.
func (c *caller) owns(open *openSession) bool {
	login := open.Client().Login
	if c.who == nil {
		return c.adopt != nil && c.adopt(login) == nil
	}
	return c.who.User == login || c.logins[login]
}

func (c *caller) session(h handle) (*openSession, error) {
	c.mu.RLock()
	open := c.sessions[h]
	c.mu.RUnlock()
	if open == nil || !c.owns(open) {
		return nil, errNoSession
	}
	open.touch()
	return open, nil
}

func (s *service) closeSession(h handle) {
	s.mu.Lock()
	open := s.sessions[h]
	if open != nil {
		for id := range open.operations {
			delete(s.operations, id)
		}
		open.operations = nil
		delete(s.sessions, h)
	}
	s.mu.Unlock()
	if open != nil {
		open.Close()
	}
}

// closeAll is for when no call is left.
func (s *service) closeAll() {
	for h := range s.sessions {
		s.closeSession(h)
	}
}

// addOperation closes op if it fails.
func (s *service) addOperation(op *openOperation) error {
	op.handle = newHandle()
	op.touch()
	s.mu.Lock()
	defer s.mu.Unlock()
	if op.session.operations == nil {
		op.Close()
		return errNoSession
	}
	if len(op.session.operations) >= maxOperations {
		op.Close()
		return errors.New("the session has too many open operations; close the statements that are done with")
	}
	s.operations[op.handle], op.session.operations[op.handle] = op, op
	return nil
}

func (c *caller) operation(h handle) (*openOperation, error) {
	c.mu.RLock()
	op := c.operations[h]
	c.mu.RUnlock()
	if op == nil || !c.owns(op.session) {
		return nil, errNoOperation
	}
	op.touch()
	op.session.touch()
	return op, nil
}

func (s *service) closeOperation(op *openOperation) {
	s.mu.Lock()
	delete(s.operations, op.handle)
	delete(op.session.operations, op.handle)
	s.mu.Unlock()
	op.Close()
}
