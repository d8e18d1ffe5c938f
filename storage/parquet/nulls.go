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
		if at, src = p.sparse(src, at, n); at == n {
			break
		}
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

// sparse decodes the form that few NULLs take, without a branch on its lengths: a run of values, whose header has one or
// two bytes, and then up to seven packed bytes.
func (p *pageNulls) sparse(src []byte, at, n int) (next int, rest []byte) {
	read := 0
	for read+12 <= len(src) {
		head := binary.LittleEndian.Uint32(src[read:])
		long := head >> 7 & 1
		values := int(head&0x7f|head>>1&0x3f80&-long) >> 1
		after := head >> (8 + 8*long) // the run's value, and the next header
		length := int(after >> 9 & 7 * 8)
		if head&(1|long<<15) != 0 || after&0xf1ff != 0x0101 || at+values+length > n {
			break
		}
		read, at = read+3+int(long), at+values
		nulls := ^binary.LittleEndian.Uint64(src[read:]) & (1<<(length&63) - 1)
		p.words[at>>6] |= nulls << (at & 63)
		p.words[at>>6+1] |= nulls >> 1 >> (63 - at&63)
		read, at = read+length/8, at+length
	}
	return at, src[read:]
}

// ordinal returns the place among the page's values of an entry's, or for a NULL of the next.
func (p *pageNulls) ordinal(entry int32) int32 {
	return entry - p.before[entry>>6] - int32(bits.OnesCount64(p.words[entry>>6]&(1<<(entry&63)-1)))
}

// pick turns entries into places among the values, of which last is the highest, and adds the NULL ones to nulls from at.
func (p *pageNulls) pick(entries []int32, last int32, nulls *vector.Bitmap, at int) {
	for lo := 0; lo < len(entries); lo += 64 {
		nulls.AddWord(at+lo, p.words.Gather(entries[lo:min(lo+64, len(entries))]))
	}
	for i, entry := range entries {
		entries[i] = min(p.ordinal(entry), last)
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
			if n := null - done; n <= 32 && done+32 <= len(out) && len(codes) >= 32 { // what is too much is overwritten
				copy32((*[32]int32)(out[done:]), (*[32]int32)(codes))
			} else {
				copy(out[done:null], codes)
			}
			codes, out[null], done = codes[null-done:], 0, null+1
		}
	}
	copy(out[done:], codes)
}

// copy32 moves in quarters of a cache line, for which the compiler makes no call.
func copy32(to, from *[32]int32) {
	*(*[4]int32)(to[0:]), *(*[4]int32)(to[4:]) = [4]int32(from[0:]), [4]int32(from[4:])
	*(*[4]int32)(to[8:]), *(*[4]int32)(to[12:]) = [4]int32(from[8:]), [4]int32(from[12:])
	*(*[4]int32)(to[16:]), *(*[4]int32)(to[20:]) = [4]int32(from[16:]), [4]int32(from[20:])
	*(*[4]int32)(to[24:]), *(*[4]int32)(to[28:]) = [4]int32(from[24:]), [4]int32(from[28:])
}
