package orc

import (
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/storage/julian"
)

// leafValues returns nil if the column cannot be read as t.
func (s *streamSet) leafValues(n *node, t *types.Type, mayBeCoded bool) func(*vector.Vector, int) {
	from := n.leaf
	isText := func(t *types.Type) bool { return t.Kind == types.KindString || t.Kind == types.KindBinary }
	switch {
	case isText(from) && (t.Kind == from.Kind || t.Kind == types.KindBinary):
		return s.strings(n, t, mayBeCoded)
	case from.IsFloating() && t.IsFloating() && t.Kind >= from.Kind:
		return floats(s.open(n, dataStream), from)
	case from.Kind == types.KindDecimal && t.Kind == types.KindDecimal:
		return decimals(s.open(n, dataStream), s.integers(n, secondaryStream, true))
	case from.Kind == types.KindTimestamp && t.Kind == types.KindTimestamp:
		return s.timestamps(n)
	case from.Kind == t.Kind, from.IsIntegral() && t.IsNumeric() && t.Kind > from.Kind:
		return s.counted(n)
	}
	return s.converted(n, t)
}

func (s *streamSet) counted(n *node) func(*vector.Vector, int) {
	data := s.integers(n, dataStream, true)
	switch n.kind {
	case kindBoolean:
		data.decode = (*runs).booleanRun
	case kindByte:
		data.decode = (*runs).byteRun
	}
	rebase := n.kind == kindDate && s.julian
	return func(out *vector.Vector, n int) {
		values := data.read(n)
		for i := 0; rebase && i < n; i++ {
			values[i] = julian.Days(values[i])
		}
		setNumbers(out, values)
	}
}

func setNumbers(out *vector.Vector, values []int64) {
	switch kind := out.Type.Kind; {
	case kind == types.KindDecimal:
		for _, x := range values {
			appendDecimal(out, decimal.FromInt64(x), 0)
		}
	case kind == types.KindFloat:
		convert[float32](out, values)
	case kind == types.KindDouble:
		convert[float64](out, values)
	case out.Width() == 1:
		convert[int8](out, values)
	case out.Width() == 2:
		convert[int16](out, values)
	case out.Width() == 4:
		convert[int32](out, values)
	default:
		convert[int64](out, values)
	}
}

func convert[T vector.Number](out *vector.Vector, values []int64) {
	to := vector.Resize[T](out, len(values))
	for i, x := range values {
		to[i] = T(x)
	}
}

func floats(data *stream, from *types.Type) func(*vector.Vector, int) {
	narrow := vector.New(from)
	return func(out *vector.Vector, n int) {
		stored := data.take(n * narrow.Width())
		switch {
		case from.Kind == types.KindDouble:
			vector.Resize[float64](out, n)
		case out.Width() == 4:
			vector.Resize[float32](out, n)
		default:
			values := vector.Resize[float32](narrow, n)
			copy(narrow.Data, stored)
			for _, x := range values {
				out.AppendFloat(float64(x))
			}
			return
		}
		copy(out.Data, stored)
	}
}

// appendDecimal gives NULL for a value that does not fit, as ORC's own readers do.
func appendDecimal(out *vector.Vector, d decimal.Int128, scale int) {
	ok := true
	if scale != out.Type.Scale {
		d, ok = decimal.Rescale(d, scale, out.Type.Scale, decimal.HalfUp)
	}
	if ok && d.Fits(out.Type.Precision) {
		out.AppendDecimal(d)
	} else {
		out.AppendNull()
	}
}

func decimals(data *stream, scales *runs) func(*vector.Vector, int) {
	return func(out *vector.Vector, n int) {
		for _, scale := range scales.read(n) {
			if max(scale, -scale) > types.MaxPrecision {
				panic(errors.New("a decimal has an impossible scale"))
			}
			appendDecimal(out, data.wideVarint(), int(scale))
		}
	}
}

