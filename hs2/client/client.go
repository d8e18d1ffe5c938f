// Package client is a small HiveServer2 client, over binary Thrift with SASL PLAIN.
package client

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"

	"skep/hs2/transport"
	"skep/sql/types"
)

const (
	maxReply  = 1 << 30
	loginTime = 30 * time.Second
	fetchRows = 10000
)

// Conn is a connection with one session. It makes one call at a time.
type Conn struct {
	// Service and Session are for calls that Conn has no method for.
	Service *hiveserver.TCLIServiceClient
	Session *hiveserver.TSessionHandle

	conn      net.Conn
	transport *transport.Transport
}

// Error is the server's refusal. The connection is still good.
type Error struct{ Message, State string }

func (e *Error) Error() string { return e.Message }

// reply is any reply that has a status.
type reply interface{ GetStatus() *hiveserver.TStatus }

func checked[R reply](resp R, err error) (R, error) {
	if err != nil {
		return resp, fmt.Errorf("lost the server: %w", err)
	}
	if status := resp.GetStatus(); status.StatusCode > hiveserver.TStatusCode_SUCCESS_WITH_INFO_STATUS {
		return resp, &Error{status.GetErrorMessage(), status.GetSqlState()}
	}
	return resp, nil
}

// Options says who connects, and how.
type Options struct {
	User, Password string
	TLS            *tls.Config       // or nil
	Configuration  map[string]string // with keys such as use:database and set:hivevar:name
}

// Dial is Connect without TLS.
func Dial(ctx context.Context, address, user, password string, configuration map[string]string) (*Conn, error) {
	return Connect(ctx, address, Options{User: user, Password: password, Configuration: configuration})
}

// Connect logs in and opens a session.
func Connect(ctx context.Context, address string, options Options) (*Conn, error) {
	conn, err := (&net.Dialer{Timeout: loginTime}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("no server answers at %s; start one with sbin/start-thriftserver.sh (%w)", address, err)
	}
	if options.TLS != nil {
		conn = tls.Client(conn, options.TLS)
	}
	c := &Conn{conn: conn, transport: transport.Framed(bufio.NewReader(conn), conn, maxReply)}
	if err := errors.Join(conn.SetDeadline(time.Now().Add(loginTime)), c.transport.Login(options.User, options.Password), conn.SetDeadline(time.Time{})); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	protocol := thrift.NewTBinaryProtocolConf(c.transport, &thrift.TConfiguration{MaxMessageSize: maxReply})
	c.Service = hiveserver.NewTCLIServiceClient(messageClient{thrift.NewTStandardClient(protocol, protocol), c.transport})
	resp, err := checked(c.Service.OpenSession(ctx, &hiveserver.TOpenSessionReq{
		ClientProtocol: hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V10, Configuration: options.Configuration,
	}))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	c.Session = resp.SessionHandle
	return c, nil
}

// messageClient tells the transport where each reply starts.
type messageClient struct {
	thrift.TClient
	transport *transport.Transport
}

func (c messageClient) Call(ctx context.Context, method string, args, result thrift.TStruct) (thrift.ResponseMeta, error) {
	c.transport.StartMessage()
	return c.TClient.Call(context.WithoutCancel(ctx), method, args, result)
}

// Close drops the connection, and with it the session.
func (c *Conn) Close() error { return c.conn.Close() }

// Result is an operation's rows. Close it.
type Result struct {
	Handle *hiveserver.TOperationHandle
	conn   *Conn
}

// Result wraps the handle of an operation that was started through Service.
func (c *Conn) Result(h *hiveserver.TOperationHandle) *Result { return &Result{h, c} }

// Start sends a statement, and does not wait for it.
func (c *Conn) Start(ctx context.Context, sql string) (*Result, error) {
	resp, err := checked(c.Service.ExecuteStatement(ctx, &hiveserver.TExecuteStatementReq{SessionHandle: c.Session, Statement: sql, RunAsync: true}))
	if err != nil {
		return nil, err
	}
	return c.Result(resp.OperationHandle), nil
}

