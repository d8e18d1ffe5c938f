package hs2

import (
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/conf"
)

// relieveAfter is how long a statement may keep its connection's next call waiting.
const relieveAfter = 5 * time.Millisecond

// callLoop answers the calls of a binary connection. It runs an asynchronous statement itself, once the reply is sent,
// since to wake a thread takes as long as a short statement. If the statement lasts, a new goroutine goes on with the calls.
type callLoop struct {
	server     *Server
	connection *connection
	caller     *caller
	protocol   thrift.TProtocol
	started    func() // the work of the statement that the last call started, or nil
	statements overrun
	lasted     atomic.Bool // the last statement was long, so the next starts on a goroutine of its own
}

func (s *Server) serveCalls(c *connection, caller *caller) {
	l := &callLoop{server: s, connection: c, caller: caller, protocol: caller.newProtocol()}
	l.statements.limit, l.statements.late = relieveAfter, l.serve
	caller.watch, caller.launch = c.watcher(), func(work func()) { l.started = work }
	c.socket.spinWith(s.Engine.Expect)
	if s.Settings.Bool(conf.CloseOnDisconnect) {
		caller.opened = map[handle]bool{}
	}
	l.serve()
}

// serve returns once it has ended the connection, or another goroutine has taken it over.
func (l *callLoop) serve() {
	for {
		err := l.server.guard(l.answer)
		work := l.started
		switch l.started = nil; {
		case work == nil:
		case err != nil || l.lasted.Load():
			go l.run(work)
		default:
			span := l.statements.begin()
			if l.run(work); l.statements.end(span) {
				return
			}
		}
		if err != nil {
			l.caller.closeSessions()
			l.server.end(l.connection, err)
			return
		}
	}
}

func (l *callLoop) run(work func()) {
	start := time.Now()
	work()
	l.lasted.Store(time.Since(start) > relieveAfter)
}

func (l *callLoop) answer() error {
	l.caller.transport.StartMessage()
	return l.caller.process(l.connection.ctx, l.protocol)
}
