package snappy

import "sync"

const (
	// stretch is the bytes of a block that one survey covers.
	stretch = 1024
	// surveyed is how many a survey reads: a unit that starts in the stretch may end after it.
	surveyed = stretch + 128
	// maxLiteral keeps a unit within the 16 bytes that a shuffle can reach.
	maxLiteral = 12
	// unitsRoom is the most that two units write.
	unitsRoom = 2 * (maxLiteral + 64)
	// maxUnusual is the elements in a stretch that may be no part of a unit, before decodeShort is the faster.
	maxUnusual = 6
)

// survey says what would be at each byte of a stretch, if an element began there. Finding the next tag is what bounds
// a decoder's speed, and vector instructions can do that for all bytes at once.
//
// A unit is a copy that does not overlap itself, with any short literal before it. A size of 0 says that there is none.
type survey struct {
	literalLength, literalSize [stretch + 64]uint8
	copyLength, copySize       [stretch + 64]uint8
	unitSize                   [stretch + 64]uint8
	twoUnitsSize               [stretch + 64]uint8 // 0 after the stretch
	offset                     [stretch + 64]uint16
}

var surveys = sync.Pool{New: func() any { return new(survey) }}

//go:noescape
func takeSurvey(v *survey, src *[surveyed]byte)

// decodeUnits goes on from dst[d] and src[at]. It stops near the end of dst, after the stretch, and where no unit is.
// nextD is negative if a copy starts before dst.
//
//go:noescape
func decodeUnits(dst []byte, d int, v *survey, src *[surveyed]byte, at int) (nextD, nextAt int)

// decodeStretches goes on until it has passed dst[until], or is near an end. It gives up, and reports
// false, where too much is no unit. The damage that it meets is left to decodeOne, or makes nextD negative.
func decodeStretches(dst, src []byte, d, s, until int) (nextD, nextS int, usual bool) {
	v := surveys.Get().(*survey)
	defer surveys.Put(v)
	for d < until && len(dst)-d >= unitsRoom && len(src)-s >= surveyed {
		part, at := (*[surveyed]byte)(src[s:]), 0
		takeSurvey(v, part)
		for unusual := 0; at < stretch; unusual++ {
			if d, at = decodeUnits(dst, d, v, part, at); d < 0 {
				return d, s, false
			} else if at >= stretch {
				break
			}
			written, read := decodeOne(dst, d, src[s+at:])
			if d, at = d+written, at+read; written == 0 || written > stretch || unusual == maxUnusual {
				return d, s + at, false
			}
		}
		s += at
	}
	return d, s, d >= until
}