// Wait returns when rows can be fetched, or ctx ends.
func (r *Result) Wait(ctx context.Context) error {
	for ctx.Err() == nil {
		resp, err := checked(r.conn.Service.GetOperationStatus(ctx, &hiveserver.TGetOperationStatusReq{OperationHandle: r.Handle}))
		if err != nil {
			return err
		}
		switch state := resp.GetOperationState(); state {
		case hiveserver.TOperationState_FINISHED_STATE:
			return nil
		case hiveserver.TOperationState_ERROR_STATE:
			return &Error{strings.TrimPrefix(resp.GetErrorMessage(), "Error running query: "), resp.GetSqlState()}
		case hiveserver.TOperationState_CANCELED_STATE, hiveserver.TOperationState_TIMEDOUT_STATE, hiveserver.TOperationState_CLOSED_STATE:
			return &Error{Message: "the statement ended in " + state.String()}
		default:
		}
	}
	return context.Cause(ctx)
}

// Columns describes the result.
func (r *Result) Columns(ctx context.Context) ([]*hiveserver.TColumnDesc, error) {
	resp, err := checked(r.conn.Service.GetResultSetMetadata(ctx, &hiveserver.TGetResultSetMetadataReq{OperationHandle: r.Handle}))
	if err != nil {
		return nil, err
	}
	return resp.Schema.Columns, nil
}

// Row is values as text. NULL is nil.
type Row []*string

// Fetch returns the next rows, and none at the end.
func (r *Result) Fetch(ctx context.Context) ([]Row, error) { return r.fetch(ctx, 0) }

// Log returns the lines of the operation's log that have not been read, each as a row.
func (r *Result) Log(ctx context.Context) ([]Row, error) { return r.fetch(ctx, 1) }

func (r *Result) fetch(ctx context.Context, kind int16) ([]Row, error) {
	resp, err := checked(r.conn.Service.FetchResults(ctx, &hiveserver.TFetchResultsReq{OperationHandle: r.Handle, MaxRows: fetchRows, FetchType: kind}))
	if err != nil {
		return nil, err
	}
	var rows []Row
	for _, column := range resp.Results.Columns {
		texts, nulls := columnTexts(column)
		for len(rows) < len(texts) {
			rows = append(rows, make(Row, 0, len(resp.Results.Columns)))
		}
		for i := range texts {
			text := &texts[i]
			if i/8 < len(nulls) && nulls[i/8]>>(i%8)&1 != 0 {
				text = nil
			}
			rows[i] = append(rows[i], text)
		}
	}
	return rows, nil
}

func texts[T any](values []T, format func(T) string) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = format(v)
	}
	return list
}

func integer[T int8 | int16 | int32 | int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func columnTexts(c *hiveserver.TColumn) (values []string, nulls []byte) {
	switch {
	case c.BoolVal != nil:
		return texts(c.BoolVal.Values, strconv.FormatBool), c.BoolVal.Nulls
	case c.ByteVal != nil:
		return texts(c.ByteVal.Values, integer), c.ByteVal.Nulls
	case c.I16Val != nil:
		return texts(c.I16Val.Values, integer), c.I16Val.Nulls
	case c.I32Val != nil:
		return texts(c.I32Val.Values, integer), c.I32Val.Nulls
	case c.I64Val != nil:
		return texts(c.I64Val.Values, integer), c.I64Val.Nulls
	case c.DoubleVal != nil:
		return texts(c.DoubleVal.Values, func(f float64) string { return string(types.AppendFloat(nil, f, 64)) }), c.DoubleVal.Nulls
	case c.BinaryVal != nil:
		return texts(c.BinaryVal.Values, func(b []byte) string { return fmt.Sprintf("%X", b) }), c.BinaryVal.Nulls
	}
	return c.StringVal.Values, c.StringVal.Nulls
}

// Close frees the result, and stops the statement if it still runs.
func (r *Result) Close(ctx context.Context) error {
	_, err := checked(r.conn.Service.CloseOperation(ctx, &hiveserver.TCloseOperationReq{OperationHandle: r.Handle}))
	return err
}
