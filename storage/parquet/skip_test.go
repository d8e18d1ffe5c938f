package parquet

import (
	"bytes"
	"math"
	"slices"
	"testing"

	library "github.com/parquet-go/parquet-go"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/storagetest"
)

type reading struct {
	ID    int64   `parquet:"id"`
	Level float64 `parquet:"level"`
	Place *struct {
		Floor int32 `parquet:"floor"`
	} `parquet:"place"`
}

var readingSchema = []types.Field{
	{Name: "id", Type: types.BigInt}, {Name: "level", Type: types.Double},
	{Name: "place", Type: types.StructOf(types.Field{Name: "floor", Type: types.Int})},
}

const readingRows, readingPageRows = 20000, 1024

// indexedReadings has two row groups with a page index. All columns ascend, but for a NaN, and no place in rows 3000 to 5999.
func indexedReadings(t *testing.T) []byte {
	t.Helper()
	var file bytes.Buffer
	w := library.NewGenericWriter[reading](&file, library.PageBufferSize(4*readingPageRows), library.MaxRowsPerRowGroup(readingRows/2))
	for id := range readingRows {
		r := reading{ID: int64(id), Level: float64(id)}
		if id == 77 {
			r.Level = math.NaN()
		}
		if id/3000 != 1 {
			r.Place = &struct {
				Floor int32 `parquet:"floor"`
			}{int32(id / 10)}
		}
		if _, err := w.Write([]reading{r}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// idsRead reads each part with a new reader, as workers that share a row group do.
func idsRead(t *testing.T, data []byte, s storage.Selection) (ids []int64, err error) {
	t.Helper()
	scan, err := newFormat(t, "").Scan(t.Context(), storagetest.Files(data), readingSchema, &storage.Request{Selection: s, Columns: []int{0}, BatchRows: 100})
	if err != nil {
		return nil, err
	}
	read := func(split, first, end int) error {
		r := scan.NewReader()
		defer r.Close()
		if err := r.Open(t.Context(), split); err != nil {
			return err
		}
		for part := first; part < end; part++ {
			r.Confine(part)
			for n, _ := r.Next(); n > 0; n, _ = r.Next() {
				v, err := r.Column(0, vector.Identity(n))
				if err != nil {
					return err
				} else if at := r.(storage.Positioned).Position(); v.Int(0) != at {
					t.Fatalf("row %d is said to be at %d", v.Int(0), at)
				}
				ids = append(ids, vector.Values[int64](v)...)
			}
		}
		return nil
	}
	for split := range scan.Splits() {
		for part := 0; part < scan.Parts(split) && err == nil; part += 7 {
			err = read(split, part, min(part+7, scan.Parts(split)))
		}
	}
	return ids, err
}

func TestStatisticsSkipPages(t *testing.T) {
	data, id, level := indexedReadings(t), types.IntValue, types.FloatValue
	floor := func(b storage.Bound) []storage.Hint {
		b.Column = 2
		return []storage.Hint{{Bound: b, Path: []int{0}}}
	}
	for name, c := range map[string]struct {
		storage.Selection
		wanted []rowRange
	}{
		"a point":     {storage.Selection{Bounds: []storage.Bound{{Min: id(12345), Max: id(12345)}}}, []rowRange{{12345, 12346}}},
		"a range":     {storage.Selection{Bounds: []storage.Bound{{Min: id(4000), Max: id(13000)}}}, []rowRange{{4000, 13001}}},
		"pieces":      {storage.Selection{Bounds: []storage.Bound{{Pieces: []storage.Bound{{Max: id(5)}, {Min: id(9000), Max: id(9100)}}}}}, []rowRange{{0, 6}, {9000, 9101}}},
		"two columns": {storage.Selection{Bounds: []storage.Bound{{Min: id(7000)}}, Hints: floor(storage.Bound{Max: id(799)})}, []rowRange{{7000, 8000}}},
		"a field":     {storage.Selection{Hints: floor(storage.Bound{Max: id(699)})}, []rowRange{{0, 3000}, {6000, 7000}}},
		"NULL":        {storage.Selection{Hints: []storage.Hint{{Bound: storage.Bound{Column: 2}, Path: []int{0}, IsNull: true}}}, []rowRange{{3000, 6000}}},
		"never NULL":  {storage.Selection{Hints: []storage.Hint{{IsNull: true}}}, nil},
		"doubles":     {storage.Selection{Bounds: []storage.Bound{{Column: 1, Min: level(15000), Max: level(15010)}}}, []rowRange{{15000, 15011}}},
		"maybe NaN":   {storage.Selection{Bounds: []storage.Bound{{Column: 1, Min: level(15000)}}}, []rowRange{{0, readingRows}}},
	} {
		ids, err := idsRead(t, data, c.Selection)
		if err != nil || len(slices.Compact(slices.Clone(ids))) != len(ids) || !slices.IsSorted(ids) {
			t.Fatalf("%s: rows are repeated or out of order, or %v", name, err)
		}
		most := 0
		for _, r := range c.wanted {
			first, _ := slices.BinarySearch(ids, r.start)
			if end, _ := slices.BinarySearch(ids, r.end); end-first != int(r.end-r.start) {
				t.Errorf("%s: read %d of the rows %v", name, end-first, r)
			}
			most += int(r.end-r.start) + 2*readingPageRows
		}
		if len(ids) > most {
			t.Errorf("%s: read %d rows, want at most %d", name, len(ids), most)
		}
	}
}

func TestADamagedPageIndexIsAnError(t *testing.T) {
	data := indexedReadings(t)
	footer, err := loadFooter(t.Context(), storagetest.Files(data)[0])
	if err != nil {
		t.Fatal(err)
	}
	chunk := footer.RowGroups[0].Columns[0]
	for _, at := range []int64{chunk.ColumnIndexOffset, chunk.OffsetIndexOffset} {
		damaged := slices.Clone(data)
		copy(damaged[at:], bytes.Repeat([]byte{0xff}, 16))
		if ids, err := idsRead(t, damaged, storage.Selection{Bounds: []storage.Bound{{Max: types.IntValue(5)}}}); err == nil {
			t.Errorf("damage at %d gave %d rows", at, len(ids))
		}
	}
}
