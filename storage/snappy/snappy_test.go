package snappy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
)

// columns makes the next value of each kind of page.
var columns = []struct {
	name string
	add  func(r *rand.Rand, page []byte) []byte
}{
	{"ids", func(_ *rand.Rand, page []byte) []byte {
		return binary.LittleEndian.AppendUint64(page, uint64(len(page)/8))
	}},
	{"amounts", func(r *rand.Rand, page []byte) []byte {
		return binary.LittleEndian.AppendUint64(page, r.Uint64N(10_000_000))
	}},
	{"words", func(r *rand.Rand, page []byte) []byte {
		return fmt.Appendf(page, "%s%x ", "abracadabra"[r.IntN(11):], r.IntN(200))
	}},
	{"runs", func(r *rand.Rand, page []byte) []byte {
		return append(page, bytes.Repeat(fmt.Append(nil, r.IntN(1000)), r.IntN(40))...)
	}},
	{"noise", func(r *rand.Rand, page []byte) []byte { return binary.LittleEndian.AppendUint64(page, r.Uint64()) }},
}

// anyElements returns a block with every form of element, which no one encoder writes. In half of the blocks,
// nearly all are short literals, and copies that do not overlap themselves.
func anyElements(r *rand.Rand) []byte {
	var body []byte
	size, longest, tame := 0, []int{4, 8, 64, 300}[r.IntN(4)], r.IntN(2) == 0
	for i := range r.IntN(400 << r.IntN(5)) {
		length, offset := 1+r.IntN(longest), 1+r.IntN(max(1, min(size, 1<<r.IntN(17), 1<<16-1)))
		kind := r.IntN(6)
		if tame && size > 64 && r.IntN(100) > 0 {
			if kind, length = 2+r.IntN(3), min(length, 64); i%3 == 0 {
				length = 1 + length%12
			}
			offset = max(offset, length)
		}
		switch {
		case size == 0 || kind == 0 || kind < 5 && (tame && i%3 == 0 || !tame && i%2 == 0):
			if extra := r.IntN(4); length > 60 || kind == 0 && extra > 1 {
				extra = max(extra+1, 2)
				body = binary.LittleEndian.AppendUint32(append(body, byte(59+extra)<<2), uint32(length-1))[:len(body)+1+extra]
			} else {
				body = append(body, byte(length-1)<<2)
			}
			for range length {
				body = append(body, byte(r.Uint32()))
			}
		case kind == 1 && size >= 8:
			length, body = 7, append(body, 3<<2|1, 8)
		case kind < 4 && length >= 4 && length < 12 && offset < 2048:
			body = append(body, byte(offset>>8<<5|(length-4)<<2|1), byte(offset))
		case kind < 5:
			length = min(length, 64)
			body = binary.LittleEndian.AppendUint16(append(body, byte(length-1)<<2|2), uint16(offset))
		default:
			length = min(length, 64)
			body = binary.LittleEndian.AppendUint32(append(body, byte(length-1)<<2|3), uint32(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), body...)
}

func mixedPage(r *rand.Rand) (page []byte) {
	for range r.IntN(6) {
		column := columns[r.IntN(len(columns))]
		for range r.IntN(1 << r.IntN(13)) {
			page = column.add(r, page)
		}
	}
	return page
}

// agree fails if a block is decoded otherwise than the portable code does it, or with a write outside dst.
func agree(t *testing.T, block []byte) (accepted bool) {
	t.Helper()
	n, err := s2.DecodedLen(block)
	if err != nil || n > 1<<20 {
		return false
	}
	guard := bytes.Repeat([]byte{0xee}, 128)
	memory, want := slices.Concat(guard, bytes.Repeat([]byte{0xdd}, n), guard), make([]byte, n)
	got := memory[len(guard):][:n]
	_, err = Decode(got, block)
	if !bytes.HasPrefix(memory, guard) || !bytes.HasSuffix(memory, guard) {
		t.Fatalf("wrote outside dst for %x", block)
	}
	if err == nil && (decodePortable(want, block) != nil || !bytes.Equal(got, want)) {
		t.Fatalf("other bytes than the portable code's for %x", block)
	}
	return err == nil
}

func TestAgreesWithThePortableCode(t *testing.T) {
	r, refused := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 600 {
		block := anyElements(r)
		if i%2 == 0 {
			block = s2.EncodeSnappy(nil, mixedPage(r))
		}
		if !agree(t, block) {
			t.Fatalf("refused %x", block)
		}
		if agree(t, block[:r.IntN(len(block))]) || agree(t, append(slices.Clip(block), 0, 1)) {
			t.Fatalf("accepted %x with an end missing or added", block)
		}
		block[r.IntN(len(block))] = byte(r.Uint32())
		if !agree(t, block) {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestABlockMustFit(t *testing.T) {
	if _, err := Decode(make([]byte, 4), s2.EncodeSnappy(nil, []byte("seven b"))); err == nil {
		t.Error("seven bytes went into four")
	}
}

func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 8 {
		f.Add(anyElements(r))
		f.Add(s2.EncodeSnappy(nil, mixedPage(r)))
	}
	f.Fuzz(func(t *testing.T, block []byte) { agree(t, block) })
}

func BenchmarkDecode(b *testing.B) {
	for _, column := range columns {
		var page []byte
		for r := rand.New(rand.NewPCG(5, 6)); len(page) < 1<<20; {
			page = column.add(r, page)
		}
		block := s2.EncodeSnappy(nil, page)
		for i, run := range []func(dst, src []byte) error{decode, decodePortable} {
			b.Run(column.name+[]string{"/native", "/portable"}[i], func(b *testing.B) {
				b.SetBytes(int64(len(page)))
				for b.Loop() {
					if err := run(page, block); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
