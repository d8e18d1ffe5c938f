package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
)

const (
	// pageEntries keeps pages small, so that a reader can skip those without a wanted row.
	pageEntries = 20000
	// pageBytes and dictionaryBytes bound what a reader must hold of each column.
	pageBytes, dictionaryBytes = 1 << 20, 1 << 20
	// maxStatisticBytes is the longest value that goes into the footer.
	maxStatisticBytes = 256
)

// leafWriter holds one leaf's part of the row group that is being written.
type leafWriter struct {
	path     []string
	physical format.Type
	length   int
	def, rep int32

	defs, reps []int32 // reps is empty unless the leaf is repeated
	values     *vector.Vector
}

func (l *leafWriter) addLevels(def, rep int32) {
	if l.defs = append(l.defs, def); l.rep > 0 {
		l.reps = append(l.reps, rep)
	}
}

func (l *leafWriter) reset() {
	l.defs, l.reps = l.defs[:0], l.reps[:0]
	l.values.Reset()
}

func appendByteArray(dst []byte, s string) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(s))), s...)
}

// appendValue appends value i in the PLAIN encoding; a boolean takes a whole byte.
func (l *leafWriter) appendValue(dst []byte, i int) []byte {
	switch v := l.values; l.physical {
	case format.Int32:
		return binary.LittleEndian.AppendUint32(dst, uint32(v.Word(i)))
	case format.Int64:
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Word(i)))
	case format.ByteArray:
		return appendByteArray(dst, v.Str(i))
	case format.FixedLenByteArray:
		d := v.Decimal(i)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(d.Hi)), d.Lo)
	default:
		return append(dst, v.Data[i*v.Width():][:v.Width()]...)
	}
}

func (l *leafWriter) appendPlain(dst []byte, lo, hi int) []byte {
	if width := l.values.Width(); width == 8 && (l.physical == format.Int64 || l.physical == format.Double) || width == 4 {
		return append(dst, l.values.Data[lo*width:hi*width]...)
	}
	for i := lo; i < hi; i++ {
		if l.physical != format.Boolean {
			dst = l.appendValue(dst, i)
		} else if bit := (i - lo) % 8; bit == 0 {
			dst = append(dst, l.values.Data[i])
		} else {
			dst[len(dst)-1] |= l.values.Data[i] << bit
		}
	}
	return dst
}

// pageEnd returns the entry and the value after a page that starts at the given ones. A page ends with a row.
func (l *leafWriter) pageEnd(entry, value int, coded bool) (int, int) {
	firstEntry, firstValue := entry, value
	for ; entry < len(l.defs); entry++ {
		full := entry-firstEntry >= pageEntries ||
			!coded && l.physical == format.ByteArray && l.values.Offsets[value]-l.values.Offsets[firstValue] >= pageBytes
		if full && (l.rep == 0 || l.reps[entry] == 0) {
			break
		}
		value += vector.Count(l.defs[entry] == l.def)
	}
	return entry, value
}

func appendLevels(dst []byte, levels []int32, highest int32) []byte {
	start := len(dst)
	dst = appendHybrid(append(dst, 0, 0, 0, 0), levels, levelWidth(highest))
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// statistics gives the count of NULLs, and the range where readers can rely on one.
// The candidates are values among which the extremes are, or nil for all.
func (l *leafWriter) statistics(candidates []int32) format.Statistics {
	v := l.values
	stats := format.Statistics{NullCount: int64(len(l.defs) - v.Len())}
	if v.Len() == 0 || v.Type.Collation != "" {
		return stats
	}
	lo, hi, ordered := extremesOf(v, candidates)
	if !ordered {
		return stats
	}
	least, greatest := l.appendValue(nil, lo), l.appendValue(nil, hi)
	if l.physical == format.ByteArray {
		least, greatest = least[4:], greatest[4:]
	}
	if v.Type.IsFloating() && v.Float(lo) == 0 { // the range must hold both zeros
		least[len(least)-1] = 0x80
	}
	if v.Type.IsFloating() && v.Float(hi) == 0 {
		greatest[len(greatest)-1] = 0
	}
	if max(len(least), len(greatest)) <= maxStatisticBytes {
		stats.MinValue, stats.MaxValue = slices.Clip(least), slices.Clip(greatest)
	}
	return stats
}

// extremesOf returns the places of the least and the greatest value. It reports false if there is a NaN.
func extremesOf(v *vector.Vector, candidates []int32) (lo, hi int, ordered bool) {
	switch {
	case candidates != nil:
	case v.Width() == 8 && !v.Type.IsFloating():
		return extremesOfWords(vector.Values[int64](v))
	case v.Width() == 4 && !v.Type.IsFloating():
		return extremesOfWords(vector.Values[int32](v))
	default:
		candidates = vector.Identity(v.Len())
	}
	for _, row := range candidates {
		switch i := int(row); {
		case v.Width() == 0 && v.Str(i) >= v.Str(lo) && v.Str(i) <= v.Str(hi):
		case v.Type.IsFloating() && math.IsNaN(v.Float(i)):
			return 0, 0, false
		case vector.Compare(v.Cell(i), v.Cell(lo)) < 0:
			lo = i
		case vector.Compare(v.Cell(i), v.Cell(hi)) > 0:
			hi = i
		}
	}
	return lo, hi, true
}

func extremesOfWords[T int32 | int64](values []T) (lo, hi int, ordered bool) {
	return slices.Index(values, slices.Min(values)), slices.Index(values, slices.Max(values)), true
}
