package codec

import (
	"math/rand/v2"
	"testing"

	"skep/exec/vector"
	"skep/exec/vector/vectortest"
	"skep/sql/types"
)

func TestColumnsHashAsTheirCellsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for result, hash := range map[*types.Type]algorithm{types.Int: murmur{}, types.BigInt: xxHash64{}} {
		h, single := hasher{algorithm: hash}, hasher{algorithm: hash}
		for range 500 {
			n, args := 1+r.IntN(150), make([]*vector.Vector, 1+r.IntN(3))
			for k := range args {
				if args[k] = vectortest.Vector(r, vectortest.Type(r, 0), n); r.IntN(2) == 0 {
					taken := vector.New(args[k].Type)
					taken.Take(args[k], vector.Identity(n))
					args[k] = taken
				}
			}
			out := vector.New(result)
			if err := h.kernel(args, n, out); err != nil {
				t.Fatal(err)
			}
			for i := range n {
				want := uint64(firstSeed)
				for _, arg := range args {
					want = single.cell(arg.Cell(i), want)
				}
				if shift := 64 - 8*out.Width(); out.IsNull(i) || out.Int(i) != int64(want<<shift)>>shift {
					t.Fatalf("%T of row %d of %v: got %x, want %x", hash, i, (&vector.Batch{Cols: args}).Types(), out.Int(i), want)
				}
			}
		}
	}
}
