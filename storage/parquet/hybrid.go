package parquet

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/parquet-go/bitpack"
)

// padding is the spare capacity that every page's buffer has, as unpacking reads beyond its input.
const padding = 64

var errShortPage = errors.New("a page ends before its values do")

// decodeHybrid fills out from the encoding of levels and dictionary codes: runs of one value, and bit-packed groups of eight.
func decodeHybrid(out []int32, src []byte, width int) error {
	if width == 0 {
		clear(out)
		return nil
	} else if width > 32 {
		return errShortPage
	}
	for len(out) > 0 {
		if out, src = shortRuns(out, src, width); len(out) == 0 {
			break
		}
		header, n := binary.Uvarint(src)
		if n <= 0 || header>>1 > 1<<31 {
			return errShortPage
		}
		src = src[n:]
		count := int(header >> 1)
		if header&1 == 1 {
			values := min(8*count, len(out))
			if len(src) < (values*width+7)/8 {
				return errShortPage
			}
			bitpack.Unpack(out[:values], src[:cap(src)], uint(width))
			out, src = out[values:], src[min(count*width, len(src)):]
			continue
		}
		size := (width + 7) / 8
		if len(src) < size {
			return errShortPage
		}
		value := int32(uint64(binary.LittleEndian.Uint32(src[:4])) & (1<<(8*size) - 1))
		run := out[:min(count, len(out))]
		fill(run, value)
		out, src = out[len(run):], src[size:]
	}
	return nil
}

// shortRuns decodes the runs of up to 32 values that come first, as of the lines of each order. It writes 16 or 32
// whatever the length, since a loop's end would be mispredicted; the next run overwrites those that are too many.
func shortRuns(out []int32, src []byte, width int) (restOut []int32, rest []byte) {
	size := (width + 7) / 8
	mask, done, read := uint32(1<<(8*size)-1), 0, 0
	for done+32 <= len(out) && read+5 <= len(src) {
		run := (*[5]byte)(src[read:])
		if run[0]&1 != 0 || run[0] > 2*32 {
			break
		}
		value := int32(binary.LittleEndian.Uint32(run[1:]) & mask)
		to, two := (*[16]uint64)(unsafe.Pointer(&out[done])), uint64(uint32(value))*(1<<32+1)
		to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = two, two, two, two, two, two, two, two
		if run[0] > 2*16 {
			to[8], to[9], to[10], to[11], to[12], to[13], to[14], to[15] = two, two, two, two, two, two, two, two
		}
		done, read = done+int(run[0]>>1), read+1+size
	}
	return out[done:], src[read:]
}

func fill(run []int32, value int32) {
	const head = 32 // beyond it, copying what is there is faster
	for i := range min(len(run), head) {
		run[i] = value
	}
	for done := head; done < len(run); done *= 2 {
		copy(run[done:], run[:done])
	}
}

// isRunOf reports whether src, of at most eight bits a value, starts with at least n times value.
func isRunOf(src []byte, value int32, n int) bool {
	header, size := binary.Uvarint(src)
	return size > 0 && size < len(src) && header&1 == 0 && header>>1 >= uint64(n) && int32(src[size]) == value
}

// minRun is the shortest run that is worth breaking a bit-packed stretch for.
const minRun = 16

// appendHybrid encodes values of the given width.
func appendHybrid(dst []byte, values []int32, width int) []byte {
	packed := 0 // values at the front that wait to be bit-packed; always whole groups
	for packed < len(values) {
		end := packed + 1
		for end < len(values) && values[end] == values[packed] {
			end++
		}
		if end-packed < minRun && (packed > 0 || end < len(values)) {
			packed += 8
			continue
		}
		dst = appendPacked(dst, values[:packed], width)
		dst = binary.AppendUvarint(dst, uint64(end-packed)<<1)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(values[packed]))
		dst, values, packed = dst[:len(dst)-4+(width+7)/8], values[end:], 0
	}
	return appendPacked(dst, values, width)
}

func appendPacked(dst []byte, values []int32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	start := len(dst)
	dst = append(dst, make([]byte, groups*width+padding)...)
	bitpack.Pack(dst[start:], values, uint(width))
	return dst[:start+groups*width]
}
