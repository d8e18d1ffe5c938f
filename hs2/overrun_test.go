package hs2

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongSpanIsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 10 * time.Second
		var calls atomic.Int32
		o := &overrun{limit: limit, late: func() { calls.Add(1) }}
		pass := func(d time.Duration, want int32) {
			t.Helper()
			time.Sleep(d)
			if synctest.Wait(); calls.Load() != want {
				t.Fatalf("%d spans were late, want %d", calls.Load(), want)
			}
		}
		for range 5 {
			short := o.begin()
			if pass(limit-1, 0); o.end(short) {
				t.Fatal("a short span was late")
			}
		}
		long := o.begin()
		pass(limit-1, 0)
		pass(1, 1)
		pass(3*limit, 1)
		next := o.begin()
		if !o.end(long) || o.end(next) {
			t.Error("a late span was taken for the one after it")
		}
		pass(3*limit, 1)
	})
}
