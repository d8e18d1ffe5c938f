package exec

import (
	"math/bits"
	"sync/atomic"

	"skep/exec/vector"
	"skep/pool"
)

// joinTable chains the rows of a join's build side by key. Rows are stored plus one, so that 0 ends a chain.
//
// With one integer-like key whose values are not too sparse, a key's slot is its rank in the bitmap of
// keys, which is exact and small. So it is with several, if one such leaves few rows to check by the others:
// ids lie near each other, where hashes scatter. Otherwise the slot comes from a hash, and candidates must be checked.
//
// Tables are mostly stored in the order of their ids. If no id comes twice, its rank is its row, and there are no chains.
type joinTable struct {
	keys   []*vector.Vector
	heads  []int32 // by slot; nil, as next is, if ranks are rows
	next   []int32
	chains int

	dense  *keySet
	lead   int // the key of which dense is the set
	ranks  []int32
	unique bool // of a dense table: no chain is longer than one
	full   bool // its set has every value of its range
	sorted bool // each chain's rows follow each other

	hashes []uint64
}

// joinRowBytes is the most that a table takes for each row.
const joinRowBytes = 28

// newJoinTable indexes the rows, of n, that are not left out. sets are the keys', and may be nil.
func (x *executor) newJoinTable(account *pool.Account, keys []*vector.Vector, n int, leftOut vector.Bitmap, sets []*keySet) (*joinTable, error) {
	if err := account.Add(int64(n) * joinRowBytes); err != nil {
		return nil, err
	}
	if lead := x.leadingKey(sets, n); lead >= 0 {
		t := &joinTable{keys: keys, dense: sets[lead], lead: lead}
		err := x.fill(t, n, leftOut)
		if err != nil || t.exact() {
			return t, err
		}
		if short, err := x.chainsAreShort(t); short || err != nil {
			return t, err
		}
		t.recycle()
	}
	t := &joinTable{keys: keys}
	return t, x.fill(t, n, leftOut)
}

// exact reports whether every candidate has the keys that are looked for.
func (t *joinTable) exact() bool { return t.dense != nil && len(t.keys) == 1 }

// The rows for each value of a leading key, on average and at most.
const usualLedRows, mostLedRows = 5, 32

// leadingKey returns the key by whose rank to find n rows, or -1.
func (o Options) leadingKey(sets []*keySet, n int) int {
	lead, most := -1, n/usualLedRows
	for k, set := range sets {
		if set == nil || set.bits == nil || o.CollideHashes {
			continue
		}
		if len(sets) == 1 {
			return k
		}
		if values := set.len(); values > most {
			lead, most = k, values
		}
	}
	return lead
}

func (x *executor) chainsAreShort(t *joinTable) (bool, error) {
	if t.unique {
		return true, nil
	}
	var long atomic.Bool
	err := x.eachRun(len(t.heads), func(lo, hi int) {
		for _, at := range t.heads[lo:hi] {
			for rows := 0; at != 0; at, rows = t.next[at-1], rows+1 {
				if rows == mostLedRows {
					long.Store(true)
					return
				}
			}
		}
	})
	return !long.Load(), err
}

func (x *executor) fill(t *joinTable, n int, leftOut vector.Bitmap) (err error) {
	keys := t.keys
	if dense := t.dense; dense != nil {
		t.ranks = dense.ranks()
		slots := int(t.ranks[len(t.ranks)-1])
		t.full, t.sorted = uint64(slots) == dense.width()+1, dense.sorted && len(leftOut) == 0
		if t.sorted {
			return x.fillSorted(t, n, slots)
		}
		t.heads, t.next = vector.Zeros[int32](slots), vector.Lease[int32](n)
		err = x.eachRunOfWords(keys[t.lead], func(lo int, words []int64) {
			set, ranks, slots := dense.bits, t.ranks, t.next[lo:][:len(words)]
			for i, word := range words {
				if !leftOut.Has(lo + i) {
					slots[i] = int32(rankIn(set, ranks, uint64(word-dense.min)))
				}
			}
		})
	} else {
		t.heads, t.next, t.hashes = vector.Zeros[int32](2<<bits.Len(uint(n))), vector.Lease[int32](n), vector.Lease[uint64](n)
		err = x.eachRun(n, func(lo, hi int) {
			x.hashRun(t.hashes[lo:hi:hi], keys, lo)
			for i, hash := range t.hashes[lo:hi] {
				t.next[lo+i] = int32(hash & uint64(len(t.heads)-1))
			}
		})
	}
	if err != nil {
		return err
	}
	return x.link(t, leftOut)
}

// fillSorted chains rows that lie in the order of their slots. Each run of them writes its own part of the table.
func (x *executor) fillSorted(t *joinTable, n, slots int) error {
	if t.chains, t.unique = slots, slots == n; t.unique {
		return nil
	}
	key, ends := t.keys[t.lead], n-1
	t.heads, t.next = vector.Lease[int32](slots), vector.Lease[int32](n)
	return x.eachRunOfWords(key, func(lo int, words []int64) {
		hi, heads, next := lo+len(words), t.heads, t.next[lo:][:len(words)]
		after := key.Word(min(hi, ends))
		slot := int(rankIn(t.dense.bits, t.ranks, uint64(after-t.dense.min)))
		first := 0 // the rows before it go on with a chain, whose head another run writes
		for lo > 0 && first < len(words) && words[first] == key.Word(lo-1) {
			first++
		}
		for i := len(words) - 1; i >= 0; i-- {
			same := vector.Count(words[i] == after)
			next[i], slot, after = int32((lo+i+2)*same), slot+same-1, words[i]
			if i >= first {
				heads[slot] = int32(lo + i + 1)
			}
		}
		if hi == n {
			next[len(next)-1] = 0
		}
	})
}

// link turns t.next, which holds each row's slot, into chains. It goes backward, so that a chain lists rows in their order.
func (x *executor) link(t *joinTable, leftOut vector.Bitmap) error {
	var behind atomic.Int64 // rows that are not the first of their chains
	n, shared := len(t.next), x.worthSharing(len(t.next)) && x.width() > 1
	each := x.eachRunAlone
	if shared {
		each = x.eachRun
	}
	err := each(n, func(lo, hi int) {
		heads, next, count := t.heads, t.next, 0
		for row := n - lo - 1; row >= n-hi; row-- {
			if leftOut.Has(row) {
				continue
			}
			if head := &heads[uint32(next[row])]; shared {
				next[row] = atomic.SwapInt32(head, int32(row+1))
			} else {
				next[row], *head = *head, int32(row+1)
			}
			count += vector.Count(next[row] != 0)
		}
		behind.Add(int64(count))
	})
	t.chains, t.unique = n-int(behind.Load()), t.dense != nil && behind.Load() == 0
	return err
}

// worthSharing reports whether workers should write a table of that many rows together.
// A small one would pass from core to core at every write, which is slower than one worker alone.
func (o Options) worthSharing(rows int) bool { return rows >= 128*o.BatchRows }

func (t *joinTable) recycle() {
	vector.Recycle(t.heads)
	vector.Recycle(t.next)
	vector.Recycle(t.ranks)
	vector.Recycle(t.hashes)
	*t = joinTable{}
}

// rankIn returns the number of a set's bits below at.
func rankIn(set []uint64, ranks []int32, at uint64) uint64 {
	return uint64(ranks[at>>6]) + uint64(bits.OnesCount64(set[at>>6]&(1<<(at&63)-1)))
}
