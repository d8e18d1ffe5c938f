package pool

import (
	"testing"
	"time"
)

func TestARequestIsExpectedBrieflyAndOnlyOnASpareCore(t *testing.T) {
	const step = 10 * time.Microsecond
	s := New(1, Fair, plenty(), nil)
	var now time.Duration
	s.alertness, s.now, s.giveWay = alertness, func() time.Duration { return now }, func() { now += step }
	looksUntil := func(arrival int) (looks int) {
		s.Expect(func() bool {
			looks++
			return looks == arrival
		})
		return looks
	}
	expect := func(when string, looks, want int) {
		t.Helper()
		if looks != want {
			t.Errorf("%s: %d looks, want %d", when, looks, want)
		}
	}
	expect("a request comes", looksUntil(3), 3)
	expect("none comes", looksUntil(0), int(PromptRequest/step))
	s.Expect(func() bool {
		expect("another connection spins", looksUntil(1), 0)
		return true
	})
	s.watch(func() bool {
		expect("a query's helper spins", looksUntil(1), 0)
		return true
	})
	job := s.Start(Claim{})
	defer job.Close()
	if err := job.Run(t.Context(), func(*Task) error {
		expect("the worker is busy", looksUntil(1), 0)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}
