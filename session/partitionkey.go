package session

import (
	"slices"

	"skep/metastore"
	"skep/sql/types"
	"skep/storage"
)

func (r *run) addPartition(tx *metastore.Tx, t *metastore.Table, p metastore.Partition) error {
	return tx.AddPartition(r.ctx, t, p, metastore.SortKey(t, partitionTexts(p.Name)))
}

// boundOn returns the narrowest range that bounds give a column.
func boundOn(bounds []storage.Bound, column int, t *types.Type) (narrowest storage.Bound, found bool) {
	for _, b := range bounds {
		if b.Column != column {
			continue
		}
		if order, _ := types.Compare(t, b.Min, narrowest.Min); narrowest.Min.IsNull() || !b.Min.IsNull() && order > 0 {
			narrowest.Min = b.Min
		}
		if order, _ := types.Compare(t, b.Max, narrowest.Max); narrowest.Max.IsNull() || !b.Max.IsNull() && order < 0 {
			narrowest.Max = b.Max
		}
		found = true
	}
	return narrowest, found
}

func isPoint(b storage.Bound) bool { return !b.Min.IsNull() && b.Min.Identical(b.Max) }

// keyRange returns sort keys from lo and below hi that hold all partitions within bounds.
func keyRange(columns []metastore.Column, bounds []storage.Bound) (lo, hi []byte) {
	lo = []byte{}
	for k, column := range columns {
		b, found := boundOn(bounds, k, column.Type)
		if !found || !metastore.IsKeyed(column.Type) {
			break
		}
		if isPoint(b) {
			lo = metastore.AppendKey(lo, b.Min, column.Type)
			continue
		}
		if hi = slices.Clone(lo); !b.Max.IsNull() {
			hi = metastore.AppendKey(hi, b.Max, column.Type)
		}
		return metastore.AppendKey(lo, b.Min, column.Type), append(hi, metastore.EndTag)
	}
	return lo, append(slices.Clone(lo), metastore.EndTag)
}

// equalTexts returns the value that bounds fix for each column, where only one text spells it.
func equalTexts(columns []metastore.Column, bounds []storage.Bound) []string {
	texts := make([]string, len(columns))
	for k, column := range columns {
		if b, _ := boundOn(bounds, k, column.Type); isPoint(b) && column.Type.Kind == types.KindString && metastore.IsKeyed(column.Type) {
			texts[k] = b.Min.Str()
		}
	}
	return texts
}
