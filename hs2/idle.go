package hs2

import (
	"context"
	"sync/atomic"
	"time"

	"skep/conf"
)

// lastUse is when a call last named something.
type lastUse struct{ at atomic.Int64 }

var epoch = time.Now()

func (u *lastUse) touch()              { u.at.Store(int64(time.Since(epoch))) }
func (u *lastUse) idle() time.Duration { return time.Since(epoch) - time.Duration(u.at.Load()) }

// hold keeps the operation and its session from expiring during a long call.
func (op *openOperation) hold() (release func()) {
	op.calls.Add(1)
	return func() {
		op.touch()
		op.session.touch()
		op.calls.Add(-1)
	}
}

// expire closes idle sessions and operations until ctx ends.
func (s *service) expire(ctx context.Context) {
	sessionLimit, operationLimit := s.Settings.Duration(conf.IdleSession), s.Settings.Duration(conf.IdleOperation)
	period := time.Minute
	for _, limit := range []time.Duration{sessionLimit, operationLimit.Abs()} {
		if limit > 0 {
			period = max(time.Millisecond, min(period, limit/4))
		}
	}
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		sessions, operations := s.expired(sessionLimit, operationLimit)
		for _, op := range operations {
			s.closeOperation(op)
		}
		for _, h := range sessions {
			s.closeSession(h)
		}
	}
}

// expired spares a running statement and its session, as Hive does, unless the limit on operations is negative.
// A query that waits for its client to fetch does not count as running.
func (s *service) expired(sessionLimit, operationLimit time.Duration) (sessions []handle, operations []*openOperation) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for h, open := range s.sessions {
		busy := false
		for _, op := range open.operations {
			awaited, running := op.calls.Load() > 0, op.running()
			if running && operationLimit > 0 {
				op.touch() // its result is idle only from its end
			}
			if !awaited && operationLimit != 0 && op.idle() > operationLimit.Abs() {
				operations = append(operations, op)
			}
			busy = busy || awaited || running
		}
		if busy {
			open.touch()
		} else if sessionLimit > 0 && open.idle() > sessionLimit {
			sessions = append(sessions, h)
		}
	}
	return sessions, operations
}

func (op *openOperation) running() bool {
	select {
	case <-op.Settled():
		return false
	default:
		return true
	}
}
