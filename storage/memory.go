package storage

import (
	"cmp"
	"context"

	"skep/exec/vector"
	"skep/sql/types"
)

// MemoryTable is a Table over one flat batch of any length, which must not change.
type MemoryTable struct {
	Fields []types.Field
	Batch  *vector.Batch
}

// Schema returns the columns.
func (t *MemoryTable) Schema() []types.Field { return t.Fields }

// Stats counts the rows.
func (t *MemoryTable) Stats() (*types.Stats, error) {
	return &types.Stats{Rows: float64(t.Batch.N)}, nil
}

// Scan has one split.
func (t *MemoryTable) Scan(_ context.Context, req *Request) (Scan, error) {
	return memoryScan{t.Batch, req}, nil
}

type memoryScan struct {
	batch *vector.Batch
	req   *Request
}

func (s memoryScan) Splits() int { return 1 }
func (s memoryScan) Rows() int64 { return int64(s.batch.N) }

func (s memoryScan) NewReader() Reader {
	r := &memoryReader{memoryScan: s}
	for _, column := range s.req.Columns {
		r.out = append(r.out, vector.New(s.batch.Cols[column].Type))
	}
	return r
}

type memoryReader struct {
	memoryScan
	lo, hi int // the batch in hand
	rows   []int32
	out    []*vector.Vector
}

func (r *memoryReader) Open(context.Context, int) error {
	r.lo, r.hi = 0, 0
	return nil
}

func (r *memoryReader) Next() (int, error) {
	r.lo, r.hi = r.hi, min(r.batch.N, r.hi+cmp.Or(r.req.BatchRows, vector.Size))
	return r.hi - r.lo, nil
}

func (r *memoryReader) Column(i int, rows []int32) (*vector.Vector, error) {
	r.rows = r.rows[:0]
	for _, row := range rows {
		r.rows = append(r.rows, row+int32(r.lo))
	}
	r.out[i].Reset()
	r.out[i].AppendRows(r.batch.Cols[r.req.Columns[i]], r.rows)
	return r.out[i], nil
}

func (r *memoryReader) Bytes() int64 { return (&vector.Batch{Cols: r.out}).Bytes() }
func (r *memoryReader) Close()       {}
