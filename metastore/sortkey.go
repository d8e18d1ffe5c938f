package metastore

import (
	"encoding/binary"
	"strconv"
	"strings"

	"skep/sql/datetime"
	"skep/sql/types"
)

// IsKeyed reports whether a type's values read and order alike under all settings, so that the metastore can index them.
func IsKeyed(t *types.Type) bool {
	return t.IsIntegral() || t.Kind == types.KindDate || t.Kind == types.KindString && t.Collation == "" && t.Bound != types.Char
}

// KeyedValue reads a folder's text as a type that IsKeyed. What is no such value is NULL.
func KeyedValue(text string, t *types.Type) types.Value {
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
	EndTag
)

// AppendKey appends bytes that order as the values do, and are no other value's start.
func AppendKey(key []byte, v types.Value, t *types.Type) []byte {
	switch {
	case v.IsNull():
		return append(key, nullTag)
	case t.Kind == types.KindString:
		return append(append(append(key, valueTag), strings.ReplaceAll(v.Str(), "\x00", "\x00\x01")...), 0, 0)
	}
	return binary.BigEndian.AppendUint64(append(key, valueTag), uint64(v.Int())^1<<63)
}

// SortKey returns the key of a partition, from the texts of its leading columns that are keyed.
func SortKey(t *Table, texts []string) []byte {
	key := []byte{}
	for k, column := range t.PartitionColumns() {
		if !IsKeyed(column.Type) {
			break
		}
		key = AppendKey(key, KeyedValue(texts[k], column.Type), column.Type)
	}
	return key
}
