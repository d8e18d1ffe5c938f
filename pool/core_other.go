//go:build !linux

package pool

func currentCore() uint32 { return 0 }

func yieldCore() {}

func leaveCore(uint32) {}

// CalmMonitor does nothing but on Linux.
func CalmMonitor() {}
