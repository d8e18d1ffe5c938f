package pool

import (
	"os"
	"runtime/pprof"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// CalmMonitor keeps the runtime's monitor thread from taking a busy core, for the life of the process. After each pause
// the monitor wakes 50 times in 5 ms, which costs the thread that it displaces a fifth of that time. As a batch thread it
// waits its turn. Each call may fail, which only loses that time.
func CalmMonitor() {
	if attr, err := unix.SchedGetAttr(0, 0); err != nil || attr.Policy != unix.SCHED_NORMAL {
		return
	}
	// Threads that the monitor starts inherit its policy, and would be slow to answer the network.
	for seen, ticks := 0, time.Tick(time.Second); ; <-ticks {
		if made := pprof.Lookup("threadcreate").Count(); made != seen {
			seen = made
			setPolicies()
		}
	}
}

func setPolicies() {
	dir, err := os.Open("/proc/self/task")
	if err != nil {
		return
	}
	defer func() { _ = dir.Close() }()
	threads, _ := dir.Readdirnames(0)
	for i, name := range threads {
		thread, _ := strconv.Atoi(name)
		attr, err := unix.SchedGetAttr(thread, 0)
		if err != nil || attr.Policy != unix.SCHED_NORMAL && attr.Policy != unix.SCHED_BATCH {
			continue
		}
		// Threads are listed as they were made, and the runtime makes the monitor first.
		if attr.Policy = unix.SCHED_NORMAL; i == 1 {
			attr.Policy = unix.SCHED_BATCH
		}
		_ = unix.SchedSetAttr(thread, attr, 0)
	}
}
