package vector

import (
	"math"
	"unsafe"

	"skep/sql/decimal"
	"skep/sql/types"
)

// Append adds a row to a fixed-width vector.
func Append[T Fixed](v *Vector, x T) { Resize[T](v, v.n+1)[v.n-1] = x }

// AppendInt adds a row to a vector that Int reads. x must fit its width.
func (v *Vector) AppendInt(x int64) {
	switch v.width {
	case 1:
		Append(v, int8(x))
	case 2:
		Append(v, int16(x))
	case 4:
		Append(v, int32(x))
	default:
		Append(v, x)
	}
}

// AppendFloat adds a row to a FLOAT or DOUBLE vector.
func (v *Vector) AppendFloat(x float64) {
	if v.width == 4 {
		Append(v, float32(x))
	} else {
		Append(v, x)
	}
}

// AppendDecimal adds a row to a DECIMAL vector, which widens if it must.
func (v *Vector) AppendDecimal(x decimal.Int128) {
	if !v.Wide && x.IsInt64() {
		Append(v, int64(x.Lo))
		return
	}
	v.Widen()
	Append(v, x)
}

// AppendStr adds a row to a flat STRING, BINARY or VARIANT vector.
func (v *Vector) AppendStr(s string) {
	v.Data = append(v.Data, s...)
	v.Offsets = append(v.Offsets, len(v.Data))
	v.n++
}

// EndRow adds a row made of what was appended since the last one: to Data for a string, to Children
// for an array or a map, and once to each child for a struct.
func (v *Vector) EndRow() {
	v.n++
	switch v.Type.Kind {
	case types.KindStruct:
	case types.KindArray, types.KindMap:
		v.Offsets = append(v.Offsets, v.Children[0].n)
	default:
		v.Offsets = append(v.Offsets, len(v.Data))
	}
}

// AppendNull adds a NULL row to a flat vector.
func (v *Vector) AppendNull() {
	v.Nulls.Add(v.n)
	if v.width > 0 {
		v.SetLen(v.n + 1)
		clear(v.Data[len(v.Data)-v.width:])
		return
	}
	if v.Type.Kind == types.KindStruct {
		for _, field := range v.Children {
			field.AppendNull()
		}
	}
	v.EndRow()
}

// AppendNulls is AppendNull n times.
func (v *Vector) AppendNulls(n int) {
	start := v.n
	for lo := 0; lo < n; lo += 64 {
		v.Nulls.AddWord(start+lo, 1<<min(n-lo, 64)-1)
	}
	v.n += n
	switch {
	case v.width > 0:
		v.SetLen(v.n)
		clear(v.Data[start*v.width:])
	case v.Type.Kind == types.KindStruct:
		for _, field := range v.Children {
			field.AppendNulls(n)
		}
	default:
		v.Offsets = Sized(v.Offsets, v.n+1)
		for i := range n {
			v.Offsets[start+1+i] = v.Offsets[start]
		}
	}
}

// Truncate drops the rows from n on, and anything appended towards a row that was not ended.
func (v *Vector) Truncate(n int) {
	v.n = n
	v.Nulls.truncate(n)
	switch {
	case v.Dict != nil:
		v.Codes = v.Codes[:n]
	case v.width > 0:
		v.Data = v.Data[:n*v.width]
	case v.Type.Kind == types.KindStruct:
		for _, field := range v.Children {
			field.Truncate(n)
		}
	case v.Type.IsNested():
		v.Offsets = v.Offsets[:n+1]
		for _, child := range v.Children {
			child.Truncate(v.Offsets[n])
		}
	default:
		v.Offsets = v.Offsets[:n+1]
		v.Data = v.Data[:v.Offsets[n]]
	}
}

// AppendCell copies one value to the end of a flat vector.
func (v *Vector) AppendCell(c Cell) { v.AppendRange(c.Vec, c.Row, c.Row+1) }

// AppendRange copies rows lo to hi-1 of src to the end of a flat vector.
func (v *Vector) AppendRange(src *Vector, lo, hi int) {
	if src.Dict != nil {
		v.appendNulls(src, lo, hi)
		v.appendFlatRows(src.Dict, src.Codes[lo:hi])
		return
	}
	if src.Type.Kind == types.KindVoid {
		v.AppendNulls(hi - lo)
		return
	}
	v.appendNulls(src, lo, hi)
	v.appendFlatRange(src, lo, hi)
}

