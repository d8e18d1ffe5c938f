// Package cluster runs SQL on Spark through Spark Connect, and can start the Connect server.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"

	"skep/session/cluster/wire"
	"skep/sql/types"
)

const (
	connectTimeout = 10 * time.Second
	// tidyTimeout bounds the calls that free something on the server, which also expires it by itself.
	tidyTimeout = 10 * time.Second
	// pingAfter is above the five minutes below which a gRPC server hangs up on pings.
	pingAfter = 6 * time.Minute
)

// Client is a connection to one Connect server. It is made on first use, and again after a failure.
type Client struct {
	address Address
	conn    *grpc.ClientConn
	server  *server // that it launched, or nil
	tidying sync.WaitGroup
}

// Dial returns a client of a server that others run.
func Dial(address Address) (*Client, error) {
	security := insecure.NewCredentials()
	if address.TLS {
		security = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	conn, err := grpc.NewClient("passthrough:///"+address.Target,
		grpc.WithTransportCredentials(security), grpc.WithUserAgent("skep"), grpc.WithDisableRetry(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(address.MaxMessage)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second},
			MinConnectTimeout: connectTimeout,
		}))
	return &Client{address: address, conn: conn}, err
}

// Name returns the server's address, without secrets.
func (c *Client) Name() string { return "sc://" + c.address.Target }

// Launched reports whether the client started the server, which then runs on this machine.
func (c *Client) Launched() bool { return c.server != nil }

// Close waits for sessions to be released, and ends the server if the client launched it.
func (c *Client) Close() error {
	c.tidying.Wait()
	err := c.conn.Close()
	if c.server != nil {
		c.server.stop()
	}
	return err
}

func (c *Client) outgoing(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.New(c.address.Headers))
}

// Session is one on the server, which creates it at the first call. It serves one caller at a time.
type Session struct {
	client   *Client
	id, user string
	serverID string         // by which the server notices that it no longer has the session that we knew
	tidying  sync.WaitGroup // the calls that end its statements
	broken   bool
}

// Open returns a session for a user. Release it.
func (c *Client) Open(user string) *Session {
	return &Session{client: c, id: uuid.NewString(), user: cmp.Or(c.address.User, user)}
}

// Broken reports whether the session's state is unknown, after a call that was cancelled or got no answer.
func (s *Session) Broken() bool { return s.broken }

func (s *Session) request(name string) wire.Message {
	m := wire.New(name)
	wire.Set(m, "session_id", s.id)
	wire.Set(m, "user_context.user_id", s.user)
	wire.Set(m, "user_context.user_name", s.user)
	wire.Set(m, "client_type", "skep")
	if s.serverID != "" && name != "ReleaseSessionRequest" {
		wire.Set(m, "client_observed_server_side_session_id", s.serverID)
	}
	return m
}

func (s *Session) call(ctx context.Context, method string, request wire.Message) (wire.Message, error) {
	response := wire.New(method + "Response")
	if err := s.client.conn.Invoke(s.client.outgoing(ctx), wire.Service+method, request.Proto(), response.Proto()); err != nil {
		return response, s.failure(ctx, err)
	}
	s.serverID = wire.Get[string](response, "server_side_session_id")
	return response, nil
}

// tidy makes a call whose failure changes nothing for us.
func (c *Client) tidy(method string, request wire.Message) {
	ctx, stop := context.WithTimeout(c.outgoing(context.Background()), tidyTimeout)
	defer stop()
	_ = c.conn.Invoke(ctx, wire.Service+method, request.Proto(), wire.New(method+"Response").Proto())
}

// Release ends the session and its statements, without waiting.
func (s *Session) Release() {
	request := s.request("ReleaseSessionRequest")
	s.client.tidying.Go(func() {
		s.tidying.Wait()
		s.client.tidy("ReleaseSession", request)
	})
}

// Await waits while the server that the client launched is starting, and calls waiting if it must.
func (c *Client) Await(ctx context.Context, waiting func()) error {
	if c.server == nil {
		return nil
	}
	return c.server.await(ctx, waiting)
}

// Set gives settings, and returns the server's warnings. If lenient, a setting that it refuses is one of those.
func (s *Session) Set(ctx context.Context, settings map[string]string, lenient bool) ([]string, error) {
	request := s.request("ConfigRequest")
	wire.Set(request, "operation.set.silent", lenient)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		pair := request.Add("operation.set.pairs")
		wire.Set(pair, "key", key)
		wire.Set(pair, "value", settings[key])
	}
	response, err := s.call(ctx, "Config", request)
	return slices.Collect(response.Texts("warnings")), err
}

// Has reports whether a setting has a value.
func (s *Session) Has(ctx context.Context, key string) (bool, error) {
	request := s.request("ConfigRequest")
	request.AddText("operation.get_option.keys", key)
	response, err := s.call(ctx, "Config", request)
	return slices.ContainsFunc(slices.Collect(response.List("pairs")), func(pair wire.Message) bool { return pair.Has("value") }), err
}

// Unset takes settings back.
func (s *Session) Unset(ctx context.Context, keys []string) error {
	request := s.request("ConfigRequest")
	for _, key := range keys {
		request.AddText("operation.unset.keys", key)
	}
	_, err := s.call(ctx, "Config", request)
	return err
}

// Describe returns a query's columns, and does not run it.
func (s *Session) Describe(ctx context.Context, query string) ([]types.Field, error) {
	request := s.request("AnalyzePlanRequest")
	wire.Set(request, "schema.plan.root.sql.query", query)
	response, err := s.call(ctx, "AnalyzePlan", request)
	if err != nil {
		return nil, err
	}
	return fieldsOf(response.Child("schema.schema"))
}
