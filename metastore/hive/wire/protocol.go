// Package wire is Thrift's binary protocol as both ends of a Hive metastore's connection need it.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// maxEntries limits a list or a map, whose memory is taken before its entries arrive.
const maxEntries = 1 << 20

// Protocol limits what it reads, and writes no empty text where Java expects a null.
type Protocol struct {
	thrift.TProtocol
	in      *io.LimitedReader
	limit   int64
	entries int   // what is left of the message's allowance
	held    int16 // the ID of a nullable field that has begun, or 0
}

// New returns a protocol that reads messages of up to limit bytes.
func New(conn io.ReadWriter, limit int32) *Protocol {
	in := &io.LimitedReader{R: conn}
	transport := thrift.NewStreamTransport(in, conn)
	config := &thrift.TConfiguration{MaxMessageSize: limit, TBinaryStrictRead: new(true), TBinaryStrictWrite: new(true)}
	return &Protocol{TProtocol: thrift.NewTBinaryProtocolConf(transport, config), in: in, limit: int64(limit)}
}

// ErrTooLarge is the cause of a read that passed the limit.
var ErrTooLarge = errors.New("the message is too large")

// Explain names the limit if that is why a read failed.
func (p *Protocol) Explain(err error) error {
	if err != nil && p.in.N == 0 && p.entries > 0 {
		return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, p.limit)
	}
	return err
}

// ReadMessageBegin starts a new allowance.
func (p *Protocol) ReadMessageBegin(ctx context.Context) (string, thrift.TMessageType, int32, error) {
	p.in.N, p.entries = p.limit, int(p.limit/4)
	return p.TProtocol.ReadMessageBegin(ctx)
}

func (p *Protocol) allow(size int, err error) error {
	if p.entries -= size; err == nil && (size > maxEntries || p.entries < 0) {
		return fmt.Errorf("%w: it has a list of %d entries", ErrTooLarge, size)
	}
	return err
}

// ReadListBegin refuses a list that is too long.
func (p *Protocol) ReadListBegin(ctx context.Context) (thrift.TType, int, error) {
	element, size, err := p.TProtocol.ReadListBegin(ctx)
	return element, size, p.allow(size, err)
}

// ReadMapBegin refuses a map that is too large.
func (p *Protocol) ReadMapBegin(ctx context.Context) (thrift.TType, thrift.TType, int, error) {
	key, value, size, err := p.TProtocol.ReadMapBegin(ctx)
	return key, value, size, p.allow(size, err)
}

// nullable are the fields that Go holds as plain strings, and in which Hive and Spark tell an empty text from none.
var nullable = map[string]bool{
	"location": true, "locationUri": true, "comment": true, "description": true, "owner": true, "ownerName": true,
	"viewOriginalText": true, "viewExpandedText": true, "inputFormat": true, "outputFormat": true, "serializationLib": true,
}

// WriteFieldBegin holds a nullable field back until its value is known.
func (p *Protocol) WriteFieldBegin(ctx context.Context, name string, kind thrift.TType, id int16) error {
	if kind == thrift.STRING && nullable[name] {
		p.held = id
		return nil
	}
	return p.TProtocol.WriteFieldBegin(ctx, name, kind, id)
}

// WriteString leaves out a nullable field that is empty.
func (p *Protocol) WriteString(ctx context.Context, value string) error {
	if id := p.held; id != 0 {
		if p.held = 0; value == "" {
			return nil
		} else if err := p.TProtocol.WriteFieldBegin(ctx, "", thrift.STRING, id); err != nil {
			return err
		}
	}
	return p.TProtocol.WriteString(ctx, value)
}
