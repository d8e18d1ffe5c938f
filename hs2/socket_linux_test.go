package hs2

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"
)

func TestASpinningReaderMissesNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	defer client.Close()
	conn, err := listener.Accept()
	must(t, err)
	defer conn.Close()
	must(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))

	send := func(text string) {
		if _, err := io.WriteString(client, text); err != nil {
			t.Error(err)
		}
	}
	untilArrival := func(arrived func() bool) {
		for !arrived() {
		}
	}
	r := &socketReader{Conn: conn}
	for _, c := range []struct {
		want   string
		err    error
		expect func(arrived func() bool)
	}{
		{"while it spins", nil, func(arrived func() bool) { send("while it spins"); untilArrival(arrived) }},
		{"as it gives up", nil, func(arrived func() bool) { arrived(); send("as it gives up") }},
		{"once it sleeps", nil, func(arrived func() bool) {
			arrived()
			time.AfterFunc(20*time.Millisecond, func() { send("once it sleeps") })
		}},
		{"", io.EOF, func(arrived func() bool) { must(t, client.Close()); untilArrival(arrived) }},
	} {
		r.spinWith(c.expect)
		r.prompt = true
		buf := make([]byte, 64)
		if n, err := r.Read(buf); string(buf[:n]) != c.want || !errors.Is(err, c.err) {
			t.Fatalf("read %q and %v, want %q and %v", buf[:n], err, c.want, c.err)
		}
	}
}
