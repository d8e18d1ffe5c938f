package parquet

import (
	"cmp"
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/sqlerr"
)

// valueDecoder turns the encoded values of a leaf into a vector of the type that the query reads.
type valueDecoder struct {
	leaf    *leaf
	convert conversion
	raw     *vector.Vector
	scratch []byte
	codes   []int32
	offsets []uint32
}

// decode resets out to the n values that src holds.
func (d *valueDecoder) decode(out *vector.Vector, encoding format.Encoding, src []byte, n int) error {
	out.Reset()
	if n == 0 {
		return nil
	}
	out.Reserve(min(n, 8*len(src)), len(src)+padding)
	if d.convert == nil {
		return d.decodeRaw(out, encoding, src, n)
	}
	if t := rawTypes[d.leaf.physical]; d.raw == nil || d.raw.Type != t {
		d.raw = vector.New(t)
	}
	d.raw.Reset()
	d.raw.Reserve(min(n, 8*len(src)), len(src)+padding)
	if err := d.decodeRaw(d.raw, encoding, src, n); err != nil {
		return err
	}
	return d.convert(d.raw, out)
}

func (d *valueDecoder) decodeRaw(out *vector.Vector, encoding format.Encoding, src []byte, n int) error {
	switch physical := d.leaf.physical; {
	case physical == format.Boolean && (encoding == format.Plain || encoding == format.RLE):
		return d.booleans(out, encoding, src, n)
	case encoding == format.Plain && physical == format.ByteArray:
		return plainByteArrays(out, src, n)
	case encoding == format.Plain:
		return d.fixed(out, src, n)
	case encoding == format.ByteStreamSplit:
		d.scratch = vector.Sized(d.scratch, len(src))
		interleave(d.scratch, src, n)
		return d.fixed(out, d.scratch, n)
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		return decodeDeltas(out, new(delta.BinaryPackedEncoding).DecodeInt32, src, n)
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		return decodeDeltas(out, new(delta.BinaryPackedEncoding).DecodeInt64, src, n)
	case encoding == format.DeltaLengthByteArray && out.Width() == 0:
		return d.byteArrays(out, new(delta.LengthByteArrayEncoding).DecodeByteArray, src, n)
	case encoding == format.DeltaByteArray && out.Width() == 0:
		return d.byteArrays(out, new(delta.ByteArrayEncoding).DecodeByteArray, src, n)
	}
	return sqlerr.Unsupported("the Parquet encoding %s for %s", encoding, d.leaf)
}

func (d *valueDecoder) booleans(out *vector.Vector, encoding format.Encoding, src []byte, n int) error {
	values := vector.Resize[bool](out, n)
	if encoding == format.Plain {
		for i := range values {
			values[i] = src[i>>3]>>(i&7)&1 != 0
		}
		return nil
	}
	d.codes = vector.Sized(d.codes, n)
	err := decodeHybrid(d.codes, src[4:], 1)
	for i, bit := range d.codes {
		values[i] = bit != 0
	}
	return err
}

func (d *valueDecoder) fixed(out *vector.Vector, src []byte, n int) error {
	if len(src) < n*max(out.Width(), d.leaf.length*vector.Count(out.Width() == 0)) {
		return errShortPage
	}
	switch out.Width() {
	case 4:
		vector.Resize[int32](out, n)
	case 8:
		vector.Resize[int64](out, n)
	default:
		_, ends := out.ResizeStrings(n, n*d.leaf.length+padding)
		for i := range ends {
			ends[i] = (i + 1) * d.leaf.length
		}
		out.Truncate(n)
	}
	copy(out.Data, src)
	return nil
}

// interleave joins streams of n bytes, each of which holds one byte of every value.
func interleave(to, streams []byte, n int) {
	width, k := len(streams)/n, 0
	for ; k+4 <= width; k += 4 {
		a, b, c, d := streams[k*n:][:n], streams[(k+1)*n:][:n], streams[(k+2)*n:][:n], streams[(k+3)*n:][:n]
		for i := range a {
			binary.LittleEndian.PutUint32(to[i*width+k:], uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
		}
	}
	for ; k < width; k++ {
		for i, b := range streams[k*n:][:n] {
			to[i*width+k] = b
		}
	}
}

func plainByteArrays(out *vector.Vector, src []byte, n int) error {
	if len(src) < 4*n {
		return errShortPage
	}
	data, ends := out.ResizeStrings(n, len(src)-4*n+padding)
	padded, from, end := src[:len(src)+padding], 0, 0
	for i := range ends {
		size := int(binary.LittleEndian.Uint32(padded[from:]))
		if from += 4; size > len(src)-from {
			return errShortPage
		}
		if size <= 32 { // a copy of fixed size is a few moves, and no call
			vector.CopyShort((*[32]byte)(data[end:]), (*[32]byte)(padded[from:]))
		} else {
			copy(data[end:], padded[from:from+size])
		}
		from, end = from+size, end+size
		ends[i] = end
	}
	out.Truncate(n)
	return nil
}

func decodeDeltas[T int32 | int64](out *vector.Vector, decode func([]T, []byte) ([]T, error), src []byte, n int) error {
	into := vector.Resize[T](out, n)
	values, err := decode(into[:0], src)
	if err == nil && copy(into, values) < n {
		return errShortPage
	}
	return err
}

func (d *valueDecoder) byteArrays(out *vector.Vector, decode func(_, _ []byte, _ []uint32) ([]byte, []uint32, error), src []byte, n int) (err error) {
	if d.scratch, d.offsets, err = decode(d.scratch[:0], src, d.offsets[:0]); err != nil || len(d.offsets) <= n {
		return cmp.Or(err, errShortPage)
	}
	first := d.offsets[0]
	data, ends := out.ResizeStrings(n, int(d.offsets[n]-first))
	copy(data, d.scratch[first:d.offsets[n]])
	for i, end := range d.offsets[1 : n+1] {
		ends[i] = int(end - first)
	}
	return nil
}
