package iceberg

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"skep/sql/sqlerr"
	"skep/storage"
	"skep/storage/lake"
	"skep/storage/parquet"
)

// shape is a table's metadata under one of its schemas.
type shape struct {
	meta       table.Metadata
	schema     *ice.Schema
	fields     []ice.NestedField
	properties ice.Properties
	specs      map[int]ice.PartitionSpec
	aliases    map[int][]string // nil without a name mapping
	stored     []parquet.Stored
	definition lake.Definition
}

func newShape(meta table.Metadata, schema *ice.Schema) (_ *shape, err error) {
	s := &shape{meta: meta, schema: schema, fields: schema.Fields(), properties: meta.Properties(), specs: map[int]ice.PartitionSpec{}}
	for _, spec := range meta.PartitionSpecs() {
		s.specs[spec.ID()] = spec
	}
	if text, given := s.properties[nameMappingKey]; given {
		var mapping ice.NameMapping
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return nil, sqlerr.IcebergInvalidArgument.Errorf("The table property %s is not a name mapping: %w", nameMappingKey, err)
		}
		s.aliases = map[int][]string{}
		addAliases(s.aliases, mapping)
	}
	s.stored = storedAs(s.fields, s.aliases)
	def := &s.definition
	def.Comment, def.Properties = s.properties[commentKey], map[string]string{}
	maps.Copy(def.Properties, s.properties)
	def.Properties[formatVersionKey] = strconv.Itoa(meta.Version())
	delete(def.Properties, commentKey)
	for _, f := range partitionFields(s.spec()) {
		if _, column := wayTo(s.fields, f.SourceID()); column != nil && !isVoid(f) {
			def.Hidden = append(def.Hidden, transformOf(f, column))
		}
	}
	def.Columns, err = sqlFields(s.fields)
	return s, err
}

func (s *shape) Definition() lake.Definition { return s.definition }

// spec is the one by which new files are partitioned.
func (s *shape) spec() ice.PartitionSpec { return s.specs[s.meta.DefaultPartitionSpec()] }

func (s *shape) options(opts parquet.Options, stored []parquet.Stored) parquet.Options {
	opts.Mapping = &parquet.Mapping{Columns: stored, ByID: true, Aliased: s.aliases != nil}
	opts.Compression, opts.CaseSensitive = cmp.Or(s.properties[codecKey], opts.Compression), true
	opts.Calendar, opts.Int96Calendar = parquet.Corrected, parquet.Corrected
	return opts
}

func (s *shape) Format(opts parquet.Options) (storage.Format, error) {
	return s.formatOf(s.fields, s.stored, opts), nil
}

func (s *shape) formatOf(fields []ice.NestedField, stored []parquet.Stored, opts parquet.Options) *dataFormat {
	opts = s.options(opts, stored)
	format, unwritable := parquet.New(opts)
	if unwritable != nil { // a codec that cannot be written leaves the table readable
		opts.Compression = ""
		format, _ = parquet.New(opts)
	}
	return &dataFormat{format, fields, unwritable}
}

// schemaWith returns the current schema if it has all of the fields, and else the latest that has, or nil.
func (s *shape) schemaWith(ids []int) *ice.Schema {
	for _, schema := range slices.Backward(append(slices.Clip(s.meta.Schemas()), s.meta.CurrentSchema())) {
		if !slices.ContainsFunc(ids, func(id int) bool { _, found := schema.FindFieldByID(id); return !found }) {
			return schema
		}
	}
	return nil
}
