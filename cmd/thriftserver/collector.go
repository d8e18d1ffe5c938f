package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// heapFloor is how much a small heap grows between collections. Go would collect every 4 MB.
	heapFloor = 64 << 20
	// heapGrowth is the percent that a large one grows beyond that. It is mostly buffers without pointers, which are
	// quick to collect, and memory that garbage uses for the first time costs a page fault.
	heapGrowth = 25
	// leastHeap is what Go takes a smaller heap for.
	leastHeap = 4 << 20
)

// paceCollector lets the heap grow by floor and heapGrowth, and runs again after each collection. A ballast would do
// the same, but Go sometimes clears one, which makes it resident.
func paceCollector(floor int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(heapGrowth + int(100*floor/max(int64(live[0].Value.Uint64()), leastHeap)))
	runtime.AddCleanup(new([64]byte), paceCollector, floor)
}
