package hs2

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/hs2/transport"
)

// maxCollection bounds a list or map from a client.
const maxCollection = 4096

func init() {
	// Otherwise the generated processor starts a goroutine and a ticker for every call.
	thrift.ServerConnectivityCheckInterval = 0
}

// boundedProtocol refuses a collection that is too large, before generated code allocates for it.
type boundedProtocol struct {
	*thrift.TBinaryProtocol
	atRequest bool
}

func (c *caller) newProtocol() thrift.TProtocol {
	return &boundedProtocol{TBinaryProtocol: thrift.NewTBinaryProtocolConf(c.transport, &thrift.TConfiguration{
		MaxMessageSize: int32(min(c.maxMessage, math.MaxInt32)), TBinaryStrictRead: new(true), TBinaryStrictWrite: new(true),
	})}
}

func (p *boundedProtocol) ReadMessageBegin(ctx context.Context) (string, thrift.TMessageType, int32, error) {
	p.atRequest = true
	return p.TBinaryProtocol.ReadMessageBegin(ctx)
}

// ReadFieldBegin requires a call's one argument, which generated code would pass on as nil.
func (p *boundedProtocol) ReadFieldBegin(ctx context.Context) (name string, kind thrift.TType, id int16, err error) {
	name, kind, id, err = p.TBinaryProtocol.ReadFieldBegin(ctx)
	if p.atRequest && err == nil && (kind != thrift.STRUCT || id != 1) {
		err = errors.New("the call has no request")
	}
	p.atRequest = false
	return name, kind, id, err
}

func checkCollection(size int, err error) error {
	if err == nil && size > maxCollection {
		return fmt.Errorf("%w: a list or map has at most %d items", transport.ErrTooLarge, maxCollection)
	}
	return err
}

func (p *boundedProtocol) ReadMapBegin(ctx context.Context) (key, value thrift.TType, size int, err error) {
	key, value, size, err = p.TBinaryProtocol.ReadMapBegin(ctx)
	return key, value, size, checkCollection(size, err)
}

func (p *boundedProtocol) ReadListBegin(ctx context.Context) (elem thrift.TType, size int, err error) {
	elem, size, err = p.TBinaryProtocol.ReadListBegin(ctx)
	return elem, size, checkCollection(size, err)
}
