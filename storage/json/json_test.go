package json

import (
	standard "encoding/json"
	"math/rand/v2"
	"testing"

	"skep/exec/vector/vectortest"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/storagetest"
	"skep/storage/textual"
)

func newFormat(t testing.TB, given map[string]string) storage.Format {
	t.Helper()
	f, err := New(textual.NewOptions(given, textual.Session{CorruptColumn: "_corrupt_record"}))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	const micros = "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"
	f := newFormat(t, map[string]string{"timestampFormat": micros, "timestampNTZFormat": micros})
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 4))
		// Only strings can be read as a map's keys, and the generator's dates outrun the calendar.
		if typ := vectortest.Type(r, 3); !typ.Contains(func(t *types.Type) bool { return t.Kind == types.KindMap || t.Kind == types.KindDate }) {
			storagetest.ReadBack(t, r, f, vectortest.Vector(r, typ, 1+r.IntN(1000)))
		}
	}
}

func TestInference(t *testing.T) {
	for text, want := range map[string]string{
		`{"b":1,"a":null}` + "\n" + `{"b":1.5}`:  "struct<a:string,b:double>",
		`[{"a":[1,null]},{"a":[]}]`:              "struct<a:array<bigint>>",
		`{"a":{"x":1}}` + "\n" + `{"a":true}`:    "struct<a:string>",
		`{"a":100000000000000000000}` + "\n{bad": "struct<_corrupt_record:string,a:decimal(21,0)>",
	} {
		got, err := newFormat(t, nil).InferSchema(t.Context(), storagetest.Files([]byte(text)))
		if got := types.StructOf(got...).CatalogString(); err != nil || got != want {
			t.Errorf("%s: got %s, want %s; %v", text, got, want, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"a":[1,2.5e3,null],"b":{"k":"\ud83d\ude00\n"},"c":"2024-01-31","v":{"x":[true]}}` + "\n[{},{'a':1}]"))
	f.Add([]byte(`{"a":[{"b":[[-0.0]]}],"a":NaN}`))
	schema := []types.Field{
		{Name: "a", Type: types.ArrayOf(types.Int)}, {Name: "b", Type: types.MapOf(types.String, types.String)},
		{Name: "c", Type: types.Date}, {Name: "v", Type: types.Variant},
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		storagetest.Survive(t, newFormat(t, nil), data, schema)
		if _, _, err := new(Parser).Parse(string(data)); err != nil && len(data) < 500 && standard.Valid(data) {
			t.Errorf("valid JSON was refused: %v", err)
		}
	})
}
