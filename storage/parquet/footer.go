package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"skep/storage"
)

const (
	magic = "PAR1"
	// maxFooterBytes and maxPageBytes keep a damaged length from becoming a huge allocation.
	maxFooterBytes = 256 << 20
	maxPageBytes   = 1 << 30
	// footerCacheBytes bounds the cached footers by their size on disk; decoded, they are several times that.
	footerCacheBytes = 8 << 20
)

// footer is a file's metadata. It is immutable, and shared between queries.
type footer struct {
	*format.FileMetaData
	root   *node
	leaves []*leaf
	size   int

	summarize sync.Once
	summaries []summary // by leaf
}

// footerKey changes when a file is replaced.
type footerKey struct {
	fs       storage.Opener
	path     string
	size     int64
	modified time.Time
}

var footers = struct {
	sync.Mutex
	cached map[footerKey]*footer
	bytes  int
}{cached: map[footerKey]*footer{}}

func loadFooter(ctx context.Context, file storage.File) (*footer, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	key := footerKey{file.FS, file.Path, file.Size, file.Modified}
	footers.Lock()
	f := footers.cached[key]
	footers.Unlock()
	if f != nil {
		return f, nil
	}
	f, err := readFooter(ctx, file)
	if err != nil {
		return nil, storage.ReadError(file, "CANNOT_READ_FILE_FOOTER", err)
	}

	footers.Lock()
	defer footers.Unlock()
	for key, old := range footers.cached { // in random order, which a scan of too many files cannot defeat
		if footers.bytes+f.size <= footerCacheBytes {
			break
		}
		delete(footers.cached, key)
		footers.bytes -= old.size
	}
	if footers.cached[key] == nil {
		footers.cached[key] = f
		footers.bytes += f.size
	}
	return f, nil
}

func readFooter(ctx context.Context, file storage.File) (_ *footer, err error) {
	defer blameFile(&err)
	r, err := file.FS.Open(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var tail [8]byte
	if file.Size < int64(len(magic)+len(tail)) {
		return nil, fmt.Errorf("it has only %d bytes, so it is not a Parquet file", file.Size)
	}
	if _, err := r.ReadAt(tail[:], file.Size-8); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == "PARE":
		return nil, errors.New("it is encrypted, which Skep does not support")
	case string(tail[4:]) != magic:
		return nil, errors.New("it does not end as a Parquet file does; it is of another format, or was cut short")
	case size > min(file.Size-8, maxFooterBytes):
		return nil, fmt.Errorf("its footer claims %d bytes", size)
	}
	data := make([]byte, size)
	if _, err := r.ReadAt(data, file.Size-8-size); err != nil {
		return nil, err
	}
	f := &footer{size: len(data)}
	if f.FileMetaData, _, err = new(format.FooterDecoder).Decode(data); err != nil {
		return nil, err
	}
	if f.root, f.leaves, err = parseSchema(f.Schema); err != nil {
		return nil, err
	}
	return f, f.check()
}

func (f *footer) check() error {
	legacy := f.legacyCalendar()
	for _, l := range f.leaves {
		l.legacyCalendar = legacy
	}
	for i, group := range f.RowGroups {
		if len(group.Columns) != len(f.leaves) || group.NumRows < 0 {
			return fmt.Errorf("row group %d does not match the schema", i)
		}
	}
	return nil
}

func (f *footer) property(key string) (string, bool) {
	for _, kv := range f.KeyValueMetadata {
		if kv.Key == key {
			return kv.Value, true
		}
	}
	return "", false
}

// legacyCalendar reports whether Spark wrote the file's old dates in the Julian calendar.
func (f *footer) legacyCalendar() bool {
	version, bySpark := f.property("org.apache.spark.version")
	_, days := f.property("org.apache.spark.legacyDateTime")
	_, int96 := f.property("org.apache.spark.legacyINT96")
	return days || int96 || bySpark && version < "3"
}

// blameFile turns a panic into an error. Decoders index by what a file says, so a damaged file can make one.
func blameFile(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("it is damaged (%v)", p)
	}
}
