package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	other "github.com/parquet-go/parquet-go"

	"skep/exec/vector"
	"skep/exec/vector/vectortest"
	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/sql/variant"
	"skep/storage"
	"skep/storage/julian"
	"skep/storage/storagetest"
)

func newFormat(t testing.TB, compression string) storage.Format {
	t.Helper()
	f, err := New(Options{Compression: compression})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	codecs := []string{"snappy", "none", "zstd", "gzip", "lz4_raw", "brotli"}
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 2))
		n := 1 + r.IntN(3000)
		if seed%10 == 0 {
			n += 2 * pageEntries
		}
		f, want := newFormat(t, codecs[seed%6]), vectortest.Vector(r, vectortest.Type(r, 3), n)
		data := storagetest.ReadBack(t, r, f, want)
		if inferred, err := f.InferSchema(t.Context(), storagetest.Files(data)); err != nil || !inferred[0].Type.Equal(want.Type) {
			t.Fatalf("seed %d: %s was inferred as %v, %v", seed, want.Type, inferred, err)
		}
	}
}

type record struct {
	Plain int64    `parquet:"c0,optional"`
	Delta int32    `parquet:"c1,delta"`
	Coded string   `parquet:"c2,dict"`
	Text  string   `parquet:"c3,delta"`
	Split float64  `parquet:"c4,split"`
	Tags  []string `parquet:"c5,list"`
}

func (r record) values() []types.Value {
	var tags []types.Value
	for _, tag := range r.Tags {
		tags = append(tags, types.StringValue(tag))
	}
	return []types.Value{
		types.IntValue(r.Plain), types.IntValue(int64(r.Delta)), types.StringValue(r.Coded), types.StringValue(r.Text),
		types.FloatValue(r.Split), types.ListValue(tags...),
	}
}

