package hs2

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"

	"skep/conf"
	"skep/hs2/transport"
)

// handoff is the listener through which the HTTP server gets the connections that speak HTTP.
type handoff struct {
	ctx   context.Context
	conns chan net.Conn
}

func (h *handoff) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (*handoff) Close() error   { return nil }
func (*handoff) Addr() net.Addr { return &net.TCPAddr{} }

// lent is a connection while the HTTP server has it.
type lent struct {
	*connection
	returned chan struct{}
}

type connectionKey struct{}

func (s *Server) startHTTP() {
	s.web = &handoff{s.ctx, make(chan net.Conn)}
	server := &http.Server{
		// A page in a user's browser must not use that user's login.
		Handler:        http.NewCrossOriginProtection().Handler(http.HandlerFunc(s.answerHTTP)),
		MaxHeaderBytes: 2 * transport.MaxHandshake,
		ErrorLog:       slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ConnContext: func(_ context.Context, conn net.Conn) context.Context {
			c := conn.(*lent).connection
			return context.WithValue(c.ctx, connectionKey{}, c)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				close(conn.(*lent).returned)
			}
		},
	}
	s.serving.Go(func() { _ = server.Serve(s.web) }) // it fails only when the server closes
}

func (s *Server) serveHTTP(c *connection) error {
	conn := &lent{c, make(chan struct{})}
	select {
	case s.web.conns <- conn:
		<-conn.returned
	case <-c.ctx.Done():
	}
	return io.EOF
}

func (s *Server) answerHTTP(w http.ResponseWriter, r *http.Request) {
	c, path := r.Context().Value(connectionKey{}).(*connection), "/"+strings.Trim(s.Settings.Get(conf.HTTPPath), "/*")
	if c.secure != nil {
		r.TLS = new(c.secure.ConnectionState())
	}
	switch {
	case errors.Is(c.refusal, errNeedsTLS):
		http.Error(w, c.refusal.Error(), http.StatusForbidden)
		return
	case c.refusal != nil:
		http.Error(w, c.refusal.Error(), http.StatusServiceUnavailable)
		return
	case !strings.HasPrefix(r.URL.Path+"/", strings.TrimSuffix(path, "/")+"/"):
		http.Error(w, fmt.Sprintf("HiveServer2 is at %s; add httpPath=%s to the URL.", path, path[1:]), http.StatusNotFound)
		return
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "This is Skep's HiveServer2 endpoint, which takes Thrift calls by POST.", http.StatusMethodNotAllowed)
		return
	case r.ContentLength > s.maxMessage:
		http.Error(w, fmt.Sprintf("The message is larger than %s allows.", conf.MaxMessage), http.StatusRequestEntityTooLarge)
		return
	}
	who := s.Gate.Request(w, r)
	if who == nil {
		return
	}
	if err := c.admit(who.User); err != nil {
		http.Error(w, err.Error(), http.StatusTooManyRequests)
		return
	}
	body := bufio.NewReaderSize(http.MaxBytesReader(w, r.Body, s.maxMessage), 512)
	caller := &caller{
		service: s.service, transport: transport.Bare(body, thriftReply{w}, s.maxMessage), address: c.address, who: who, doAs: r.URL.Query().Get("doAs"),
		// Once the body is read, the HTTP server ends the request's context if the client leaves.
		watch: func() func() {
			_, _ = io.Copy(io.Discard, body)
			return func() {}
		},
	}
	if err := caller.process(r.Context(), caller.newProtocol()); err != nil && r.Context().Err() == nil {
		s.Log.Info("an HTTP request held no Thrift call", "client", c.address, "reason", err)
	}
}

// thriftReply writes the one message of a response.
type thriftReply struct{ http.ResponseWriter }

func (w thriftReply) Write(message []byte) (int, error) {
	w.Header().Set("Content-Type", "application/x-thrift")
	w.Header().Set("Content-Length", strconv.Itoa(len(message)))
	return w.ResponseWriter.Write(message)
}
