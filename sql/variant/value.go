// Package variant reads and builds VARIANT values, in the binary encoding that Spark and Parquet share.
// A stored value is its metadata, the dictionary of field names, followed by its data.
package variant

import (
	"math"
	"sort"

	"skep/sql/decimal"
	"skep/sql/types"
)

// The basic types, in the low two bits of a value's first byte.
const (
	primitive = iota
	shortString
	object
	array
)

// The primitive types, in the other six.
const (
	idNull = iota
	idTrue
	idFalse
	idInt8
	idInt16
	idInt32
	idInt64
	idDouble
	idDecimal4
	idDecimal8
	idDecimal16
	idDate
	idTimestamp
	idTimestampNTZ
	idFloat
	idBinary
	idString
)

var primitives = [...]struct {
	typ  *types.Type
	size int // after the first byte, and before a string's text
}{
	idNull: {types.Void, 0}, idTrue: {types.Boolean, 0}, idFalse: {types.Boolean, 0},
	idInt8: {types.BigInt, 1}, idInt16: {types.BigInt, 2}, idInt32: {types.BigInt, 4}, idInt64: {types.BigInt, 8},
	idDouble: {types.Double, 8}, idFloat: {types.Float, 4}, idDecimal4: {nil, 5}, idDecimal8: {nil, 9}, idDecimal16: {nil, 17},
	idDate: {types.Date, 4}, idTimestamp: {types.Timestamp, 8}, idTimestampNTZ: {types.TimestampNTZ, 8},
	idBinary: {types.Binary, 4}, idString: {types.String, 4},
}

// Value is a variant, or a part of one.
type Value struct {
	metadata string
	data     string // may go on past the value's end
}

// Of reads a stored value.
func Of(stored string) Value {
	width := int(stored[0]>>6) + 1
	names := int(unsigned(stored[1:], width))
	text := 1 + (names+2)*width
	end := text + int(unsigned(stored[text-width:], width))
	return Value{stored[:end], stored[end:]}
}

func unsigned(s string, width int) (x uint64) {
	for i := range width {
		x |= uint64(s[i]) << (8 * i)
	}
	return x
}

func signed(s string, width int) int64 {
	return int64(unsigned(s, width)) << (64 - 8*width) >> (64 - 8*width)
}

func (v Value) name(id int) string {
	width := int(v.metadata[0]>>6) + 1
	offsets := v.metadata[1+width:]
	text := offsets[(int(unsigned(v.metadata[1:], width))+1)*width:]
	return text[unsigned(offsets[id*width:], width):unsigned(offsets[(id+1)*width:], width)]
}

// IsNull reports whether v is a variant's own null, which is not SQL's.
func (v Value) IsNull() bool { return v.data[0] == idNull<<2 }

// IsObject reports whether v has fields.
func (v Value) IsObject() bool { return v.data[0]&3 == object }

// IsArray reports whether v has elements.
func (v Value) IsArray() bool { return v.data[0]&3 == array }

// Scalar returns a value that is neither an object nor an array. All integers are BIGINT, and a decimal has no trailing zeros.
func (v Value) Scalar() (*types.Type, types.Value) {
	id, body := int(v.data[0]>>2), v.data[1:]
	if v.data[0]&3 == shortString {
		return types.String, types.StringValue(body[:id])
	}
	t, size := primitives[id].typ, primitives[id].size
	switch id {
	case idNull:
		return t, types.Null
	case idTrue, idFalse:
		return t, types.BoolValue(id == idTrue)
	case idDouble:
		return t, types.FloatValue(math.Float64frombits(unsigned(body, 8)))
	case idFloat:
		return t, types.FloatValue(float64(math.Float32frombits(uint32(unsigned(body, 4)))))
	case idBinary, idString:
		return t, types.StringValue(body[4:][:unsigned(body, 4)])
	case idDecimal16:
		return trimmed(decimal.Int128{Lo: unsigned(body[1:], 8), Hi: signed(body[9:], 8)}, int(body[0]))
	case idDecimal4, idDecimal8:
		return trimmed(decimal.FromInt64(signed(body[1:], size-1)), int(body[0]))
	}
	return t, types.IntValue(signed(body, size))
}

func trimmed(d decimal.Int128, scale int) (*types.Type, types.Value) {
	for scale > 0 {
		shorter, _ := decimal.Rescale(d, scale, scale-1, decimal.Truncate)
		if back, _ := decimal.Rescale(shorter, scale-1, scale, decimal.Truncate); back != d {
			break
		}
		d, scale = shorter, scale-1
	}
	return types.DecimalOf(max(d.Digits(), scale), scale), types.DecimalValue(d)
}

// layout is where the parts of an object or an array are.
type layout struct {
	n, idWidth, offsetWidth int
	ids, offsets, values    int
}

func (v Value) layout() (l layout) {
	header := int(v.data[0] >> 2)
	large := header >> 2 & 1
	l.offsetWidth = header&3 + 1
	if v.IsObject() {
		l.idWidth, large = header>>2&3+1, header>>4&1
	}
	l.ids = 2 + 3*large
	l.n = int(unsigned(v.data[1:], l.ids-1))
	l.offsets = l.ids + l.n*l.idWidth
	l.values = l.offsets + (l.n+1)*l.offsetWidth
	return l
}

func (v Value) offset(l layout, i int) int {
	return l.values + int(unsigned(v.data[l.offsets+i*l.offsetWidth:], l.offsetWidth))
}

// Len returns the number of an object's fields or an array's elements.
func (v Value) Len() int { return v.layout().n }

// At returns the i-th element, or the value of the i-th field in the order of their names.
func (v Value) At(i int) Value { return Value{v.metadata, v.data[v.offset(v.layout(), i):]} }

// Key returns the name of the i-th field.
func (v Value) Key(i int) string {
	l := v.layout()
	return v.name(int(unsigned(v.data[l.ids+i*l.idWidth:], l.idWidth)))
}

// Field finds an object's field.
func (v Value) Field(name string) (Value, bool) {
	i := sort.Search(v.Len(), func(i int) bool { return v.Key(i) >= name })
	if i == v.Len() || v.Key(i) != name {
		return Value{}, false
	}
	return v.At(i), true
}

// Append appends v's stored form.
func (v Value) Append(dst []byte) []byte {
	var size int
	id := int(v.data[0] >> 2)
	switch v.data[0] & 3 {
	case shortString:
		size = 1 + id
	case primitive:
		if size = 1 + primitives[id].size; id >= idBinary {
			size += int(unsigned(v.data[1:], 4))
		}
	default:
		l := v.layout()
		size = v.offset(l, l.n)
	}
	return append(append(dst, v.metadata...), v.data[:size]...)
}
