package pool

import _ "unsafe" // for linkname

// renewTurn starts a new turn for this goroutine, on the same thread. The runtime interrupts one whose turn has lasted
// 10 ms, and that wakes a third thread, which displaces a worker. runtime.Gosched wakes it too. The runtime keeps this
// function for outside callers (go.dev/issue/67401).
//
//go:linkname renewTurn runtime.goyield
func renewTurn()
