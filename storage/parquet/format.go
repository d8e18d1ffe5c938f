// Package parquet reads and writes Parquet files. It decodes pages straight into vectors,
// and takes only the file's Thrift structures and the rarer encodings from parquet-go.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// Options are a table's options and the session's settings that bear on Parquet.
type Options struct {
	Compression    string // of written files; empty is snappy
	CaseSensitive  bool
	MergeSchema    bool
	BinaryAsString bool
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

// InferSchema trusts the first file, as Spark does, unless it is asked to merge.
func (f *parquetFormat) InferSchema(ctx context.Context, files []storage.File) ([]types.Field, error) {
	if !f.MergeSchema {
		files = files[:1]
	}
	merged := types.StructOf()
	for _, file := range files {
		footer, err := loadFooter(ctx, file)
		if err != nil {
			return nil, err
		}
		own, err := footer.root.sqlType(f.BinaryAsString)
		if err != nil {
			return nil, err
		}
		if merged, err = f.merge(merged, own); err != nil {
			return nil, sqlerr.CannotMergeSchemas.Errorf("The schema of %s does not fit those of the files before it: %w", file.Path, err)
		}
	}
	return merged.Fields, nil
}

func (f *parquetFormat) merge(a, b *types.Type) (merged *types.Type, err error) {
	switch {
	case a.Equal(b):
		return a, nil
	case a.Kind != b.Kind:
	case a.Kind == types.KindDecimal && a.Scale == b.Scale:
		return types.DecimalOf(max(a.Precision, b.Precision), a.Scale), nil
	case a.Kind == types.KindArray || a.Kind == types.KindMap && a.Key.Equal(b.Key):
		merged = &types.Type{Kind: a.Kind, Key: a.Key}
		merged.Elem, err = f.merge(a.Elem, b.Elem)
		return merged, err
	case a.Kind == types.KindStruct:
		fields := slices.Clone(a.Fields)
		for _, field := range b.Fields {
			at := slices.IndexFunc(a.Fields, func(known types.Field) bool { return f.sameName(known.Name, field.Name) })
			if at < 0 {
				fields = append(fields, field)
			} else if fields[at].Type, err = f.merge(fields[at].Type, field.Type); err != nil {
				return nil, err
			}
		}
		return types.StructOf(fields...), nil
	}
	return nil, errors.New("a column is " + a.String() + " in one and " + b.String() + " in another.")
}

func (o Options) sameName(a, b string) bool {
	return a == b || !o.CaseSensitive && strings.EqualFold(a, b)
}
