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

// pageReader steps through the pages of a column chunk. It reads a page's body only when asked to.
type pageReader struct {
	file     io.ReaderAt
	fileSize int64
	codec    format.CompressionCodec

	header     format.PageHeader
	body, next int64 // where the current page's body starts, and ends

	window      []byte // bytes of the file from windowStart
	windowStart int64
	plain       []byte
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

// read returns at least n bytes from offset, or all that the file has.
func (p *pageReader) read(offset int64, n int) ([]byte, error) {
	if offset < 0 || offset >= p.fileSize {
		return nil, errors.New("a page lies outside it")
	}
	if skip := offset - p.windowStart; skip >= 0 && skip+int64(n) <= int64(len(p.window)) {
		return p.window[skip:], nil
	}
	size := int(min(int64(n+headerGuess), p.fileSize-offset))
	p.window, p.windowStart = vector.Sized(p.window[:0], size+padding)[:size], offset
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
		p.header = format.PageHeader{}
		p.input.ResetBytes(data)
		if err = p.decoder.Decode(&p.header); err == nil {
			break
		}
		if len(data) < n || n > 1<<23 { // or else long statistics made it longer than the guess
			return fmt.Errorf("a page's header is damaged: %w", err)
		}
	}
	h := &p.header
	p.body = p.next + int64(p.input.BytesRead())
	p.next = p.body + int64(h.CompressedPageSize)
	if h.CompressedPageSize < 0 || p.next > p.fileSize || h.UncompressedPageSize < 0 || h.UncompressedPageSize > maxPageBytes {
		return errors.New("a page's header gives an impossible size")
	}
	return nil
}

// load returns the current page's body, uncompressed. It is good until the next load.
func (p *pageReader) load() ([]byte, error) {
	h := &p.header
	stored, err := p.read(p.body, int(h.CompressedPageSize))
	if err != nil {
		return nil, err
	}
	stored = stored[:h.CompressedPageSize]
	if h.CRC != 0 && int32(crc32.ChecksumIEEE(stored)) != h.CRC {
		return nil, errors.New("a page does not match its checksum")
	}
	codec, levels := p.codec, 0
	if v2, ok := h.DataPageHeaderV2.Get(); ok { // its levels are never compressed
		levels = int(v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength)
		if compressed, ok := v2.IsCompressed.Get(); ok && !compressed {
			codec = format.Uncompressed
		}
	}
	p.plain = vector.Sized(p.plain[:0], int(h.UncompressedPageSize)+padding)[:h.UncompressedPageSize]
	copy(p.plain, stored[:levels])
	return p.plain, decompress(codec, p.plain[levels:], stored[levels:])
}
