package orc

import (
	"errors"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// maxElements bounds the elements of one batch's arrays or maps.
const maxElements = 1 << 26

// decoder reads one level of a column from a stripe.
type decoder struct {
	present *runs // nil if it has no NULLs of its own
	// values fills an empty vector with n values that are not NULL. It is nil for a column that the file lacks, or that is not read.
	values func(out *vector.Vector, n int)

	dense  *vector.Vector
	places []int32
}

// newDecoder reads n, which may be nil, as type t. Only a table's own column may be in dictionary form.
func (s *streamSet) newDecoder(n *node, t *types.Type, parts types.Parts, isColumn bool) *decoder {
	d := &decoder{dense: vector.New(t)}
	if n == nil {
		return d
	}
	if s.places[streamKey{int64(n.id), presentStream}][1] > 0 {
		d.present = &runs{in: s.open(n, presentStream), decode: (*runs).booleanRun}
	}
	switch {
	case n.leaf != nil:
		d.values = s.leafValues(n, t, isColumn)
	case n.kind != storedKinds[t.Kind] || !t.IsNested():
	case n.kind == kindStruct:
		d.values = s.structValues(n, t, parts)
	default:
		d.values = s.listValues(n, t, parts)
	}
	if d.values == nil {
		stored, err := n.sqlType()
		if err == nil {
			err = &storage.MismatchError{Column: n.name, Stored: stored.String(), Wanted: t}
		}
		panic(err)
	}
	return d
}

func (s *streamSet) structValues(n *node, t *types.Type, parts types.Parts) func(*vector.Vector, int) {
	fields := make([]*decoder, len(t.Fields))
	for i, f := range t.Fields {
		var stored *node
		within, read := parts.Child(t, i)
		if read {
			stored = n.field(f.Name, s.CaseSensitive)
		}
		fields[i] = s.newDecoder(stored, f.Type, within, false)
	}
	return func(out *vector.Vector, n int) {
		for i, field := range fields {
			field.read(out.Children[i], n)
		}
		out.SetLen(n)
	}
}

func (s *streamSet) listValues(n *node, t *types.Type, parts types.Parts) func(*vector.Vector, int) {
	lengths := s.integers(n, lengthStream, false)
	var children []*decoder
	for i, child := range t.Children() {
		within, _ := parts.Child(t, i)
		children = append(children, s.newDecoder(n.children[i], child, within, false))
	}
	return func(out *vector.Vector, n int) {
		total := 0
		for i, length := range lengths.read(n) {
			if total += int(length); uint64(length) > maxElements || total > maxElements {
				panic(errors.New("a batch of its arrays has too many elements"))
			}
			out.EndRow()
			out.Offsets[i+1] = total
		}
		for i, child := range children {
			child.read(out.Children[i], total)
		}
	}
}

// read fills an empty vector with the next n rows.
func (d *decoder) read(out *vector.Vector, n int) {
	if d.present == nil && d.values != nil {
		d.values(out, n)
		return
	}
	var present []int64
	count := 0
	if d.values != nil {
		present = d.present.read(n)
		for _, bit := range present {
			count += int(bit)
		}
	}
	switch count {
	case 0:
		out.AppendNulls(n)
	case n:
		d.values(out, n)
	default:
		d.dense.Reset()
		d.values(d.dense, count)
		d.spread(out, present)
	}
}

// spread puts the dense values at the rows that are present.
func (d *decoder) spread(out *vector.Vector, present []int64) {
	next := 0
	if d.dense.Width() == 0 && d.dense.Dict == nil {
		for _, bit := range present {
			if bit == 0 {
				out.AppendNull()
			} else {
				out.AppendRange(d.dense, next, next+1)
			}
			next += int(bit)
		}
		return
	}
	d.places = vector.Sized(d.places, len(present))
	for i, bit := range present {
		d.places[i] = int32(min(next, d.dense.Len()-1)) // a NULL takes a neighbour's value
		next += int(bit)
	}
	out.Take(d.dense, d.places)
	for i, bit := range present {
		if bit == 0 {
			out.Nulls.Add(i)
		}
	}
}
