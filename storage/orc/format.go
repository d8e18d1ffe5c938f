// Package orc reads and writes ORC files, straight from and into vectors.
//
// Decoders panic on damaged data, as an index past a slice does anyway; every entry point blames the file for that.
package orc

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// Options are a table's options and the session's settings that bear on ORC.
type Options struct {
	Compression   string // of written files; empty is zstd
	CaseSensitive bool
	MergeSchema   bool
	// Zone is the machine's; nil is UTC. ORC's TIMESTAMP is a wall time, which Spark takes to be in that zone.
	Zone *time.Location
}

type orcFormat struct {
	Options
	codec *codec
}

// New returns the format.
func New(opts Options) (storage.Format, error) {
	opts.Zone = cmp.Or(opts.Zone, time.UTC)
	name := strings.ToLower(cmp.Or(opts.Compression, "zstd"))
	i := slices.IndexFunc(codecs, func(c *codec) bool { return c.name == strings.Replace(name, "uncompressed", "none", 1) })
	if i < 0 {
		return nil, unwritable(name)
	}
	return &orcFormat{opts, codecs[i]}, nil
}

func unwritable(codec string) error {
	return sqlerr.CodecNotAvailable.Errorf("ORC files cannot be compressed with %q. Use zstd, snappy, zlib, lz4, brotli or none.", codec)
}

func (f *orcFormat) Extension() string {
	return strings.TrimPrefix("."+f.codec.name, ".none") + ".orc"
}

// InferSchema trusts the first file that has columns, as Spark does, unless it is asked to merge.
func (f *orcFormat) InferSchema(ctx context.Context, files []storage.File) ([]types.Field, error) {
	found := false
	return storage.MergeSchemas(files, f.CaseSensitive, func(file storage.File) (*types.Type, error) {
		if found && !f.MergeSchema {
			return types.StructOf(), nil
		}
		tail, err := tails.Load(ctx, file, readTail)
		if err != nil {
			return nil, err
		}
		found = len(tail.root.children) > 0
		return tail.root.sqlType()
	})
}

func (f *orcFormat) Holds(ctx context.Context, file storage.File, schema []types.Field, column int) bool {
	tail, err := tails.Load(ctx, file, readTail)
	return err != nil || tail.column(schema, column, f.CaseSensitive) != nil // reading the column says what is wrong
}

// maxSampledFiles is the most footers that an estimate reads.
const maxSampledFiles = 16

// Stats scales what a sample of the files' footers say to the size of all.
func (f *orcFormat) Stats(ctx context.Context, files []storage.File, schema []types.Field) (*types.Stats, error) {
	stats := &types.Stats{Columns: make([]types.ColumnStats, len(schema))}
	sample := storage.Sample(files, maxSampledFiles)
	for _, file := range sample {
		tail, err := tails.Load(ctx, file, readTail)
		if err != nil {
			return nil, err
		}
		stats.Rows += float64(tail.rows)
		for i, field := range schema {
			if n := tail.column(schema, i, f.CaseSensitive); n != nil && n.id < len(tail.stats) {
				own, all := tail.stats[n.id], &stats.Columns[i]
				lo, hi := own.extremes(n, field.Type)
				all.Min, all.Max = further(field.Type, all.Min, lo, -1), further(field.Type, all.Max, hi, 1)
				all.Nulls += float64(max(0, tail.rows-own.values))
			}
		}
	}
	scale := float64(storage.TotalSize(files)) / float64(max(1, storage.TotalSize(sample)))
	stats.Rows *= scale
	for i := range stats.Columns {
		stats.Columns[i].Nulls *= scale
	}
	return stats, nil
}
