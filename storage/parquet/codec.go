package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"skep/sql/sqlerr"
	"skep/storage/snappy"
)

// codec compresses pages.
type codec struct {
	id        format.CompressionCodec
	extension string
	// compress returns src compressed, in buf's memory if it fits.
	compress func(buf, src []byte) ([]byte, error)
}

var (
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) { return zstd.NewWriter(nil, zstd.WithEncoderCRC(false)) })
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
)

func codecNamed(name string) (*codec, error) {
	switch name {
	case "none", "uncompressed":
		return &codec{format.Uncompressed, "", func(buf, src []byte) ([]byte, error) { return append(buf[:0], src...), nil }}, nil
	case "snappy":
		return &codec{format.Snappy, ".snappy", func(buf, src []byte) ([]byte, error) { return s2.EncodeSnappy(buf[:cap(buf)], src), nil }}, nil
	case "gzip":
		return &codec{format.Gzip, ".gz", streaming(gzip.NewWriter)}, nil
	case "brotli":
		return &codec{format.Brotli, ".br", streaming(brotli.NewWriter)}, nil
	case "zstd":
		return &codec{format.Zstd, ".zstd", compressZstd}, nil
	case "lz4", "lz4_raw":
		return &codec{format.Lz4Raw, ".lz4raw", compressLZ4}, nil
	}
	return nil, sqlerr.CodecNotAvailable.Errorf("Parquet files cannot be compressed with %q. Use snappy, zstd, gzip, lz4_raw, brotli or none.", name)
}

func streaming[W io.WriteCloser](newWriter func(io.Writer) W) func(buf, src []byte) ([]byte, error) {
	return func(buf, src []byte) ([]byte, error) {
		out := bytes.NewBuffer(buf[:0])
		w := newWriter(out)
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	}
}

func compressZstd(buf, src []byte) ([]byte, error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(src, buf[:0]), nil
}

func compressLZ4(buf, src []byte) ([]byte, error) {
	buf = append(buf[:0], make([]byte, lz4.CompressBlockBound(len(src)))...)
	n, err := lz4.CompressBlock(src, buf, nil)
	return buf[:n], err
}

// decompress fills dst, whose length the page's header gave.
func decompress(id format.CompressionCodec, dst, src []byte) (err error) {
	n := 0
	switch {
	case id == format.Uncompressed || len(dst) == 0:
		n = copy(dst, src)
	case id == format.Snappy:
		n, err = snappy.Decode(dst, src)
	case id == format.Zstd:
		n, err = decompressZstd(dst, src)
	case id == format.Gzip:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			n, err = io.ReadFull(r, dst)
		}
	case id == format.Brotli:
		n, err = io.ReadFull(brotli.NewReader(bytes.NewReader(src)), dst)
	case id == format.Lz4 && decompressHadoopLZ4(dst, src):
		return nil
	case id == format.Lz4 || id == format.Lz4Raw: // older C++ writers put raw blocks under the first name
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return sqlerr.Unsupported("Parquet files compressed with %s", id)
	}
	if err == nil && n != len(dst) {
		err = fmt.Errorf("a page has %d bytes where its header says %d", n, len(dst))
	}
	return err
}

func decompressZstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	return copy(dst, out), err
}

// decompressHadoopLZ4 reads frames of a whole length and then blocks, each after its own length.
func decompressHadoopLZ4(dst, src []byte) bool {
	for frame := 0; len(src) >= 4; {
		size := int(binary.BigEndian.Uint32(src))
		if src = src[4:]; frame == 0 {
			frame = size
			continue
		}
		if size > len(src) || frame > len(dst) {
			return false
		}
		n, err := lz4.UncompressBlock(src[:size], dst[:frame])
		if err != nil {
			return false
		}
		src, dst, frame = src[size:], dst[n:], frame-n
	}
	return len(src) == 0 && len(dst) == 0
}
