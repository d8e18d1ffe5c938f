package aggregate

import (
	"math/bits"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

const bitmapBits = 32768

type bitmap struct {
	bytes   [bitmapBits / 8]byte
	invalid bool // a position was out of range
}

func (b *bitmap) union(other *bitmap) {
	for i, x := range &other.bytes {
		b.bytes[i] |= x
	}
	b.invalid = b.invalid || other.invalid
}

func bitmapResult(flip byte) func(*bitmap, *vector.Vector) error {
	return func(b *bitmap, out *vector.Vector) error {
		if b.invalid {
			return sqlerr.InvalidBitmapPosition.Errorf("A bitmap's positions are from 0 to %d. Get one with bitmap_bit_position.", bitmapBits-1)
		}
		for _, x := range &b.bytes {
			out.Data = append(out.Data, x^flip)
		}
		out.EndRow()
		return nil
	}
}

func bitmapOfPositions(c *fn.Call) *plan.Expr {
	c.Takes(types.BigInt)
	return fold[bitmap]{func(b *bitmap, args []*vector.Vector, i int) {
		if at := args[0].Int(i); at < 0 || at >= bitmapBits {
			b.invalid = true
		} else {
			b.bytes[at/8] |= 1 << (at % 8)
		}
	}, (*bitmap).union, bitmapResult(0)}.bind(c, types.Binary)
}

// combineBitmaps finds an intersection as the complement of the union of complements.
func combineBitmaps(intersect bool) fn.Binder {
	var flip byte
	if intersect {
		flip = 0xff
	}
	return fn.Rewrite(1, func(c *fn.Call) *plan.Expr {
		c.Require(0, coerce.Type(types.Binary))
		return fold[bitmap]{func(b *bitmap, args []*vector.Vector, i int) {
			var row bitmap
			copy(row.bytes[:], args[0].Str(i))
			for k, x := range &row.bytes {
				b.bytes[k] |= x ^ flip
			}
		}, (*bitmap).union, bitmapResult(flip)}.bind(c, types.Binary)
	})
}

func bitmapCount(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	c.Require(0, coerce.Type(types.Binary))
	return fn.Map1(func(b fn.Binary) (n int64) {
		for i := range len(b) {
			n += int64(bits.OnesCount8(b[i]))
		}
		return n
	})(c)
}

func bucketNumber(x int64) int64 {
	if x > 0 {
		return 1 + (x-1)/bitmapBits
	}
	return x / bitmapBits
}

func bitPosition(x int64) int64 {
	if x > 0 {
		return (x - 1) % bitmapBits
	}
	return -x % bitmapBits
}
