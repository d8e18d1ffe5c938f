//go:build !linux

package pool

func currentCore() uint32 { return 0 }

func yieldCore() {}

func leaveCore(uint32) {}

// CalmMonitor has work only on Linux.
func CalmMonitor() {}
