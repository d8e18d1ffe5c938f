package exec

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
)

func TestAnIdleWorkerTakesTheLaterHalf(t *testing.T) {
	d := &dealer{source: source{morsels: 1, parts: func(int) int { return 9 }}, hands: make([]hand, 3)}
	for worker, want := range []int{0, 5, 3} {
		if first, ok := d.deal(worker); !ok || first.part() != want {
			t.Fatalf("worker %d starts at part %d (%v), want %d", worker, first.part(), ok, want)
		}
	}
}

func TestEachPartIsDealtOnce(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		var want, got []position
		parts := make([]int, r.IntN(5))
		for morsel := range parts {
			parts[morsel] = 1 + r.IntN(60)
			for part := range parts[morsel] {
				want = append(want, positionOf(morsel, part))
			}
		}
		d := &dealer{source: source{morsels: len(parts), parts: func(m int) int { return parts[m] }}, hands: make([]hand, 1+r.IntN(6))}
		order, drawn := &turns{}, make([][]position, len(d.hands))
		var workers sync.WaitGroup
		for i := range d.hands {
			workers.Go(func() {
				for first, ok := d.deal(i); ok; first, ok = d.deal(i) {
					at := first
					for more := true; more; at, more = d.hands[i].draw() {
						drawn[i] = append(drawn[i], at)
						runtime.Gosched()
					}
					order.finish(first, at)
				}
			})
		}
		workers.Wait()
		got = slices.Concat(drawn...)
		if slices.Sort(got); !slices.Equal(got, want) || position(order.head.Load()) != positionOf(len(parts), 0) {
			t.Fatalf("seed %d: dealt %v of the parts %v, and the turn stands at %x", seed, got, parts, order.head.Load())
		}
	}
}
