// Package parquet reads and writes Parquet files. It decodes pages straight into vectors,
// and takes only the file's Thrift structures and the rarer encodings from parquet-go.
package parquet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"skep/sql/types"
	"skep/storage"
	"skep/storage/sparkschema"
)

// Options are a table's options and the session's settings that bear on Parquet.
type Options struct {
	Compression    string // of written files; empty is snappy
	CaseSensitive  bool
	MergeSchema    bool
	BinaryAsString bool
	Mapping        *Mapping // or nil

	// Of files that name none. Empty is Corrected, and a nil Zone is UTC.
	Calendar, Int96Calendar Calendar
	Zone                    *time.Location
}

type parquetFormat struct {
	Options
	codec *codec
}

// New returns the format.
func New(opts Options) (storage.Format, error) {
	codec, err := codecNamed(cmp.Or(strings.ToLower(opts.Compression), "snappy"))
	return &parquetFormat{Options: opts, codec: codec}, err
}

func (f *parquetFormat) Extension() string { return f.codec.extension + ".parquet" }

// InferSchema trusts the file with the least path, as Spark does, unless it is asked to merge.
func (f *parquetFormat) InferSchema(ctx context.Context, files []storage.File) ([]types.Field, error) {
	files = slices.SortedFunc(slices.Values(files), func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	if !f.MergeSchema {
		files = files[:1]
	}
	return storage.MergeSchemas(files, f.CaseSensitive, func(file storage.File) (*types.Type, error) {
		footer, err := loadFooter(ctx, file)
		if err != nil {
			return nil, err
		}
		if text, bySpark := footer.property(sparkSchema); bySpark {
			if fields, err := sparkschema.Unmarshal(text); err == nil { // Spark too falls back on Parquet's own
				return types.StructOf(fields...), nil
			}
		}
		return footer.root.sqlType(f.BinaryAsString)
	})
}

func (f *parquetFormat) Holds(ctx context.Context, file storage.File, schema []types.Field, column int) bool {
	footer, err := loadFooter(ctx, file)
	if err != nil {
		return true // reading the column says what is wrong
	}
	n, err := footer.column(schema[column].Name, f.Options)
	return n != nil || err != nil
}
