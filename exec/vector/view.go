package vector

// View shows runs of other vectors' rows without copying them. Unlike a Vector it never
// writes to the memory that it points at, which is why it is a type of its own.
type View struct {
	shown Vector
	codes []int32
}

// Of returns rows lo to hi-1 of src. The result is good until the next call, and for as long as src is.
func (w *View) Of(src *Vector, lo, hi int) *Vector {
	if lo == 0 && hi == src.n && src.stamp == 0 {
		return src
	}
	v := &w.shown
	*v = Vector{Type: src.Type, Nulls: v.Nulls[:0], Wide: src.Wide, Const: src.Const, Children: src.Children, width: src.width}
	v.appendNulls(src, lo, hi)
	v.n = hi - lo
	switch {
	case src.width > 0:
		v.Data = src.Data[lo*v.width : hi*v.width]
	case src.Dict != nil:
		v.Dict, v.Codes = src.Dict, src.Codes[lo:hi]
	default:
		w.codes = Sequence(w.codes, lo, hi)
		v.Dict, v.Codes = src, w.codes
	}
	return v
}

// BatchView is a View of each column of a batch.
type BatchView struct {
	views []View
	shown Batch
}

// Of returns rows lo to hi-1 of src.
func (w *BatchView) Of(src *Batch, lo, hi int) *Batch {
	if len(w.views) != len(src.Cols) {
		w.views, w.shown.Cols = make([]View, len(src.Cols)), make([]*Vector, len(src.Cols))
	}
	for i, col := range src.Cols {
		w.shown.Cols[i] = w.views[i].Of(col, lo, hi)
	}
	w.shown.N = hi - lo
	return &w.shown
}
