// Package sasl is Thrift's SASL transport with the PLAIN mechanism, for both ends.
package sasl

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
)

// The statuses of handshake messages.
const (
	statusStart    = 1
	statusOK       = 2
	statusBad      = 3
	statusComplete = 5
)

const (
	maxHandshake = 64 << 10
	frameHeader  = 4
	// keptBuffer is the largest write buffer that an idle connection keeps.
	keptBuffer = 4 << 20
)

// ErrTooLarge says that a message is past the transport's limit.
var ErrTooLarge = errors.New("the message is too large")

// Transport carries Thrift messages in frames. A message that it reads may span frames.
type Transport struct {
	conn  net.Conn
	in    *bufio.Reader
	limit int64
	frame int64 // bytes left in the frame being read
	left  int64 // bytes that the message being read may still have

	// Out is the frame being written, with room for its header. Append to it, or call Write.
	Out []byte
}

// New returns a transport that reads messages of up to limit bytes. Start it with Accept or Login.
func New(conn net.Conn, limit int64) *Transport {
	return &Transport{conn: conn, in: bufio.NewReader(conn), limit: limit, left: limit, Out: make([]byte, frameHeader, 512)}
}

func (t *Transport) send(status byte, payload string) error {
	message := binary.BigEndian.AppendUint32([]byte{status}, uint32(len(payload)))
	_, err := t.conn.Write(append(message, payload...))
	return err
}

func (t *Transport) receive() (status byte, payload string, err error) {
	if status, err = t.in.ReadByte(); err != nil {
		return 0, "", err
	}
	if status < statusStart || status > statusComplete {
		return 0, "", errors.New("the other end does not speak SASL; use the binary transport without TLS, and not auth=noSasl")
	}
	var size uint32
	if err := binary.Read(t.in, binary.BigEndian, &size); err != nil {
		return 0, "", err
	}
	if size > maxHandshake {
		return 0, "", ErrTooLarge
	}
	data := make([]byte, size)
	_, err = io.ReadFull(t.in, data)
	return status, string(data), err
}

// Accept is the server's side of the handshake. Any password passes. It tells the client why it refuses.
func (t *Transport) Accept() (user string, err error) {
	if user, err = t.readLogin(); err != nil {
		_ = t.send(statusBad, err.Error()) // the client may be gone
		return "", err
	}
	return user, t.send(statusComplete, "")
}

// The two refusals are worded as Hive words them, since clients match on that.
type refusal string

func (r refusal) Error() string { return string(r) }

func (t *Transport) readLogin() (string, error) {
	status, mechanism, err := t.receive()
	if err != nil {
		return "", err
	}
	if status != statusStart || mechanism != "PLAIN" {
		return "", refusal(fmt.Sprintf("Unsupported mechanism type %.40s", mechanism))
	}
	status, login, err := t.receive()
	if err != nil {
		return "", err
	}
	parts := strings.Split(login, "\x00")
	if status != statusOK && status != statusComplete || len(parts) != 3 || parts[1] == "" || parts[2] == "" {
		return "", refusal("Error validating the login")
	}
	return parts[1], nil
}

// Login is the client's side of the handshake.
func (t *Transport) Login(user, password string) error {
	if err := errors.Join(t.send(statusStart, "PLAIN"), t.send(statusComplete, "\x00"+user+"\x00"+password)); err != nil {
		return err
	}
	status, reason, err := t.receive()
	if err == nil && status != statusComplete {
		return fmt.Errorf("the server refused the login: %s", reason)
	}
	return err
}

// StartMessage renews the limit, before a message is read.
func (t *Transport) StartMessage() { t.left = t.limit }

// AwaitInput returns when there is something to read, or never will be.
func (t *Transport) AwaitInput() error {
	_, err := t.in.Peek(1)
	return err
}

func (t *Transport) Read(p []byte) (int, error) {
	for t.frame == 0 {
		header, err := t.in.Peek(frameHeader)
		if err != nil {
			return 0, err
		}
		if t.frame = int64(binary.BigEndian.Uint32(header)); t.frame > t.left {
			return 0, fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, t.limit>>20)
		}
		t.left -= t.frame
		if _, err := t.in.Discard(frameHeader); err != nil {
			return 0, err
		}
	}
	n, err := t.in.Read(p[:min(int64(len(p)), t.frame)])
	t.frame -= int64(n)
	return n, err
}

// RemainingBytes bounds what is left of the message being read.
func (t *Transport) RemainingBytes() uint64 { return uint64(max(0, t.left+t.frame)) }

func (t *Transport) Write(p []byte) (int, error) {
	t.Out = append(t.Out, p...)
	return len(p), nil
}

// Flush sends what was written as one frame.
func (t *Transport) Flush(context.Context) error {
	binary.BigEndian.PutUint32(t.Out, uint32(len(t.Out)-frameHeader))
	_, err := t.conn.Write(t.Out)
	if t.Out = t.Out[:frameHeader]; cap(t.Out) > keptBuffer {
		t.Out = bytes.Clone(t.Out)
	}
	return err
}

// Open has nothing to do: a transport is made from an open connection.
func (t *Transport) Open() error { return nil }

// IsOpen is always true; a lost connection shows in Read and Flush.
func (t *Transport) IsOpen() bool { return true }

// Close closes the connection.
func (t *Transport) Close() error { return t.conn.Close() }
