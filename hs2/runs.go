package hs2

import (
	"slices"
	"sync"
	"unicode/utf8"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
)

// appendRun is appendValue for rows without NULLs, of the common types.
func (w *rowSetWriter) appendRun(dst []byte, v *vector.Vector, lo, hi int) (_ []byte, done bool) {
	switch kind := v.Type.Kind; {
	case kind == types.KindInt:
		for _, x := range vector.Values[int32](v)[lo:hi] {
			dst = wire.AppendUint32(dst, uint32(x))
		}
	case kind == types.KindBigInt:
		for _, x := range vector.Values[int64](v)[lo:hi] {
			dst = wire.AppendUint64(dst, uint64(x))
		}
	case kind == types.KindString && v.Dict == nil:
		return appendStrings(dst, v.Data, v.Offsets[lo:hi+1])
	case kind == types.KindDecimal && !v.Wide:
		dst = appendTexts(dst, vector.Values[int64](v)[lo:hi], w.texts, func(dst []byte, x int64) []byte {
			return decimal.Append(dst, decimal.FromInt64(x), v.Type.Scale)
		})
	case kind == types.KindDate:
		dst = appendTexts(dst, vector.Values[int32](v)[lo:hi], w.texts, datetime.AppendDate)
	default:
		return nil, false
	}
	return dst, true
}

// appendStrings fails unless each string is UTF-8: all of them together are, and none starts within a character.
func appendStrings(dst, data []byte, offsets []int) (_ []byte, done bool) {
	all := data[offsets[0]:offsets[len(offsets)-1]]
	if !utf8.Valid(all) {
		return nil, false
	}
	const short = 16 // is copied in one move, whatever follows it
	at := len(dst)
	dst = slices.Grow(dst, len(all)+4*len(offsets)+short)
	dst = dst[:cap(dst)]
	for i, end := range offsets[1:] {
		start := offsets[i]
		if start < end && !utf8.RuneStart(data[start]) {
			return nil, false
		}
		wire.PutUint32(dst[at:], uint32(end-start))
		if end-start <= short && start+short <= len(data) {
			*(*[short]byte)(dst[at+4:]) = [short]byte(data[start:])
		} else {
			copy(dst[at+4:], data[start:end])
		}
		at += 4 + end - start
	}
	return dst[:at], true
}

// recentTexts keeps the wire form of values of one type, as dates and most decimals repeat.
type recentTexts struct {
	scale int
	slots [1 << 12]struct {
		value int64
		form  [23]byte
		size  uint8 // 0 while the slot is empty
	}
}

var spareTexts = map[types.Kind]*sync.Pool{types.KindDate: {}, types.KindDecimal: {}}

// rememberTexts lends w a table, if a column is long enough to gain by one.
func (w *rowSetWriter) rememberTexts(t *types.Type, rows int) (release func()) {
	spare := spareTexts[t.Kind]
	if spare == nil || rows < 1000 {
		return func() {}
	}
	if w.texts, _ = spare.Get().(*recentTexts); w.texts == nil {
		w.texts = &recentTexts{scale: t.Scale}
	} else if w.texts.scale != t.Scale {
		*w.texts = recentTexts{scale: t.Scale}
	}
	return func() {
		spare.Put(w.texts)
		w.texts = nil
	}
}

// appendTexts takes recent or nil.
func appendTexts[T int32 | int64](dst []byte, values []T, recent *recentTexts, appendText func([]byte, T) []byte) []byte {
	for _, x := range values {
		at := len(dst)
		if recent == nil {
			dst = sized(appendText(append(dst, 0, 0, 0, 0), x), at)
			continue
		}
		slot := &recent.slots[uint64(x)%uint64(len(recent.slots))]
		if slot.value == int64(x) && slot.size > 0 && cap(dst)-at >= len(slot.form) {
			*(*[len(slot.form)]byte)(dst[at:cap(dst)]) = slot.form
			dst = dst[:at+int(slot.size)]
			continue
		}
		if dst = sized(appendText(append(dst, 0, 0, 0, 0), x), at); len(dst)-at <= len(slot.form) {
			slot.value, slot.size = int64(x), uint8(copy(slot.form[:], dst[at:]))
		}
	}
	return dst
}
