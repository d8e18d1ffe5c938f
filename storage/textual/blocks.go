package textual

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"skep/exec/vector"
	"skep/storage/snappy"
)

// Hadoop frames Snappy and LZ4 as blocks: the plain length, then compressed chunks, each after its own length.
const (
	maxBlockBytes = 64 << 20
	// writtenBlockBytes fits the buffer of Hadoop's readers even if it does not compress.
	writtenBlockBytes = 192 << 10
)

var errBlock = errors.New("a compressed block has an impossible length")

// blockCodec is a compression without a framing of its own.
type blockCodec struct {
	compress func(src []byte) ([]byte, error)
	expand   func(dst, src []byte) (int, error)
}

var (
	snappyBlocks = blockCodec{
		func(src []byte) ([]byte, error) { return s2.EncodeSnappy(nil, src), nil },
		snappy.Decode,
	}
	lz4Blocks = blockCodec{
		func(src []byte) ([]byte, error) {
			out := make([]byte, lz4.CompressBlockBound(len(src)))
			n, err := lz4.CompressBlock(src, out, nil)
			return out[:n], err
		},
		func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) },
	}
)

func (c blockCodec) newReader(r io.Reader) (io.Reader, error) {
	return &blockReader{blockCodec: c, in: r}, nil
}

type blockReader struct {
	blockCodec
	in                  io.Reader
	chunk, block, ready []byte
}

// sized reads a length, and returns buffer at that length.
func (r *blockReader) sized(buffer []byte) ([]byte, error) {
	var n uint32
	if err := binary.Read(r.in, binary.BigEndian, &n); err != nil {
		return nil, err
	}
	if n > maxBlockBytes {
		return nil, errBlock
	}
	return vector.Sized(buffer[:0], int(n)), nil
}

func (r *blockReader) Read(p []byte) (n int, err error) {
	for len(r.ready) == 0 {
		if r.block, err = r.sized(r.block); err != nil {
			return 0, err
		}
		for filled := 0; filled < len(r.block); filled += n {
			if n, err = r.readChunk(r.block[filled:]); errors.Is(err, io.EOF) {
				return 0, io.ErrUnexpectedEOF
			} else if err != nil {
				return 0, err
			}
		}
		r.ready = r.block
	}
	n = copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *blockReader) readChunk(dst []byte) (_ int, err error) {
	if r.chunk, err = r.sized(r.chunk); err != nil {
		return 0, err
	}
	if _, err := io.ReadFull(r.in, r.chunk); err != nil {
		return 0, err
	}
	return r.expand(dst, r.chunk)
}

func (c blockCodec) newWriter(w io.Writer) (io.WriteCloser, error) {
	return flushing{bufio.NewWriterSize(blockWriter{c, w}, writtenBlockBytes)}, nil
}

type flushing struct{ *bufio.Writer }

func (f flushing) Close() error { return f.Flush() }

type blockWriter struct {
	blockCodec
	out io.Writer
}

func (w blockWriter) Write(p []byte) (n int, err error) {
	for n < len(p) {
		plain := p[n:min(len(p), n+writtenBlockBytes)]
		chunk, err := w.compress(plain)
		if err == nil {
			lengths := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(plain))), uint32(len(chunk)))
			_, err = w.out.Write(append(lengths, chunk...))
		}
		if err != nil {
			return n, err
		}
		n += len(plain)
	}
	return n, nil
}
