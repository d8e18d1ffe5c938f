package orc

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. ORC's few are read and built by their fields' numbers.
type message []byte

var errMessage = errors.New("its metadata is damaged")

// each yields the values of a field: a number, or the bytes of a string, a message or a packed list.
func (m message) each(field protowire.Number) iter.Seq2[uint64, message] {
	return func(yield func(uint64, message) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				panic(errMessage)
			}
			_, _, tag := protowire.ConsumeTag(rest)
			value := rest[tag:size]
			if rest = rest[size:]; number != field {
				continue
			}
			var x uint64
			var bytes []byte
			if kind == protowire.BytesType {
				bytes, _ = protowire.ConsumeBytes(value)
			} else {
				x, _ = protowire.ConsumeVarint(value)
			}
			if !yield(x, bytes) {
				return
			}
		}
	}
}

func (m message) has(field protowire.Number) bool {
	for range m.each(field) {
		return true
	}
	return false
}

// count returns a size, a position or a choice, or 0 if it is absent.
func (m message) count(field protowire.Number) int64 {
	for x := range m.each(field) {
		if x > 1<<56 {
			panic(errMessage)
		}
		return int64(x)
	}
	return 0
}

func (m message) signed(field protowire.Number) int64 {
	for x := range m.each(field) {
		return protowire.DecodeZigZag(x)
	}
	return 0
}

func (m message) part(field protowire.Number) message {
	for _, bytes := range m.each(field) {
		return bytes
	}
	return nil
}

// counts returns a repeated number, packed or not.
func (m message) counts(field protowire.Number) (all []uint64) {
	for x, packed := range m.each(field) {
		if packed == nil {
			all = append(all, x)
		}
		for len(packed) > 0 {
			x, size := protowire.ConsumeVarint(packed)
			all, packed = append(all, x), packed[size:]
		}
	}
	return all
}

func (m message) withCount(field protowire.Number, x int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(x))
}

func (m message) withSigned(field protowire.Number, x int64) message {
	return m.withCount(field, int64(protowire.EncodeZigZag(x)))
}

func (m message) withPart(field protowire.Number, part []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), part)
}

// The fields of ORC's messages, as its specification numbers them.
const (
	scriptFooterLength, scriptCompression, scriptBlockSize, scriptVersion = 1, 2, 3, 4
	scriptMetadataLength, scriptWriterVersion, scriptMagic                = 5, 6, 8000

	footerHeaderLength, footerContentLength, footerStripes, footerTypes, footerRows = 1, 2, 3, 4, 6
	footerStatistics, footerIndexStride, footerEncryption, footerCalendar           = 7, 8, 10, 11

	stripeOffset, stripeIndexLength, stripeDataLength, stripeFooterLength, stripeRows = 1, 2, 3, 4, 5
	stripeStreams, stripeEncodings, stripeZone                                        = 1, 2, 3
	streamKind, streamColumn, streamLength                                            = 1, 2, 3
	encodingKind, encodingDictionarySize                                              = 1, 2

	typeKind, typeSubtypes, typeNames, typeLength, typePrecision, typeScale, typeAttributes = 1, 2, 3, 4, 5, 6, 7
	attributeKey, attributeValue                                                            = 1, 2

	metadataStripes, metadataColumns                                               = 1, 1
	statsValues, statsIntegers, statsStrings, statsDecimals, statsDates, statsNull = 1, 2, 4, 6, 7, 10
	statsMin, statsMax                                                             = 1, 2
)
