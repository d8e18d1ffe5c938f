package textual

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/transform"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// Output says how records become a file's bytes.
type Output struct {
	Layout
	Suffix   string // that the compression adds to a file's name
	compress func(io.Writer) (io.WriteCloser, error)
}

// NewOutput reads the option compression.
func NewOutput(o *Options, l Layout) Output {
	switch name := strings.ToLower(o.Text("compression", o.Text("codec", "none"))); name {
	case "none", "uncompressed":
		return Output{Layout: l}
	case "gzip":
		return Output{l, ".gz", func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }}
	case "deflate":
		return Output{l, ".deflate", func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil }}
	case "zstd":
		return Output{l, ".zst", func(w io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		}}
	case "snappy":
		return Output{l, ".snappy", snappyBlocks.newWriter}
	case "lz4":
		return Output{l, ".lz4", lz4Blocks.newWriter}
	default:
		return Output{l, "", func(io.Writer) (io.WriteCloser, error) {
			return nil, sqlerr.CodecNotAvailable.Errorf("Text files cannot be written with the compression %q. Use gzip, zstd, deflate, snappy, lz4 or none.", name)
		}}
	}
}

// CheckTypes refuses the first column that has, anywhere within it, a type that the format cannot hold.
func CheckTypes(format string, schema []types.Field, unfit func(*types.Type) bool) error {
	if i := slices.IndexFunc(schema, func(f types.Field) bool { return f.Type.Contains(unfit) }); i >= 0 {
		return sqlerr.UnsupportedDataTypeForDatasource.Errorf("%s cannot hold the column %s of type %s.", format, schema[i].Name, schema[i].Type)
	}
	return nil
}

type writer struct {
	out     io.Writer
	closers []io.Closer // innermost first
	lineEnd string
	encode  func(dst []byte, b *vector.Batch, row int) []byte
	pending []byte
}

// NewWriter returns a writer of the header, if there is one, and then of a line for each row.
func (o Output) NewWriter(out io.Writer, header []byte, encode func(dst []byte, b *vector.Batch, row int) []byte) (storage.Writer, error) {
	w := &writer{out: out, lineEnd: o.LineEnd, encode: encode}
	if o.compress != nil {
		compressor, err := o.compress(out)
		if err != nil {
			return nil, err
		}
		w.out, w.closers = compressor, []io.Closer{compressor}
	}
	if o.charset != nil {
		encoder := transform.NewWriter(w.out, o.charset.NewEncoder())
		w.out, w.closers = encoder, append(w.closers, encoder)
	}
	if header == nil {
		return w, nil
	}
	_, err := w.out.Write(append(header, w.lineEnd...))
	return w, err
}

func (w *writer) Write(b *vector.Batch) error {
	w.pending = w.pending[:0]
	for row := range b.N {
		w.pending = append(w.encode(w.pending, b, row), w.lineEnd...)
	}
	_, err := w.out.Write(w.pending)
	return err
}

func (w *writer) Bytes() int64 {
	const compressorBytes = 2 << 20
	return int64(cap(w.pending) + compressorBytes*len(w.closers))
}

func (w *writer) Close() (err error) {
	for _, c := range slices.Backward(w.closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}
