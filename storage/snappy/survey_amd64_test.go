package snappy

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/cpu"
)

// unit is one place of a survey.
type unit struct{ literalLength, literalSize, copyLength, offset, size int }

// unitAt is the portable survey. It returns no size if src starts with no unit.
func unitAt(src []byte) (u unit) {
	if length := int(forms[src[0]].length); src[0]&3 == literal && length <= maxLiteral {
		u.literalLength, u.literalSize, src = length, length+1, src[length+1:]
	}
	kind, f := int(src[0]&3), forms[src[0]]
	u.copyLength, u.offset = int(f.length), int(binary.LittleEndian.Uint32(src[1:])&f.mask)+int(f.base)
	if kind != copy1 && kind != copy2 || u.offset < u.copyLength {
		return unit{}
	}
	u.size = u.literalSize + kind + 1
	return u
}

func TestASurveyFindsEveryUnit(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("needs AVX2")
	}
	r, v := rand.New(rand.NewPCG(7, 8)), new(survey)
	for range 50 {
		var src [surveyed]byte
		for i := range src {
			src[i] = byte(r.Uint32()) >> (r.IntN(4) * r.IntN(4))
		}
		takeSurvey(v, &src)
		for at := range stretch {
			var got unit
			if copyAt := at + int(v.literalSize[at]); v.unitSize[at] > 0 {
				got = unit{int(v.literalLength[at]), copyAt - at, int(v.copyLength[copyAt]), int(v.offset[copyAt]), copyAt - at + int(v.copySize[copyAt])}
			}
			want, both := unitAt(src[at:]), 0
			if next := unitAt(src[at+want.size:]); next.size > 0 {
				both = want.size + next.size
			}
			if got != want || int(v.unitSize[at]) != want.size || int(v.twoUnitsSize[at]) != both {
				t.Fatalf("%x: got %v, sizes %d and %d; want %v, %d", src[at:at+32], got, v.unitSize[at], v.twoUnitsSize[at], want, both)
			}
		}
	}
}
