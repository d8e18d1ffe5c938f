package codec

import (
	"encoding/binary"
	"math/bits"
)

// Murmur3 is the 32-bit hash as Spark has it, which mixes each byte of the tail as a word of its own.
func Murmur3(data []byte, seed uint32) uint32 {
	h, size := seed, uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		h = murmurMix(h, binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		h = murmurMix(h, uint32(int8(b)))
	}
	return murmurEnd(h ^ size)
}

func murmurMix(h, word uint32) uint32 {
	return bits.RotateLeft32(h^bits.RotateLeft32(word*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
}

func murmurEnd(h uint32) uint32 {
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

type murmur struct{}

func (murmur) bytes(data []byte, seed uint64) uint64 { return uint64(Murmur3(data, uint32(seed))) }

func (murmur) ints(hashes []uint64, values []int64) {
	for i, x := range values[:len(hashes)] {
		hashes[i] = uint64(murmurEnd(murmurMix(uint32(hashes[i]), uint32(x)) ^ 4))
	}
}

func (murmur) longs(hashes []uint64, values []int64) {
	for i, x := range values[:len(hashes)] {
		hashes[i] = uint64(murmurEnd(murmurMix(murmurMix(uint32(hashes[i]), uint32(x)), uint32(x>>32)) ^ 8))
	}
}
