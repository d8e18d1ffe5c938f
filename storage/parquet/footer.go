package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"skep/storage"
)

const (
	magic = "PAR1"
	// maxFooterBytes and maxPageBytes keep a damaged length from becoming a huge allocation.
	maxFooterBytes = 256 << 20
	maxPageBytes   = 1 << 30
)

// footer is a file's metadata. It is immutable, and shared between queries.
type footer struct {
	fileMetaData
	root   *node
	leaves []*leaf

	summarize sync.Once
	summaries []summary // by leaf
}

// fileMetaData is the part of format.FileMetaData that a reader needs. That one refuses a property without a value.
type fileMetaData struct {
	Schema     []format.SchemaElement `thrift:"2,required"`
	NumRows    int64                  `thrift:"3,required"`
	RowGroups  []rowGroup             `thrift:"4,required"`
	Properties []struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	} `thrift:"5,optional"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	NumRows int64         `thrift:"3,required"`
}

type columnChunk struct {
	MetaData          chunkMetaData `thrift:"3,optional"`
	OffsetIndexOffset int64         `thrift:"4,optional"`
	OffsetIndexLength int32         `thrift:"5,optional"`
	ColumnIndexOffset int64         `thrift:"6,optional"`
	ColumnIndexLength int32         `thrift:"7,optional"`
}

type chunkMetaData struct {
	Codec                format.CompressionCodec    `thrift:"4,required"`
	NumValues            int64                      `thrift:"5,required"`
	DataPageOffset       int64                      `thrift:"9,required"`
	DictionaryPageOffset int64                      `thrift:"11,optional"`
	Statistics           statistics                 `thrift:"12,optional"`
	EncodingStats        []format.PageEncodingStats `thrift:"13,optional"`
}

// statistics tells a missing count of NULLs from none, as format.Statistics does not.
type statistics struct {
	Max       []byte             `thrift:"1,optional"`
	Min       []byte             `thrift:"2,optional"`
	NullCount thrift.Null[int64] `thrift:"3,optional"`
	MaxValue  []byte             `thrift:"5,optional"`
	MinValue  []byte             `thrift:"6,optional"`
}

var footers storage.FooterCache[footer]

func loadFooter(ctx context.Context, file storage.File) (*footer, error) {
	return footers.Load(ctx, file, decodeFooter)
}

func decodeFooter(r storage.RangeReader, file storage.File) (_ *footer, size int, err error) {
	defer storage.BlameFile(&err)
	data, err := readFooter(r, file)
	if err != nil {
		return nil, 0, err
	}
	f := &footer{}
	return f, len(data), f.parse(data)
}

func readFooter(r storage.RangeReader, file storage.File) ([]byte, error) {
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
	_, err := r.ReadAt(data, file.Size-8-size)
	return data, err
}

func (f *footer) parse(data []byte) (err error) {
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(data)).Decode(&f.fileMetaData); err != nil {
		return fmt.Errorf("its footer is damaged: %w", err)
	}
	if f.root, f.leaves, err = parseSchema(f.Schema); err != nil {
		return err
	}
	for i, group := range f.RowGroups {
		if len(group.Columns) != len(f.leaves) || group.NumRows < 0 {
			return fmt.Errorf("row group %d does not match the schema", i)
		}
	}
	return f.setCalendars()
}

func (f *footer) property(key string) (string, bool) {
	for _, kv := range f.Properties {
		if kv.Key == key {
			return kv.Value, true
		}
	}
	return "", false
}
