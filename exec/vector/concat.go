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

// ConcatCodes is Concat for parts in dictionary form. recoded gives, for each of their dictionaries, its entries' codes in dict.
func ConcatCodes(dict *Vector, parts []*Vector, recoded map[*Vector][]int32) (v *Vector, fill func(part int)) {
	v = New(dict.Type)
	starts := make([]int, len(parts))
	for i, part := range parts {
		v.appendNulls(part, 0, part.n)
		starts[i], v.n = v.n, v.n+part.n
	}
	v.Codes = Lease[int32](v.n)
	v.SetDict(dict, v.n)
	return v, func(i int) {
		codes, to := v.Codes[starts[i]:], recoded[parts[i].Dict]
		for k, code := range parts[i].Codes[:parts[i].n] {
			codes[k] = to[code]
		}
	}
}

// AppendCodes adds the rows of src to v, whose dictionary has the same entries.
func (v *Vector) AppendCodes(src *Vector) {
	v.appendNulls(src, 0, src.n)
	v.Codes, v.n = append(WithRoom(v.Codes, src.n), src.Codes[:src.n]...), v.n+src.n
}
