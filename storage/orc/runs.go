package orc

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"skep/exec/vector"
)

// runs decodes a stream of integers, bytes or booleans, a run at a time.
type runs struct {
	in     *stream
	decode func(*runs) // the next run, into run
	signed bool
	run    []int64
	taken  int // of run
	values []int64
}

// read returns the next n values, which are good until the next call. It grows only as fast as they prove to exist.
func (r *runs) read(n int) []int64 {
	for r.values = r.values[:0]; len(r.values) < n; {
		if r.taken == len(r.run) {
			r.decode(r)
			r.taken = 0
		}
		some := r.run[r.taken:min(len(r.run), r.taken+n-len(r.values))]
		r.values, r.taken = append(r.values, some...), r.taken+len(some)
	}
	return r.values
}

func (r *runs) sized(n int) []int64 {
	r.run = vector.Sized(r.run, n)
	return r.run
}

func (r *runs) varint() int64 {
	if r.signed {
		return protowire.DecodeZigZag(r.in.varint())
	}
	return int64(r.in.varint())
}

func progression(run []int64, value, step int64) {
	for i := range run {
		run[i], value = value, value+step
	}
}

func (r *runs) byteRun() {
	header := int(int8(r.in.byte()))
	if header >= 0 {
		progression(r.sized(header+3), int64(int8(r.in.byte())), 0)
		return
	}
	run := r.sized(-header)
	for i, b := range r.in.take(-header) {
		run[i] = int64(int8(b))
	}
}

func (r *runs) booleanRun() {
	r.byteRun()
	run := r.sized(8 * len(r.run))
	for i := range slices.Backward(run) { // backward, as the bits replace their bytes
		run[i] = run[i>>3] >> (7 - i&7) & 1
	}
}

func (r *runs) version1Run() {
	header := int(int8(r.in.byte()))
	if header >= 0 {
		step := int64(int8(r.in.byte()))
		progression(r.sized(header+3), r.varint(), step)
		return
	}
	for i := range r.sized(-header) {
		r.run[i] = r.varint()
	}
}

// The kinds of run in version 2.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

var bitWidths = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

func (r *runs) version2Run() {
	header := int(r.in.byte())
	if header>>6 == shortRepeat {
		run := r.sized(header&7 + 3)
		r.unpack(run[:1], 8*(header>>3&7+1))
		r.unzigzag(run[:1])
		progression(run, run[0], 0)
		return
	}
	width := bitWidths[header>>1&31]
	run := r.sized(header&1<<8 + int(r.in.byte()) + 1)
	switch header >> 6 {
	case direct:
		r.unpack(run, width)
		r.unzigzag(run)
	case patchedBase:
		r.patched(run, width)
	default:
		base, step := r.varint(), protowire.DecodeZigZag(r.in.varint())
		if progression(run, base, step); width == 1 || len(run) < 3 { // the code of one bit stands for none here
			return
		}
		r.unpack(run[2:], width)
		for i, sign := 2, step>>63|1; i < len(run); i++ {
			run[i] = run[i-1] + sign*run[i]
		}
	}
}

func (r *runs) patched(run []int64, width int) {
	h := binary.BigEndian.Uint16(r.in.take(2))
	baseBits, patchBits, gapBits := 8*int(h>>13+1), bitWidths[h>>8&31], int(h>>5&7+1)
	var base [1]int64
	if r.unpack(base[:], baseBits); base[0]>>(baseBits-1) != 0 {
		base[0] = -(base[0] &^ (1 << (baseBits - 1)))
	}
	r.unpack(run, width)
	var patches [31]int64
	code, _ := slices.BinarySearch(bitWidths, min(64, patchBits+gapBits))
	r.unpack(patches[:h&31], bitWidths[code])
	at := 0
	for _, patch := range patches[:h&31] {
		at += int(uint64(patch) >> patchBits)
		run[at] |= patch & (1<<patchBits - 1) << width
	}
	for i := range run {
		run[i] += base[0]
	}
}

func (r *runs) unzigzag(run []int64) {
	for i := 0; r.signed && i < len(run); i++ {
		run[i] = protowire.DecodeZigZag(uint64(run[i]))
	}
}

// unpack reads values of so many bits, highest first. Each lies within eight bytes, since those over 32 bits are whole bytes.
func (r *runs) unpack(out []int64, width int) {
	packed := r.in.take((len(out)*width + 7) / 8)
	for i := range out {
		at := i * width
		var word uint64
		if rest := packed[at>>3:]; len(rest) >= 8 {
			word = binary.BigEndian.Uint64(rest)
		} else {
			var padded [8]byte
			copy(padded[:], rest)
			word = binary.BigEndian.Uint64(padded[:])
		}
		out[i] = int64(word << (at & 7) >> (64 - width))
	}
}

// appendByteRuns undoes byteRun.
func appendByteRuns(dst, values []byte) []byte {
	repeats := func(at int) bool {
		return at+2 < len(values) && values[at] == values[at+1] && values[at] == values[at+2]
	}
	for len(values) > 0 {
		n := 1
		if repeats(0) {
			for n < min(len(values), 130) && values[n] == values[0] {
				n++
			}
			dst = append(dst, byte(n-3), values[0])
		} else {
			for n < min(len(values), 128) && !repeats(n) {
				n++
			}
			dst = append(append(dst, byte(-n)), values[:n]...)
		}
		values = values[n:]
	}
	return dst
}

// appendBooleanRuns encodes bytes that are 0 or 1.
func appendBooleanRuns(dst, values []byte) []byte {
	packed := make([]byte, (len(values)+7)/8)
	for i, bit := range values {
		packed[i>>3] |= bit << (7 - i&7)
	}
	return appendByteRuns(dst, packed)
}

// appendIntegerRuns writes version 2: progressions as such, and the rest in whole bytes, which compress well.
func appendIntegerRuns(dst []byte, values []int64, signed bool) []byte {
	encode := func(x int64) uint64 {
		if signed {
			return protowire.EncodeZigZag(x)
		}
		return uint64(x)
	}
	for run := range slices.Chunk(values, 512) {
		var all uint64
		step := run[min(1, len(run)-1)] - run[0]
		steady := len(run) > 2
		for i, x := range run {
			all, steady = all|encode(x), steady && x == run[0]+int64(i)*step
		}
		last, size := len(run)-1, max(1, (bits.Len64(all)+7)/8)
		if steady {
			dst = binary.AppendUvarint(append(dst, byte(delta<<6|last>>8), byte(last)), encode(run[0]))
			dst = binary.AppendUvarint(dst, protowire.EncodeZigZag(step))
			continue
		}
		dst = append(dst, byte(direct<<6|slices.Index(bitWidths, 8*size)<<1|last>>8), byte(last))
		for _, x := range run {
			dst = binary.BigEndian.AppendUint64(dst, encode(x)<<(64-8*size))[:len(dst)+size]
		}
	}
	return dst
}
