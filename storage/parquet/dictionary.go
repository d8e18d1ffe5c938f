package parquet

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
)

// dictionary is a chunk's distinct values, and the code of each value. A writer reuses one for all its chunks.
type dictionary struct {
	plain  []byte  // in the PLAIN encoding
	firsts []int32 // the first value with each code
	codes  []int32

	hashes []uint64 // by code
	slots  []int32  // codes from 1, by open addressing
}

var seed = maphash.MakeSeed()

// build reports false if the values repeat too little for a dictionary to pay.
func (d *dictionary) build(l *leafWriter) bool {
	v, n := l.values, l.values.Len()
	if l.physical == format.Boolean || n == 0 {
		return false
	}
	d.plain, d.firsts, d.hashes, d.codes = d.plain[:0], d.firsts[:0], d.hashes[:0], vector.Sized(d.codes, n)
	d.rehash(min(n, 1024))
	// The hash of a value of up to eight bytes is its own, so equal hashes are equal values.
	exact := v.Width() > 0 && v.Width() <= 8
	for i := range n {
		hash := hashOf(v, i)
		slot := d.home(hash)
		for code := d.slots[slot]; code != 0; code = d.slots[slot] {
			if d.hashes[code-1] == hash && (exact || bytesOf(v, int(d.firsts[code-1])) == bytesOf(v, i)) {
				break
			}
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		if d.codes[i] = d.slots[slot] - 1; d.codes[i] >= 0 {
			continue
		}
		d.codes[i] = int32(len(d.firsts))
		d.plain, d.firsts, d.hashes = l.appendValue(d.plain, i), append(d.firsts, int32(i)), append(d.hashes, hash)
		size := len(d.firsts)
		if len(d.plain) > dictionaryBytes || size > n/2 || size == pageEntries && i < pageEntries+pageEntries/10 {
			return false
		}
		if d.slots[slot] = int32(size); 2*size > len(d.slots) {
			d.rehash(4 * size)
		}
	}
	return true
}

func bytesOf(v *vector.Vector, i int) string {
	if v.Width() == 0 {
		return v.Str(i)
	}
	return vector.String(v.Data[i*v.Width():][:v.Width()])
}

func hashOf(v *vector.Vector, i int) uint64 {
	const odd = 0x9e3779b97f4a7c15
	switch text := bytesOf(v, i); {
	case v.Width() == 8:
		return odd * binary.LittleEndian.Uint64(vector.Bytes(text))
	case v.Width() == 4:
		return odd * uint64(binary.LittleEndian.Uint32(vector.Bytes(text)))
	case v.Width() == 1 || v.Width() == 2:
		return odd * uint64(v.Int(i))
	default:
		return maphash.String(seed, text)
	}
}

func (d *dictionary) home(hash uint64) int {
	return int(hash >> bits.LeadingZeros64(uint64(len(d.slots)-1)))
}

// rehash makes at least n slots.
func (d *dictionary) rehash(n int) {
	d.slots = vector.Sized(d.slots, 1<<bits.Len(uint(n)))
	clear(d.slots)
	for code, hash := range d.hashes {
		slot := d.home(hash)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = int32(code + 1)
	}
}

func (d *dictionary) bytes() int64 {
	return int64(cap(d.plain) + 4*(cap(d.firsts)+cap(d.codes)+cap(d.slots)) + 8*cap(d.hashes))
}
