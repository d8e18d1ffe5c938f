package aggregate

import (
	"unsafe"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// perGroup holds a state for each group, whose zero value has seen no rows.
type perGroup[S any] struct{ states []S }

func (p *perGroup[S]) Grow(n int) {
	if old := len(p.states); n > old {
		p.states = vector.Sized(p.states, n)
		clear(p.states[old:])
	}
}

func (p *perGroup[S]) Bytes() int64 {
	var state S
	return int64(cap(p.states)) * int64(unsafe.Sizeof(state))
}

func (p *perGroup[S]) Recycle() {}

// plainStates is perGroup for states without pointers, whose memory can be recycled.
type plainStates[S choice | total | shortTotal | compensated | maybe[int64] | maybe[float64]] struct {
	states []S
	memory []uint64
}

func (p *plainStates[S]) Grow(n int) {
	if old := len(p.states); n > old {
		p.memory = vector.Regrown(p.memory, (n*int(unsafe.Sizeof(p.states[0]))+7)/8)
		p.states = unsafe.Slice((*S)(unsafe.Pointer(unsafe.SliceData(p.memory))), n)
		clear(p.states[old:])
	}
}

func (p *plainStates[S]) Bytes() int64 { return 8 * int64(cap(p.memory)) }

func (p *plainStates[S]) Recycle() {
	vector.Recycle(p.memory)
	p.states, p.memory = nil, nil
}

// fold is an aggregate as three functions of one group's state. Rows with a NULL argument are skipped.
type fold[S any] struct {
	add    func(s *S, args []*vector.Vector, i int)
	merge  func(s, other *S)
	result func(s *S, out *vector.Vector) error
}

func (f fold[S]) bind(c *fn.Call, t *types.Type) *plan.Expr {
	return c.Expr(t, 0, fn.Aggregate(func() fn.Accumulator { return &folding[S]{fold: f} }))
}

type folding[S any] struct {
	perGroup[S]
	fold[S]
	skipped vector.Bitmap
}

func nullRows(buf vector.Bitmap, args []*vector.Vector) vector.Bitmap {
	buf = buf[:0]
	for _, arg := range args {
		buf.Union(arg.Nulls)
	}
	return buf
}

func (a *folding[S]) Update(groups []int32, args []*vector.Vector) error {
	a.skipped = nullRows(a.skipped, args)
	for i, g := range groups {
		if !a.skipped.Has(i) {
			a.add(&a.states[g], args, i)
		}
	}
	return nil
}

func (a *folding[S]) Merge(other fn.Accumulator, from, to []int32) error {
	states := other.(*folding[S]).states
	for i, g := range to {
		a.merge(&a.states[g], &states[from[i]])
	}
	return nil
}

func (a *folding[S]) Result(lo, hi int, out *vector.Vector) error {
	for g := lo; g < hi; g++ {
		if err := a.result(&a.states[g], out); err != nil {
			return err
		}
	}
	return nil
}

// maybe is the state of an aggregate that is NULL until it sees a value.
type maybe[T any] struct {
	value T
	seen  bool
}
