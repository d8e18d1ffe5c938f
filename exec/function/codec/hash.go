package codec

import (
	"encoding/binary"
	"math"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// algorithm is a seeded hash. ints and longs replace each of hashes with that of 4 or 8 bytes of a value, which it seeds.
type algorithm interface {
	bytes(data []byte, seed uint64) uint64
	ints(hashes []uint64, values []int64)
	longs(hashes []uint64, values []int64)
}

const (
	firstSeed = 42
	// longDigits is the greatest precision of a DECIMAL that is hashed as a BIGINT.
	longDigits = 18
)

// hasher feeds values to a hash in Spark's layout, each result seeding the next.
type hasher struct {
	algorithm
	buf           [16]byte
	hashes, seeds []uint64
	words         []int64
}

func (h *hasher) kernel(args []*vector.Vector, n int, out *vector.Vector) error {
	h.hashes = vector.Sized(h.hashes, n)
	for i := range h.hashes {
		h.hashes[i] = firstSeed
	}
	for _, arg := range args {
		h.column(arg)
	}
	if out.Type.Kind == types.KindInt {
		store(vector.Resize[int32](out, n), h.hashes)
	} else {
		store(vector.Resize[int64](out, n), h.hashes)
	}
	return nil
}

func store[T vector.Integer](results []T, hashes []uint64) {
	for i, hash := range hashes {
		results[i] = T(hash)
	}
}

// column takes one more value into each row's hash.
func (h *hasher) column(v *vector.Vector) {
	hashes := h.hashes
	if v.HasNulls() {
		h.seeds = append(h.seeds[:0], hashes...)
	}
	switch words := v.IsWord() && v.Type.Precision <= longDigits; {
	case words && v.Width() == 8:
		h.longs(hashes, v.Words(&h.words))
	case words:
		h.ints(hashes, v.Words(&h.words))
	case v.IsBytes():
		for i, seed := range hashes {
			hashes[i] = h.bytes(vector.Bytes(v.Str(i)), seed)
		}
	default:
		for i, seed := range hashes {
			hashes[i] = h.cell(v.Cell(i), seed)
		}
	}
	for i := range v.Nulls.All() {
		if i < len(hashes) {
			hashes[i] = h.seeds[i]
		}
	}
}

func (h *hasher) word(x uint64, width int, seed uint64) uint64 {
	binary.LittleEndian.PutUint64(h.buf[:], x)
	return h.bytes(h.buf[:max(4, width)], seed)
}

func (h *hasher) cell(c vector.Cell, seed uint64) uint64 {
	switch t := c.Type(); {
	case c.IsNull():
	case t.Kind == types.KindFloat:
		return h.word(uint64(math.Float32bits(float32(canonical(c.Float())))), 4, seed)
	case t.Kind == types.KindDouble:
		return h.word(math.Float64bits(canonical(c.Float())), 8, seed)
	case t.Kind == types.KindDecimal && t.Precision <= longDigits:
		return h.word(c.Decimal().Lo, 8, seed)
	case t.Kind == types.KindDecimal: // the fewest bytes of two's complement
		digits := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(h.buf[:0], uint64(c.Decimal().Hi)), c.Decimal().Lo)
		for len(digits) > 1 && digits[0] == byte(int8(digits[1])>>7) {
			digits = digits[1:]
		}
		return h.bytes(digits, seed)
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
		return h.bytes(vector.Bytes(c.Str()), seed)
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

func hashing(t *types.Type, hash algorithm) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(1, fn.Many)
		for _, arg := range c.Args {
			if arg.Type.Contains(func(part *types.Type) bool { return part.Kind == types.KindMap }) {
				c.Mismatch("HASH_MAP_TYPE", "equal maps may differ in order, so they have no hash")
			}
		}
		return c.Expr(t, fn.Total, fn.Scalar(func() fn.Kernel { return (&hasher{algorithm: hash}).kernel }))
	}
}
