// Package transport carries Thrift messages, bare or in the frames that follow a SASL handshake, for both ends.
package transport

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	frameHeader = 4
	// callHeader is how much is read of a frame that is too large, so that the refusal can name its call.
	callHeader = 48
)

// ErrTooLarge says that a message is past the transport's limit.
var ErrTooLarge = errors.New("the message is too large")

// Transport is a thrift.TRichTransport. A message that it reads may span frames.
type Transport struct {
	in     *bufio.Reader
	out    io.Writer
	framed bool
	limit  int64
	frame  int64 // bytes left in the frame being read
	left   int64 // bytes that the message being read may still have
	buffer *[]byte
	one    [1]byte
}

// Framed returns a transport that reads messages of up to limit bytes. It starts with a SASL handshake.
func Framed(in *bufio.Reader, out io.Writer, limit int64) *Transport {
	return &Transport{in: in, out: out, framed: true, limit: limit, left: limit}
}

// Bare returns a transport without frames, as NOSASL and HTTP have it.
func Bare(in *bufio.Reader, out io.Writer, limit int64) *Transport {
	return &Transport{in: in, out: out, limit: limit, left: limit}
}

// StartMessage renews the limit, before a message is read.
func (t *Transport) StartMessage() { t.left = t.limit }

// SetLimit changes the limit from the next message on.
func (t *Transport) SetLimit(limit int64) { t.limit = limit }

func (t *Transport) tooLarge() error {
	return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, t.limit)
}

// allowance returns the count of the bytes that may be read next, once that is not 0.
func (t *Transport) allowance() (*int64, error) {
	count := &t.left
	if t.framed {
		count = &t.frame
	}
	for *count == 0 {
		if t.left == 0 {
			return nil, t.tooLarge()
		}
		header, err := t.in.Peek(frameHeader)
		if err != nil {
			return nil, err
		}
		size := int64(binary.BigEndian.Uint32(header))
		if t.frame, t.left = size, t.left-size; t.left < 0 {
			t.frame, t.left = min(size, callHeader), 0
		}
		if _, err := t.in.Discard(frameHeader); err != nil {
			return nil, err
		}
	}
	return count, nil
}

func (t *Transport) Read(p []byte) (int, error) {
	count, err := t.allowance()
	if err != nil {
		return 0, err
	}
	n, err := t.in.Read(p[:min(int64(len(p)), *count)])
	*count -= int64(n)
	return n, err
}

// Offer waits for input, and lends what has arrived to take, which returns how much of it is then read.
func (t *Transport) Offer(take func(arrived []byte) int) (taken bool, _ error) {
	count, err := t.allowance()
	if err != nil {
		return false, err
	}
	if _, err := t.in.Peek(1); err != nil {
		return false, err
	}
	arrived, err := t.in.Peek(int(min(int64(t.in.Buffered()), *count)))
	if err != nil {
		return false, err
	}
	n, err := t.in.Discard(take(arrived))
	*count -= int64(n)
	return n > 0, err
}

// ReadByte spares Thrift an allocation for each field.
func (t *Transport) ReadByte() (byte, error) {
	_, err := t.Read(t.one[:])
	return t.one[0], err
}

// RemainingBytes bounds what is left of the message being read.
func (t *Transport) RemainingBytes() uint64 { return uint64(t.left + t.frame) }

// buffers are shared, so that an idle connection holds none.
var buffers = sync.Pool{New: func() any { return new(make([]byte, frameHeader, 512)) }}

// keptBuffer is the largest buffer that is used again.
const keptBuffer = 16 << 20

// Out returns the message being written, to append to. It is good until Flush.
func (t *Transport) Out() *[]byte {
	if t.buffer == nil {
		t.buffer = buffers.Get().(*[]byte)
	}
	return t.buffer
}

func (t *Transport) Write(p []byte) (int, error) {
	out := t.Out()
	*out = append(*out, p...)
	return len(p), nil
}

// WriteByte never fails.
func (t *Transport) WriteByte(b byte) error {
	out := t.Out()
	*out = append(*out, b)
	return nil
}

// WriteString never fails.
func (t *Transport) WriteString(s string) (int, error) {
	out := t.Out()
	*out = append(*out, s...)
	return len(s), nil
}

// Flush sends what was written, in one piece.
func (t *Transport) Flush(context.Context) error {
	buffer := t.Out()
	message := (*buffer)[frameHeader:]
	if t.framed {
		binary.BigEndian.PutUint32(*buffer, uint32(len(message)))
		message = *buffer
	}
	_, err := t.out.Write(message)
	if t.buffer, *buffer = nil, (*buffer)[:frameHeader]; cap(*buffer) <= keptBuffer {
		buffers.Put(buffer)
	}
	return err
}

// Open has nothing to do: a transport is made from an open connection.
func (t *Transport) Open() error { return nil }

// IsOpen is always true; a lost connection shows in Read and Flush.
func (t *Transport) IsOpen() bool { return true }

// Close leaves the connection to its owner.
func (t *Transport) Close() error { return nil }
