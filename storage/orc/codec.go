package orc

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"skep/storage/snappy"
)

// codec compresses the chunks of a stream.
type codec struct {
	name     string
	compress func(src []byte) ([]byte, error)
	// expand decompresses into dst, which is as long as a chunk may be, and returns the length.
	expand func(dst, src []byte) (int, error)
}

// codecs is in the order of the numbers that files give them.
var codecs = []*codec{
	{name: "none"},
	{"zlib", streaming(func(w io.Writer) io.WriteCloser {
		deflater, _ := flate.NewWriter(w, flate.DefaultCompression) // only a bad level fails
		return deflater
	}), func(dst, src []byte) (int, error) { return drain(dst, flate.NewReader(bytes.NewReader(src))) }},
	{"snappy", func(src []byte) ([]byte, error) { return s2.EncodeSnappy(nil, src), nil }, snappy.Decode},
	{name: "lzo"},
	{"lz4", compressLZ4, func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }},
	{"zstd", compressZstd, expandZstd},
	{"brotli", streaming(func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }),
		func(dst, src []byte) (int, error) { return drain(dst, brotli.NewReader(bytes.NewReader(src))) }},
}

var (
	uncompressed = codecs[0]
	errLongChunk = errors.New("a chunk is longer than the file's block size")

	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) { return zstd.NewWriter(nil, zstd.WithEncoderCRC(false)) })
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
)

func streaming(newWriter func(io.Writer) io.WriteCloser) func([]byte) ([]byte, error) {
	return func(src []byte) ([]byte, error) {
		var out bytes.Buffer
		w := newWriter(&out)
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	}
}

func drain(dst []byte, r io.Reader) (int, error) {
	out := bytes.NewBuffer(dst[:0])
	n, err := out.ReadFrom(io.LimitReader(r, int64(len(dst))+1))
	if copy(dst, out.Bytes()) < int(n) {
		return 0, errLongChunk
	}
	return int(n), err
}

func compressLZ4(src []byte) ([]byte, error) {
	out := make([]byte, lz4.CompressBlockBound(len(src)))
	n, err := lz4.CompressBlock(src, out, nil)
	return out[:n], err
}

func compressZstd(src []byte) ([]byte, error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(src, nil), nil
}

func expandZstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	if copy(dst, out) < len(out) {
		return 0, errLongChunk
	}
	return len(out), err
}

// writtenBlock is the most that a written chunk holds.
const writtenBlock = 256 << 10

// appendChunks appends a stream in its stored form. A chunk that compression does not shrink stays as it is.
func (c *codec) appendChunks(dst, src []byte) ([]byte, error) {
	if c == uncompressed {
		return append(dst, src...), nil
	}
	for len(src) > 0 {
		plain := src[:min(len(src), writtenBlock)]
		chunk, err := c.compress(plain)
		if err != nil {
			return nil, err
		}
		header := len(chunk) << 1
		if len(chunk) >= len(plain) {
			chunk, header = plain, len(plain)<<1|1
		}
		dst, src = append(append(dst, byte(header), byte(header>>8), byte(header>>16)), chunk...), src[len(plain):]
	}
	return dst, nil
}
