package orc

import (
	"errors"

	"skep/storage"
)

// The kinds of stream that hold values.
const (
	presentStream    = 0
	dataStream       = 1
	lengthStream     = 2
	dictionaryStream = 3
	secondaryStream  = 5
)

// The bits of an encoding's number.
const (
	dictionaryEncoding = 1
	version2Encoding   = 2
)

type streamKey struct{ column, kind int64 }

// streamSet finds the streams of one stripe.
type streamSet struct {
	Options
	source
	julian     bool
	writerZone string
	places     map[streamKey][2]int64
	encodings  []message // by column

	opened          []*stream
	dictionaryBytes int64
}

func openStripe(file storage.RangeReader, tail *tail, stripe stripe, opts Options) *streamSet {
	s := &streamSet{Options: opts, source: source{file, tail.codec, tail.block}, julian: tail.julian, places: map[streamKey][2]int64{}}
	offset, end := stripe.offset, stripe.offset+stripe.streamsLength
	footer := s.stream(end, stripe.footerLength).message()
	for _, m := range footer.each(stripeStreams) {
		length := m.count(streamLength)
		s.places[streamKey{m.count(streamColumn), m.count(streamKind)}] = [2]int64{offset, length}
		if offset += length; offset > end {
			panic(errors.New("a stream lies outside its stripe"))
		}
	}
	for _, m := range footer.each(stripeEncodings) {
		s.encodings = append(s.encodings, m)
	}
	s.writerZone = string(footer.part(stripeZone))
	return s
}

// open returns a stream, which is empty if the stripe has none.
func (s *streamSet) open(n *node, kind int64) *stream {
	place := s.places[streamKey{int64(n.id), kind}]
	s.opened = append(s.opened, s.stream(place[0], place[1]))
	return s.opened[len(s.opened)-1]
}

func (s *streamSet) integers(n *node, kind int64, signed bool) *runs {
	if s.encodings[n.id].count(encodingKind)&version2Encoding != 0 {
		return &runs{in: s.open(n, kind), decode: (*runs).version2Run, signed: signed}
	}
	return &runs{in: s.open(n, kind), decode: (*runs).version1Run, signed: signed}
}
