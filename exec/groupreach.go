package exec

import (
	"math"

	"skep/exec/vector"
)

// Where rows come in the order of an integer key, more or less, a batch can meet only the groups whose value of it lies
// in the batch's own range. The others are left out of the slots, which then stay in the cache and never grow.

// reach says which of a table's groups are in its slots.
type reach struct {
	key    int        // which decides, if there are blocks
	blocks []groupRun // of the groups that were there when the slots were last filled; nil while all are in the slots
	lo, hi int64      // the blocks that were left out have no value in this range
	absent int        // their groups
	effort int        // spent on filling slots, in groups
}

// blocksInBatch sets the size of the blocks of groups that are left out, or kept, together.
const blocksInBatch = 4

// covers reports whether the slots hold every group that n rows of keys could have.
func (r *reach) covers(keys []*vector.Vector, n int) bool {
	if r.blocks == nil {
		return true
	}
	rows := groupRun{hi: n}
	rows.measure(keys[r.key])
	return r.lo <= rows.min && rows.max <= r.hi
}

// narrow fills the slots with just the groups that these rows could have. It reports false if no key sets most groups
// apart, or if it has had to start over too often.
func (t *groupTable) narrow(keys []*vector.Vector, n int) bool {
	r := &t.reach
	if r.effort > 2*t.len() {
		r.blocks, r.absent = nil, 0
		return false
	} else if r.blocks != nil {
		return t.narrowBy(keys, n)
	}
	for r.key = range keys {
		if keys[r.key].Type.IsCounted() && t.narrowBy(keys, n) {
			return true
		}
	}
	return false
}

func (t *groupTable) narrowBy(keys []*vector.Vector, n int) bool {
	r, rows := &t.reach, groupRun{hi: n}
	rows.measure(keys[r.key])
	measured := 0
	if len(r.blocks) > 0 {
		measured = r.blocks[len(r.blocks)-1].hi
	}
	for size := ceilDiv(t.BatchRows, blocksInBatch); measured < t.len(); measured += size {
		block := groupRun{lo: measured, hi: min(measured+size, t.len())}
		t.measure(&block, r.key)
		r.blocks = append(r.blocks, block)
	}
	var near []groupRun
	r.lo, r.hi, r.absent = math.MinInt64, math.MaxInt64, t.len()
	for _, block := range r.blocks {
		switch {
		case block.shared || block.min <= rows.max && rows.min <= block.max:
			near, r.absent = append(near, block), r.absent-(block.hi-block.lo)
		case block.max < rows.min:
			r.lo = max(r.lo, block.max+1)
		default:
			r.hi = min(r.hi, block.min-1)
		}
	}
	if r.absent <= t.len()/2 {
		r.blocks, r.absent = nil, 0
		return false
	}
	// There is room for as many groups again as this took, so that it does not recur too soon.
	work := t.len() - r.absent + len(r.blocks)
	r.effort += work + len(t.slots)/64
	t.setSlots(slotsFor(max(2*work+n, t.cachedSlots()/2)))
	for _, block := range near {
		t.index(block.lo, block.hi)
	}
	return true
}
