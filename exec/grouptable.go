package exec

import (
	"math/bits"

	"skep/exec/vector"
	"skep/sql/types"
)

// groupTable numbers distinct keys from 0, in the order in which it meets them. It holds no pointer for each key.
type groupTable struct {
	Options
	keys   *vector.Batch // by group
	hashes []uint64      // by group
	slots  []uint64      // open addressing: a hash's high half over its group plus one, or 0

	ascent    ascent
	codes     codeCache
	reach     reach
	unindexed bool // some groups were added without the slots

	// Scratch for one batch.
	streaks             streaks
	rowHashes           []uint64
	places              []uint32
	groups, cached      []int32
	missed              *vector.Batch
	touched             uint64
	fresh, retry, doubt []int32
	candidates          []int32
	unequal             []bool
}

const (
	tagMask  = 0xffffffff_00000000
	minSlots = 64
)

// cachedSlots is the size up to which a table stays in a core's cache.
func (o Options) cachedSlots() int { return 8 * o.BatchRows }

func newGroupTable(opts Options, keys []*types.Type) *groupTable {
	return &groupTable{Options: opts, keys: vector.NewBatch(keys), missed: vector.NewBatch(keys), slots: make([]uint64, minSlots)}
}

func (t *groupTable) len() int { return t.keys.N }

func (t *groupTable) bytes() int64 {
	return t.keys.Bytes() + 8*int64(cap(t.hashes)+cap(t.slots)) + t.codes.bytes()
}

func (t *groupTable) reset() {
	t.keys.Reset()
	t.hashes = t.hashes[:0]
	clear(t.slots)
	t.codes.stamps, t.codes.whole = nil, false
	t.ascent, t.reach, t.unindexed = ascent{}, reach{}, false
}

func (t *groupTable) recycle() {
	t.keys.Recycle()
	vector.Recycle(t.hashes)
	vector.Recycle(t.slots)
	t.codes.recycle()
	t.hashes, t.slots = nil, nil
}

func (t *groupTable) setSlots(n int) {
	vector.Recycle(t.slots)
	t.slots = vector.Zeros[uint64](n)
}

// find returns the group of each of n rows, adding the groups that are new. The result is good until the next call.
func (t *groupTable) find(keys []*vector.Vector, n int) []int32 {
	if len(keys) == 0 {
		t.keys.N, t.groups = 1, vector.Sized(t.groups, n)
		clear(t.groups)
		return t.groups
	}
	t.cached = vector.Sized(t.cached, n)
	if t.ascend(keys, t.cached) {
		return t.cached
	}
	switch located := t.codes.locate(t.Options, keys, n, t.keys); {
	case located && t.codes.whole:
		t.addUnindexed(keys, t.codes.assign(t.cached, t.len()))
	case located:
		if rows := t.codes.lookUp(t.cached); len(rows) > 0 {
			t.codes.remember(t.findRows(keys, rows), t.cached)
		}
	case t.streaks.find(keys, n):
		t.streaks.spread(t.findRows(keys, t.streaks.firsts), t.cached)
	default:
		t.rowHashes = t.hash(t.rowHashes, keys, n)
		return t.findHashed(keys, t.rowHashes)
	}
	return t.cached
}

func (t *groupTable) findRows(keys []*vector.Vector, rows []int32) []int32 {
	t.missed.Take(&vector.Batch{Cols: keys}, rows)
	t.rowHashes = t.hash(t.rowHashes, t.missed.Cols, len(rows))
	return t.findHashed(t.missed.Cols, t.rowHashes)
}

// findHashed is find for rows whose hashes are known. It must not pass by an array that is whole.
func (t *groupTable) findHashed(keys []*vector.Vector, hashes []uint64) []int32 {
	t.groups, t.ascent.over = vector.Sized(t.groups, len(hashes)), true
	t.insert(keys, hashes)
	return t.groups
}