// wideVarint reads a signed number of up to 128 bits.
func (s *stream) wideVarint() decimal.Int128 {
	const longest = 19
	s.fill(longest)
	if x, size := protowire.ConsumeVarint(s.data); size > 0 {
		s.data = s.data[size:]
		return decimal.FromInt64(protowire.DecodeZigZag(x))
	}
	var lo, hi uint64
	for shift, more := 0, true; more; shift += 7 {
		b := uint64(s.byte())
		if b, more = b&0x7f, b >= 0x80; shift >= 7*longest {
			panic(errors.New("a decimal is too long"))
		} else if shift < 64 {
			lo, hi = lo|b<<shift, b>>(64-shift)
		} else {
			hi |= b << (shift - 64)
		}
	}
	sign := -(lo & 1)
	return decimal.Int128{Lo: (lo>>1 | hi<<63) ^ sign, Hi: int64(hi>>1 ^ sign)}
}

// epoch returns the second from which a writer in the zone counts.
func epoch(zone *time.Location) int64 { return time.Date(2015, 1, 1, 0, 0, 0, 0, zone).Unix() }

func (s *streamSet) timestamps(n *node) func(*vector.Vector, int) {
	writer, reader := s.Zone, s.Zone
	if n.kind == kindInstant {
		writer, reader = time.UTC, time.UTC
	} else if s.writerZone != "" {
		var err error
		if writer, err = datetime.LoadZone(s.writerZone); err != nil {
			panic(errors.New("its time zone " + s.writerZone + " is unknown"))
		}
	}
	seconds, fractions := s.integers(n, dataStream, true), s.integers(n, secondaryStream, false)
	base, old, from, to := epoch(writer), julian.ZoneOf(writer), datetime.ZoneOf(writer), datetime.ZoneOf(reader)
	sameZone := writer.String() == reader.String()
	return func(out *vector.Vector, n int) {
		values, nanos := seconds.read(n), fractions.read(n)
		for i, second := range values {
			micros := joinMicros(base+second, nanos[i])
			if s.julian {
				micros = old.Micros(micros)
			}
			if !sameZone && from.Offset(micros) != to.Offset(micros) {
				micros = to.Instant(from.Wall(micros))
			}
			values[i] = micros
		}
		setNumbers(out, values)
	}
}

// joinMicros reads a fraction, whose low three bits count the zeros that were cut from its nanoseconds.
func joinMicros(second, fraction int64) int64 {
	nanos := fraction >> 3 * [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}[fraction&7]
	if second < 0 && nanos >= 1e6 { // Java's writer rounds milliseconds towards zero
		second--
	}
	return second*1e6 + datetime.FloorDiv(nanos, 1000)
}

func (s *streamSet) strings(n *node, t *types.Type, mayBeCoded bool) func(*vector.Vector, int) {
	lengths, encoding := s.integers(n, lengthStream, false), s.encodings[n.id]
	if encoding.count(encodingKind)&dictionaryEncoding == 0 {
		data := s.open(n, dataStream)
		return func(out *vector.Vector, count int) { readStrings(out, data, lengths.read(count), n.kind == kindChar) }
	}
	dict, codes := vector.New(t), s.integers(n, dataStream, false)
	readStrings(dict, s.open(n, dictionaryStream), lengths.read(int(encoding.count(encodingDictionarySize))), n.kind == kindChar)
	dict.Seal()
	s.dictionaryBytes += dict.Bytes()
	var rows []int32
	return func(out *vector.Vector, n int) {
		rows = rows[:0]
		for _, code := range codes.read(n) {
			if uint64(code) >= uint64(dict.Len()) {
				panic(errors.New("a value lies outside its dictionary"))
			}
			rows = append(rows, int32(code))
		}
		if mayBeCoded {
			out.Take(dict, rows)
		} else {
			out.AppendRows(dict, rows)
		}
	}
}

func readStrings(out *vector.Vector, data *stream, lengths []int64, padded bool) {
	if padded {
		for _, length := range lengths {
			out.AppendStr(strings.TrimRight(vector.String(data.take(int(length))), " "))
		}
		return
	}
	total := 0
	for _, length := range lengths {
		total += int(min(uint64(length), maxHeld+1))
	}
	stored := data.take(total)
	bytes, ends := out.ResizeStrings(len(lengths), total)
	copy(bytes, stored)
	total = 0
	for i, length := range lengths {
		total += int(length)
		ends[i] = total
	}
}
