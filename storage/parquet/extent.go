package parquet

import (
	"context"

	"skep/sql/types"
	"skep/storage"
)

// Extent bounds the values of one column in a file. Both ends are NULL if either is not known.
type Extent struct {
	Min, Max types.Value
	Nulls    int64
}

// Extents reads from the footer of a file that this package wrote what holds for certain of each column.
// A nested column's is nil.
func Extents(ctx context.Context, file storage.File, schema []types.Field, opts Options) ([]*Extent, error) {
	footer, err := loadFooter(ctx, file)
	if err != nil {
		return nil, err
	}
	extents := make([]*Extent, len(schema))
	for i, field := range schema {
		l := footer.flatLeaf(field, opts)
		if l == nil {
			continue
		}
		var all types.ColumnStats
		extents[i] = &Extent{}
		known := true
		for _, group := range footer.RowGroups {
			chunk := &group.Columns[l.index].MetaData
			if extents[i].Nulls += chunk.Statistics.NullCount.V; chunk.Statistics.NullCount.V < group.NumRows {
				lo, hi := l.extremes(chunk, field.Type, opts)
				known = known && !lo.IsNull() && !hi.IsNull()
				mergeStats(field.Type, &all, types.ColumnStats{Min: lo, Max: hi})
			}
		}
		if known {
			extents[i].Min, extents[i].Max = all.Min, all.Max
		}
	}
	return extents, nil
}
