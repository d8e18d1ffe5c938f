package storage

import (
	"context"
	"io"
	"time"

	"skep/exec/vector"
	"skep/sql/types"
)

// File is one data file of a table.
type File struct {
	FS       Opener
	Path     string
	Size     int64
	Modified time.Time

	// Partition holds the values of the table's partition columns in this file.
	Partition []types.Value
	Record    Record // nil but in a table format
}

// Opener is the part of a file system that a format needs.
type Opener interface {
	Open(ctx context.Context, path string) (RangeReader, error)
	// URI returns the one spelling of a path that users and the metastore see.
	URI(path string) string
}

// RangeReader reads parts of an open file.
type RangeReader interface {
	io.ReaderAt
	io.Closer
}

// Format is a file format with its options. It sees only a table's data columns.
type Format interface {
	// InferSchema finds the columns of files, of which there is at least one.
	InferSchema(ctx context.Context, files []File) ([]types.Field, error)
	// Stats estimates the contents of files.
	Stats(ctx context.Context, files []File, schema []types.Field) (*types.Stats, error)
	// Scan reads files as having the given schema.
	Scan(ctx context.Context, files []File, schema []types.Field, req *Request) (FileScan, error)
	// NewWriter starts a file. It fails if the format cannot hold the schema.
	NewWriter(w io.Writer, schema []types.Field) (Writer, error)
	// Extension returns the end of a written file's name, such as ".snappy.parquet".
	Extension() string
}

// Describer is a Format whose files name their columns.
type Describer interface {
	// Holds reports whether a file that is being scanned has a column of the schema.
	Holds(ctx context.Context, file File, schema []types.Field, column int) bool
}

// Backfiller is a Format whose records may each lack a column.
type Backfiller interface {
	// WithBackfill returns the format that gives such columns, by name, a value other than NULL.
	WithBackfill(values map[string]types.Value) Format
}

// FileScan is a Scan whose every split lies within one file.
type FileScan interface {
	Scan
	// File returns the position of a split's file in the list that was scanned.
	File(split int) int
}

// Writer writes one file.
type Writer interface {
	// Write adds a batch, which is lent for the call.
	Write(b *vector.Batch) error
	// Bytes estimates the memory that the writer holds.
	Bytes() int64
	// Close ends the file. It does not close what the writer writes to.
	Close() error
}
