package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/bitpack"
)

// anyRuns returns values, and their encoding in runs and packed groups of any lengths.
func anyRuns(r *rand.Rand, width int) (values []int32, encoded []byte) {
	longest := []int{3, 17, 40, 300, 20000}[r.IntN(5)]
	for i := range r.IntN(60) {
		value := func() int32 { return int32(r.Uint64()&(1<<width-1)) | int32(min(1, r.IntN(8))) }
		if n := r.IntN(longest); i%2 == 0 || r.IntN(4) == 0 {
			x := value()
			encoded = binary.AppendUvarint(encoded, uint64(n)<<1)
			encoded = append(encoded, binary.LittleEndian.AppendUint32(nil, uint32(x))[:(width+7)/8]...)
			values = append(values, slices.Repeat([]int32{x}, n)...)
			continue
		}
		groups := r.IntN(10)
		packed, some := make([]byte, groups*width+padding), make([]int32, 8*groups)
		for k := range some {
			some[k] = value()
		}
		bitpack.Pack(packed, some, uint(width))
		encoded = append(binary.AppendUvarint(encoded, uint64(groups)<<1|1), packed[:groups*width]...)
		values = append(values, some...)
	}
	return values, slices.Grow(encoded, padding)
}

func TestRunsOfAnyLengthAreDecoded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		width := 1 + r.IntN(32)
		values, encoded := anyRuns(r, width)
		n := len(values) - r.IntN(min(len(values), 50)+1)
		got := slices.Repeat([]int32{-7}, n+32)
		if err := decodeHybrid(got[:n], encoded, width); err != nil || !slices.Equal(got[:n], values[:n]) {
			t.Fatalf("%d values of %d bits in %x differ: %v", n, width, encoded, err)
		} else if slices.ContainsFunc(got[n:], func(x int32) bool { return x != -7 }) {
			t.Fatalf("wrote past %d values of %d bits in %x", n, width, encoded)
		}
		if decodeHybrid(make([]int32, len(values)+1), encoded, width) == nil {
			t.Fatalf("found more than %d values in %x", len(values), encoded)
		}
	}
}

func TestLevelsOfOneBitGiveTheNulls(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var nulls pageNulls
	for range 500 {
		levels, encoded := anyRuns(r, 1)
		if nulls.decode(encoded, len(levels)+1) == nil {
			t.Fatalf("found more than %d levels in %x", len(levels), encoded)
		}
		levels = levels[:len(levels)-r.IntN(min(len(levels), 200)+1)]
		if err := nulls.decode(encoded, len(levels)); err != nil {
			t.Fatal(err)
		}
		values := int32(0)
		for entry, level := range levels {
			if nulls.words.Has(entry) != (level == 0) || nulls.ordinal(int32(entry)) != values {
				t.Fatalf("entry %d of %d in %x is wrong", entry, len(levels), encoded)
			}
			values += level
		}
		if nulls.count != len(levels)-int(values) {
			t.Fatalf("counted %d NULLs among %d levels in %x", nulls.count, len(levels), encoded)
		}
	}
}

// A page's checksum keeps FuzzRead from its encodings.
func FuzzHybrid(f *testing.F) {
	f.Add(appendHybrid(nil, append(make([]int32, 40), 1, 5, 2), 3), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		values, again := make([]int32, 43), make([]int32, 43)
		if width = 1 + width%8; decodeHybrid(values, slices.Grow(slices.Clone(data), padding), int(width)) != nil || slices.Max(values) >= 1<<width {
			return
		}
		if err := decodeHybrid(again, slices.Grow(appendHybrid(nil, values, int(width)), padding), int(width)); err != nil || !slices.Equal(values, again) {
			t.Errorf("%v came back as %v, %v", values, again, err)
		}
	})
}