// insert sets t.groups. Each round walks the slots by hash alone, then compares keys a column
// at a time; the rare row whose hash misled it goes round again from the next slot.
func (t *groupTable) insert(keys []*vector.Vector, hashes []uint64) {
	rows := vector.Identity(len(hashes))
	t.reserve(keys, len(rows))
	t.places = vector.Sized(t.places, len(hashes))
	for row, hash := range hashes {
		t.places[row] = uint32(hash)
	}
	if len(t.slots) > t.cachedSlots() {
		// These loads do not wait for each other, as those of the search would.
		for _, at := range t.places {
			t.touched |= t.slots[at&uint32(len(t.slots)-1)]
		}
	}
	for len(rows) > 0 {
		t.claim(hashes, rows)
		t.appendKeys(keys, t.fresh)
		t.unequal = vector.Sized(t.unequal, len(t.doubt))
		clear(t.unequal)
		collided := false
		for k, key := range keys {
			collided = vector.MarkUnequal(t.unequal, key, t.doubt, t.keys.Cols[k], t.candidates) || collided
		}
		if !collided {
			return
		}
		t.retry = vector.Where(t.retry, t.unequal, true)
		rows = vector.Compose(t.retry, t.doubt, t.retry)
	}
}

func (t *groupTable) appendKeys(keys []*vector.Vector, rows []int32) {
	for k, key := range t.keys.Cols {
		key.ReserveFor(keys[k], rows)
	}
	t.keys.AppendRows(&vector.Batch{Cols: keys}, rows)
}

// addUnindexed makes a group of each of the rows.
func (t *groupTable) addUnindexed(keys []*vector.Vector, rows []int32) {
	if len(rows) == 0 {
		return
	}
	known := t.len()
	t.appendKeys(keys, rows)
	t.hashes = vector.Regrown(t.hashes, t.len())
	t.hashRun(t.hashes[known:], t.keys.Cols, known)
	t.unindexed = true
}

// claim finds each row a slot with its hash's tag, or takes an empty one for a new group.
func (t *groupTable) claim(hashes []uint64, rows []int32) {
	t.fresh, t.hashes = t.fresh[:0], vector.WithRoom(t.hashes, len(rows))
	doubt, candidates := vector.Sized(t.doubt, len(rows)), vector.Sized(t.candidates, len(rows))
	slots, places, groups, mask, n := t.slots, t.places, t.groups, uint32(len(t.slots)-1), 0
	for _, row := range rows {
		hash, at := hashes[row], places[row]&mask
		slot := slots[at]
		for slot != 0 && (slot^hash)&tagMask != 0 {
			at = (at + 1) & mask
			slot = slots[at]
		}
		if slot == 0 {
			groups[row] = int32(len(t.hashes))
			t.hashes, t.fresh = append(t.hashes, hash), append(t.fresh, row)
			slots[at] = hash&tagMask | uint64(len(t.hashes))
			continue
		}
		groups[row], places[row] = int32(slot)-1, at+1
		doubt[n], candidates[n] = row, int32(slot)-1
		n++
	}
	t.doubt, t.candidates = doubt[:n], candidates[:n]
}

// reserve puts into the slots the groups that n rows could have, and keeps them at most half full should all be new.
func (t *groupTable) reserve(keys []*vector.Vector, n int) {
	if n == 0 || !t.unindexed && 2*(t.len()-t.reach.absent+n) <= len(t.slots) && t.reach.covers(keys, n) {
		return
	}
	t.unindexed = false
	if size := slotsFor(t.len() + n); size <= t.cachedSlots() && t.reach.blocks == nil || !t.narrow(keys, n) {
		t.setSlots(size)
		t.index(0, t.len())
	}
}

func slotsFor(groups int) int { return max(minSlots, 1<<bits.Len(uint(2*groups-1))) }

// index puts the groups lo to hi-1 into the slots.
func (t *groupTable) index(lo, hi int) {
	mask := uint64(len(t.slots) - 1)
	for i, hash := range t.hashes[lo:hi] {
		at := hash & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = hash&tagMask | uint64(lo+i+1)
	}
}
