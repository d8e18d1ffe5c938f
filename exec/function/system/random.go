package system

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/google/uuid"

	fn "skep/exec/function"
	"skep/exec/function/codec"
	"skep/exec/function/strictmath"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

// xorShift gives the numbers that Spark's generator does from the same seed.
type xorShift struct {
	state    uint64
	spare    float64
	hasSpare bool
}

func newXorShift(seed int64) *xorShift {
	data := binary.BigEndian.AppendUint64(nil, uint64(seed))
	low := codec.Murmur3(data, 0x3c074a61)
	return &xorShift{state: uint64(codec.Murmur3(data, low))<<32 | uint64(low)}
}

func (r *xorShift) next(bits int) uint64 {
	r.state ^= r.state << 21
	r.state ^= r.state >> 35
	r.state ^= r.state << 4
	return r.state & (1<<bits - 1)
}

func (r *xorShift) float() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }

// gaussian is Marsaglia's polar method, which makes two numbers at a time.
func (r *xorShift) gaussian() float64 {
	if r.hasSpare = !r.hasSpare; !r.hasSpare {
		return r.spare
	}
	for {
		x, y := 2*r.float()-1, 2*r.float()-1
		if s := float64(x*x) + float64(y*y); s < 1 && s != 0 {
			factor := math.Sqrt(-2 * strictmath.Log(s) / s)
			r.spare = y * factor
			return x * factor
		}
	}
}

// seeded binds a function with an optional seed after its n arguments. With one, it draws as Spark's first partition does.
func seeded(c *fn.Call, n int, t *types.Type, draw func(r *xorShift, out *vector.Vector, args []vector.Cell) error) *plan.Expr {
	seed, flags := rand.Int64(), fn.Volatile
	if c.Arity(n, n+1); len(c.Args) > n {
		c.Require(n, coerce.Type(types.Int, types.BigInt))
		seed, flags = c.Const(n).Int(), flags|fn.Serial
	}
	var workers atomic.Int64
	return c.RowsWith(t, flags, func() fn.RowFunc {
		var r *xorShift
		return func(out *vector.Vector, args []vector.Cell) error {
			if r == nil {
				r = newXorShift(seed + workers.Add(1) - 1)
			}
			return draw(r, out, args)
		}
	})
}

func random(draw func(*xorShift) float64) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		return seeded(c, 0, types.Double, func(r *xorShift, out *vector.Vector, _ []vector.Cell) error {
			vector.Append(out, draw(r))
			return nil
		})
	}
}

func uniform(c *fn.Call) *plan.Expr {
	c.Arity(2, 3)
	for i := range 2 {
		c.Require(i, coerce.Numeric)
		c.Const(i)
	}
	t := c.Type(0)
	if other := c.Type(1); other.IsFloating() && !t.IsFloating() || other.Kind > t.Kind && (!t.IsFloating() || other.IsFloating()) {
		t = other
	} else if t.Kind == types.KindDecimal && other.Kind == types.KindDecimal {
		t = coerce.Wider(t, other, c.Env)
	}
	low, high := c.To(c.Args[0], types.Double), c.To(c.Args[1], types.Double)
	return c.To(c.Call("+", low, c.Call("*", c.Call("-", high, low), c.Call("rand", c.Args[2:]...))), t)
}

func randomString(c *fn.Call) *plan.Expr {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	c.Arity(1, 2)
	c.Coerce(0, coerce.Type(types.Int))
	n := int(c.Const(0).Int())
	if n < 0 {
		c.Fail(fn.InvalidParameter("LENGTH", "A string cannot have the length %d.", n))
	}
	return seeded(c, 1, types.String, func(r *xorShift, out *vector.Vector, _ []vector.Cell) error {
		if err := fn.CheckBytes(out.Data, n, 1); err != nil {
			return err
		}
		for range n {
			at := int32(r.next(32)) % int32(len(alphabet))
			out.Data = append(out.Data, alphabet[max(at, -at)])
		}
		out.EndRow()
		return nil
	})
}

func randomUUID(c *fn.Call) *plan.Expr {
	return seeded(c, 0, types.String, func(r *xorShift, out *vector.Vector, _ []vector.Cell) error {
		var id uuid.UUID
		binary.BigEndian.PutUint64(id[:], r.next(32)<<32|r.next(16)<<16|0x4000|r.next(12))
		binary.BigEndian.PutUint64(id[8:], (0x8000|r.next(14))<<48|r.next(48))
		out.Data = append(out.Data, id.String()...)
		out.EndRow()
		return nil
	})
}

func shuffle(c *fn.Call) *plan.Expr {
	c.Arity(1, 2)
	return seeded(c, 1, c.Coerce(0, coerce.AnyArray), func(r *xorShift, out *vector.Vector, args []vector.Cell) error {
		if args[0].IsNull() {
			return fn.ErrNull
		}
		elems := args[0].Elems()
		rows := vector.Sequence(nil, elems.Lo, elems.Hi)
		for i := range rows {
			j := int(r.float() * float64(i+1))
			rows[i], rows[j] = rows[j], rows[i]
		}
		out.Children[0].AppendRows(elems.Vec, rows)
		out.EndRow()
		return nil
	})
}
