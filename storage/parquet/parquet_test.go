package parquet

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	other "github.com/parquet-go/parquet-go"

	"skep/exec/vector"
	"skep/exec/vector/vectortest"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// memoryFile is a file system of one file.
type memoryFile struct{ *bytes.Reader }

func (m memoryFile) Open(context.Context, string) (storage.RangeReader, error) { return m, nil }
func (memoryFile) URI(path string) string                                      { return path }
func (memoryFile) Close() error                                                { return nil }

func fileOf(data []byte) []storage.File {
	return []storage.File{{FS: memoryFile{bytes.NewReader(data)}, Path: "data.parquet", Size: int64(len(data))}}
}

func newFormat(t *testing.T, compression string) storage.Format {
	t.Helper()
	f, err := New(Options{Compression: compression})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func written(t *testing.T, f storage.Format, cols ...*vector.Vector) (data []byte, schema []types.Field) {
	t.Helper()
	for i, col := range cols {
		schema = append(schema, types.Field{Name: fmt.Sprint("c", i), Type: col.Type})
	}
	var out bytes.Buffer
	w, err := f.NewWriter(&out, schema)
	var view vector.BatchView
	for lo, n := 0, cols[0].Len(); err == nil && lo < n; lo += vector.Size {
		err = w.Write(view.Of(&vector.Batch{Cols: cols}, lo, min(lo+vector.Size, n)))
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes(), schema
}

// readAll reads every column, at the rows of each batch that choose gives, and says which rows those were.
func readAll(f storage.Format, data []byte, schema []types.Field, bounds []storage.Bound, choose func(n int) []int32) (all *vector.Batch, read []int32, err error) {
	req := &storage.Request{BatchRows: 700, Workers: 2, Bounds: bounds}
	for i := range schema {
		req.Columns = append(req.Columns, i)
	}
	scan, err := f.Scan(context.Background(), fileOf(data), schema, req)
	if err != nil {
		return nil, nil, err
	}
	r, base := scan.NewReader(), int32(0)
	defer r.Close()
	all = vector.NewBatch(types.StructOf(schema...).Children())
	for split := range scan.Splits() {
		if err := r.Open(context.Background(), split); err != nil {
			return nil, nil, err
		}
		for n, _ := r.Next(); n > 0; n, _ = r.Next() {
			rows := choose(n)
			for i := 0; i < len(schema) && len(rows) > 0; i++ {
				v, err := r.Column(i, rows)
				if err != nil {
					return nil, nil, err
				}
				all.Cols[i].AppendRange(v, 0, v.Len())
			}
			for _, row := range rows {
				read = append(read, base+row)
			}
			base += int32(n)
		}
	}
	return all, read, nil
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
		data, schema := written(t, f, want)
		if inferred, err := f.InferSchema(t.Context(), fileOf(data)); err != nil || !inferred[0].Type.Equal(want.Type) {
			t.Fatalf("seed %d: %s was inferred as %v, %v", seed, want.Type, inferred, err)
		}
		got, rows, err := readAll(f, data, schema, nil, func(n int) []int32 {
			if r.IntN(4) == 0 {
				return nil
			}
			return vectortest.Rows(r, n)
		})
		if err != nil || got.Cols[0].Len() != len(rows) {
			t.Fatalf("seed %d, %s: %v", seed, want.Type, err)
		}
		for i, row := range rows {
			if !got.Cols[0].Cell(i).Value().Identical(want.Cell(int(row)).Value()) {
				t.Fatalf("seed %d, %s: row %d differs", seed, want.Type, row)
			}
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
		schema, err := f.InferSchema(t.Context(), fileOf(theirs.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := readAll(f, theirs.Bytes(), schema, nil, vector.Identity)
		if err != nil {
			t.Fatal(err)
		}
		ours, _ := written(t, f, got.Cols...)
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
	data, schema := written(t, f, ids)
	for _, c := range []struct {
		min, max types.Value
		rows     int
	}{
		{types.IntValue(2 * groupRows), types.Null, 10},
		{types.IntValue(2*groupRows - 1), types.Null, groupRows + 10},
		{types.Null, types.IntValue(0), groupRows},
		{types.Null, types.IntValue(-1), 0},
	} {
		_, rows, err := readAll(f, data, schema, []storage.Bound{{Min: c.min, Max: c.max}}, vector.Identity)
		if err != nil || len(rows) != c.rows {
			t.Errorf("from %v to %v: read %d rows, want %d; %v", c.min, c.max, len(rows), c.rows, err)
		}
	}
	stats, err := f.Stats(t.Context(), fileOf(data), schema)
	if err != nil || stats.Rows != float64(ids.Len()) || stats.Columns[0].Max.Int() != int64(ids.Len()-1) {
		t.Errorf("statistics are %+v, %v", stats, err)
	}
}

func TestSchemaMayDifferFromTheFile(t *testing.T) {
	f := newFormat(t, "")
	data, _ := written(t, f, vector.Of(types.Int, types.IntValue(-5)))
	got, _, err := readAll(f, data, []types.Field{{Name: "C0", Type: types.BigInt}, {Name: "added", Type: types.String}}, nil, vector.Identity)
	if err != nil || got.Cols[0].Int(0) != -5 || !got.Cols[1].IsNull(0) {
		t.Errorf("a wider type, another case and a missing column: %v", err)
	}
	_, _, err = readAll(f, data, []types.Field{{Name: "c0", Type: types.String}}, nil, vector.Identity)
	if !sqlerr.FailedReadFile.Sub("PARQUET_COLUMN_DATA_TYPE_MISMATCH").Has(err) {
		t.Errorf("INT read as STRING: %v", err)
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	r, f := rand.New(rand.NewPCG(3, 3)), newFormat(t, "none")
	data, schema := written(t, f, vectortest.Vector(r, types.String, 200), vectortest.Vector(r, types.ArrayOf(types.Int), 200))
	failures := 0
	for at := range 2 * len(data) {
		damaged := slices.Clone(data)
		if at < len(data) {
			damaged[at] ^= 1 << r.IntN(8)
		} else {
			damaged = damaged[:at-len(data)]
		}
		_, _, err := readAll(f, damaged, schema, nil, func(n int) []int32 { return vector.Identity(n) })
		if err == nil || sqlerr.UnsupportedFeature.Has(err) {
			continue
		}
		if failures++; !sqlerr.FailedReadFile.Has(err) || !strings.Contains(err.Error(), "data.parquet") {
			t.Fatalf("damage %d: %v", at, err)
		}
	}
	if failures < len(data)*3/2 {
		t.Errorf("only %d of %d damaged files were refused", failures, 2*len(data))
	}
}
