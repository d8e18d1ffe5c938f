package storage

import (
	"cmp"
	"context"

	"skep/exec/vector"
	"skep/sql/types"
)

// memorySplitRows is the length at which a MemoryTable starts another split.
const memorySplitRows = 1 << 15

// MemoryTable is a Table in memory. It must not change once it is scanned.
type MemoryTable struct {
	Fields []types.Field

	splits []*vector.Batch
	rows   int64
	bytes  int64 // of all splits but the last
}

// Append copies a batch to the table's end.
func (t *MemoryTable) Append(b *vector.Batch) {
	if len(t.splits) == 0 || t.splits[len(t.splits)-1].N >= memorySplitRows {
		t.bytes, t.splits = t.Bytes(), append(t.splits, vector.NewBatch(b.Types()))
	}
	t.splits[len(t.splits)-1].AppendRange(b, 0, b.N)
	t.rows += int64(b.N)
}

// Bytes returns the memory that the table holds.
func (t *MemoryTable) Bytes() int64 {
	if len(t.splits) == 0 {
		return 0
	}
	return t.bytes + t.splits[len(t.splits)-1].Bytes()
}

// Schema returns the columns.
func (t *MemoryTable) Schema() []types.Field { return t.Fields }

// Stats counts the rows.
func (t *MemoryTable) Stats() (*types.Stats, error) { return &types.Stats{Rows: float64(t.rows)}, nil }

// Scan reads all rows.
func (t *MemoryTable) Scan(_ context.Context, req *Request) (Scan, error) {
	return memoryScan{table: t, req: req}, nil
}

type memoryScan struct {
	Undivided
	table *MemoryTable
	req   *Request
}

func (s memoryScan) Splits() int { return len(s.table.splits) }
func (s memoryScan) Rows() int64 { return s.table.rows }

func (s memoryScan) NewReader() Reader {
	r := &memoryReader{memoryScan: s, views: make([]vector.View, len(s.req.Columns))}
	for _, column := range s.req.Columns {
		r.taken = append(r.taken, vector.New(s.table.Fields[column].Type.Unbound()))
	}
	return r
}

type memoryReader struct {
	memoryScan
	split  *vector.Batch
	lo, hi int // the batch in hand
	views  []vector.View
	taken  []*vector.Vector
}

func (r *memoryReader) Open(_ context.Context, split int) error {
	r.split, r.lo, r.hi = r.table.splits[split], 0, 0
	return nil
}

func (r *memoryReader) Next() (int, error) {
	r.lo, r.hi = r.hi, min(r.split.N, r.hi+cmp.Or(r.req.BatchRows, vector.Size))
	return r.hi - r.lo, nil
}

func (r *memoryReader) Column(i int, rows []int32) (*vector.Vector, error) {
	return Narrow(r.taken[i], r.views[i].Of(r.split.Cols[r.req.Columns[i]], r.lo, r.hi), rows), nil
}

func (r *memoryReader) Bytes() int64 { return (&vector.Batch{Cols: r.taken}).Bytes() }
func (r *memoryReader) Close()       {}
