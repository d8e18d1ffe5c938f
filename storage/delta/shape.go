package delta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/lake"
	"skep/storage/parquet"
	"skep/storage/sparkschema"
)

// shape is a table's metadata, understood.
type shape struct {
	protocol  protocol
	metadata  metadata
	schema    dataType
	columns   []types.Field
	partition []int
	mode      string // of column mapping; empty is none
}

func newShape(p protocol, m metadata) (s *shape, err error) {
	s = &shape{protocol: p, metadata: m}
	if s.columns, err = sparkschema.Unmarshal(m.Schema); err == nil {
		err = json.Unmarshal([]byte(m.Schema), &s.schema)
	}
	if err != nil {
		return nil, sqlerr.DeltaStateRecoverError.Errorf("The Delta table's schema cannot be read: %v.", err)
	} else if m.Format.Provider != "parquet" {
		return nil, sqlerr.Unsupported("a Delta table of %s files", m.Format.Provider)
	}
	for i := range s.columns {
		s.columns[i].NotNull = !s.schema.Fields[i].Nullable
	}
	for _, name := range m.PartitionColumns {
		i := indexOf(s.schema.Fields, name)
		if i < 0 {
			return nil, sqlerr.DeltaStateRecoverError.Errorf("The Delta table is partitioned by %s, which its schema lacks.", types.Quote(name))
		}
		s.partition = append(s.partition, i)
	}
	if mode := strings.ToLower(m.Configuration[mappingMode]); (p.Reader == 2 || p.has("columnMapping")) && mode != "none" {
		s.mode = mode
	}
	if s.mode != "" && s.mode != "name" && s.mode != "id" {
		return nil, sqlerr.Unsupported("Delta's column mapping by %s", s.mode)
	}
	for f := range s.schema.all() {
		if s.mode != "" && (f.Metadata[physicalKey] == nil || f.Metadata[idKey] == nil) {
			return nil, sqlerr.DeltaStateRecoverError.Errorf("The Delta table maps its columns, and %s has no physical name or id.", types.Quote(f.Name))
		}
	}
	return s, nil
}

// indexOf ignores case, as Delta always does.
func indexOf(fields []*field, name string) int {
	return slices.IndexFunc(fields, func(f *field) bool { return strings.EqualFold(f.Name, name) })
}

// physical returns the name under which the log has a column's statistics or partition values.
func (s *shape) physical(column int) string {
	if s.mode == "" {
		return s.columns[column].Name
	}
	return textOf(s.schema.Fields[column].Metadata[physicalKey])
}

func (s *shape) Definition() lake.Definition {
	return lake.Definition{
		Columns: s.columns, Partition: s.partition, Comment: *cmp.Or(s.metadata.Description, new("")), Properties: maps.Clone(s.metadata.Configuration),
	}
}

func (s *shape) options(opts parquet.Options) parquet.Options {
	opts.Compression, opts.CaseSensitive = cmp.Or(s.metadata.Configuration[codec], opts.Compression), false
	if s.mode != "" {
		opts.Mapping = &parquet.Mapping{ByID: s.mode == "id"}
		for i, column := range s.schema.stored() {
			if !slices.Contains(s.partition, i) {
				opts.Mapping.Columns = append(opts.Mapping.Columns, column)
			}
		}
	}
	return opts
}

func (s *shape) Format(opts parquet.Options) (storage.Format, error) {
	return parquet.New(s.options(opts))
}

func (s *shape) Checks() []lake.Check {
	checks := s.schema.notNull("", "", 0)
	for f := range s.schema.all() {
		if raw := f.Metadata["delta.invariants"]; raw != nil {
			var invariant struct{ Expression struct{ Expression string } }
			_ = json.Unmarshal([]byte(textOf(raw)), &invariant) // an empty text refuses the write
			checks = append(checks, lake.Check{Name: f.Name, Text: invariant.Expression.Expression})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.metadata.Configuration)) {
		if name, ok := strings.CutPrefix(key, constraintPrefix); ok {
			checks = append(checks, lake.Check{Name: name, Text: s.metadata.Configuration[key]})
		}
	}
	return checks
}
