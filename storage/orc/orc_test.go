package orc

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"skep/exec/vector"
	"skep/exec/vector/vectortest"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/storagetest"
)

func newFormat(t testing.TB, opts Options) storage.Format {
	t.Helper()
	f, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func streamOf(data []byte) *stream {
	return source{bytes.NewReader(data), uncompressed, 0}.stream(0, int64(len(data)))
}

// The encodings that the writer does not use, each derived from the specification's rules.
func TestRuns(t *testing.T) {
	for name, c := range map[string]struct {
		decode func(*runs)
		signed bool
		data   []byte
		want   []int64
	}{
		"bytes":            {(*runs).byteRun, true, []byte{0, 7, 0xfe, 1, 0xff}, []int64{7, 7, 7, 1, -1}},
		"booleans":         {(*runs).booleanRun, false, []byte{0xff, 0b10100000}, []int64{1, 0, 1, 0}},
		"version 1":        {(*runs).version1Run, true, []byte{1, 0xfe, 20, 0xfe, 1, 4}, []int64{10, 8, 6, 4, -1, 2}},
		"short repeat":     {(*runs).version2Run, true, []byte{0b00_001_001, 1, 1}, []int64{-129, -129, -129, -129}},
		"direct, 3 bits":   {(*runs).version2Run, false, []byte{0b01_00010_0, 2, 0b101_001_11, 0b1_0000000}, []int64{5, 1, 7}},
		"falling deltas":   {(*runs).version2Run, false, []byte{0b11_00011_0, 3, 50, 3, 0x5f}, []int64{50, 48, 43, 28}},
		"a patched base":   {(*runs).version2Run, true, []byte{0b10_00011_0, 3, 0b000_00101, 0b001_00001, 0x85, 0x01, 0x23, 0b10_000011}, []int64{-5, -4, 45, -2}},
		"direct, 64 bits":  {(*runs).version2Run, true, append([]byte{0b01_11111_0, 0}, bytes.Repeat([]byte{0xff}, 8)...), []int64{-1 << 63}},
		"a fixed delta, 0": {(*runs).version2Run, false, []byte{0b11_00000_0, 2, 9, 0}, []int64{9, 9, 9}},
	} {
		r := &runs{in: streamOf(c.data), decode: c.decode, signed: c.signed}
		if got := r.read(len(c.want)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	names := []string{"zstd", "none", "snappy", "zlib", "lz4", "brotli"}
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 5))
		f := newFormat(t, Options{Compression: names[seed%6]})
		want := vectortest.Vector(r, vectortest.Type(r, 3), 1+r.IntN(3000)+vector.Count(seed%20 == 0)*40000)
		avoidLastSecondOf1969(want)
		data := storagetest.ReadBack(t, r, f, want)
		if inferred, err := f.InferSchema(t.Context(), storagetest.Files(data)); err != nil || !inferred[0].Type.Equal(want.Type) {
			t.Fatalf("seed %d: %s was inferred as %v, %v", seed, want.Type, inferred, err)
		}
	}
}

// avoidLastSecondOf1969 moves the timestamps that ORC cannot tell from those a second later.
func avoidLastSecondOf1969(v *vector.Vector) {
	for i := 0; v.Type.Kind == types.KindTimestamp && i < v.Len(); i++ {
		if x := &vector.Values[int64](v)[i]; *x < 0 && *x > -1e6 {
			*x -= 1e6
		}
	}
	for _, child := range v.Children {
		avoidLastSecondOf1969(child)
	}
}

func TestTimestampsKeepTheirWallTime(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	noon := func(zone *time.Location) types.Value {
		return types.IntValue(time.Date(2024, 7, 1, 12, 0, 0, 5000, zone).UnixMicro())
	}
	data, schema := storagetest.Write(t, newFormat(t, Options{Zone: oslo}), vector.Of(types.Timestamp, noon(oslo)))
	for _, zone := range []*time.Location{oslo, time.UTC} {
		got, _, err := storagetest.Read(newFormat(t, Options{Zone: zone}), storagetest.Files(data), schema, nil, vector.Identity)
		if err != nil || got.Cols[0].Int(0) != noon(zone).Int() {
			t.Errorf("in %s: %v, %v", zone, got.Cols[0].Cell(0).Value(), err)
		}
	}
}

func TestBoundsSkipStripes(t *testing.T) {
	ids := vector.New(types.Int)
	for id := range int32(maxStripeRows + 10) {
		vector.Append(ids, id)
	}
	f := newFormat(t, Options{})
	data, schema := storagetest.Write(t, f, ids)
	for least, want := range map[int64]int{maxStripeRows - 1: maxStripeRows + 10, maxStripeRows: 10, maxStripeRows + 10: 0} {
		_, rows, err := storagetest.Read(f, storagetest.Files(data), schema, []storage.Bound{{Min: types.IntValue(least)}}, vector.Identity)
		if err != nil || len(rows) != want {
			t.Errorf("from %d: read %d rows, want %d; %v", least, len(rows), want, err)
		}
	}
}

func TestSchemaMayDifferFromTheFile(t *testing.T) {
	f := newFormat(t, Options{})
	data, _ := storagetest.Write(t, f, vector.Of(types.Int, types.IntValue(-5)))
	read := func(schema ...types.Field) (*vector.Batch, error) {
		got, _, err := storagetest.Read(f, storagetest.Files(data), schema, nil, vector.Identity)
		return got, err
	}
	if got, err := read(types.Field{Name: "added", Type: types.String}, types.Field{Name: "C0", Type: types.BigInt}); err != nil || !got.Cols[0].IsNull(0) || got.Cols[1].Int(0) != -5 {
		t.Errorf("a missing column, another case and a wider type: %v", err)
	}
	if got, err := read(types.Field{Name: "c0", Type: types.String}, types.Field{Name: "c0", Type: types.TinyInt}); err != nil || got.Cols[0].Str(0) != "-5" || got.Cols[1].Int(0) != -5 {
		t.Errorf("text and a narrower type: %v", err)
	}
	if _, err := read(types.Field{Name: "c0", Type: types.ArrayOf(types.Int)}); !sqlerr.FailedReadFile.Has(err) {
		t.Errorf("INT read as an array: %v", err)
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	f := newFormat(t, Options{Compression: "none"})
	data, schema := storagetest.Write(t, f, storagetest.Sample(20)...)
	if refused := storagetest.Damage(t, f, data, schema); refused < len(data) {
		t.Errorf("only %d of %d damaged files were refused", refused, 2*len(data))
	}
}

func FuzzRead(f *testing.F) {
	var schema []types.Field
	for _, name := range []string{"none", "zlib", "snappy"} {
		var data []byte
		data, schema = storagetest.Write(f, newFormat(f, Options{Compression: name}), storagetest.Sample(20)...)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { storagetest.Survive(t, newFormat(t, Options{}), data, schema) })
}
