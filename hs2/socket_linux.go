package hs2

import (
	"errors"
	"net"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"skep/session"
)

// mutedBytes is how much must arrive on a muted socket before the kernel wakes a thread for it.
const mutedBytes = 4096

// socketReader reads a socket. While requests follow replies closely, it may spin for them instead of sleeping.
type socketReader struct {
	net.Conn
	raw           syscall.RawConn // nil if it never spins
	expect        func(arrived func() bool)
	prompt, muted bool
}

// spinWith lets later reads spin. A deadline does not end that, so it does not suit net/http, which cancels a read for each request.
func (r *socketReader) spinWith(expect func(arrived func() bool)) {
	if socket, ok := r.Conn.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			r.raw, r.expect = raw, expect
		}
	}
}

func (r *socketReader) Read(p []byte) (n int, err error) {
	start := time.Now()
	if r.prompt {
		if n = r.spin(p); n > 0 {
			return n, nil
		}
	}
	if err := r.mute(false); err != nil {
		return 0, err
	}
	n, err = r.Conn.Read(p)
	r.prompt = r.raw != nil && time.Since(start) < session.PromptRequest
	return n, err
}

// spin leaves errors and the end of input for an ordinary read to find.
func (r *socketReader) spin(p []byte) (n int) {
	read := func(fd uintptr) {
		// A raw call, since it never blocks, and any other would wake the runtime's monitor.
		got, _, _ := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		n = int(got)
	}
	r.expect(func() bool { return r.mute(true) != nil || r.raw.Control(read) != nil || n >= 0 })
	return n
}

// mute keeps the runtime's poller asleep, which each request would wake for nothing. A read must not sleep meanwhile.
func (r *socketReader) mute(on bool) (err error) {
	if on == r.muted {
		return nil
	}
	least := 1
	if r.muted = on; on {
		least = mutedBytes
	}
	closed := r.raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, least) })
	return errors.Join(closed, err)
}
