package types

import "maps"

// Parts says which fields of a struct, or of an array's structs, are read, and what of each, by position.
// Nil is the whole value. Whether a value is NULL, and an array's length, are always read; no parts is nothing more.
type Parts map[int]Parts

// Child returns what is read of t's i-th child, and whether anything is.
func (p Parts) Child(t *Type, i int) (Parts, bool) {
	switch {
	case t.Kind == KindArray:
		return p, true
	case t.Kind != KindStruct || p == nil:
		return nil, true
	}
	parts, read := p[i]
	return parts, read
}

// With returns what either reads.
func (p Parts) With(other Parts) Parts {
	if p == nil || other == nil {
		return nil
	}
	both := maps.Clone(p)
	for i, parts := range other {
		if own, read := p[i]; read {
			parts = own.With(parts)
		}
		both[i] = parts
	}
	return both
}
