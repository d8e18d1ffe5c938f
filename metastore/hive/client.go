// Package hive keeps a catalog in a Hive metastore, of version 2, 3 or 4, as Spark does.
package hive

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os/user"
	"strings"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore/hive/wire"
	"skep/sql/sqlerr"
)

const (
	defaultPort    = "9083"
	maxAnswer      = 512 << 20
	maxConnections = 8
	connectTimeout = 5 * time.Second
	// A read tries each address this often, unless it has timed out.
	rounds     = 3
	roundPause = 300 * time.Millisecond
)

// Client is a metastore.Catalog.
type Client struct {
	addresses []string
	timeout   time.Duration
	user      string
	permits   chan struct{}
	places    places

	mu        sync.Mutex
	idle      []*connection
	preferred int // the address that answered last, or the one after that which failed
}

// unbuiltTransports names what each of Hive's switches asks of a client.
var unbuiltTransports = map[string]string{
	"hive.metastore.sasl.enabled": "Kerberos", "hive.metastore.use.SSL": "TLS",
	"hive.metastore.thrift.framed.transport.enabled": "framed messages", "hive.metastore.thrift.compact.protocol.enabled": "the compact protocol",
}

// Dial returns the catalog at thrift://host:port, or at several such addresses with commas between them.
// It connects when it is first used. A call may take timeout, of which 0 is no limit. setting gives those of Hive.
func Dial(uris string, timeout time.Duration, setting func(key string) string) (*Client, error) {
	for key, what := range unbuiltTransports {
		if strings.EqualFold(strings.TrimSpace(setting(key)), "true") {
			return nil, sqlerr.Unsupported("a Hive metastore with %s (%s)", what, key)
		}
	}
	c := &Client{timeout: timeout, user: "skep", permits: make(chan struct{}, maxConnections)}
	for text := range strings.SplitSeq(uris, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		address, err := url.Parse(text)
		if err != nil || address.Scheme != "thrift" || address.Hostname() == "" {
			return nil, fmt.Errorf("a Hive metastore's address is of the form thrift://host:port, and '%s' is not", text)
		} else if address.Port() == "" {
			address.Host = net.JoinHostPort(address.Hostname(), defaultPort)
		}
		c.addresses = append(c.addresses, address.Host)
	}
	if len(c.addresses) == 0 {
		return nil, errors.New("no address of a Hive metastore is given; write thrift://host:port")
	}
	if me, err := user.Current(); err == nil {
		c.user = me.Username
	}
	return c, nil
}

// Close ends the connections that are idle.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.idle {
		conn.socket.Close()
	}
	c.idle = nil
	return nil
}

type api = *hms.ThriftHiveMetastoreClient

type connection struct {
	api
	socket  net.Conn
	address int
}

// call is one exchange or more on a connection. Its context does not end; the socket does.
type call func(context.Context, api) error

func (c *Client) connect(ctx context.Context) (*connection, error) {
	c.mu.Lock()
	address := c.preferred
	if n := len(c.idle); n > 0 {
		defer c.mu.Unlock()
		conn := c.idle[n-1]
		c.idle = c.idle[:n-1]
		return conn, nil
	}
	c.mu.Unlock()
	socket, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", c.addresses[address])
	if err != nil {
		c.failOver(ctx, address)
		return nil, err
	}
	protocol := wire.New(socket, maxAnswer)
	conn := &connection{hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol)), socket, address}
	// The metastore makes folders as this user.
	err = c.exchange(ctx, conn, func(ctx context.Context, hive api) error {
		_, err := hive.SetUgi(ctx, c.user, nil)
		return err
	})
	if !answered(err) {
		return nil, fmt.Errorf("%s accepts a connection and does not answer as a metastore without Kerberos and TLS does: %w", c.addresses[address], err)
	}
	return conn, nil
}

