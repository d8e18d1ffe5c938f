package cluster

import "syscall"

// childAttributes keep Ctrl-C from the server while statements drain, and end it even if this process is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
