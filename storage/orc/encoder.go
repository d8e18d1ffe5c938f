package orc

import (
	"encoding/binary"
	"slices"
	"strings"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/sparkschema"
)

// encoder holds one level of a column's part of the stripe that is being written.
type encoder struct {
	id       int
	t        *types.Type
	kind     kind
	children []*encoder
	epoch    int64

	present            []byte
	bytes              []byte
	numbers, secondary []int64 // numbers are values or lengths
	stripe, file       statistics
}

func (w *writer) newEncoder(column string, t *types.Type) (*encoder, error) {
	k, ok := storedKinds[t.Kind]
	if !ok {
		return nil, sqlerr.UnsupportedDataTypeForDatasource.Errorf("ORC cannot hold the %s in the column %s. Cast it to another type.", t, column)
	}
	e := &encoder{id: len(w.encoders), t: t, kind: k, epoch: epoch(w.Zone)}
	w.encoders = append(w.encoders, e)
	for i, childType := range t.Children() {
		if e.id == 0 {
			column = t.Fields[i].Name
		}
		child, err := w.newEncoder(column, childType)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

func (e *encoder) describe() message {
	m := message{}.withCount(typeKind, int64(e.kind))
	var ids []byte
	for _, child := range e.children {
		ids = binary.AppendUvarint(ids, uint64(child.id))
	}
	for _, f := range e.t.Fields {
		m = m.withPart(typeNames, []byte(f.Name))
	}
	switch {
	case e.t.IsNested():
		return m.withPart(typeSubtypes, ids)
	case e.kind == kindDecimal:
		return m.withCount(typePrecision, int64(e.t.Precision)).withCount(typeScale, int64(e.t.Scale))
	case plainTypes[e.kind].Kind != e.t.Kind:
		return m.withPart(typeAttributes, message{}.withPart(attributeKey, []byte(sparkType)).withPart(attributeValue, []byte(sparkschema.Name(e.t))))
	}
	return m
}

func (e *encoder) add(c vector.Cell) {
	if c.IsNull() {
		e.present, e.stripe.hasNull = append(e.present, 0), true
		return
	}
	e.present = append(e.present, 1)
	e.stripe.values++
	switch e.kind {
	case kindBoolean, kindByte, kindFloat, kindDouble:
		e.bytes = append(e.bytes, c.Vec.Data[c.Row*c.Vec.Width():][:c.Vec.Width()]...)
	case kindString, kindBinary:
		e.bytes, e.numbers = append(e.bytes, c.Str()...), append(e.numbers, int64(len(c.Str())))
	case kindDecimal:
		e.bytes, e.secondary = appendWideVarint(e.bytes, c.Decimal()), append(e.secondary, int64(e.t.Scale))
	case kindTimestamp:
		e.addTimestamp(c.Int())
	case kindStruct:
		for k, field := range e.children {
			field.add(c.Field(k))
		}
	case kindList, kindMap:
		e.numbers = append(e.numbers, int64(c.Elems().Len()))
		for i := range c.Elems().Len() {
			if e.kind == kindMap {
				e.children[0].add(c.Keys().At(i))
			}
			e.children[len(e.children)-1].add(c.Elems().At(i))
		}
	default:
		e.numbers = append(e.numbers, c.Int())
	}
}

// addTimestamp undoes joinMicros.
func (e *encoder) addTimestamp(micros int64) {
	second, nanos := datetime.FloorDiv(micros, 1e6), 1000*datetime.FloorMod(micros, 1e6)
	if second < 0 && nanos >= 1e6 {
		second++
	}
	const threeZeros = 2
	e.numbers, e.secondary = append(e.numbers, second-e.epoch), append(e.secondary, nanos/1000<<3|threeZeros)
}

func appendWideVarint(dst []byte, d decimal.Int128) []byte {
	sign := uint64(d.Hi >> 63)
	lo, hi := d.Lo<<1^sign, (uint64(d.Hi)<<1|d.Lo>>63)^sign
	for hi != 0 {
		dst, lo, hi = append(dst, byte(lo)|0x80), lo>>7|hi<<57, hi>>7
	}
	return binary.AppendUvarint(dst, lo)
}

func (e *encoder) encoding() int64 {
	if slices.Contains([]kind{kindBoolean, kindByte, kindFloat, kindDouble, kindStruct}, e.kind) {
		return 0
	}
	return version2Encoding
}

type encodedStream struct {
	kind  int64
	plain []byte
}

// streams encodes the stripe, and completes its statistics.
func (e *encoder) streams() (all []encodedStream) {
	add := func(kind int64, plain []byte) { all = append(all, encodedStream{kind, plain}) }
	if e.stripe.hasNull {
		add(presentStream, appendBooleanRuns(nil, e.present))
	}
	switch e.kind {
	case kindStruct:
	case kindBoolean:
		add(dataStream, appendBooleanRuns(nil, e.bytes))
	case kindByte:
		add(dataStream, appendByteRuns(nil, e.bytes))
	case kindFloat, kindDouble:
		add(dataStream, e.bytes)
	case kindList, kindMap:
		add(lengthStream, appendIntegerRuns(nil, e.numbers, false))
	case kindString, kindBinary:
		add(dataStream, e.bytes)
		add(lengthStream, appendIntegerRuns(nil, e.numbers, false))
		e.rangeOfStrings()
	case kindDecimal:
		add(dataStream, e.bytes)
		add(secondaryStream, appendIntegerRuns(nil, e.secondary, true))
	case kindTimestamp:
		add(dataStream, appendIntegerRuns(nil, e.numbers, true))
		add(secondaryStream, appendIntegerRuns(nil, e.secondary, false))
	default:
		if add(dataStream, appendIntegerRuns(nil, e.numbers, true)); len(e.numbers) > 0 {
			e.stripe.min, e.stripe.max = types.IntValue(slices.Min(e.numbers)), types.IntValue(slices.Max(e.numbers))
		}
	}
	return all
}

func (e *encoder) rangeOfStrings() {
	if e.kind != kindString || e.t.Collation != "" || len(e.numbers) == 0 {
		return
	}
	rest := vector.String(e.bytes)
	lo, hi := rest[:e.numbers[0]], ""
	for _, length := range e.numbers {
		lo, hi, rest = min(lo, rest[:length]), max(hi, rest[:length]), rest[length:]
	}
	e.stripe.min, e.stripe.max = types.StringValue(strings.Clone(lo)), types.StringValue(strings.Clone(hi))
}

func (e *encoder) endStripe() {
	e.file.add(e.t, e.stripe)
	e.present, e.bytes, e.numbers, e.secondary, e.stripe = e.present[:0], e.bytes[:0], e.numbers[:0], e.secondary[:0], statistics{}
}
