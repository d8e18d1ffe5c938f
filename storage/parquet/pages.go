package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
)

// headerGuess is read beyond each page, so that one read usually brings the next page's header too.
const headerGuess = 512

// page is a header, and where its body starts.
type page struct {
	format.PageHeader
	body int64
}

// pageReader steps through the pages of a column chunk. It reads a page's body only when asked to.
type pageReader struct {
	file     io.ReaderAt
	fileSize int64
	codec    format.CompressionCodec

	header  page
	next    int64 // where the current page ends
	largest int64 // the most memory that one page has needed

	window      []byte // bytes of the file from windowStart
	windowStart int64
	input       thrift.BytesReader
	decoder     *thrift.Decoder
}

func (p *pageReader) open(file io.ReaderAt, size int64, chunk *chunkMetaData) {
	p.file, p.fileSize, p.codec, p.window, p.next = file, size, chunk.Codec, p.window[:0], chunk.DataPageOffset
	if at := chunk.DictionaryPageOffset; at > 0 && (at < p.next || p.next == 0) {
		p.next = at
	}
	if p.decoder == nil {
		p.input = new(thrift.CompactProtocol).NewReaderFromBytes(nil)
		p.decoder = thrift.NewDecoder(p.input)
	}
}

// held returns the window from offset on, if that has n bytes.
func (p *pageReader) held(offset int64, n int) (_ []byte, ok bool) {
	if skip := offset - p.windowStart; skip >= 0 && skip+int64(n) <= int64(len(p.window)) {
		return p.window[skip:], true
	}
	return nil, false
}

// read returns at least n bytes from offset, or all that the file has.
func (p *pageReader) read(offset int64, n int) ([]byte, error) {
	if offset < 0 || offset >= p.fileSize {
		return nil, errors.New("a page lies outside it")
	}
	if data, ok := p.held(offset, n); ok {
		return data, nil
	}
	p.window, p.windowStart = vector.Sized(p.window[:0], int(min(int64(n), p.fileSize-offset))), offset
	_, err := p.file.ReadAt(p.window, offset)
	return p.window, err
}

// advance reads the next page's header.
func (p *pageReader) advance() error {
	for n := headerGuess; ; n *= 32 {
		data, err := p.read(p.next, n)
		if err != nil {
			return err
		}
		p.header = page{}
		p.input.ResetBytes(data)
		if err = p.decoder.Decode(&p.header.PageHeader); err == nil {
			break
		}
		if len(data) < n || n > 1<<23 { // or else long statistics made it longer than the guess
			return fmt.Errorf("a page's header is damaged: %w", err)
		}
	}
	h := &p.header
	h.body = p.next + int64(p.input.BytesRead())
	p.next = h.body + int64(h.CompressedPageSize)
	if h.CompressedPageSize < 0 || p.next > p.fileSize || h.UncompressedPageSize < 0 || h.UncompressedPageSize > maxPageBytes {
		return errors.New("a page's header gives an impossible size")
	}
	return nil
}

// stored returns a page's body as it is in the file, for the caller to recycle.
func (p *pageReader) stored(h *page) ([]byte, error) {
	size := int(h.CompressedPageSize)
	p.largest = max(p.largest, int64(size)+int64(h.UncompressedPageSize))
	body := vector.Lease[byte](int(min(int64(size+headerGuess), p.fileSize-h.body)))
	if data, ok := p.held(h.body, size); ok {
		copy(body, data)
	} else if _, err := p.file.ReadAt(body, h.body); err != nil {
		return nil, err
	} else if h == &p.header {
		p.window, p.windowStart = append(p.window[:0], body[size:]...), p.next
	}
	if h.CRC != 0 && int32(crc32.ChecksumIEEE(body[:size])) != h.CRC {
		return nil, errors.New("a page does not match its checksum")
	}
	return body[:size], nil
}

// expand returns a page's body uncompressed, for the caller to recycle.
func (p *pageReader) expand(h *page, stored []byte) ([]byte, error) {
	codec, levels := p.codec, 0
	if v2, ok := h.DataPageHeaderV2.Get(); ok { // its levels are never compressed
		levels = int(v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength)
		if compressed, ok := v2.IsCompressed.Get(); ok && !compressed {
			codec = format.Uncompressed
		}
	}
	plain := vector.Lease[byte](int(h.UncompressedPageSize) + padding)[:h.UncompressedPageSize]
	copy(plain, stored[:levels])
	return plain, decompress(codec, plain[levels:], stored[levels:])
}
