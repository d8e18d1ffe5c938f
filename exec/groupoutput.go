package exec

import (
	"math"

	"skep/exec/vector"
	"skep/sql/types"
)

// groupOutput makes one worker's result batches.
type groupOutput struct {
	keys    vector.BatchView
	results *vector.Batch
	out     vector.Batch
	next    push
}

func (g *grouping) newOutput(next push) *groupOutput {
	return &groupOutput{results: vector.NewBatch(g.results), next: next}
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

func (o *groupOutput) pushRuns(partials []*partial, runs []groupRun) error {
	for _, run := range runs {
		b, err := o.of(partials[run.partial], run.lo, run.hi)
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
	o.results.Reset()
	for i, state := range p.states {
		if err := state.Result(lo, hi, o.results.Cols[i]); err != nil {
			return nil, err
		}
	}
	keys := o.keys.Of(p.table.keys, lo, hi)
	for _, key := range keys.Cols {
		normalizeZeros(key)
	}
	o.out = vector.Batch{Cols: append(append(o.out.Cols[:0], keys.Cols...), o.results.Cols...), N: hi - lo}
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
