package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The statuses of handshake messages.
const (
	StatusStart    = 1
	statusOK       = 2
	statusBad      = 3
	statusError    = 4
	statusComplete = 5
)

// MaxHandshake bounds a message from a client that has not logged in. A Kerberos ticket of Windows may have 48 KB.
const MaxHandshake = 64 << 10

func (t *Transport) send(status byte, payload []byte) error {
	_, err := t.out.Write(append(binary.BigEndian.AppendUint32([]byte{status}, uint32(len(payload))), payload...))
	return err
}

// Receive reads a message of the handshake: first the mechanism, then the client's responses.
func (t *Transport) Receive() ([]byte, error) {
	var header [5]byte
	if _, err := io.ReadFull(t.in, header[:]); err != nil {
		return nil, err
	}
	status, size := header[0], binary.BigEndian.Uint32(header[1:])
	if status < StatusStart || status > statusComplete {
		return nil, errors.New("the other end does not speak SASL")
	} else if size > MaxHandshake {
		return nil, ErrTooLarge
	}
	payload, err := io.ReadAll(io.LimitReader(t.in, int64(size)))
	switch {
	case err != nil:
		return nil, err
	case len(payload) < int(size):
		return nil, io.ErrUnexpectedEOF
	case status == statusBad || status == statusError:
		return nil, fmt.Errorf("the login was refused: %s", payload)
	}
	return payload, nil
}

// Challenge sends a challenge and returns the response.
func (t *Transport) Challenge(challenge []byte) ([]byte, error) {
	if err := t.send(statusOK, challenge); err != nil {
		return nil, err
	}
	return t.Receive()
}

// Conclude ends the server's side of the handshake, and tells the client why if it refuses.
func (t *Transport) Conclude(refusal error) error {
	if refusal != nil {
		_ = t.send(statusBad, []byte(refusal.Error())) // the client may be gone
		return refusal
	}
	return t.send(statusComplete, nil)
}

// Login is the client's side of the handshake, with the mechanism PLAIN.
func (t *Transport) Login(user, password string) error {
	if err := t.send(StatusStart, []byte("PLAIN")); err != nil {
		return err
	}
	if err := t.send(statusComplete, []byte("\x00"+user+"\x00"+password)); err != nil {
		return err
	}
	_, err := t.Receive()
	return err
}
