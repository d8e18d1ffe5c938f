package parquet

import (
	"encoding/binary"
	"math/bits"

	"skep/exec/vector"
)

// pageNulls is the levels of a page of a column that is not nested: a bit for each entry that has no value.
type pageNulls struct {
	words  vector.Bitmap // with a spare one at the end
	before []int32       // by word: the NULLs in the earlier ones
	count  int
}

// decode reads n levels of one bit. Their packed form is already a bitmap, and a run of values costs nothing.
func (p *pageNulls) decode(src []byte, n int) error {
	p.words = vector.Sized(p.words, n>>6+2)
	clear(p.words)
	set := func(at, length int, nulls uint64) {
		nulls &= 1<<length - 1
		p.words[at>>6] |= nulls << (at & 63)
		p.words[at>>6+1] |= nulls >> (64 - at&63)
	}
	for at := 0; at < n; {
		header, size := binary.Uvarint(src)
		if size <= 0 || size == len(src) || header>>1 > 1<<31 {
			return errShortPage
		}
		src = src[size:]
		if header&1 == 0 {
			end := min(at+int(header>>1), n)
			for ; src[0] == 0 && at < end; at += 64 {
				set(at, min(end-at, 64), ^uint64(0))
			}
			at, src = end, src[1:]
			continue
		}
		end := min(at+8*int(header>>1), n)
		if len(src) < (end-at+7)/8 {
			return errShortPage
		}
		for packed := src[:cap(src)]; at < end; at, packed = at+64, packed[8:] {
			set(at, min(end-at, 64), ^binary.LittleEndian.Uint64(packed))
		}
		at, src = end, src[min(int(header>>1), len(src)):]
	}
	p.before, p.count = vector.Sized(p.before, len(p.words)), 0
	for w, word := range p.words {
		p.before[w] = int32(p.count)
		p.count += bits.OnesCount64(word)
	}
	return nil
}

// ordinal returns the place among the page's values of an entry's, or for a NULL of the next.
func (p *pageNulls) ordinal(entry int32) int32 {
	return entry - p.before[entry>>6] - int32(bits.OnesCount64(p.words[entry>>6]&(1<<(entry&63)-1)))
}

// pick turns entries into places among the values, of which last is the highest, and adds the NULL ones to nulls from at.
func (p *pageNulls) pick(entries []int32, last int32, nulls *vector.Bitmap, at int) {
	for lo := 0; lo < len(entries); lo += 64 {
		var word uint64
		some := entries[lo:min(lo+64, len(entries))]
		for i, entry := range some {
			word |= p.words[entry>>6] >> (entry & 63) & 1 << (i & 63)
			some[i] = min(p.ordinal(entry), last)
		}
		nulls.AddWord(at+lo, word)
	}
}

// spread is pick for the entries from lo on, which fills out with their codes by copying the stretches between NULLs.
func (p *pageNulls) spread(out, codes []int32, lo int, nulls *vector.Bitmap, at int) {
	codes = codes[p.ordinal(int32(lo)):]
	done := 0
	for base := 0; base < len(out); base += 64 {
		word := p.words.Word(lo+base) & (1<<min(len(out)-base, 64) - 1)
		nulls.AddWord(at+base, word)
		for ; word != 0; word &= word - 1 {
			null := base + bits.TrailingZeros64(word)
			codes = codes[copy(out[done:null], codes):]
			out[null], done = 0, null+1
		}
	}
	copy(out[done:], codes)
}
