package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	ice "github.com/apache/iceberg-go"

	"skep/sql/types"
	"skep/storage"
	"skep/storage/parquet"
)

// metricsMode is the length to which a column's bounds are cut, or one of these.
type metricsMode int

const (
	noMetrics  metricsMode = -1
	onlyCounts metricsMode = 0
)

func parseMetricsMode(text string) (mode metricsMode, valid bool) {
	text = strings.ToLower(text)
	if mode, named := map[string]metricsMode{"none": noMetrics, "counts": onlyCounts, "full": math.MaxInt}[text]; named {
		return mode, true
	} else if _, err := fmt.Sscanf(text, "truncate(%d)", &mode); err == nil && mode > 0 {
		return mode, true
	}
	return onlyCounts, false
}

// describe returns the manifest's line for a file that was just written.
func (s *shape) describe(ctx context.Context, uri string, w *storage.Written, r router) (ice.DataFile, error) {
	file, err := stat(ctx, uri)
	if err != nil {
		return nil, err
	}
	// Without its time, as a scan will see it, so that the footer is read once.
	extents, err := parquet.Extents(ctx, storage.File{FS: file.FS, Path: file.Path, Size: file.Size}, s.definition.Columns, s.options(parquet.Options{}, s.stored))
	if err != nil {
		return nil, err
	}
	partition, err := r.values(w.Key)
	if err != nil {
		return nil, err
	}
	values, nulls, lower, upper := map[int]int64{}, map[int]int64{}, map[int][]byte{}, map[int][]byte{}
	for i, f := range s.fields {
		mode, _ := parseMetricsMode(cmp.Or(s.properties[metricsKey+"column."+f.Name], s.properties[metricsKey+"default"], "truncate(16)"))
		if extents[i] == nil || mode == noMetrics {
			continue
		}
		values[f.ID], nulls[f.ID] = w.Rows, extents[i].Nulls
		if lo, hi := cutBounds(f.Type, *extents[i], int(mode)); lo != nil && hi != nil {
			lower[f.ID], upper[f.ID] = lo, hi
		}
	}
	builder, err := ice.NewDataFileBuilder(s.spec(), ice.EntryContentData, uri, ice.ParquetFile, partition, nil, nil, w.Rows, file.Size)
	if err != nil {
		return nil, err
	}
	return builder.ValueCounts(values).NullValueCounts(nulls).LowerBoundValues(lower).UpperBoundValues(upper).Build(), nil
}

// cutBounds returns a range, in Iceberg's binary form, that holds the extent. An end that it cannot give is nil.
func cutBounds(t ice.Type, extent parquet.Extent, length int) (lo, hi []byte) {
	least, greatest := extent.Min, extent.Max
	switch t.(type) {
	case ice.StringType:
		if !utf8.ValidString(least.Str()) || !utf8.ValidString(greatest.Str()) {
			return nil, nil
		}
		if runes := []rune(least.Str()); len(runes) > length {
			least = types.StringValue(string(runes[:length]))
		}
		if runes := []rune(greatest.Str()); len(runes) > length && length > 0 {
			if runes[length-1]++; !utf8.ValidRune(runes[length-1]) {
				return nil, nil
			}
			greatest = types.StringValue(string(runes[:length]))
		}
	case ice.BinaryType:
		if max(len(least.Str()), len(greatest.Str())) > length {
			return nil, nil
		}
	}
	if length == 0 || least.IsNull() || greatest.IsNull() {
		return nil, nil
	}
	lo, _ = literalOf(t, least).MarshalBinary() // no literal of literalOf's fails
	hi, _ = literalOf(t, greatest).MarshalBinary()
	return lo, hi
}
