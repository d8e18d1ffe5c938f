// Package hs2 serves the HiveServer2 protocol over an engine's sessions. It knows no SQL.
package hs2

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"skep/conf"
	"skep/hs2/login"
	"skep/hs2/transport"
	"skep/session"
)

// Config is what a Server is made of.
type Config struct {
	Engine   *session.Engine
	Settings conf.Settings
	Gate     *login.Gate
	TLS      *tls.Config // if not nil, every client must use it
	Log      *slog.Logger
}

// Server serves SASL, NOSASL and HTTP on one port, and tells them apart by the first byte.
type Server struct {
	*service
	connections connections
	web         *handoff
	ctx         context.Context
	stop        context.CancelFunc
	serving     sync.WaitGroup
}

// NewServer returns a server without a listener. Close it.
func NewServer(config Config) *Server {
	s := &Server{service: newService(config), connections: connections{settings: config.Settings, counts: map[counted]int64{}}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.startHTTP()
	s.serving.Go(func() { s.expire(s.ctx) })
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
				s.Log.Warn("cannot accept a connection", "error", err)
				time.Sleep(100 * time.Millisecond)
				continue
			}
			s.serving.Add(1) // until the connection ends, on whichever goroutine
			go s.serveConnection(conn)
		}
	})
}

// Close drops all connections and sessions.
func (s *Server) Close() {
	s.stop()
	s.serving.Wait()
	s.closeAll()
}

func (s *Server) serveConnection(raw net.Conn) {
	c := s.connections.open(s.ctx, raw)
	var caller *caller
	err := s.guard(func() (err error) {
		caller, err = s.greet(c)
		return err
	})
	if err != nil {
		s.end(c, err)
		return
	}
	s.serveCalls(c, caller)
}

// guard keeps a panic to the connection that met it.
func (s *Server) guard(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s.Log.Error("a connection met a fault of the program", "fault", p, "stack", string(debug.Stack()))
			err = errors.New("a fault of the program")
		}
	}()
	return work()
}

func (s *Server) end(c *connection, reason error) {
	if c.ctx.Err() == nil && !errors.Is(reason, io.EOF) {
		s.Log.Info("dropped a connection", "client", c.address, "reason", reason)
		c.linger()
	}
	c.release()
	s.serving.Done()
}

// The first bytes of the transports. HTTP starts with a letter.
const (
	firstOfTLS    = 0x16
	firstOfBinary = 0x80
)

// alertHandshakeFailure is the one TLS record that a server without a certificate can send.
var alertHandshakeFailure = []byte{21, 3, 3, 0, 2, 2, 40}

var errNeedsTLS = errors.New("this server requires TLS; add ssl=true to the URL")

// greet returns the caller of a binary connection. It serves HTTP to the end, and then returns io.EOF.
func (s *Server) greet(c *connection) (*caller, error) {
	first, err := c.peek()
	switch {
	case err != nil:
		return nil, err
	case first == firstOfTLS && s.TLS == nil:
		_, _ = c.Write(alertHandshakeFailure) // the client may be gone
		return nil, errors.New("the client wants TLS, and " + conf.UseTLS + " is not set")
	case first == firstOfTLS:
		c.startTLS(s.TLS)
		if first, err = c.peek(); err != nil {
			return nil, err
		}
	case s.TLS != nil:
		c.refusal = errNeedsTLS
	}
	switch {
	case first == transport.StatusStart:
		return s.greetSASL(c)
	case first == firstOfBinary:
		return s.greetNoSASL(c), nil
	case 'A' <= first && first <= 'Z':
		return nil, s.serveHTTP(c)
	}
	return nil, errors.New("the client speaks neither SASL, nor Thrift's strict binary protocol, nor HTTP")
}
