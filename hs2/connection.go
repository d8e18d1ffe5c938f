package hs2

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"skep/conf"
)

const (
	// maxLoggingIn keeps one address from taking all connections without a login.
	maxLoggingIn = 1000
	// refusalTime is how long a connection that is past a limit has to hear why.
	refusalTime = time.Second
)

// counted is the connections of a user, those of an address that have not logged in, or with neither set all.
type counted struct{ user, host string }

// connections keeps the open connections within their limits.
type connections struct {
	settings conf.Settings
	mu       sync.Mutex
	counts   map[counted]int64
}

// add reports whether the count is then within limit, of which 0 is none.
func (all *connections) add(key counted, n, limit int64) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.counts[key] += n; all.counts[key] == 0 {
		delete(all.counts, key)
	}
	return limit <= 0 || all.counts[key] <= limit
}

// connection is a client's socket, whose first bytes can be looked at.
type connection struct {
	net.Conn
	socket  *socketReader // beneath in, and TLS
	in      *bufio.Reader
	address string
	secure  *tls.Conn // or nil
	refusal error     // what to answer to its login, whatever that is
	ctx     context.Context
	hangUp  context.CancelFunc

	all      *connections
	deadline *time.Timer // for its login
	mu       sync.Mutex
	as       *counted // nil once released
}

func (all *connections) open(ctx context.Context, raw net.Conn) *connection {
	socket := &socketReader{Conn: raw}
	c := &connection{Conn: raw, socket: socket, in: bufio.NewReader(socket), address: raw.RemoteAddr().String(), all: all}
	c.ctx, c.hangUp = context.WithCancel(ctx)
	context.AfterFunc(c.ctx, func() { _ = raw.Close() })
	host, _, _ := net.SplitHostPort(c.address)
	c.as = &counted{host: host}
	if limit := all.settings.Int(conf.MaxConnections); !all.add(counted{}, 1, limit) {
		c.refusal = fmt.Errorf("the server has %d connections, which is all that %s allows", limit, conf.MaxConnections)
	}
	if !all.add(*c.as, 1, maxLoggingIn) {
		c.refusal = fmt.Errorf("%d connections from %s have yet to log in", maxLoggingIn, host)
	}
	wait := all.settings.Duration(conf.LoginTimeout)
	if c.refusal != nil {
		wait = refusalTime
	}
	c.deadline = time.AfterFunc(wait, c.hangUp)
	return c
}

// admit counts the connection as that of the first user who logs in on it.
func (c *connection) admit(user string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.as == nil || c.as.user != "" {
		return nil
	}
	next := counted{user: user}
	if limit := c.all.settings.Int(conf.MaxUserConnections); !c.all.add(next, 1, limit) {
		c.all.add(next, -1, 0)
		return fmt.Errorf("%s has %d connections, which is all that %s allows; close some", user, limit, conf.MaxUserConnections)
	}
	c.all.add(*c.as, -1, 0)
	c.as = &next
	c.deadline.Stop()
	return nil
}

func (c *connection) release() {
	c.hangUp()
	c.deadline.Stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all.add(counted{}, -1, 0)
	c.all.add(*c.as, -1, 0)
	c.as = nil
}

func (c *connection) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *connection) peek() (byte, error) {
	first, err := c.in.Peek(1)
	if err != nil {
		return 0, err
	}
	return first[0], nil
}

func (c *connection) startTLS(config *tls.Config) {
	c.secure = tls.Server(&connection{Conn: c.Conn, in: c.in}, config)
	c.Conn, c.in = c.secure, bufio.NewReader(c.secure)
}

// linger reads on for a moment, since closing with input unread would discard the reason that was just sent.
func (c *connection) linger() {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(refusalTime)) == nil {
		_, _ = io.Copy(io.Discard, c.in)
	}
}
