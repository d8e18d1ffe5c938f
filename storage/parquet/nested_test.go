package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	other "github.com/parquet-go/parquet-go"

	"skep/exec/vector"
	"skep/exec/vector/vectortest"
	"skep/storage/storagetest"
)

func TestNestedRowsAreFoundPastManyPages(t *testing.T) {
	type inner struct {
		Number *int64  `parquet:"number,optional"`
		Text   string  `parquet:"text,dict"`
		List   []int32 `parquet:"list,list"`
	}
	type outer struct {
		Inner *inner `parquet:"inner,optional"`
	}
	records, want := make([]outer, 9000), make([]string, 9000)
	for i := range records {
		if want[i] = "none"; i%11 != 0 {
			in := &inner{Text: fmt.Sprint(i % 13), List: []int32{int32(i), 1, 2}[:i%4]}
			if i%5 != 0 {
				in.Number = new(int64(i))
			}
			records[i].Inner, want[i] = in, fmt.Sprint(i%5 != 0, in.Text, in.List)
		}
	}
	var file bytes.Buffer
	if err := other.Write(&file, records, other.PageBufferSize(512)); err != nil {
		t.Fatal(err)
	}
	f, files, r := newFormat(t, ""), storagetest.Files(file.Bytes()), rand.New(rand.NewPCG(1, 2))
	schema, err := f.InferSchema(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		got, rows, err := storagetest.Read(f, files, schema, nil, func(n int) []int32 {
			rows := vectortest.Rows(r, n)
			return rows[r.IntN(len(rows)+1):]
		})
		if err != nil || len(rows) == 0 {
			t.Fatalf("read %d rows: %v", len(rows), err)
		}
		for i, row := range rows {
			text := "none"
			if c := got.Cols[0].Cell(i); !c.IsNull() {
				list := []int64{}
				for elems, k := c.Field(2).Elems(), 0; k < elems.Len(); k++ {
					list = append(list, elems.At(k).Int())
				}
				text = fmt.Sprint(!c.Field(0).IsNull() && c.Field(0).Int() == int64(row), c.Field(1).Str(), list)
			}
			if text != want[row] {
				t.Fatalf("row %d is %s, want %s", row, text, want[row])
			}
		}
	}
}

func TestNestedStringsOutgrowTheirDictionary(t *testing.T) {
	type inner struct {
		Text *string `parquet:"text,optional,dict"`
	}
	type outer struct {
		Inner *inner `parquet:"inner,optional"`
	}
	records := make([]outer, 9000)
	for i := range records {
		if i%7 != 0 {
			records[i].Inner = &inner{}
		}
		if i%7 > 1 {
			records[i].Inner.Text = new(fmt.Sprint(i / 10))
		}
	}
	var file bytes.Buffer
	if err := other.Write(&file, records, other.PageBufferSize(512), other.DictionaryMaxBytes(2000)); err != nil {
		t.Fatal(err)
	}
	f, files := newFormat(t, ""), storagetest.Files(file.Bytes())
	schema, err := f.InferSchema(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	got, rows, err := storagetest.Read(f, files, schema, nil, vector.Identity)
	if err != nil || len(rows) != len(records) {
		t.Fatalf("read %d rows: %v", len(rows), err)
	}
	for i := range records {
		c := got.Cols[0].Cell(i)
		if c.IsNull() != (i%7 == 0) || i%7 == 1 && !c.Field(0).IsNull() || i%7 > 1 && c.Field(0).Str() != *records[i].Inner.Text {
			t.Fatalf("row %d is %v", i, c.Value())
		}
	}
}
