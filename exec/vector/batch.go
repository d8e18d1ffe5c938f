package vector

import "skep/sql/types"

// Batch is N rows of several columns. There may be rows without columns, as under count(*).
type Batch struct {
	Cols []*Vector
	N    int
}

// NewBatch returns an empty batch with a flat vector for each type.
func NewBatch(columns []*types.Type) *Batch {
	b := &Batch{Cols: make([]*Vector, len(columns))}
	for i, t := range columns {
		b.Cols[i] = New(t)
	}
	return b
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.N = 0
	for _, col := range b.Cols {
		col.Reset()
	}
}

// AppendRange copies rows lo to hi-1 of src to the end of b.
func (b *Batch) AppendRange(src *Batch, lo, hi int) {
	for i, col := range b.Cols {
		col.AppendRange(src.Cols[i], lo, hi)
	}
	b.N += hi - lo
}

// AppendRows copies the given rows of src to the end of b.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	for i, col := range b.Cols {
		col.AppendRows(src.Cols[i], rows)
	}
	b.N += len(rows)
}

// Take resets b to the given rows of src, borrowing as Vector.Take does.
func (b *Batch) Take(src *Batch, rows []int32) {
	for i, col := range b.Cols {
		col.Take(src.Cols[i], rows)
	}
	b.N = len(rows)
}

// Clone returns a flat copy that shares nothing with b.
func (b *Batch) Clone() *Batch {
	c := NewBatch(b.Types())
	for i, col := range b.Cols {
		if !col.Type.IsNested() {
			c.Cols[i].Reserve(b.N, len(col.Data))
		}
	}
	c.AppendRange(b, 0, b.N)
	return c
}

// Types returns the columns' types.
func (b *Batch) Types() []*types.Type {
	list := make([]*types.Type, len(b.Cols))
	for i, col := range b.Cols {
		list[i] = col.Type
	}
	return list
}

// Bytes returns the memory that the batch owns.
func (b *Batch) Bytes() int64 {
	const header = 192 // of a Vector, which matters when batches are short
	size := int64(header * (len(b.Cols) + 1))
	for _, col := range b.Cols {
		size += col.Bytes()
	}
	return size
}

var ascending = appendSequence(nil, 0, Size)

// Identity returns the rows 0 to n-1. The result must not be changed.
func Identity(n int) []int32 {
	if n <= len(ascending) {
		return ascending[:n:n]
	}
	return appendSequence(nil, 0, n)
}

// Sequence returns the rows lo to hi-1 in buf's memory.
func Sequence(buf []int32, lo, hi int) []int32 { return appendSequence(buf[:0], lo, hi) }

func appendSequence(dst []int32, lo, hi int) []int32 {
	for i := lo; i < hi; i++ {
		dst = append(dst, int32(i))
	}
	return dst
}
