package textual

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/storage"
)

// maxRecordBytes is the longest line, or whole file where one is read as a single record.
const maxRecordBytes = 256 << 20

// Layout says how a file's bytes become records.
type Layout struct {
	// Split cuts records. If Lines is set it finds them from any place in a file, so that workers can share one.
	Split   bufio.SplitFunc
	Lines   bool
	LineEnd string // to write
	charset encoding.Encoding
}

// NewLayout returns the layout of one record a line.
func NewLayout(o *Options) Layout {
	separator := o.Text("lineSep", "")
	l := Layout{Split: splitLines(separator), Lines: true, LineEnd: o.Text("lineSep", "\n")}
	if name := o.Text("encoding", o.Text("charset", o.Text("serialization.encoding", "UTF-8"))); !strings.EqualFold(strings.ReplaceAll(name, "-", ""), "UTF8") {
		charset, err := ianaindex.IANA.Encoding(name)
		if l.charset = charset; err != nil || charset == nil {
			o.Fail(sqlerr.InvalidParameterValue.Sub("CHARSET").Errorf("The encoding %q is unknown. Try UTF-8, UTF-16 or ISO-8859-1.", name))
		}
	}
	return l
}

// splitLines cuts at the separator or, if that is empty, at any of LF, CR and CR LF.
func splitLines(separator string) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end, size := LineEnd(data, separator, atEOF)
		if end < 0 {
			return WholeFile(data, atEOF)
		}
		return end + size, data[:end], nil
	}
}

// LineEnd returns the place and length of the first line end in data, or -1 if more must be read to know.
func LineEnd(data []byte, separator string, atEOF bool) (end, size int) {
	if separator != "" {
		return bytes.Index(data, []byte(separator)), len(separator)
	}
	end = bytes.IndexByte(data, '\n')
	line := data
	if end >= 0 {
		line = data[:end]
	}
	switch cr := bytes.IndexByte(line, '\r'); {
	case cr < 0:
		return end, 1
	case cr+1 == end:
		return cr, 2
	case cr+1 == len(data) && !atEOF:
		return -1, 0
	default:
		return cr, 1
	}
}

// WholeFile is a Split that gives all that is left as one record.
func WholeFile(data []byte, atEOF bool) (int, []byte, error) {
	if !atEOF || len(data) == 0 {
		return 0, nil, nil
	}
	return len(data), data, nil
}

var decompressors = map[string]func(io.Reader) (io.Reader, error){
	".gz":      func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".deflate": func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
	".bz2":     func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	".zst":     func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	".zstd":    func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	".gzip":    func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".snappy":  snappyBlocks.newReader,
	".lz4":     lz4Blocks.newReader,
}

func (l Layout) divisible(file storage.File) bool {
	return l.Lines && l.charset == nil && decompressors[path.Ext(file.Path)] == nil
}

// Records reads those records of a file that start in a range of its bytes.
type Records struct {
	scanner *bufio.Scanner
	file    io.Closer
	left    int64 // bytes before the range's end
}

// Open starts at byte lo, which is 0 unless the file is divisible.
func (l Layout) Open(ctx context.Context, file storage.File, lo, hi int64) (*Records, error) {
	ranges, err := file.FS.Open(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	// A range starts just early enough to see a line end that finishes on its edge.
	from := max(0, lo-int64(max(1, len(l.LineEnd))))
	r := &Records{file: ranges, left: hi - from}
	if !l.divisible(file) {
		r.left = 1 << 62
	}
	var source io.Reader = io.NewSectionReader(ranges, from, file.Size-from)
	if decompress := decompressors[path.Ext(file.Path)]; decompress != nil && file.Size > 0 {
		if source, err = decompress(bufio.NewReader(source)); err != nil {
			return nil, errors.Join(err, ranges.Close())
		}
	}
	if l.charset != nil {
		source = l.charset.NewDecoder().Reader(source)
	}
	r.scanner = bufio.NewScanner(source)
	r.scanner.Buffer(make([]byte, min(file.Size+64, 64<<10)), maxRecordBytes)
	first := lo == 0
	r.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, record, err := l.Split(data, atEOF)
		if r.left -= int64(advance); first && record != nil {
			first, record = false, bytes.TrimPrefix(record, []byte("\uFEFF"))
		}
		return advance, record, err
	})
	if lo > 0 {
		r.scanner.Scan() // the end of a record of the range before
	}
	return r, nil
}

// Next returns a record, which is good until the next call, or false at the end.
func (r *Records) Next() (string, bool, error) {
	if r.left <= 0 || !r.scanner.Scan() {
		if errors.Is(r.scanner.Err(), bufio.ErrTooLong) {
			return "", false, sqlerr.Unsupported("a record of more than %d MiB in a text file", maxRecordBytes>>20)
		}
		return "", false, r.scanner.Err()
	}
	return vector.String(r.scanner.Bytes()), true, nil
}

// Close releases the file.
func (r *Records) Close() { r.file.Close() }

// ErrEnough, from Each's visit, ends the reading without an error.
var ErrEnough = errors.New("enough")

// Each gives visit every record of a file.
func (l Layout) Each(ctx context.Context, file storage.File, visit func(record string) error) error {
	r, err := l.Open(ctx, file, 0, file.Size)
	if err != nil {
		return storage.ReadError(file, "NO_HINT", err)
	}
	defer r.Close()
	for {
		record, ok, err := r.Next()
		if ok {
			err = visit(record)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, ErrEnough) {
			return nil
		}
		if err != nil || !ok {
			return storage.ReadError(file, "NO_HINT", err)
		}
	}
}
