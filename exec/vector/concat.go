package vector

import (
	"slices"

	"skep/sql/types"
)

// Concat returns a flat, sealed vector for all rows of the flat parts, allocated once. It has their values when
// fill has been called for each part, which several goroutines may do at once.
func Concat(t *types.Type, parts []*Vector) (v *Vector, fill func(part int)) {
	v = New(t)
	defer v.Seal()
	rows, bytes := make([]int, len(parts)+1), make([]int, len(parts)+1) // before each part
	for i, part := range parts {
		rows[i+1], bytes[i+1] = rows[i]+part.n, bytes[i]+len(part.Data)
	}
	n, size := rows[len(parts)], bytes[len(parts)]
	if t.IsNested() || slices.ContainsFunc(parts, func(part *Vector) bool { return part.Wide }) {
		v.Data = Lease[byte](size)[:0]
		return v, func(part int) {
			for i := 0; part == 0 && i < len(parts); i++ {
				v.AppendRange(parts[i], 0, parts[i].n)
			}
		}
	}
	v.Reserve(n, size)
	for _, part := range parts {
		v.appendNulls(part, 0, part.n)
		v.n += part.n
	}
	if v.Data = v.Data[:size]; v.width == 0 {
		v.Offsets = v.Offsets[:n+1]
	}
	return v, func(i int) {
		part := parts[i]
		if copy(v.Data[bytes[i]:], part.Data); v.width > 0 {
			return
		}
		ends := v.Offsets[rows[i]+1:][:part.n]
		for k, end := range part.Offsets[1:][:len(ends)] {
			ends[k] = bytes[i] + end
		}
	}
}
