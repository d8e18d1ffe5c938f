package hivetext

import (
	"math/rand/v2"
	"slices"
	"testing"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/storagetest"
	"skep/storage/textual"
)

type options = map[string]string

func openFormat(t testing.TB, open func(*textual.Options) (storage.Format, error), given options) storage.Format {
	t.Helper()
	f, err := open(textual.NewOptions(given, textual.Session{}))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAwkwardStringsAreReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for f, pieces := range map[storage.Format][]string{
		openFormat(t, NewDelimited, options{"field.delim": ",", "escape.delim": `\`, "serialization.escape.crlf": "true"}): {",", `\`, "\n", "\x02", `\N`},
		openFormat(t, NewOpenCSV, options{"skip.header.line.count": "2"}):                                                  {",", `\`, `"`, " "},
		openFormat(t, NewOpenCSV, options{"quoteChar": "'", "escapeChar": "^", "separatorChar": ";"}):                      {";", "^", "'", `\`},
	} {
		want := vector.New(types.String)
		for range 2000 {
			text := "x"
			for range r.IntN(4) {
				text = pieces[r.IntN(len(pieces))] + text + pieces[r.IntN(len(pieces))]
			}
			want.AppendStr(text)
		}
		storagetest.ReadBack(t, r, f, want)
	}
}

func TestEachLevelHasItsSeparator(t *testing.T) {
	f := openFormat(t, NewDelimited, nil)
	one, list := types.IntValue(1), types.ListValue
	typ := types.MapOf(types.String, types.StructOf(types.Field{Name: "a", Type: types.Int}, types.Field{Name: "b", Type: types.ArrayOf(types.Int)}))
	want := vector.Of(typ, list(types.StringValue("k"), list(one, list(one, types.Null)), types.StringValue("l"), types.Null))
	if data := storagetest.ReadBack(t, rand.New(rand.NewPCG(1, 1)), f, want); string(data) != "k\x031\x041\x05\\N\x02l\x03\\N\n" {
		t.Errorf("wrote %q", data)
	}
}

func TestIntegersAreReadAsHiveDoes(t *testing.T) {
	file := storagetest.Files([]byte("+3\n1.9\n.5\n 1\n300\n1.5x\n\n-7"))
	got, _, err := storagetest.Read(openFormat(t, NewDelimited, nil), file, []types.Field{{Name: "n", Type: types.TinyInt}}, nil, vector.Identity)
	var values []types.Value
	for i := 0; err == nil && i < got.N; i++ {
		values = append(values, got.Cols[0].Cell(i).Value())
	}
	want := []types.Value{types.IntValue(3), types.IntValue(1), types.IntValue(0), {}, {}, {}, {}, types.IntValue(-7)}
	if !slices.EqualFunc(values, want, types.Value.Identical) {
		t.Errorf("got %v, %v", values, err)
	}
}

func FuzzRead(f *testing.F) {
	data, schema := storagetest.Write(f, openFormat(f, NewDelimited, nil), storagetest.Sample(5)...)
	f.Add(data)
	f.Add([]byte(`"a""b",c\"d"e,"f`))
	f.Fuzz(func(t *testing.T, data []byte) {
		storagetest.Survive(t, openFormat(t, NewDelimited, options{"escape.delim": `\`}), data, schema)
		storagetest.Survive(t, openFormat(t, NewOpenCSV, nil), data, schema[:1])
	})
}
