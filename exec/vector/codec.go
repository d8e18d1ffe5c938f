package vector

import (
	"encoding/binary"
	"unsafe"

	"skep/sql/types"
)

// Encode appends a flat batch to dst. The form is for this process's own temporary files, and Decode trusts it.
func (b *Batch) Encode(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(b.N))
	for _, col := range b.Cols {
		dst = col.encode(dst)
	}
	return dst
}

// Decode resets b to what Encode wrote for a batch of the same types.
func (b *Batch) Decode(src []byte) {
	b.Reset()
	d := decoder{src}
	b.N = d.number()
	for _, col := range b.Cols {
		col.decode(&d, b.N)
	}
}

func (v *Vector) encode(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(v.Nulls)<<1|Count(v.Wide)))
	dst = append(dst, v.Nulls.bytes()...)
	if v.width == 0 && v.Type.Kind != types.KindStruct {
		for i, end := range v.Offsets[1:] {
			dst = binary.AppendUvarint(dst, uint64(end-v.Offsets[i]))
		}
	}
	dst = append(dst, v.Data...)
	for _, child := range v.Children {
		dst = child.encode(dst)
	}
	return dst
}

func (v *Vector) decode(d *decoder, n int) {
	head := d.number()
	if head&1 != 0 {
		v.Widen()
	}
	v.n, v.Nulls = n, Sized(v.Nulls, head>>1)
	d.fill(v.Nulls.bytes())
	inner := n * max(v.width, 1) // bytes, or rows of the children
	if v.width == 0 && v.Type.Kind != types.KindStruct {
		v.Offsets, inner = Sized(v.Offsets, n+1), 0
		for i := range n {
			inner += d.number()
			v.Offsets[i+1] = inner
		}
	}
	if !v.Type.IsNested() {
		v.Data = Sized(v.Data, inner)
		d.fill(v.Data)
	}
	for _, child := range v.Children {
		child.decode(d, inner)
	}
}

func (b Bitmap) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(b))), 8*len(b))
}

type decoder struct{ rest []byte }

func (d *decoder) number() int {
	x, size := binary.Uvarint(d.rest)
	d.rest = d.rest[size:]
	return int(x)
}

func (d *decoder) fill(dst []byte) { d.rest = d.rest[copy(dst, d.rest[:len(dst)]):] }

// Filled returns the part of Bytes that holds rows.
func (b *Batch) Filled() (size int64) {
	for _, col := range b.Cols {
		size += col.filled()
	}
	return size
}

func (v *Vector) filled() int64 {
	size := int64(len(v.Data) + 8*len(v.Offsets) + 8*len(v.Nulls) + 4*len(v.Codes))
	for _, child := range v.Children {
		size += child.filled()
	}
	return size
}
