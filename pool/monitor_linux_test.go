package pool

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAThreadLosesAnInheritedBatchPolicy(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	attr, err := unix.SchedGetAttr(0, 0)
	if err == nil {
		attr.Policy = unix.SCHED_BATCH
		err = unix.SchedSetAttr(0, attr, 0)
	}
	if err != nil {
		t.Skip("policies cannot be set here:", err)
	}
	setPolicies()
	if after, err := unix.SchedGetAttr(0, 0); err != nil || after.Policy != unix.SCHED_NORMAL || after.Nice != attr.Nice {
		t.Errorf("the thread has %+v, want the normal policy and its nice value %d (%v)", after, attr.Nice, err)
	}
}
