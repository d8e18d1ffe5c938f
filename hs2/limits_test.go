package hs2

import (
	"context"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
	"skep/hs2/client"
	"skep/session"
)

var ana = client.Options{User: "ana", Password: "x"}

// eventually leaves it to the test's timeout to give up.
func eventually(done func() bool) {
	for !done() {
		time.Sleep(2 * time.Millisecond)
	}
}

// idle reports whether no statement is at work or holds anything.
func idle(s *Server) bool {
	working := func(q session.Query) bool { return q.State == session.Running || q.State == session.Streaming }
	return len(s.Engine.Operations()) == 0 && s.Engine.Load().Memory == 0 && !slices.ContainsFunc(s.Engine.View(session.Client{}).Queries(), working)
}

func TestLeavingEndsTheWork(t *testing.T) {
	for _, kind := range transports {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s, address := serve(t)
			p, err := dialOver(t, kind, address, ana)
			must(t, err)
			if kind != "http" {
				_, err := p.execute(t.Context(), "SELECT id FROM range(1000000000000000)", false)
				must(t, err)
			}
			ctx, leave := context.WithCancel(t.Context())
			before := len(s.Engine.Operations())
			go func() {
				eventually(func() bool { return len(s.Engine.Operations()) > before })
				leave()
				p.drop()
			}()
			if _, err := p.execute(ctx, endless, false); err == nil {
				t.Fatal("the endless query ended")
			}
			eventually(func() bool { return idle(s) && (kind == "http" || len(s.Engine.Sessions()) == 0) })
		})
	}
}

func TestIdleOperationsAndSessionsExpire(t *testing.T) {
	s, address := serve(t, conf.IdleOperation+"=50ms")
	c := connect(t, address, nil)
	running, err := c.Start(t.Context(), endless)
	must(t, err)
	stalled, err := c.Start(t.Context(), "SELECT id FROM range(1000000000000000)")
	must(t, err)
	eventually(func() bool { return len(s.Engine.Operations()) == 1 })
	expect(t, show(t, stalled), " Invalid OperationHandle...")
	must(t, running.Close(t.Context()))

	s, address = serve(t, conf.IdleOperation+"=-50ms", conf.IdleSession+"=300ms")
	c = connect(t, address, nil)
	_, err = c.Start(t.Context(), endless)
	must(t, err)
	eventually(func() bool { return idle(s) && len(s.Engine.Sessions()) == 0 })
	if _, err := c.Start(t.Context(), "SELECT 1"); err == nil {
		t.Error("an expired session still works")
	}
}

func TestLimitsOnConnectionsAndSessions(t *testing.T) {
	s, address := serve(t, conf.MaxConnections+"=2", conf.MaxUserConnections+"=1", conf.MaxUserSessions+"=2")
	settle := func(n int64) {
		eventually(func() bool { return s.connections.add(counted{}, 0, n) })
	}
	first, err := dialOver(t, "sasl", address, ana)
	must(t, err)
	must(t, first.open(t, ana))
	contains(t, first.open(t, ana).Error(), conf.MaxUserSessions)
	second, err := dialOver(t, "nosasl", address, ana)
	contains(t, err.Error(), conf.MaxUserConnections)
	must(t, second.open(t, client.Options{User: "bo"}))
	contains(t, whoIs(t, "sasl", address, client.Options{User: "cy", Password: "x"}), "all that "+conf.MaxConnections+" allows")
	first.drop()
	settle(1)
	expect(t, whoIs(t, "sasl", address, ana), "ana")
}

func TestASilentClientIsDropped(t *testing.T) {
	_, address := serve(t, conf.LoginTimeout+"=20ms")
	for _, start := range []string{"", "\x01\x00\x00", "POST /cli", "\x80\x01"} {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		_, _ = io.WriteString(conn, start)
		_, _ = io.Copy(io.Discard, conn) // returns only if the server hangs up
		must(t, conn.Close())
	}
}

func TestAMessagePastTheLimitIsRefused(t *testing.T) {
	_, address := serve(t, conf.MaxMessage+"=100k")
	for _, kind := range transports[:2] {
		p, err := dialOver(t, kind, address, ana)
		must(t, err)
		_, err = p.execute(t.Context(), "SELECT 1"+strings.Repeat(" ", 99<<10), false)
		must(t, err)
		if _, err = p.execute(t.Context(), "SELECT 1"+strings.Repeat(" ", 200<<10), false); err == nil || !strings.Contains(err.Error(), "size") && !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s gave %v", kind, err)
		}
	}
}

func memoryInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func TestIdleSessionsAreSmallAndLeaveNothing(t *testing.T) {
	const sessions, allowance = 200, 100 << 10 // for both ends
	s, address := serve(t)
	before, goroutines := memoryInUse(), runtime.NumGoroutine()
	var conns []*client.Conn
	for range sessions {
		conns = append(conns, connect(t, address, nil))
		ask(t, conns[len(conns)-1], "SELECT repeat('x', 200000)")
	}
	if each := (memoryInUse() - before) / sessions; each > allowance {
		t.Errorf("an idle session holds %d bytes", each)
	}
	for _, c := range conns {
		must(t, c.Close())
	}
	eventually(func() bool { return len(s.Engine.Sessions()) == 0 && runtime.NumGoroutine() <= goroutines+2 })
}

func TestProgressOfALongStatement(t *testing.T) {
	_, address := serve(t)
	c := connect(t, address, nil)
	r, err := c.Start(t.Context(), endless)
	must(t, err)
	bar := func() *hiveserver.TProgressUpdateResp {
		resp, err := c.Service.GetOperationStatus(t.Context(), &hiveserver.TGetOperationStatusReq{OperationHandle: r.Handle, GetProgressUpdate: new(true)})
		must(t, err)
		return resp.ProgressUpdateResponse
	}
	eventually(func() bool { return bar() != nil })
	_, err = c.Service.CancelOperation(t.Context(), &hiveserver.TCancelOperationReq{OperationHandle: r.Handle})
	must(t, err)
	if last := bar(); last == nil || last.Status != hiveserver.TJobExecutionStatus_COMPLETE || len(last.Rows[0]) != len(last.HeaderNames) || bar() != nil {
		t.Errorf("the last bar is %v, or came twice", last)
	}
}

func BenchmarkStatusCall(b *testing.B) {
	_, address := serve(b)
	c := connect(b, address, nil)
	r, err := c.Start(b.Context(), "SELECT 1")
	must(b, err)
	for b.Loop() {
		must(b, r.Wait(b.Context()))
	}
}
