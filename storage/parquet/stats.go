package parquet

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/julian"
)

func (l *leaf) hasNoNulls(chunk *chunkMetaData) bool {
	return l.def == 0 || chunk.Statistics.NullCount.Valid && chunk.Statistics.NullCount.V == 0
}

// recordedRange returns the least and the greatest value as a chunk's writer gave them, or nil.
func (l *leaf) recordedRange(chunk *chunkMetaData) (least, greatest []byte) {
	stats := &chunk.Statistics
	// The older fields compare bytes as signed, which is right only for signed integers.
	if stats.MinValue == nil && rawTypes[l.physical].IsIntegral() && !l.unsigned {
		return stats.Min, stats.Max
	}
	return stats.MinValue, stats.MaxValue
}

// extremes returns a chunk's least and greatest value as type t, or NULLs if they cannot be trusted.
func (l *leaf) extremes(chunk *chunkMetaData, t *types.Type, opts Options) (lo, hi types.Value) {
	if t.IsFloating() { // writers leave NaN out of the range, though Spark puts it above all
		return types.Null, types.Null
	}
	least, greatest := l.recordedRange(chunk)
	return l.decodeRange(least, greatest, t, opts)
}

// decodeRange gives NULLs for what cannot be trusted. The range of a float says nothing of NaN.
func (l *leaf) decodeRange(least, greatest []byte, t *types.Type, opts Options) (lo, hi types.Value) {
	convert, err := l.conversionTo(t, opts)
	if err != nil || l.physical == format.Int96 { // which has no defined order
		return types.Null, types.Null
	}
	d := valueDecoder{leaf: l, convert: convert}
	lo, hi = d.statistic(least, t), d.statistic(greatest, t)
	if t.IsFloating() && (math.IsNaN(lo.Float()) || math.IsNaN(hi.Float())) {
		return types.Null, types.Null
	}
	// Moving old timestamps to today's calendar does not quite keep their order.
	if l.calendarUnder(opts) != Corrected && t.Kind != types.KindDate && (lo.IsNull() || lo.Int() < julian.FirstModernMicros) {
		return types.Null, types.Null
	}
	return lo, hi
}

func (d *valueDecoder) statistic(plain []byte, t *types.Type) types.Value {
	if len(plain) == 0 {
		return types.Null
	}
	// Most are ids and dates, which need no vector: one worker tests every row group's.
	switch asStored := d.convert == nil && t.IsCounted(); {
	case asStored && d.leaf.physical == format.Int32 && len(plain) == 4:
		return types.IntValue(int64(int32(binary.LittleEndian.Uint32(plain))))
	case asStored && d.leaf.physical == format.Int64 && len(plain) == 8:
		return types.IntValue(int64(binary.LittleEndian.Uint64(plain)))
	case d.leaf.physical == format.ByteArray:
		plain = appendByteArray(make([]byte, 0, 4+len(plain)+padding), vector.String(plain))
	}
	v := vector.New(t)
	if err := d.decode(v, format.Plain, plain, 1); err != nil {
		return types.Null
	}
	return v.Cell(0).Value()
}

// flatLeaf returns the leaf that holds a table's column, or nil if it is absent, nested or unreadable.
func (f *footer) flatLeaf(field types.Field, opts Options) *leaf {
	n, _ := f.column(field.Name, opts)
	if n == nil || n.leaf == nil || n.leaf.natural == nil {
		return nil
	}
	return n.leaf
}

// summary describes a leaf over a whole file, in its natural type.
type summary struct {
	types.ColumnStats
	clustered bool // row groups hold different values, so more rows bring more of them
}

// maxSampledFiles is the most footers that an estimate reads.
const maxSampledFiles = 16

