package exec

import (
	"math"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/types"
)

// groupOutput makes one worker's result batches.
type groupOutput struct {
	makers  []function.Aggregate
	keys    vector.BatchView
	groups  []int32
	taken   *vector.Batch
	results *vector.Batch
	out     vector.Batch
	next    push
}

func (g *grouping) newOutput(next push) *groupOutput {
	return &groupOutput{makers: g.makers, taken: vector.NewBatch(g.keys), results: vector.NewBatch(g.results), next: next}
}

func (o *groupOutput) pushAll(p *partial) error {
	for lo, size := 0, p.table.BatchRows; lo < p.table.len(); lo += size {
		b, err := o.of(p, lo, min(lo+size, p.table.len()))
		if err == nil {
			err = o.next(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pushRuns takes, by partial, the groups to leave out, or nil.
func (o *groupOutput) pushRuns(partials []*partial, runs []groupRun, skipped []vector.Bitmap) (err error) {
	for _, run := range runs {
		var b *vector.Batch
		if p := partials[run.partial]; skipped == nil {
			b, err = o.of(p, run.lo, run.hi)
		} else {
			b, err = o.without(p, run.lo, run.hi, skipped[run.partial])
		}
		if err == nil {
			err = o.next(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *groupOutput) of(p *partial, lo, hi int) (*vector.Batch, error) {
	return o.batch(o.keys.Of(p.table.keys, lo, hi), p.states, lo)
}

// without copies the other groups' states, since the result of one that is incomplete might raise.
func (o *groupOutput) without(p *partial, lo, hi int, skipped vector.Bitmap) (*vector.Batch, error) {
	groups, n := vector.Sized(o.groups, hi-lo), 0
	for group := lo; group < hi; group++ {
		groups[n] = int32(group)
		n += vector.Count(!skipped.Has(group))
	}
	o.groups = groups[:n]
	states := make([]function.Accumulator, len(o.makers))
	for i, newState := range o.makers {
		states[i] = newState()
		defer states[i].Recycle()
		states[i].Grow(n)
		if err := states[i].Merge(p.states[i], o.groups, vector.Identity(n)); err != nil {
			return nil, err
		}
	}
	o.taken.Take(p.table.keys, o.groups)
	return o.batch(o.taken, states, 0)
}

// batch gives keys the results of the groups from lo on.
func (o *groupOutput) batch(keys *vector.Batch, states []function.Accumulator, lo int) (*vector.Batch, error) {
	o.results.Reset()
	for i, state := range states {
		if err := state.Result(lo, lo+keys.N, o.results.Cols[i]); err != nil {
			return nil, err
		}
	}
	for _, key := range keys.Cols {
		normalizeZeros(key)
	}
	o.out = vector.Batch{Cols: append(append(o.out.Cols[:0], keys.Cols...), o.results.Cols...), N: keys.N}
	return &o.out, nil
}

// normalizeZeros shows the group of 0.0 and -0.0 as 0.0, whichever came first.
func normalizeZeros(key *vector.Vector) {
	switch key.Type.Kind {
	case types.KindDouble:
		dropSignOfZero(vector.Values[float64](key))
	case types.KindFloat:
		dropSignOfZero(vector.Values[float32](key))
	}
}

func dropSignOfZero[T float32 | float64](values []T) {
	for i, x := range values {
		if x == 0 && math.Signbit(float64(x)) {
			values[i] = 0
		}
	}
}
