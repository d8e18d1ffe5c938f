package variant

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"skep/sql/types"
)

// Builder makes one value at a time. The zero Builder is ready.
type Builder struct {
	data  []byte
	names []string
	ids   map[string]int
}

// Member is an object's field or an array's element, which starts where the builder's Offset was.
type Member struct {
	Name   string
	Offset int
}

// Offset returns where the next value will start.
func (b *Builder) Offset() int { return len(b.data) }

// Reset discards what was built.
func (b *Builder) Reset() {
	b.data, b.names = b.data[:0], b.names[:0]
	clear(b.ids)
}

// Holds reports whether a variant has a scalar of type t.
func Holds(t *types.Type) bool { return t.Kind <= types.KindTimestampNTZ }

func appendUnsigned(dst []byte, x uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, x)[:len(dst)+width]
}

func (b *Builder) primitive(id int, x uint64) {
	b.data = appendUnsigned(append(b.data, byte(id<<2)), x, primitives[id].size)
}

// Scalar adds a value of a type that a variant Holds.
func (b *Builder) Scalar(t *types.Type, v types.Value) {
	switch x := v.Int(); {
	case v.IsNull():
		b.primitive(idNull, 0)
	case t.Kind == types.KindBoolean:
		b.primitive(idFalse-int(x), 0)
	case t.IsIntegral():
		b.primitive(idInt8+bits.Len(uint(bits.Len64(uint64(x^x>>63))/8)), uint64(x))
	case t.Kind == types.KindDouble:
		b.primitive(idDouble, math.Float64bits(v.Float()))
	case t.Kind == types.KindFloat:
		b.primitive(idFloat, uint64(math.Float32bits(float32(v.Float()))))
	case t.Kind == types.KindDecimal:
		d, id := v.Decimal(), idDecimal16
		if digits := max(d.Digits(), t.Scale); digits <= 18 {
			id = idDecimal4 + (digits-1)/9
		}
		end := len(b.data) + 1 + primitives[id].size
		b.data = appendUnsigned(appendUnsigned(append(b.data, byte(id<<2), byte(t.Scale)), d.Lo, 8), uint64(d.Hi), 8)[:end]
	case t.IsDatetime():
		b.primitive(idDate+int(t.Kind-types.KindDate), uint64(x))
	case t.Kind == types.KindString && len(v.Str()) < 64:
		b.data = append(append(b.data, byte(len(v.Str())<<2|shortString)), v.Str()...)
	default:
		b.primitive(idString-int(t.Kind-types.KindString), uint64(len(v.Str())))
		b.data = append(b.data, v.Str()...)
	}
}

// Copy adds another variant.
func (b *Builder) Copy(v Value) error {
	if !v.IsObject() && !v.IsArray() {
		b.Scalar(v.Scalar())
		return nil
	}
	start, members := b.Offset(), make([]Member, v.Len())
	for i := range members {
		if members[i].Offset = b.Offset(); v.IsObject() {
			members[i].Name = v.Key(i)
		}
		if err := b.Copy(v.At(i)); err != nil {
			return err
		}
	}
	return b.End(start, members, v.IsObject())
}

func widthOf(x int) int { return max(1, (bits.Len(uint(x))+7)/8) }

// End makes the values added since start an array, or an object, whose names must differ.
func (b *Builder) End(start int, members []Member, isObject bool) error {
	size, large := len(b.data)-start, min(len(members)>>8, 1)
	width := widthOf(size)
	header := appendUnsigned([]byte{byte((large<<2|(width-1))<<2 | array)}, uint64(len(members)), 1+3*large)
	if isObject {
		slices.SortFunc(members, func(x, y Member) int { return strings.Compare(x.Name, y.Name) })
		idWidth := widthOf(len(b.names) + len(members))
		header[0] = byte((large<<4|(idWidth-1)<<2|(width-1))<<2 | object)
		for i, m := range members {
			if i > 0 && m.Name == members[i-1].Name {
				return fmt.Errorf("an object has the key %q twice", m.Name)
			}
			header = appendUnsigned(header, uint64(b.id(m.Name)), idWidth)
		}
	}
	for _, m := range members {
		header = appendUnsigned(header, uint64(m.Offset-start), width)
	}
	b.data = slices.Insert(b.data, start, appendUnsigned(header, uint64(size), width)...)
	return nil
}

func (b *Builder) id(name string) int {
	id, ok := b.ids[name]
	if !ok {
		if b.ids == nil {
			b.ids = map[string]int{}
		}
		id, b.ids[name], b.names = len(b.names), len(b.names), append(b.names, name)
	}
	return id
}

// Append appends the stored form of the one value that was built.
func (b *Builder) Append(dst []byte) []byte {
	const version = 1
	text := strings.Join(b.names, "")
	width, offset := widthOf(max(len(text), len(b.names))), 0
	dst = appendUnsigned(append(dst, byte((width-1)<<6|version)), uint64(len(b.names)), width)
	for _, name := range b.names {
		dst, offset = appendUnsigned(dst, uint64(offset), width), offset+len(name)
	}
	return append(append(appendUnsigned(dst, uint64(offset), width), text...), b.data...)
}
