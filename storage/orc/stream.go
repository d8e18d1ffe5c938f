package orc

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"skep/exec/vector"
)

const (
	// readAhead is how much of a stream is fetched at a time.
	readAhead = 1 << 20
	// maxHeld keeps a damaged length from becoming a huge allocation.
	maxHeld = 1 << 30
)

var errShortStream = errors.New("a stream ends before its values do")

// source is an open file and its compression.
type source struct {
	file  io.ReaderAt
	codec *codec
	block int
}

// stream gives the plain bytes of a range of a file.
type stream struct {
	source
	next, end int64  // what is not fetched yet
	stored    []byte // fetched and not yet expanded
	data      []byte // expanded and not yet taken
	buffers   [2][]byte
}

func (s source) stream(offset, length int64) *stream {
	return &stream{source: s, next: offset, end: offset + length}
}

// fetch appends at least n more stored bytes to held, which it moves to the front of buffer.
func (s *stream) fetch(buffer *[]byte, held []byte, n int) []byte {
	if int64(n) > s.end-s.next {
		panic(errShortStream)
	}
	n = int(min(int64(max(n, readAhead)), s.end-s.next))
	*buffer = vector.Sized(append((*buffer)[:0], held...), len(held)+n)
	if _, err := s.file.ReadAt((*buffer)[len(held):], s.next); err != nil {
		panic(err)
	}
	s.next += int64(n)
	return *buffer
}

func (s *stream) takeStored(n int) []byte {
	if len(s.stored) < n {
		s.stored = s.fetch(&s.buffers[0], s.stored, n-len(s.stored))
	}
	taken := s.stored[:n]
	s.stored = s.stored[n:]
	return taken
}

func (s *stream) exhausted() bool { return len(s.stored) == 0 && s.next == s.end }

// fill makes n bytes ready, or all that are left.
func (s *stream) fill(n int) {
	if n > maxHeld {
		panic(errors.New("a batch of its values is over 1 GiB"))
	}
	if len(s.data) >= n || s.exhausted() {
		return
	}
	if s.codec == uncompressed {
		s.data = s.fetch(&s.buffers[1], s.data, int(min(int64(n-len(s.data)), s.end-s.next)))
		return
	}
	data := append(s.buffers[1][:0], s.data...)
	for len(data) < n && !s.exhausted() {
		h := s.takeStored(3)
		header := int(h[0]) | int(h[1])<<8 | int(h[2])<<16
		chunk := s.takeStored(header >> 1)
		if header&1 == 1 {
			data = append(data, chunk...)
			continue
		}
		data = slices.Grow(data, s.block)
		size, err := s.codec.expand(data[len(data):][:s.block], chunk)
		if err != nil {
			panic(err)
		}
		data = data[:len(data)+size]
	}
	s.buffers[1], s.data = data, data
}

// take returns the next n bytes, which are good until the next call.
func (s *stream) take(n int) []byte {
	if len(s.data) < n {
		if s.fill(n); len(s.data) < n {
			panic(errShortStream)
		}
	}
	taken := s.data[:n]
	s.data = s.data[n:]
	return taken
}

func (s *stream) byte() byte { return s.take(1)[0] }

func (s *stream) varint() uint64 {
	s.fill(binary.MaxVarintLen64)
	x, size := binary.Uvarint(s.data)
	if size <= 0 {
		panic(errShortStream)
	}
	s.data = s.data[size:]
	return x
}

// message returns all of the stream.
func (s *stream) message() message {
	s.fill(maxHeld / 4)
	return s.data
}

func (s *stream) bytes() int64 { return int64(cap(s.buffers[0]) + cap(s.buffers[1])) }