// failOver gives up an address for now, with all connections that may have gone stale.
func (c *Client) failOver(ctx context.Context, address int) {
	if ctx.Err() != nil {
		return
	}
	c.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.preferred == address {
		c.preferred = (address + 1) % len(c.addresses)
	}
}

// answered reports whether a call's outcome is the metastore's word, and its connection is still in step.
func answered(err error) bool {
	if failure, ok := errors.AsType[thrift.TException](err); ok {
		return failure.TExceptionType() == thrift.TExceptionTypeCompiled || isApplicationError(err, thrift.UNKNOWN_METHOD) ||
			isApplicationError(err, thrift.INTERNAL_ERROR) || isApplicationError(err, thrift.MISSING_RESULT)
	}
	return err == nil
}

func isApplicationError(err error, kind int32) bool {
	failure, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && failure.TExceptionType() == thrift.TExceptionTypeApplication && failure.TypeId() == kind
}

// exchange closes the connection unless the call is answered.
func (c *Client) exchange(ctx context.Context, conn *connection, do call) error {
	if c.timeout > 0 {
		_ = conn.socket.SetDeadline(time.Now().Add(c.timeout)) // of a closed socket, the call says more
	}
	stop := context.AfterFunc(ctx, func() { conn.socket.Close() })
	err := do(context.WithoutCancel(ctx), conn.api)
	if !stop() {
		return context.Cause(ctx)
	} else if !answered(err) {
		conn.socket.Close()
		c.failOver(ctx, conn.address)
	}
	return err
}

// reach repeats a call that changes nothing until it is answered, and then runs once, if it is not nil, on that connection.
func (c *Client) reach(ctx context.Context, repeatable, once call) error {
	select {
	case c.permits <- struct{}{}:
		defer func() { <-c.permits }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for tries, timeouts := 1, 0; ; tries++ {
		conn, err := c.connect(ctx)
		if err == nil {
			if err = c.exchange(ctx, conn, repeatable); answered(err) {
				return c.finish(ctx, conn, once, err)
			}
		}
		if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
			timeouts++
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if tries == rounds*len(c.addresses) || timeouts == len(c.addresses) {
			return fmt.Errorf("the Hive metastore at %s cannot be reached: %w", strings.Join(c.addresses, ", "), err)
		} else if tries%len(c.addresses) == 0 {
			time.Sleep(roundPause)
		}
	}
}

func (c *Client) finish(ctx context.Context, conn *connection, once call, err error) error {
	if once != nil {
		if err = c.exchange(context.WithoutCancel(ctx), conn, once); !answered(err) {
			return fmt.Errorf("%w (%w)", ErrUnknownOutcome, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle = append(c.idle, conn); err != nil {
		return refusal{err}
	}
	return nil
}

// ErrUnknownOutcome says that a change was sent and not answered.
var ErrUnknownOutcome = errors.New("the Hive metastore did not answer, so it may or may not have made the change; look before you repeat it")

// refusal is an exception that the metastore sent.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func (r refusal) Error() string {
	if failure, ok := r.error.(interface{ GetMessage() string }); ok {
		return "the Hive metastore refused: " + failure.GetMessage()
	}
	return "the Hive metastore refused: " + r.error.Error()
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// read returns the zero value for what does not exist.
func read[T any](ctx context.Context, c *Client, get func(context.Context, api) (T, error)) (value T, err error) {
	err = c.reach(ctx, func(ctx context.Context, hive api) (err error) {
		value, err = get(ctx, hive)
		return err
	}, nil)
	if is[*hms.NoSuchObjectException](err) || is[*hms.UnknownDBException](err) {
		err = nil
	}
	return value, err
}

// change sends a change once, on a connection that has just answered. If no answer comes, made looks whether it took effect.
func (c *Client) change(ctx context.Context, do call, made func() bool) error {
	err := c.reach(ctx, func(ctx context.Context, hive api) error {
		_, err := hive.GetStatus(ctx)
		return err
	}, do)
	if errors.Is(err, ErrUnknownOutcome) && made() {
		return nil
	}
	return err
}
