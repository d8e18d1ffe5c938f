package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/types"
)

func TestDecimalsOfEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		length, to := 1+r.IntN(16), types.DecimalOf(1+r.IntN(types.MaxPrecision), 0)
		want, page, fit := make([]decimal.Int128, 1+r.IntN(4)), make([]byte, 0, 64+padding), true
		for i := range want {
			bits := 1 + r.IntN(8*length)
			if want[i] = decimal.FromInt64(int64(r.Uint64()) >> max(0, 64-bits)); bits > 64 {
				want[i].Hi = int64(r.Uint64()) >> (128 - bits)
			}
			whole := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(want[i].Hi)), want[i].Lo)
			page, fit = append(page, whole[16-length:]...), fit && want[i].Fits(to.Precision)
		}
		l := &leaf{physical: format.FixedLenByteArray, length: length, natural: to}
		d, got := valueDecoder{leaf: l, convert: l.toDecimal(to)}, vector.New(to)
		if err := d.decode(got, format.Plain, page, len(want)); (err == nil) != fit {
			t.Fatalf("%v in %d bytes as %s: %v", want, length, to, err)
		}
		for i := 0; fit && i < len(want); i++ {
			if got.Decimal(i) != want[i] {
				t.Fatalf("%v in %d bytes was read as %v", want[i], length, got.Decimal(i))
			}
		}
	}
}
