package hs2

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"

	"skep/hs2/login"
	"skep/hs2/transport"
	"skep/sql/sqlerr"
)

const (
	latestVersion = hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V11
	fetchSizeKey  = "hive.server2.thrift.resultset.default.fetch.size"
)

// caller answers the calls of one client, one at a time, over any transport.
type caller struct {
	*service
	transport *transport.Transport
	address   string
	who       *login.Identity
	doAs      string          // the proxy user of an HTTP request's URL
	opened    map[handle]bool // the sessions that end with the connection; nil if none do
	processor *hiveserver.TCLIServiceProcessor
	rows      rowSetWriter

	// watch ends the call's context if the client leaves before stop is called.
	watch func() (stop func())
	// launch, if not nil, runs an asynchronous statement's work after this call.
	launch func(work func())

	// NOSASL logs in with each OpenSession, perhaps as several users.
	logIn  func(*hiveserver.TOpenSessionReq) (*login.Identity, error)
	logins map[string]bool
	adopt  func(user string) error // on an unchecked server, makes it whoever's handle it shows before any login
}

// process answers one call. After an error the connection is of no more use.
func (c *caller) process(ctx context.Context, p thrift.TProtocol) error {
	var r request
	if decoded, err := c.transport.Offer(r.decode); err != nil {
		return err
	} else if decoded {
		return c.answer(ctx, p, &r)
	}
	name, _, sequence, err := p.ReadMessageBegin(ctx)
	if errors.Is(err, io.EOF) {
		return err
	} else if err != nil {
		return errors.Join(err, refuse(ctx, p, name, sequence, thrift.PROTOCOL_ERROR, err.Error()))
	}
	if name == fetchCall {
		return c.fetchResults(ctx, p, sequence)
	}
	if c.processor == nil {
		c.processor = hiveserver.NewTCLIServiceProcessor(c)
	}
	call, known := c.processor.GetProcessorFunction(name)
	if !known {
		if err := p.Skip(ctx, thrift.STRUCT); err != nil {
			return err
		}
		return refuse(ctx, p, name, sequence, thrift.UNKNOWN_METHOD, fmt.Sprintf("Invalid method name: '%s'", name))
	}
	if ok, err := call.Process(ctx, sequence, p, p); !ok {
		return err
	}
	return nil
}

func refuse(ctx context.Context, p thrift.TProtocol, name string, sequence, kind int32, message string) error {
	return errors.Join(p.WriteMessageBegin(ctx, name, thrift.EXCEPTION, sequence),
		thrift.NewTApplicationException(kind, message).Write(ctx, p), p.Flush(ctx))
}

func (c *caller) closeSessions() {
	for h := range c.opened {
		c.closeSession(h)
	}
}

var success = &hiveserver.TStatus{StatusCode: hiveserver.TStatusCode_SUCCESS_STATUS}

// statusOf is success for nil.
func statusOf(err error) *hiveserver.TStatus {
	if err == nil {
		return success
	}
	status := &hiveserver.TStatus{StatusCode: hiveserver.TStatusCode_ERROR_STATUS, ErrorCode: new(int32(0)), ErrorMessage: new(err.Error())}
	if classed, ok := errors.AsType[*sqlerr.Error](err); ok && classed.Class.State != "" {
		status.SqlState = &classed.Class.State
	}
	return status
}
