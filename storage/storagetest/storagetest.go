// Package storagetest writes and reads files in memory, for the tests of formats.
package storagetest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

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

// Named returns a list of one file.
func Named(name string, data []byte) []storage.File {
	return []storage.File{{FS: memoryFile{bytes.NewReader(data)}, Path: name, Size: int64(len(data))}}
}

// Files is Named for a file whose name does not matter.
func Files(data []byte) []storage.File { return Named("sample.data", data) }

// Write returns a file of the columns c0, c1 and so on.
func Write(t testing.TB, f storage.Format, cols ...*vector.Vector) (data []byte, schema []types.Field) {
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
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), schema
}

// maxRows ends the reading of a damaged file that claims more rows than any test writes.
const maxRows = 1 << 20

// Read reads every column, at the rows of each batch that choose gives, and says which rows those were.
func Read(f storage.Format, files []storage.File, schema []types.Field, bounds []storage.Bound, choose func(n int) []int32) (all *vector.Batch, read []int32, err error) {
	req := &storage.Request{BatchRows: 700, Selection: storage.Selection{Bounds: bounds}, Columns: make([]int, len(schema))}
	for i := range schema {
		req.Columns[i] = i
	}
	scan, err := f.Scan(context.Background(), files, schema, req)
	if err != nil {
		return nil, nil, err
	}
	r, base := scan.NewReader(), int32(0)
	defer r.Close()
	all = vector.NewBatch(types.StructOf(schema...).Children())
	for split := 0; split < scan.Splits() && err == nil; split++ {
		err = r.Open(context.Background(), split)
		for n := 1; n > 0 && err == nil && base < maxRows; base += int32(n) {
			if n, err = r.Next(); n == 0 {
				break
			}
			rows := choose(n)
			for i := 0; i < len(schema) && len(rows) > 0 && err == nil; i++ {
				var v *vector.Vector
				if v, err = r.Column(i, rows); err == nil {
					all.Cols[i].AppendRange(v, 0, v.Len())
				}
			}
			for _, row := range rows {
				read = append(read, base+row)
			}
		}
	}
	all.N = len(read)
	return all, read, err
}

// ReadBack fails unless random parts of want come back from a file of it.
func ReadBack(t *testing.T, r *rand.Rand, f storage.Format, want *vector.Vector) (data []byte) {
	t.Helper()
	data, schema := Write(t, f, want)
	total := 0
	got, rows, err := Read(f, Named("sample"+f.Extension(), data), schema, nil, func(n int) []int32 {
		if total += n; r.IntN(4) == 0 {
			return nil
		}
		return vectortest.Rows(r, n)
	})
	if err != nil || total != want.Len() || got.Cols[0].Len() != len(rows) {
		t.Fatalf("%s: read %d of %d rows: %v", want.Type, total, want.Len(), err)
	}
	for i, row := range rows {
		if got, want := got.Cols[0].Cell(i), want.Cell(int(row)); !got.Value().Identical(want.Value()) {
			t.Fatalf("%s: row %d is %v, want %v", want.Type(), row, got.Value(), want.Value())
		}
	}
	return data
}

// Survive reads any bytes, with the schema that they infer and with the given one. All that may come of it is rows or a clear error.
func Survive(t *testing.T, f storage.Format, data []byte, given []types.Field) (refused bool) {
	t.Helper()
	inferred, inferErr := f.InferSchema(t.Context(), Files(data))
	if inferErr == nil {
		_, _, inferErr = Read(f, Files(data), types.StructOf(inferred...).Unbound().Fields, nil, vector.Identity)
	}
	got, _, err := Read(f, Files(data), given, nil, vector.Identity)
	for _, err := range []error{inferErr, err} {
		named := sqlerr.FailedReadFile.Has(err) && strings.Contains(err.Error(), "sample.data")
		if err != nil && !named && !sqlerr.UnsupportedFeature.Has(err) && !sqlerr.ParquetTypeIllegal.Has(err) {
			t.Fatalf("the error does not name the file: %v", err)
		}
	}
	for i := 0; err == nil && i < len(given); i++ {
		if got.Cols[i].Len() != got.N {
			t.Fatalf("column %d has %d of %d rows", i, got.Cols[i].Len(), got.N)
		}
	}
	return err != nil
}

// Damage flips a bit in each byte of a file in turn, cuts it short at each, and counts the versions that are refused.
func Damage(t *testing.T, f storage.Format, data []byte, schema []types.Field) (refused int) {
	t.Helper()
	for at := range data {
		flipped := bytes.Clone(data)
		flipped[at] ^= 1 << (at * 5 % 8)
		refused += vector.Count(Survive(t, f, flipped, schema)) + vector.Count(Survive(t, f, data[:at], schema))
	}
	return refused
}

// Sample returns a short column of each kind of encoding.
func Sample(rows int) (cols []*vector.Vector) {
	r := rand.New(rand.NewPCG(3, 3))
	pair := types.StructOf(types.Field{Name: "a", Type: types.Boolean}, types.Field{Name: "b", Type: types.Double})
	for _, t := range []*types.Type{types.String, types.ArrayOf(types.Int), types.DecimalOf(38, 10), types.Timestamp, types.MapOf(types.Int, pair)} {
		cols = append(cols, vectortest.Vector(r, t, rows))
	}
	return cols
}
