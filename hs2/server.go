// Package hs2 serves the HiveServer2 protocol over an engine's sessions. It knows no SQL.
package hs2

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/hs2/sasl"
	"skep/session"
)

// Limits on what a client sends.
const (
	maxMessage    = 32 << 20
	maxCollection = 1 << 16
	handshakeTime = 30 * time.Second
)

// watchAfter is how long a call runs before the server checks that its client is still there.
const watchAfter = 500 * time.Millisecond

func init() {
	// Otherwise the generated processor starts a goroutine and a ticker for every call.
	thrift.ServerConnectivityCheckInterval = 0
}

// Options tunes a Server.
type Options struct {
	LongPoll    time.Duration // how long a status call waits for its statement
	IdleSession time.Duration // how long a session may make no call; 0 is for ever
}

// Server serves binary Thrift with SASL PLAIN.
type Server struct {
	service *service
	log     *slog.Logger
	ctx     context.Context
	stop    context.CancelFunc
	serving sync.WaitGroup
}

// NewServer returns a server without a listener. Close it.
func NewServer(engine *session.Engine, options Options, log *slog.Logger) *Server {
	s := &Server{service: newService(engine, options), log: log}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.serving.Go(func() { s.service.expireSessions(s.ctx) })
	return s
}

// Serve takes connections in the background until the listener is closed.
func (s *Server) Serve(listener net.Listener) {
	context.AfterFunc(s.ctx, func() { _ = listener.Close() })
	s.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				// Out of file descriptors, most likely, until some client leaves.
				s.log.Warn("cannot accept a connection", "error", err)
				time.Sleep(100 * time.Millisecond)
				continue
			}
			s.serving.Go(func() { s.serveConnection(conn) })
		}
	})
}

// Close drops all connections and their sessions.
func (s *Server) Close() {
	s.stop()
	s.serving.Wait()
}

func (s *Server) serveConnection(conn net.Conn) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer func() {
		if p := recover(); p != nil {
			s.log.Error("a connection met a fault of the program", "fault", p, "stack", string(debug.Stack()))
		}
	}()
	err := s.converse(ctx, cancel, conn)
	if ctx.Err() == nil && !errors.Is(err, io.EOF) {
		s.log.Info("dropped a connection", "client", conn.RemoteAddr().String(), "reason", err)
	}
}

func (s *Server) converse(ctx context.Context, hangUp func(), conn net.Conn) error {
	transport := sasl.New(conn, maxMessage)
	if err := conn.SetDeadline(time.Now().Add(handshakeTime)); err != nil {
		return err
	}
	user, err := transport.Accept()
	if err := errors.Join(err, conn.SetDeadline(time.Time{})); err != nil {
		return err
	}
	c := newCaller(s.service, user, &transport.Out)
	defer c.closeSessions()
	c.watch = func() func() { return watch(conn, transport, hangUp) }
	protocol := newProtocol(transport)
	for {
		transport.StartMessage()
		if err := c.process(ctx, protocol); err != nil {
			return err
		}
	}
}

// watch hangs up if the client leaves during a long call, so that its work stops. Call stop before the next read.
func watch(conn net.Conn, transport *sasl.Transport, hangUp func()) (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(watchAfter, func() {
		defer close(done)
		if err := transport.AwaitInput(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			hangUp()
		}
	})
	return func() {
		if !timer.Stop() {
			// These fail only on a closed connection, which has ended the wait too.
			_ = conn.SetReadDeadline(time.Now())
			<-done
			_ = conn.SetReadDeadline(time.Time{})
		}
	}
}

// boundedProtocol refuses a collection that is too large, before generated code allocates for it.
type boundedProtocol struct{ *thrift.TBinaryProtocol }

func newProtocol(transport thrift.TTransport) thrift.TProtocol {
	return boundedProtocol{thrift.NewTBinaryProtocolConf(transport, &thrift.TConfiguration{
		MaxMessageSize: maxMessage, TBinaryStrictRead: new(true), TBinaryStrictWrite: new(true),
	})}
}

func checkCollection(size int, err error) error {
	if err == nil && size > maxCollection {
		return sasl.ErrTooLarge
	}
	return err
}

func (p boundedProtocol) ReadMapBegin(ctx context.Context) (key, value thrift.TType, size int, err error) {
	key, value, size, err = p.TBinaryProtocol.ReadMapBegin(ctx)
	return key, value, size, checkCollection(size, err)
}

func (p boundedProtocol) ReadListBegin(ctx context.Context) (elem thrift.TType, size int, err error) {
	elem, size, err = p.TBinaryProtocol.ReadListBegin(ctx)
	return elem, size, checkCollection(size, err)
}
