package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// Murmur3 is the 32-bit hash as Spark has it, which mixes each byte of the tail as a word of its own.
func Murmur3(data []byte, seed uint32) uint32 {
	h, size := seed, uint32(len(data))
	mix := func(h, word uint32) uint32 {
		return bits.RotateLeft32(h^bits.RotateLeft32(word*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	}
	for ; len(data) >= 4; data = data[4:] {
		h = mix(h, binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		h = mix(h, uint32(int8(b)))
	}
	h ^= size
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

const (
	prime1 uint64 = 0x9E3779B185EBCA87
	prime2 uint64 = 0xC2B2AE3D27D4EB4F
	prime3 uint64 = 0x165667B19E3779F9
	prime4 uint64 = 0x85EBCA77C2B2AE63
	prime5 uint64 = 0x27D4EB2F165667C5
)

func xxRound(state, word uint64) uint64 { return bits.RotateLeft64(state+word*prime2, 31) * prime1 }

func xxHash64(data []byte, seed uint64) uint64 {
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
		h = bits.RotateLeft64(h^xxRound(0, binary.LittleEndian.Uint64(data)), 27)*prime1 + prime4
	}
	if len(data) >= 4 {
		h, data = bits.RotateLeft64(h^uint64(binary.LittleEndian.Uint32(data))*prime1, 23)*prime2+prime3, data[4:]
	}
	for _, b := range data {
		h = bits.RotateLeft64(h^uint64(b)*prime5, 11) * prime1
	}
	h = (h ^ h>>33) * prime2
	h = (h ^ h>>29) * prime3
	return h ^ h>>32
}

func murmur(data []byte, seed uint64) uint64 { return uint64(Murmur3(data, uint32(seed))) }

// hasher feeds values to a hash in Spark's layout, each result seeding the next.
type hasher struct {
	hash func(data []byte, seed uint64) uint64
	buf  [16]byte
}

func (h *hasher) word(x uint64, width int, seed uint64) uint64 {
	binary.LittleEndian.PutUint64(h.buf[:], x)
	return h.hash(h.buf[:max(4, width)], seed)
}

func (h *hasher) cell(c vector.Cell, seed uint64) uint64 {
	switch t := c.Type(); {
	case c.IsNull():
	case t.Kind == types.KindFloat:
		return h.word(uint64(math.Float32bits(float32(canonical(c.Float())))), 4, seed)
	case t.Kind == types.KindDouble:
		return h.word(math.Float64bits(canonical(c.Float())), 8, seed)
	case t.Kind == types.KindDecimal && t.Precision <= 18:
		return h.word(c.Decimal().Lo, 8, seed)
	case t.Kind == types.KindDecimal: // the fewest bytes of two's complement
		digits := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(h.buf[:0], uint64(c.Decimal().Hi)), c.Decimal().Lo)
		for len(digits) > 1 && digits[0] == byte(int8(digits[1])>>7) {
			digits = digits[1:]
		}
		return h.hash(digits, seed)
	case t.Kind == types.KindInterval:
		return h.word(uint64(c.Interval().Months), 4, h.word(uint64(c.Interval().Micros), 8, seed))
	case t.Kind == types.KindArray:
		for i := range c.Elems().Len() {
			seed = h.cell(c.Elems().At(i), seed)
		}
	case t.Kind == types.KindStruct:
		for k := range t.Fields {
			seed = h.cell(c.Field(k), seed)
		}
	case c.Vec.Width() == 0:
		return h.hash(vector.Bytes(c.Str()), seed)
	default:
		return h.word(uint64(c.Int()), c.Vec.Width(), seed)
	}
	return seed
}

func canonical(f float64) float64 {
	if math.IsNaN(f) {
		return math.Float64frombits(0x7ff8 << 48)
	}
	if f == 0 {
		return 0
	}
	return f
}

func hashing(t *types.Type, hash func([]byte, uint64) uint64) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(1, fn.Many)
		for _, arg := range c.Args {
			if arg.Type.Contains(func(part *types.Type) bool { return part.Kind == types.KindMap }) {
				c.Mismatch("HASH_MAP_TYPE", "equal maps may differ in order, so they have no hash")
			}
		}
		return c.RowsWith(t, fn.Total, func() fn.RowFunc {
			h := hasher{hash: hash}
			return func(out *vector.Vector, args []vector.Cell) error {
				seed := uint64(42)
				for _, arg := range args {
					seed = h.cell(arg, seed)
				}
				out.AppendInt(int64(seed))
				return nil
			}
		})
	}
}
