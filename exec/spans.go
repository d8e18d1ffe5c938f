package exec

import (
	"sort"

	"skep/exec/vector"
)

// span is the rows lo to hi-1 of a flat batch.
type span struct {
	rows   *vector.Batch
	lo, hi int
	before int // the rows of the spans that come before it
}

// spans is rows that lie in several batches.
type spans []span

func spansOf(batches []*vector.Batch) (s spans) {
	for _, b := range batches {
		s = s.with(b, 0, b.N)
	}
	return s
}

func (s spans) with(rows *vector.Batch, lo, hi int) spans {
	if lo == hi {
		return s
	}
	return append(s, span{rows, lo, hi, s.len()})
}

func (s spans) len() int {
	if len(s) == 0 {
		return 0
	}
	last := s[len(s)-1]
	return last.before + last.hi - last.lo
}

func (s spans) holderOf(row int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].before > row }) - 1
}

// key returns a row's last column.
func (s spans) key(row int) string {
	at := s[s.holderOf(row)]
	return at.rows.Cols[len(at.rows.Cols)-1].Str(at.lo + row - at.before)
}

// cut returns the rows lo to hi-1.
func (s spans) cut(lo, hi int) (part spans) {
	for i := s.holderOf(lo); i < len(s) && s[i].before < hi; i++ {
		shift := s[i].lo - s[i].before
		part = part.with(s[i].rows, max(s[i].lo, lo+shift), min(s[i].hi, hi+shift))
	}
	return part
}

// bytes estimates what the first columns of the rows take.
func (s spans) bytes(columns int) (size int64) {
	for _, part := range s {
		size += (&vector.Batch{Cols: part.rows.Cols[:columns]}).Filled() * int64(part.hi-part.lo) / int64(part.rows.N)
	}
	return size
}

// copyTo resets b to the rows.
func (s spans) copyTo(b *vector.Batch) *vector.Batch {
	b.Reset()
	for k, col := range b.Cols {
		if !col.Type.IsNested() {
			bytes := 0
			for i := 0; col.Width() == 0 && i < len(s); i++ {
				offsets := s[i].rows.Cols[k].Offsets
				bytes += offsets[s[i].hi] - offsets[s[i].lo]
			}
			col.Reserve(s.len(), bytes)
		}
		for _, part := range s {
			col.AppendRange(part.rows.Cols[k], part.lo, part.hi)
		}
	}
	b.N = s.len()
	return b
}

// copyOf returns the given rows of b's first columns, in memory of their own.
func copyOf(b *vector.Batch, columns int, rows []int32) *vector.Batch {
	copied := vector.NewBatch(b.Types()[:columns])
	for k, col := range copied.Cols {
		col.ReserveFor(b.Cols[k], rows)
	}
	copied.AppendRows(b, rows)
	return copied
}
