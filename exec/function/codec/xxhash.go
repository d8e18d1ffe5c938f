package codec

import (
	"encoding/binary"
	"math/bits"
)

const (
	prime1 uint64 = 0x9E3779B185EBCA87
	prime2 uint64 = 0xC2B2AE3D27D4EB4F
	prime3 uint64 = 0x165667B19E3779F9
	prime4 uint64 = 0x85EBCA77C2B2AE63
	prime5 uint64 = 0x27D4EB2F165667C5
)

func xxRound(state, word uint64) uint64 { return bits.RotateLeft64(state+word*prime2, 31) * prime1 }

func xxLong(h, word uint64) uint64 { return bits.RotateLeft64(h^xxRound(0, word), 27)*prime1 + prime4 }

func xxInt(h uint64, word uint32) uint64 {
	return bits.RotateLeft64(h^uint64(word)*prime1, 23)*prime2 + prime3
}

func xxEnd(h uint64) uint64 {
	h = (h ^ h>>33) * prime2
	h = (h ^ h>>29) * prime3
	return h ^ h>>32
}

type xxHash64 struct{}

func (xxHash64) bytes(data []byte, seed uint64) uint64 {
	h, size := seed+prime5, uint64(len(data))
	if size >= 32 {
		lanes := [4]uint64{seed + prime1 + prime2, seed + prime2, seed, seed - prime1}
		for ; len(data) >= 32; data = data[32:] {
			for i := range lanes {
				lanes[i] = xxRound(lanes[i], binary.LittleEndian.Uint64(data[8*i:]))
			}
		}
		h = bits.RotateLeft64(lanes[0], 1) + bits.RotateLeft64(lanes[1], 7) + bits.RotateLeft64(lanes[2], 12) + bits.RotateLeft64(lanes[3], 18)
		for _, lane := range lanes {
			h = (h^xxRound(0, lane))*prime1 + prime4
		}
	}
	for h += size; len(data) >= 8; data = data[8:] {
		h = xxLong(h, binary.LittleEndian.Uint64(data))
	}
	if len(data) >= 4 {
		h, data = xxInt(h, binary.LittleEndian.Uint32(data)), data[4:]
	}
	for _, b := range data {
		h = bits.RotateLeft64(h^uint64(b)*prime5, 11) * prime1
	}
	return xxEnd(h)
}

func (xxHash64) ints(hashes []uint64, values []int64) {
	for i, x := range values[:len(hashes)] {
		hashes[i] = xxEnd(xxInt(hashes[i]+prime5+4, uint32(x)))
	}
}

func (xxHash64) longs(hashes []uint64, values []int64) {
	for i, x := range values[:len(hashes)] {
		hashes[i] = xxEnd(xxLong(hashes[i]+prime5+8, uint64(x)))
	}
}