func (v *Vector) appendNulls(src *Vector, lo, hi int) {
	for i := lo; i < min(hi, 64*len(src.Nulls)); i += 64 {
		v.Nulls.AddWord(v.n+i-lo, src.Nulls.Word(i)&(1<<min(hi-i, 64)-1))
	}
}

// widenFor lets an empty vector take many rows of a Wide one as they are.
func (v *Vector) widenFor(src *Vector, rows int) {
	if src.Wide && v.n == 0 && rows > 1 {
		v.Widen()
	}
}

// appendFlatRange copies values and leaves v.Nulls alone.
func (v *Vector) appendFlatRange(src *Vector, lo, hi int) {
	v.widenFor(src, hi-lo)
	switch {
	case v.Wide != src.Wide:
		for i := lo; i < hi; i++ {
			v.AppendDecimal(src.Decimal(i))
		}
		return
	case v.width > 0:
		end := len(v.Data)
		v.Data = Sized(v.Data, end+(hi-lo)*v.width)
		copy(v.Data[end:], src.Data[lo*v.width:hi*v.width])
	case v.Type.Kind == types.KindStruct:
		for k, field := range v.Children {
			field.AppendRange(src.Children[k], lo, hi)
		}
	default:
		from, to := src.Offsets[lo], src.Offsets[hi]
		shift := v.Offsets[v.n] - from
		v.Offsets = Sized(v.Offsets, v.n+1+hi-lo)
		for i, end := range src.Offsets[lo+1 : hi+1] {
			v.Offsets[v.n+1+i] = end + shift
		}
		for k, child := range v.Children {
			child.AppendRange(src.Children[k], from, to)
		}
		if v.Children == nil {
			v.Data = Sized(v.Data, to+shift)
			copy(v.Data[from+shift:], src.Data[from:to])
		}
	}
	v.n += hi - lo
}

// AppendRows copies the given rows of src to the end of a flat vector.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	if src.Type.Kind == types.KindVoid {
		v.AppendRange(src, 0, len(rows))
		return
	}
	v.gatherNulls(src, rows)
	if src.Dict == nil {
		v.appendFlatRows(src, rows)
		return
	}
	var codes [256]int32
	for lo := 0; lo < len(rows); lo += len(codes) {
		v.appendFlatRows(src.Dict, Compose(codes[:0], src.Codes, rows[lo:min(lo+len(codes), len(rows))]))
	}
}

func (v *Vector) gatherNulls(src *Vector, rows []int32) {
	if !src.HasNulls() {
		return
	}
	for lo := 0; lo < len(rows); lo += 64 {
		v.Nulls.AddWord(v.n+lo, src.Nulls.Gather(rows[lo:min(lo+64, len(rows))]))
	}
}

// Scatter sets row rows[i] of a fixed-width vector to row i of src.
func (v *Vector) Scatter(rows []int32, src *Vector) {
	for i := 0; v.HasNulls() && i < len(rows); i++ {
		v.Nulls.Remove(int(rows[i]))
	}
	v.Nulls.trim()
	for i := range src.Nulls.All() {
		if i < len(rows) {
			v.Nulls.Add(int(rows[i]))
		}
	}
	if src.Wide {
		v.Widen()
	}
	switch {
	case src.Type.Kind == types.KindVoid:
	case v.Wide != src.Wide:
		for i, row := range rows {
			Values[decimal.Int128](v)[row] = src.Decimal(i)
		}
	case v.width == 1:
		scatter[int8](v, rows, src)
	case v.width == 2:
		scatter[int16](v, rows, src)
	case v.width == 4:
		scatter[int32](v, rows, src)
	case v.width == 8:
		scatter[int64](v, rows, src)
	default:
		scatter[decimal.Int128](v, rows, src)
	}
}

func scatter[T Fixed](v *Vector, rows []int32, src *Vector) {
	to, from := Values[T](v), Values[T](src)[:len(rows)]
	for i, row := range rows {
		to[row] = from[i]
	}
}

// appendFlatRows copies values and leaves v.Nulls alone.
func (v *Vector) appendFlatRows(src *Vector, rows []int32) {
	v.widenFor(src, len(rows))
	switch {
	case v.Type.Kind == types.KindStruct:
		for k, field := range v.Children {
			field.AppendRows(src.Children[k], rows)
		}
		v.n += len(rows)
	case v.Type.IsNested():
		v.appendLists(src, rows)
	case v.Wide != src.Wide:
		for _, row := range rows {
			v.appendFlatRange(src, int(row), int(row)+1)
		}
	case v.width == 0:
		v.appendStrings(src, rows)
	case v.width == 1:
		appendGathered[int8](v, src, rows)
	case v.width == 2:
		appendGathered[int16](v, src, rows)
	case v.width == 4:
		appendGathered[int32](v, src, rows)
	case v.width == 8:
		appendGathered[int64](v, src, rows)
	default:
		appendGathered[decimal.Int128](v, src, rows)
	}
}

