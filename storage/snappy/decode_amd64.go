package snappy

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sys/cpu"
)

// The kinds of element, in a tag's low two bits.
const (
	literal = iota
	copy1
	copy2
	copy4
)

// form is what a tag says of its element. The offset is the bytes after the tag under mask, plus base.
type form struct {
	mask         uint32
	base, length uint16
}

// forms gives a literal its length as the offset, and gives an offset of 0 to what decodeShort cannot take.
// So one test of the offset against the length finds all that is unusual.
var forms = func() (all [256]form) {
	for tag := range uint16(256) {
		switch length := tag>>2 + 1; {
		case tag&3 == literal && length <= 60:
			all[tag] = form{length: length, base: length}
		case tag&3 == copy1:
			all[tag] = form{length: tag>>2&7 + 4, mask: 0xff, base: tag >> 5 << 8}
		case tag&3 == copy2:
			all[tag] = form{length: length, mask: 0xffff}
		default:
			all[tag] = form{length: length}
		}
	}
	return all
}()

// decodeShort goes on from dst[d] and src[s], without a branch on the kind of element. It stops near the end of either,
// and at a long literal, a copy that starts before dst, or an offset of four bytes.
//
//go:noescape
func decodeShort(dst, src []byte, d, s int, forms *[256]form) (nextD, nextS int)

// decodeSteps is decodeShort for ascending 64-bit numbers, each a literal byte and a copy of the seven before.
// Between two steps it takes up to two other pairs of a few literal bytes and a short copy.
//
//go:noescape
func decodeSteps(dst, src []byte, d, s int, forms *[256]form) (nextD, nextS int)

const (
	// worthwhile is the length of a run of steps after which more are likely.
	worthwhile = 128
	// maxPause is the most bytes between two looks for steps. It also bounds the time in which the runtime cannot preempt.
	maxPause = 16 << 10
)

func decode(dst, src []byte) error {
	_, s := binary.Uvarint(src)
	surveyFrom, rest := 0, stretch // a survey that did not pay is put off, for longer each time
	for d, pause := 0, 0; s < len(src) || d < len(dst); {
		before := d
		if d, s = decodeSteps(dst[:min(len(dst), d+maxPause)], src, d, s, &forms); d-before >= worthwhile {
			pause = 0
		} else if pause = min(2*pause+8, maxPause); pause < stretch || d < surveyFrom || !cpu.X86.HasAVX2 {
			d, s = decodeShort(dst[:min(len(dst), d+pause)], src, d, s, &forms)
		} else {
			var usual bool
			if d, s, usual = decodeStretches(dst, src, d, s, d+pause); d < 0 {
				return s2.ErrCorrupt
			} else if usual {
				rest = stretch
			} else {
				surveyFrom, rest = d+rest, min(2*rest, 4*maxPause)
			}
			continue
		}
		written, read := decodeOne(dst, d, src[s:])
		if written == 0 {
			return s2.ErrCorrupt
		}
		d, s = d+written, s+read
	}
	return nil
}

// decodeOne writes the first element of src at dst[d]. It writes nothing if that is damaged.
func decodeOne(dst []byte, d int, src []byte) (written, read int) {
	var head [5]byte
	copy(head[:], src)
	kind, length, operand := head[0]&3, int(forms[head[0]].length), int(binary.LittleEndian.Uint32(head[1:]))
	if kind == literal {
		if read = 1; length > 60 {
			read += length - 60
			length = operand&(1<<(8*(read-1))-1) + 1
		}
		if length > len(src)-read || length > len(dst)-d {
			return 0, 0
		}
		return copy(dst[d:], src[read:read+length]), read + length
	}
	offset, read := operand, 5
	if f := forms[head[0]]; kind != copy4 {
		offset, read = operand&int(f.mask)+int(f.base), int(kind)+1
	}
	if read > len(src) || offset == 0 || offset > d || length > len(dst)-d {
		return 0, 0
	}
	for written < length { // each round doubles what an overlapping copy can take
		written += copy(dst[d+written:d+length], dst[d-offset:d+written])
	}
	return length, read
}
