package function

import (
	"skep/exec/vector"
	"skep/sql/plan"
)

// Partition is the ordered rows that a window function runs over: rows Lo to Hi-1 of Args.
// The slices have an entry for each of them, from 0, and hold row numbers of Args.
type Partition struct {
	Args                 []*vector.Vector
	Lo, Hi               int
	PeerStart, PeerEnd   []int32 // the rows that tie with it in the order; the end is exclusive
	FrameStart, FrameEnd []int32 // its frame; empty if the end is not after the start

	// A partition that does not fit in memory reaches beyond Lo and Hi, from Start to End, and so may peers and frames.
	Start, End   int
	GroupsBefore int           // of peers, before row Lo's
	Doubt        func(row int) // takes each row whose value depends on a row out there
}

// Window appends a window function's value for each row of a partition to out. It keeps no state.
type Window func(p *Partition, out *vector.Vector) error

// Kind implements plan.Implementation.
func (Window) Kind() plan.FunctionKind { return plan.WindowFunction }