// appendLists gathers the elements of short arrays or maps together, and copies those of long ones as ranges.
func (v *Vector) appendLists(src *Vector, rows []int32) {
	const longList = 16
	var buf [256]int32
	elems, end := buf[:0], v.Offsets[v.n]
	flush := func() {
		for k, child := range v.Children {
			child.AppendRows(src.Children[k], elems)
		}
		elems = elems[:0]
	}
	for _, row := range rows {
		lo, hi := src.Offsets[row], src.Offsets[row+1]
		long := hi-lo > longList || hi > math.MaxInt32
		if len(elems) > 0 && (long || len(elems)+longList > len(buf)) {
			flush()
		}
		if end += hi - lo; long {
			v.appendFlatRange(src, int(row), int(row)+1)
			continue
		}
		for elem := lo; elem < hi; elem++ {
			elems = append(elems, int32(elem))
		}
		v.Offsets, v.n = append(v.Offsets, end), v.n+1
	}
	flush()
}

func appendGathered[T Fixed](v, src *Vector, rows []int32) {
	start, from := v.n, Values[T](src)
	to := Resize[T](v, start+len(rows))[start:][:len(rows)]
	for i, row := range rows {
		to[i] = from[row]
	}
}

// shortString is copied whole, whatever follows it.
const shortString = 32

// CopyShort copies in halves, since the compiler makes a call of any larger move whose ends might overlap.
func CopyShort(to, from *[shortString]byte) {
	const half = shortString / 2
	*(*[half]byte)(to[:]) = [half]byte(from[:])
	*(*[half]byte)(to[half:]) = [half]byte(from[half:])
}

func (v *Vector) appendStrings(src *Vector, rows []int32) {
	v.Offsets = Sized(v.Offsets, v.n+1+len(rows))
	ends, end := v.Offsets[v.n+1:][:len(rows)], len(v.Data)
	for i, row := range rows {
		end += src.Offsets[row+1] - src.Offsets[row]
		ends[i] = end
	}
	start := len(v.Data)
	if cap(v.Data) == 0 {
		v.Data = Lease[byte](end + shortString)
	}
	to, from := Sized(v.Data, end+shortString), src.Data[:cap(src.Data)] // so that the last strings get the short copy too
	for i, row := range rows {
		if at := src.Offsets[row]; ends[i]-start <= shortString && at+shortString <= len(from) {
			CopyShort((*[shortString]byte)(to[start:]), (*[shortString]byte)(from[at:]))
		} else {
			copy(to[start:ends[i]], from[at:])
		}
		start = ends[i]
	}
	v.Data = to[:end]
	v.n += len(rows)
}

// Take resets v to the given rows of src. Strings and nested values are not copied:
// v becomes a dictionary over src's memory, and is good for as long as src is.
func (v *Vector) Take(src *Vector, rows []int32) {
	v.Reset()
	v.Const = src.Const
	if src.width > 0 || len(rows) == 0 {
		if src.Wide {
			v.Widen()
		}
		v.AppendRows(src, rows)
		return
	}
	v.gatherNulls(src, rows)
	if src.Dict == nil {
		copy(v.SetDict(src, len(rows)), rows)
		return
	}
	codes := v.SetDict(src.Dict, len(rows))
	for i, row := range rows {
		codes[i] = src.Codes[row]
	}
}

// Repeat resets v to n times the value c. Like Take, it may borrow c's memory.
func (v *Vector) Repeat(c Cell, n int) {
	v.Reset()
	v.Const = true
	if c.IsNull() {
		v.AppendNulls(n)
		return
	}
	if v.width == 0 {
		c = c.flat()
		codes := v.SetDict(c.Vec, n)
		for i := range codes {
			codes[i] = int32(c.Row)
		}
		return
	}
	v.AppendCell(c)
	v.SetLen(n)
	for filled := v.width; filled < len(v.Data); filled *= 2 {
		copy(v.Data[filled:], v.Data[:filled])
	}
}

// Bytes views s as bytes, without copying. They must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// String views b as a string, without copying. It is good until b changes.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
