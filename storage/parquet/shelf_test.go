package parquet

import (
	"math/rand/v2"
	"strings"
	"testing"

	"skep/exec/vector"
	"skep/exec/vector/vectortest"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/storagetest"
)

// twoReaders returns readers of one row group of several pages. They take the last column for a date, which it is not.
func twoReaders(t *testing.T) (a, b *reader, want []*vector.Vector) {
	t.Helper()
	r, f := rand.New(rand.NewPCG(1, 6)), newFormat(t, "")
	for _, typ := range []*types.Type{types.BigInt, types.String, types.Double} {
		want = append(want, vectortest.Vector(r, typ, 2*pageEntries+1000))
	}
	data, schema := storagetest.Write(t, f, want...)
	schema[2].Type = types.Date
	scan, err := f.Scan(t.Context(), storagetest.Files(data), schema, &storage.Request{Columns: []int{0, 1, 2}, BatchRows: 100})
	if err != nil {
		t.Fatal(err)
	}
	a, b = scan.NewReader().(*reader), scan.NewReader().(*reader)
	for _, r := range []*reader{a, b} {
		t.Cleanup(r.Close)
		if err := r.Open(t.Context(), 0); err != nil {
			t.Fatal(err)
		}
	}
	return a, b, want
}

// readPart checks a column in the first batch of a part, and returns the page that it ended in.
func readPart(t *testing.T, r *reader, part, column int, want []*vector.Vector) *sharedPage {
	t.Helper()
	r.Confine(part)
	n, _ := r.Next()
	got, err := r.Column(column, vector.Identity(n))
	if err != nil || n == 0 {
		t.Fatalf("part %d has %d rows: %v", part, n, err)
	}
	for i := range n {
		if !got.Cell(i).Value().Identical(want[column].Cell(int(r.Position()) + i).Value()) {
			t.Fatalf("row %d of column %d differs in part %d", i, column, part)
		}
	}
	return r.columns[column].flat.page
}

func TestAPageAtTheBorderOfTwoReadersIsDecodedOnce(t *testing.T) {
	a, b, want := twoReaders(t)
	border := pageEntries/int(a.scan.partRows(a.split)) + 3
	first := readPart(t, a, 0, 0, want)
	kept := readPart(t, b, border, 0, want)
	if last := readPart(t, b, a.scan.Parts(0)-1, 0, want); last == kept || first == kept {
		t.Fatal("the three parts should lie in three pages")
	}
	if readPart(t, a, border-1, 0, want) != kept {
		t.Error("the page was not kept for the reader of the rows before")
	}
}

func TestAReaderThatWaitsBeginsOtherColumns(t *testing.T) {
	a, b, want := twoReaders(t)
	page := readPart(t, a, 0, 0, want)
	page.ready.Store(false) // as if a were still decoding it
	if readPart(t, b, 1, 0, want) != page {
		t.Error("the readers do not share the page")
	}
	if next := b.columns[1].flat; next == nil || !next.begun {
		t.Error("the second column was not begun")
	}
	readPart(t, b, 2, 1, want)
	if _, err := b.Column(2, vector.Identity(1)); err == nil || !strings.Contains(err.Error(), "PARQUET_COLUMN_DATA_TYPE_MISMATCH") {
		t.Errorf("the third column's fault should wait until it is read: %v", err)
	}
}
