package session

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"skep/metastore"
	"skep/sql/datetime"
	"skep/sql/types"
	"skep/storage"
)

// isKeyed reports whether a type's values read and order alike under all settings, so that the metastore can index them.
func isKeyed(t *types.Type) bool {
	return t.IsIntegral() || t.Kind == types.KindDate || t.Kind == types.KindString && t.Collation == "" && t.Bound != types.Char
}

// keyedValue reads a folder's text as a type that isKeyed. What is no such value is NULL.
func keyedValue(text string, t *types.Type) types.Value {
	if t.Kind == types.KindString && text != "" {
		return types.StringValue(text)
	}
	if days, ok := datetime.ParseDate(text); ok && t.Kind == types.KindDate {
		return types.IntValue(int64(days))
	}
	if x, err := strconv.ParseInt(datetime.Trim(text), 10, 64); err == nil && t.IsIntegral() {
		return types.IntValue(x)
	}
	return types.Null
}

// The first byte of a value in a sort key, and one that is above both.
const (
	nullTag = iota
	valueTag
	endTag
)

// appendKey appends bytes that order as the values do, and are no other value's start.
func appendKey(key []byte, v types.Value, t *types.Type) []byte {
	switch {
	case v.IsNull():
		return append(key, nullTag)
	case t.Kind == types.KindString:
		return append(append(append(key, valueTag), strings.ReplaceAll(v.Str(), "\x00", "\x00\x01")...), 0, 0)
	}
	return binary.BigEndian.AppendUint64(append(key, valueTag), uint64(v.Int())^1<<63)
}

// addPartition gives a partition the sort key of its leading columns that are keyed.
func (r *run) addPartition(tx *metastore.Tx, t *metastore.Table, p metastore.Partition) error {
	key, texts := []byte{}, partitionTexts(p.Name)
	for k, column := range t.PartitionColumns() {
		if !isKeyed(column.Type) {
			break
		}
		key = appendKey(key, keyedValue(texts[k], column.Type), column.Type)
	}
	return tx.AddPartition(r.ctx, t, p, key)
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
		if !found || !isKeyed(column.Type) {
			break
		}
		if isPoint(b) {
			lo = appendKey(lo, b.Min, column.Type)
			continue
		}
		if hi = slices.Clone(lo); !b.Max.IsNull() {
			hi = appendKey(hi, b.Max, column.Type)
		}
		return appendKey(lo, b.Min, column.Type), append(hi, endTag)
	}
	return lo, append(slices.Clone(lo), endTag)
}