// Stats scales what a sample of the files' footers say to the size of all.
func (f *parquetFormat) Stats(ctx context.Context, files []storage.File, schema []types.Field) (*types.Stats, error) {
	stats := &types.Stats{Columns: make([]types.ColumnStats, len(schema))}
	clustered, sample := make([]bool, len(schema)), storage.Sample(files, maxSampledFiles)
	for _, file := range sample {
		footer, err := loadFooter(ctx, file)
		if err != nil {
			return nil, err
		}
		footer.summarize.Do(func() { footer.summaries = footer.summarizeLeaves(ctx, file) })
		stats.Rows += float64(footer.NumRows)
		stats.Groups += float64(len(footer.RowGroups))
		for i, field := range schema {
			if l := footer.flatLeaf(field, f.Options); l != nil && l.natural.Equal(field.Type) {
				own := footer.summaries[l.index]
				clustered[i] = mergeStats(field.Type, &stats.Columns[i], own.ColumnStats) || own.clustered
			}
		}
	}
	scale := float64(storage.TotalSize(files)) / float64(storage.TotalSize(sample))
	stats.Rows *= scale
	stats.Groups *= scale
	for i := range stats.Columns {
		if stats.Columns[i].Nulls *= scale; clustered[i] {
			stats.Columns[i].Distinct *= scale
		}
	}
	return stats, nil
}

// mergeStats adds part to all, and reports whether their ranges were apart.
func mergeStats(t *types.Type, all *types.ColumnStats, part types.ColumnStats) (apart bool) {
	less := func(a, b types.Value) bool {
		order, _ := types.Compare(t, a, b)
		return !a.IsNull() && !b.IsNull() && order < 0
	}
	apart = !all.Max.IsNull() && !part.Max.IsNull() && (less(all.Min, part.Min) && !less(part.Min, all.Max) || less(part.Max, all.Min))
	if apart {
		all.Distinct += part.Distinct
	} else {
		all.Distinct = max(all.Distinct, part.Distinct)
	}
	if all.Min.IsNull() || less(part.Min, all.Min) {
		all.Min = part.Min
	}
	if all.Max.IsNull() || less(all.Max, part.Max) {
		all.Max = part.Max
	}
	all.Nulls += part.Nulls
	return apart
}

func (f *footer) summarizeLeaves(ctx context.Context, file storage.File) []summary {
	summaries := make([]summary, len(f.leaves))
	r, err := file.FS.Open(ctx, file.Path)
	if err != nil || len(f.RowGroups) == 0 {
		return summaries // the scan will report a file that cannot be read
	}
	defer r.Close()
	var pages pageReader
	for i, l := range f.leaves {
		if l.natural == nil || l.rep > 0 {
			continue
		}
		s := &summaries[i]
		for g := range f.RowGroups {
			chunk := &f.RowGroups[g].Columns[i].MetaData
			lo, hi := l.extremes(chunk, l.natural, Options{})
			s.clustered = mergeStats(l.natural, &s.ColumnStats, types.ColumnStats{Min: lo, Max: hi, Nulls: float64(chunk.Statistics.NullCount.V)})
		}
		first := &f.RowGroups[0].Columns[i].MetaData
		if pages.open(r, file.Size, first); fellBack(first) || pages.advance() != nil {
			continue
		}
		seen, rows := float64(pages.header.DictionaryPageHeader.V.NumValues), float64(first.NumValues)
		if s.Distinct = seen * float64(f.NumRows) / max(rows, 1); !s.clustered {
			s.Distinct = min(s.Distinct, population(seen, rows))
		}
	}
	return summaries
}

// fellBack reports whether a chunk has pages that its dictionary does not cover.
func fellBack(chunk *chunkMetaData) bool {
	return slices.ContainsFunc(chunk.EncodingStats, func(s format.PageEncodingStats) bool {
		return s.PageType != format.DictionaryPage && s.Encoding != format.RLEDictionary && s.Encoding != plainDictionary
	})
}

// population estimates how many equally likely values there are, if so many draws showed so many different ones.
func population(seen, draws float64) float64 {
	estimate := seen
	for i := 0; i < 64 && seen > 0; i++ {
		estimate = seen / -math.Expm1(-draws/estimate)
	}
	return estimate
}
