package iceberg

import (
	"context"
	"maps"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// Inspections are the metadata tables, by the name that follows their table's.
var Inspections = map[string]func(*Snapshot, context.Context) (*storage.MemoryTable, error){
	"snapshots": (*Snapshot).snapshotsTable, "history": (*Snapshot).historyTable, "refs": (*Snapshot).refsTable, "files": (*Snapshot).filesTable,
	// Those that Spark has and Skep has not.
	"entries": nil, "manifests": nil, "partitions": nil, "data_files": nil, "delete_files": nil, "position_deletes": nil, "metadata_log_entries": nil,
	"all_files": nil, "all_data_files": nil, "all_delete_files": nil, "all_entries": nil, "all_manifests": nil,
}

// column is of a table that has a row for each T.
type column[T any] struct {
	name string
	t    *types.Type
	of   func(T) types.Value
}

func tabulate[T any](items []T, columns []column[T]) *storage.MemoryTable {
	rows := &storage.MemoryTable{}
	for _, c := range columns {
		rows.Fields = append(rows.Fields, types.Field{Name: c.name, Type: c.t})
	}
	batch := vector.NewBatch(types.StructOf(rows.Fields...).Children())
	for some := range slices.Chunk(items, vector.Size) {
		batch.Reset()
		for i, c := range columns {
			for _, item := range some {
				batch.Cols[i].AppendValue(c.of(item))
			}
		}
		batch.N = len(some)
		rows.Append(batch)
	}
	return rows
}

func number[T ~int | ~int8 | ~int32 | ~int64](n T) types.Value { return types.IntValue(int64(n)) }

func optional[T int | int64](n *T) types.Value {
	if n == nil {
		return types.Null
	}
	return number(*n)
}

func text[T ~string | []byte](s T) types.Value {
	if len(s) == 0 {
		return types.Null
	}
	return types.StringValue(string(s))
}

func listOf[T int | int64](items []T) types.Value {
	if len(items) == 0 {
		return types.Null
	}
	values := make([]types.Value, len(items))
	for i, n := range items {
		values[i] = number(n)
	}
	return types.ListValue(values...)
}

func mapOf[K int | string, V any](m map[K]V, key func(K) types.Value, value func(V) types.Value) types.Value {
	if m == nil {
		return types.Null
	}
	var values []types.Value
	for _, k := range slices.Sorted(maps.Keys(m)) {
		values = append(values, key(k), value(m[k]))
	}
	return types.ListValue(values...)
}

func (s *Snapshot) snapshotsTable(context.Context) (*storage.MemoryTable, error) {
	type row = table.Snapshot
	return tabulate(s.meta.Snapshots(), []column[row]{
		{"committed_at", types.Timestamp, func(r row) types.Value { return number(1000 * r.TimestampMs) }},
		{"snapshot_id", types.BigInt, func(r row) types.Value { return number(r.SnapshotID) }},
		{"parent_id", types.BigInt, func(r row) types.Value { return optional(r.ParentSnapshotID) }},
		{"operation", types.String, func(r row) types.Value { return text(summaryOf(&r).Operation) }},
		{"manifest_list", types.String, func(r row) types.Value { return text(r.ManifestList) }},
		{"summary", types.MapOf(types.String, types.String), func(r row) types.Value { return mapOf(summaryOf(&r).Properties, types.StringValue, types.StringValue) }},
	}), nil
}

func (s *Snapshot) historyTable(context.Context) (*storage.MemoryTable, error) {
	ancestors := map[int64]bool{}
	for _, snapshot := range s.ancestors(s.Version()) {
		ancestors[snapshot.SnapshotID] = true
	}
	type row = table.SnapshotLogEntry
	return tabulate(slices.Collect(s.meta.SnapshotLogs()), []column[row]{
		{"made_current_at", types.Timestamp, func(r row) types.Value { return number(1000 * r.TimestampMs) }},
		{"snapshot_id", types.BigInt, func(r row) types.Value { return number(r.SnapshotID) }},
		{"parent_id", types.BigInt, func(r row) types.Value {
			return optional(orElse(s.meta.SnapshotByID(r.SnapshotID), table.Snapshot{}).ParentSnapshotID)
		}},
		{"is_current_ancestor", types.Boolean, func(r row) types.Value { return types.BoolValue(ancestors[r.SnapshotID]) }},
	}), nil
}

func (s *Snapshot) refsTable(context.Context) (*storage.MemoryTable, error) {
	refs := maps.Collect(s.meta.Refs())
	return tabulate(slices.Sorted(maps.Keys(refs)), []column[string]{
		{"name", types.String, types.StringValue},
		{"type", types.String, func(name string) types.Value { return text(strings.ToUpper(string(refs[name].SnapshotRefType))) }},
		{"snapshot_id", types.BigInt, func(name string) types.Value { return number(refs[name].SnapshotID) }},
		{"max_reference_age_in_ms", types.BigInt, func(name string) types.Value { return optional(refs[name].MaxRefAgeMs) }},
		{"min_snapshots_to_keep", types.Int, func(name string) types.Value { return optional(refs[name].MinSnapshotsToKeep) }},
		{"max_snapshot_age_in_ms", types.BigInt, func(name string) types.Value { return optional(refs[name].MaxSnapshotAgeMs) }},
	}), nil
}

// partitionColumn has the fields of all specs, but for those whose column was dropped. Its type is nil if there are none.
func (s *shape) partitionColumn() (c column[*entry], err error) {
	byID := map[int]ice.NestedField{}
	for _, spec := range slices.Sorted(maps.Keys(s.specs)) {
		for _, f := range partitionFields(s.specs[spec]) {
			if source, found := s.schema.FindFieldByID(f.SourceID()); found && !isVoid(f) {
				byID[f.FieldID] = ice.NestedField{Name: f.Name, Type: f.Transform.ResultType(source.Type)}
			}
		}
	}
	ids := slices.Sorted(maps.Keys(byID))
	fields := make([]ice.NestedField, len(ids))
	for i, id := range ids {
		fields[i] = byID[id]
	}
	if len(ids) > 0 {
		c.t, err = sqlType(ice.NestedField{Type: withParts(nil, fields)})
	}
	c.name, c.of = "partition", func(e *entry) types.Value {
		values := make([]types.Value, len(ids))
		for k, f := range e.fields {
			if i := slices.Index(ids, f.FieldID); i >= 0 {
				values[i] = e.partition[k]
			}
		}
		return types.ListValue(values...)
	}
	return c, err
}

func (s *Snapshot) filesTable(ctx context.Context) (*storage.MemoryTable, error) {
	all, err := s.manifestsOf(ctx, s.at)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, m := range all {
		entries = append(entries, m.entries...)
	}
	counts := func(name string, of func(ice.DataFile) map[int]int64) column[*entry] {
		return column[*entry]{name, types.MapOf(types.Int, types.BigInt), func(e *entry) types.Value { return mapOf(of(e.file), number, number) }}
	}
	bounds := func(name string, of func(ice.DataFile) map[int][]byte) column[*entry] {
		return column[*entry]{name, types.MapOf(types.Int, types.Binary), func(e *entry) types.Value {
			return mapOf(of(e.file), number, func(raw []byte) types.Value { return types.StringValue(string(raw)) })
		}}
	}
	partition, err := s.partitionColumn()
	return tabulate(entries, slices.DeleteFunc([]column[*entry]{
		{"content", types.Int, func(e *entry) types.Value { return number(e.file.ContentType()) }},
		{"file_path", types.String, func(e *entry) types.Value { return text(e.uri()) }},
		{"file_format", types.String, func(e *entry) types.Value { return text(e.file.FileFormat()) }},
		{"spec_id", types.Int, func(e *entry) types.Value { return number(e.file.SpecID()) }},
		partition,
		{"record_count", types.BigInt, func(e *entry) types.Value { return number(e.file.Count()) }},
		{"file_size_in_bytes", types.BigInt, func(e *entry) types.Value { return number(e.file.FileSizeBytes()) }},
		counts("column_sizes", ice.DataFile.ColumnSizes), counts("value_counts", ice.DataFile.ValueCounts),
		counts("null_value_counts", ice.DataFile.NullValueCounts), counts("nan_value_counts", ice.DataFile.NaNValueCounts),
		bounds("lower_bounds", ice.DataFile.LowerBoundValues), bounds("upper_bounds", ice.DataFile.UpperBoundValues),
		{"key_metadata", types.Binary, func(e *entry) types.Value { return text(e.file.KeyMetadata()) }},
		{"split_offsets", types.ArrayOf(types.BigInt), func(e *entry) types.Value { return listOf(e.file.SplitOffsets()) }},
		{"equality_ids", types.ArrayOf(types.Int), func(e *entry) types.Value { return listOf(e.file.EqualityFieldIDs()) }},
		{"sort_order_id", types.Int, func(e *entry) types.Value { return optional(e.file.SortOrderID()) }},
	}, func(c column[*entry]) bool { return c.t == nil })), err
}
