package parquet

import (
	"math/rand/v2"
	"sync"
	"testing"

	"skep/exec/vector"
	"skep/exec/vector/vectortest"
	"skep/storage"
	"skep/storage/storagetest"
)

// Readers start anywhere in a row group, and come and go while others use its dictionaries.
func TestReadersShareARowGroup(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 5))
		f, want := newFormat(t, ""), vectortest.Vector(r, vectortest.Type(r, int(seed%2)), pageEntries+r.IntN(pageEntries))
		data, schema := storagetest.Write(t, f, want)
		scan, err := f.Scan(t.Context(), storagetest.Files(data), schema, &storage.Request{Columns: []int{0}, BatchRows: 100})
		if err != nil || scan.Parts(0) < 4 {
			t.Fatalf("seed %d: too few parts, or %v", seed, err)
		}
		var readers sync.WaitGroup
		for range 3 {
			starts := r.Perm(scan.Parts(0))[:3]
			readers.Go(func() {
				reader := scan.NewReader()
				defer reader.Close()
				for _, part := range starts {
					if err := reader.Open(t.Context(), 0); err != nil {
						t.Error(err)
					}
					reader.Confine(part)
					if rows := compareRest(t, reader, want); rows == 0 || rows > 100*nestedPartBatches {
						t.Errorf("seed %d: part %d has %d rows", seed, part, rows)
					}
				}
			})
		}
		readers.Wait()
	}
}

func compareRest(t *testing.T, reader storage.Reader, want *vector.Vector) (rows int) {
	for n, _ := reader.Next(); n > 0; n, _ = reader.Next() {
		got, err := reader.Column(0, vector.Identity(n))
		for i, first := 0, int(reader.(storage.Positioned).Position()); i < n; i++ {
			if err != nil || !got.Cell(i).Value().Identical(want.Cell(first+i).Value()) {
				t.Errorf("%s: row %d differs (%v)", want.Type, first+i, err)
				return 0
			}
		}
		rows += n
	}
	return rows
}
