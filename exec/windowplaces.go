package exec

import (
	"skep/exec/vector"
	"skep/sql/plan"
)

// change is how a row of a window differs from the one before it.
type change = byte

const (
	samePeers change = iota
	newPeers
	newPartition
)

// changeOf compares a key, of which size bytes tell the partition, with the one before it.
func changeOf(previous, key string, size int32) change {
	if int(size) > len(previous) || previous[:size] != key[:size] {
		return newPartition
	} else if previous != key {
		return newPeers
	}
	return samePeers
}

// markChanges fills and returns changes, for sorted rows.
func markChanges(changes []change, places []*vector.Vector) []change {
	sizes, previous := vector.Values[int32](places[0]), ""
	for row := range changes {
		key := places[1].Str(row)
		changes[row], previous = changeOf(previous, key, sizes[row]), key
	}
	changes[0] = newPartition
	return changes
}

// extents gives each row a run of rows.
type extents struct{ start, end []int32 }

// rowLists lends lists of a number for each row, which serve again for the next bucket.
type rowLists struct {
	lists [][]int32
	lent  int
}

// take returns n unspecified numbers, which are good until lent is set to 0.
func (l *rowLists) take(n int) []int32 {
	if l.lent == len(l.lists) {
		l.lists = append(l.lists, nil)
	}
	list := vector.Sized(l.lists[l.lent], n)
	l.lists[l.lent], l.lent = list, l.lent+1
	return list
}

// runsOf sets each row's extent to the rows around it that differ by less than least.
func (e *extents) runsOf(changes []change, least change) {
	n := len(changes)
	e.start, e.end = vector.Sized(e.start, n), vector.Sized(e.end, n)
	start, end := int32(0), int32(n)
	for row, c := range changes {
		if c >= least {
			start = int32(row)
		}
		e.start[row] = start
	}
	for row := n - 1; row >= 0; row-- {
		if e.end[row] = end; changes[row] >= least {
			end = int32(row)
		}
	}
}

// excerpt is some of a window's sorted rows. They are numbered from 0, so earlier rows are negative.
type excerpt struct {
	lo, hi            int    // the rows whose values are wanted
	partitions, peers [2]int // where those of its first row start, and those of its last end
	groupsBefore      int    // of peers, before its first row's in the same partition
	short             bool   // some wanted values depend on rows that are not there

	// running resets out to the wanted values of an aggregate over frames that begin with their partitions.
	running func(call *plan.Expr, frames extents, out *vector.Vector) error
}

// widen gives the rows at the ends their true partition and peers.
func (e *excerpt) widen(partitions, peers extents) {
	partitions.widen(e.partitions)
	peers.widen(e.peers)
}

func (e extents) widen(to [2]int) {
	n := len(e.start)
	for row := range e.end[0] {
		e.start[row] = int32(to[0])
	}
	for row := max(e.start[n-1], 0); int(row) < n; row++ {
		e.end[row] = int32(to[1])
	}
}

// doubt notes that a row's value depends on rows that are not there.
func (e *excerpt) doubt(row int) { e.short = e.short || row >= e.lo && row < e.hi }

// local returns the frames of the wanted rows if they lie within the excerpt. The other rows get their neighbours'.
func (e *excerpt) local(frames extents, lists *rowLists) extents {
	n := len(frames.start)
	kept := extents{lists.take(n), lists.take(n)}
	for row := range n {
		wanted := min(max(row, e.lo), e.hi-1)
		kept.start[row], kept.end[row] = 0, 0
		if start, end := frames.start[wanted], frames.end[wanted]; start >= 0 && int(end) <= n && start < end {
			kept.start[row], kept.end[row] = start, end
		} else if start < end {
			e.doubt(wanted)
		}
	}
	return kept
}
