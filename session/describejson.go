package session

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// object is a JSON object that keeps its members in order.
type object []string

func put[T any](o *object, name string, value T) {
	text, _ := json.Marshal(value) // only strings, numbers and lists or objects of them come here
	*o = append(*o, strconv.Quote(name)+":"+string(text))
}

func (o object) MarshalJSON() ([]byte, error) { return []byte("{" + strings.Join(o, ",") + "}"), nil }

var unitNames = []string{"year", "month", "day", "hour", "minute", "second"}

func typeObject(t *types.Type) (o object) {
	name, _, _ := strings.Cut(strings.NewReplacer("(", " ", "<", " ").Replace(t.Unbound().CatalogString()), " ")
	if t.Kind == types.KindTimestamp {
		name = "timestamp_ltz"
	}
	switch put(&o, "name", name); t.Kind {
	case types.KindString:
		put(&o, "collation", collationName(t.Collation))
	case types.KindDecimal:
		put(&o, "precision", t.Precision)
		put(&o, "scale", t.Scale)
	case types.KindYearMonth, types.KindDayTime:
		put(&o, "start_unit", unitNames[t.Start])
		put(&o, "end_unit", unitNames[t.End])
	case types.KindArray:
		put(&o, "element_type", typeObject(t.Elem))
		put(&o, "element_nullable", true)
	case types.KindMap:
		put(&o, "key_type", typeObject(t.Key))
		put(&o, "value_type", typeObject(t.Elem))
		put(&o, "value_nullable", true)
	case types.KindStruct:
		put(&o, "fields", columnObjects(metastore.Columns(t.Fields)))
	}
	return o
}

func collationName(collation string) string {
	if collation == "" {
		return "UTF8_BINARY"
	}
	return collation
}

func columnObjects(columns []metastore.Column) []object {
	objects := make([]object, len(columns))
	for i, c := range columns {
		put(&objects[i], "name", c.Name)
		put(&objects[i], "type", typeObject(c.Type))
		put(&objects[i], "nullable", !c.NotNull)
		for _, f := range present([]fact{{"comment", c.Comment}, {"default", c.Default}}) {
			put(&objects[i], f.name, f.value)
		}
	}
	return objects
}

func redacted(properties map[string]string) map[string]string {
	shown := map[string]string{}
	for key, value := range properties {
		shown[key] = conf.Redact(key, value)
	}
	return shown
}

// describeJSON gives the facts of DESCRIBE EXTENDED, those that are lists or numbers as such.
func (r *run) describeJSON(t *metastore.Table, s *ast.DescribeTable) (*Rows, error) {
	switch {
	case !s.Extended:
		return nil, sqlerr.DescribeJSONNotExtended.Errorf("AS JSON goes with DESCRIBE EXTENDED.")
	case len(s.Column.Parts) > 0:
		return nil, sqlerr.UnsupportedFeature.Sub("DESC_TABLE_COLUMN_JSON").Errorf("AS JSON describes a whole table, not a column.")
	}
	var o object
	if put(&o, "table_name", t.Name); !isTemporary(t) {
		put(&o, "catalog_name", catalogOf(t.Database))
		put(&o, "namespace", namespaceParts(t.Database))
		put(&o, "schema_name", namespaceOf(t.Database))
	}
	put(&o, "columns", columnObjects(r.currentColumns(t)))
	if len(s.Partition) > 0 {
		p, err := r.partition(t, s.Partition)
		if err != nil {
			return nil, err
		}
		values := map[string]string{}
		for _, key := range storage.ParsePartitionName(p.Name) {
			values[key.Column] = key.Value
		}
		put(&o, "partition_values", values)
		t = new(*t)
		t.Location, t.CreatedMs = partitionURI(t, p), p.CreatedMs
	}
	for _, f := range r.tableFacts(t) {
		putFact(&o, t, f)
	}
	if len(partitionColumns(t)) > 0 {
		put(&o, "partition_columns", columnNames(partitionColumns(t)))
	}
	if t.ClusterBy != nil {
		put(&o, "clustering_columns", t.ClusterBy)
	}
	if t.Collation == "" {
		put(&o, "collation", collationName(""))
	}
	text, err := o.MarshalJSON()
	return newRows("json_metadata").add(string(text)), err
}

func putFact(o *object, t *metastore.Table, f fact) {
	switch name := strings.ReplaceAll(strings.ToLower(f.name), " ", "_"); name {
	case "catalog", "database", "table":
	case "created_time":
		put(o, name, time.UnixMilli(t.CreatedMs).UTC().Format(time.RFC3339))
	case "num_buckets":
		put(o, name, t.Buckets.Count)
	case "bucket_columns":
		put(o, name, t.Buckets.Columns)
	case "sort_columns":
		put(o, name, append([]string{}, t.Buckets.SortedBy...))
	case "view_query_output_columns":
		put(o, name, t.View.QueryColumns)
	case "table_properties":
		put(o, name, redacted(shownProperties(t)))
	case "storage_properties":
		put(o, name, redacted(t.Options))
	case "inputformat", "outputformat":
		put(o, strings.Replace(name, "format", "_format", 1), f.value)
	case "statistics":
		var stats object
		if put(&stats, "size_in_bytes", t.Statistics.Bytes); t.Statistics.Rows != nil {
			put(&stats, "num_rows", *t.Statistics.Rows)
		}
		put(o, name, stats)
	default:
		put(o, name, f.value)
	}
}
