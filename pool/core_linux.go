package pool

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Linux often queues a thread that it wakes behind the one that woke it, and leaves another core idle until its next
// tick, up to 4 ms later. So the waker lets it run, and it moves itself. Each call may fail, which only loses that time.

func currentCore() (core uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	return core
}

// yieldCore lets the threads run that wait for this one's core.
func yieldCore() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// leaveCore moves this thread to another core, if it is on the given one. It is free to come back.
func leaveCore(core uint32) {
	var allowed unix.CPUSet
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if currentCore() != core || unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	others := allowed
	if others.Clear(int(core)); unix.SchedSetaffinity(0, &others) == nil {
		_ = unix.SchedSetaffinity(0, &allowed)
	}
}