func TestAgreesWithAnotherImplementation(t *testing.T) {
	records := make([]record, 5000)
	for i := range records {
		records[i] = record{int64(i + 1), int32(i * i), fmt.Sprint(i % 7), fmt.Sprint("row ", i), float64(i) / 8, strings.Fields("a b c")[:1+i%3]}
	}
	f := newFormat(t, "")
	for _, version := range []int{1, 2} {
		var theirs bytes.Buffer
		if err := other.Write(&theirs, records, other.DataPageVersion(version), other.PageBufferSize(4096), other.Compression(&other.Zstd)); err != nil {
			t.Fatal(err)
		}
		schema, err := f.InferSchema(t.Context(), storagetest.Files(theirs.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := storagetest.Read(f, storagetest.Files(theirs.Bytes()), schema, nil, vector.Identity)
		if err != nil {
			t.Fatal(err)
		}
		ours, _ := storagetest.Write(t, f, got.Cols...)
		back, err := other.Read[record](bytes.NewReader(ours), int64(len(ours)))
		if err != nil || len(back) != len(records) {
			t.Fatalf("%d rows, %v", len(back), err)
		}
		for i, r := range records {
			for k, want := range r.values() {
				if !got.Cols[k].Cell(i).Value().Identical(want) || !back[i].values()[k].Identical(want) {
					t.Fatalf("page version %d: row %d, column %d differs", version, i, k)
				}
			}
		}
	}
}

func TestBoundsSkipRowGroups(t *testing.T) {
	ids := vector.New(types.BigInt)
	for id := range int64(2*groupRows + 10) {
		vector.Append(ids, id)
	}
	f := newFormat(t, "")
	data, schema := storagetest.Write(t, f, ids)
	for _, c := range []struct {
		min, max types.Value
		rows     int
	}{
		{types.IntValue(2 * groupRows), types.Null, 10},
		{types.IntValue(2*groupRows - 1), types.Null, groupRows + 10},
		{types.Null, types.IntValue(0), groupRows},
		{types.Null, types.IntValue(-1), 0},
	} {
		_, rows, err := storagetest.Read(f, storagetest.Files(data), schema, []storage.Bound{{Min: c.min, Max: c.max}}, vector.Identity)
		if err != nil || len(rows) != c.rows {
			t.Errorf("from %v to %v: read %d rows, want %d; %v", c.min, c.max, len(rows), c.rows, err)
		}
	}
	stats, err := f.Stats(t.Context(), storagetest.Files(data), schema)
	if err != nil || stats.Rows != float64(ids.Len()) || stats.Columns[0].Max.Int() != int64(ids.Len()-1) {
		t.Errorf("statistics are %+v, %v", stats, err)
	}
}

func TestSchemaMayDifferFromTheFile(t *testing.T) {
	f := newFormat(t, "")
	data, _ := storagetest.Write(t, f, vector.Of(types.Int, types.IntValue(-5)))
	got, _, err := storagetest.Read(f, storagetest.Files(data), []types.Field{{Name: "C0", Type: types.BigInt}, {Name: "added", Type: types.String}}, nil, vector.Identity)
	if err != nil || got.Cols[0].Int(0) != -5 || !got.Cols[1].IsNull(0) {
		t.Errorf("a wider type, another case and a missing column: %v", err)
	}
	_, _, err = storagetest.Read(f, storagetest.Files(data), []types.Field{{Name: "c0", Type: types.String}}, nil, vector.Identity)
	if !sqlerr.FailedReadFile.Sub("PARQUET_COLUMN_DATA_TYPE_MISMATCH").Has(err) {
		t.Errorf("INT read as STRING: %v", err)
	}
}

func TestAnIntegerIsReadNarrowerOnlyIfItFits(t *testing.T) {
	f := newFormat(t, "")
	for value, fits := range map[int64]bool{-128: true, 127: true, -129: false, 128: false} {
		data, _ := storagetest.Write(t, f, vector.Of(types.Int, types.IntValue(1), types.Null, types.IntValue(value)))
		got, _, err := storagetest.Read(f, storagetest.Files(data), []types.Field{{Name: "c0", Type: types.TinyInt}}, nil, vector.Identity)
		if fits && (err != nil || got.Cols[0].Int(2) != value) || !fits && !sqlerr.FailedReadFile.Sub("PARQUET_COLUMN_DATA_TYPE_MISMATCH").Has(err) {
			t.Errorf("%d as a TINYINT: %v", value, err)
		}
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	f := newFormat(t, "none")
	data, schema := storagetest.Write(t, f, storagetest.Sample(20)...)
	if refused := storagetest.Damage(t, f, data, schema); refused < len(data)*5/4 {
		t.Errorf("only %d of %d damaged files were refused", refused, 2*len(data))
	}
}

func TestShreddedVariantsAreJoined(t *testing.T) {
	pair := func(typed *types.Type) *types.Type {
		return types.StructOf(types.Field{Name: "value", Type: types.Binary}, types.Field{Name: "typed_value", Type: typed})
	}
	group := pair(types.StructOf(types.Field{Name: "a", Type: pair(types.ArrayOf(pair(types.Int)))}, types.Field{Name: "b", Type: pair(types.String)}))
	group.Fields = append(group.Fields, types.Field{Name: "metadata", Type: types.Binary})
	list, text, null := types.ListValue, types.StringValue, types.Null
	// The names are only c; what is left of the object is {"c": true}; the array's second element is false.
	metadata, rest, falsehood := text("\x01\x01\x00\x01c"), text("\x02\x01\x00\x00\x01\x04"), text("\x08")
	elements := list(list(null, types.IntValue(7)), list(falsehood, null))
	f := newFormat(t, "")
	data, _ := storagetest.Write(t, f, vector.Of(group, list(rest, list(list(null, elements), list(null, null)), metadata), null))
	got, _, err := storagetest.Read(f, storagetest.Files(data), []types.Field{{Name: "c0", Type: types.Variant}}, nil, vector.Identity)
	if err != nil {
		t.Fatal(err)
	}
	v := variant.Of(got.Cols[0].Str(0))
	_, seven := v.At(0).At(0).Scalar()
	_, truth := v.At(1).Scalar()
	if v.Len() != 2 || v.Key(0) != "a" || v.At(0).Len() != 2 || seven.Int() != 7 || v.Key(1) != "c" || !truth.Bool() || !got.Cols[0].IsNull(1) {
		t.Errorf("read %q", got.Cols[0].Str(0))
	}
}

func TestTheCalendarOfFilesThatNameNone(t *testing.T) {
	type row struct {
		Day int32 `parquet:"c0,date"`
	}
	var data bytes.Buffer
	if err := other.Write(&data, []row{{julian.FirstModernDay - 1}}); err != nil {
		t.Fatal(err)
	}
	for calendar, day := range map[Calendar]int{Corrected: 14, Legacy: 4, Exception: 0} {
		f, _ := New(Options{Calendar: calendar})
		got, _, err := storagetest.Read(f, storagetest.Files(data.Bytes()), []types.Field{{Name: "c0", Type: types.Date}}, nil, vector.Identity)
		if sqlerr.InconsistentBehaviorCrossVersion.Has(err) != (calendar == Exception) || err == nil && got.Cols[0].Int(0) != datetime.Days(1582, 10, day) {
			t.Errorf("%s: want 1582-10-%d; %v", calendar, day, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	var schema []types.Field
	for _, name := range []string{"none", "snappy"} {
		var data []byte
		data, schema = storagetest.Write(f, newFormat(f, name), storagetest.Sample(20)...)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { storagetest.Survive(t, newFormat(t, ""), data, schema) })
}
