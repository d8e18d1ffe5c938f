package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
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

// entries formats each key and redacted value, in the order of the keys.
func entries(properties map[string]string, format func(key, value string) string) []string {
	var list []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		list = append(list, format(key, conf.Redact(key, properties[key])))
	}
	return list
}

func (r *run) describeDatabase(s *ast.DescribeDatabase) (*Rows, error) {
	db, err := r.namedDatabase(s.Name.Parts...)
	if err != nil {
		return nil, err
	}
	rows := newRows("info_name", "info_value").add("Catalog Name", catalogOf(db.Name)).add("Namespace Name", namespaceOf(db.Name)).
		add("Comment", db.Comment).add("Location", db.Location).add("Owner", db.Owner)
	if s.Extended {
		list := strings.Join(entries(db.Properties, func(key, value string) string { return "(" + key + "," + value + ")" }), ", ")
		if list != "" {
			list = "(" + list + ")"
		}
		rows.add("Properties", list)
	}
	return rows, nil
}

func (rows *Rows) addColumns(columns []metastore.Column) *Rows {
	for _, c := range columns {
		rows.add(c.Name, c.Type.CatalogString(), c.Comment)
		if c.Comment == "" && !c.Commented {
			rows.Values[len(rows.Values)-1][2] = types.Null
		}
	}
	return rows
}

func (rows *Rows) addSection(title string, facts []fact) {
	rows.add("", "", "").add(title, "", "")
	for _, f := range facts {
		rows.add(f.name, f.value, "")
	}
}

func (r *run) describeQuery(s *ast.DescribeQuery) (*Rows, error) {
	bound, err := r.bindQuery(s.Query)
	if err != nil {
		return nil, err
	}
	return newRows("col_name", "data_type", "comment").addColumns(metastore.Columns(types.StructOf(bound.columns...).Unbound().Fields)), nil
}

func (r *run) describeTable(s *ast.DescribeTable) (*Rows, error) {
	t, err := r.tableOrPath(s.Table)
	if err != nil {
		return nil, err
	}
	columns := r.currentColumns(t)
	switch {
	case s.JSON:
		return r.describeJSON(t, s)
	case len(s.Column.Parts) > 0:
		return r.describeColumn(t, columns, s)
	case len(s.Partition) > 0 && isView(t):
		return nil, sqlerr.ForbiddenOperation.Errorf("%s is a view, which has no partitions to describe.", quoted(t))
	}
	rows := newRows("col_name", "data_type", "comment").addColumns(columns)
	if len(partitionColumns(t)) > 0 && (isLake(t) || !isTemporary(t)) {
		rows.add("# Partition Information", "", "").add("# col_name", "data_type", "comment").addColumns(partitionColumns(t))
	}
	if r.addTransforms(rows, t); isTemporary(t) {
		return rows, nil
	}
	if t.ClusterBy != nil {
		rows.add("# Clustering Information", "", "").add("# col_name", "data_type", "comment")
		for _, name := range t.ClusterBy {
			rows.addColumns(columns[r.indexOf(columns, name):][:1])
		}
	}
	if len(s.Partition) > 0 {
		facts, err := r.partitionFacts(t, s.Partition)
		if err != nil {
			return nil, err
		}
		if s.Extended {
			rows.addSection("# Detailed Partition Information", slices.Concat([]fact{{"Database", t.Database}, {"Table", t.Name}}, facts))
			rows.addSection("# Storage Information", slices.Concat(bucketFacts(t), storageFacts(t, t.Location, t.Options)))
		}
	} else if s.Extended {
		rows.addSection("# Detailed Table Information", r.tableFacts(t))
	}
	if defaulted := slices.DeleteFunc(slices.Clone(columns), func(c metastore.Column) bool { return c.Default == "" }); len(defaulted) > 0 {
		rows.addSection("# Column Default Values", nil)
		for _, c := range defaulted {
			rows.add(c.Name, c.Type.CatalogString(), c.Default)
		}
	}
	return rows, nil
}

func (r *run) describeColumn(t *metastore.Table, columns []metastore.Column, s *ast.DescribeTable) (*Rows, error) {
	qualifiers := s.Column.Parts[:len(s.Column.Parts)-1]
	i, own := r.indexOf(columns, s.Column.Last()), fullName(t)
	if len(qualifiers) > 0 && r.indexOf(columns, qualifiers[0]) >= 0 {
		return nil, sqlerr.Unsupported("describing the nested field %s", s.Column)
	}
	if i < 0 || !slices.EqualFunc(qualifiers, own[max(0, len(own)-len(qualifiers)):], strings.EqualFold) {
		return nil, columnNotFound(t, s.Column)
	}
	c := columns[i]
	rows := newRows("info_name", "info_value").add("col_name", c.Name).add("data_type", c.Type.CatalogString()).add("comment", cmp.Or(c.Comment, "NULL"))
	if s.Extended {
		for _, f := range columnFacts(t, c.Name) {
			rows.add(f.name, cmp.Or(f.value, "NULL"))
		}
	}
	return rows, nil
}

// fact is one line of a table's details. Tools such as dbt find them by name.
type fact struct{ name, value string }

func nameList(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = types.Quote(name)
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func propertyList(properties map[string]string) string {
	if len(properties) == 0 {
		return ""
	}
	return "[" + strings.Join(entries(properties, func(key, value string) string { return key + "=" + value }), ", ") + "]"
}

func (r *run) timeText(ms int64) string {
	return time.UnixMilli(ms).In(r.env.Zone).Format("Mon Jan 02 15:04:05 MST 2006")
}

func bucketFacts(t *metastore.Table) []fact {
	if t.Buckets == nil {
		return nil
	}
	return []fact{{"Num Buckets", strconv.Itoa(t.Buckets.Count)}, {"Bucket Columns", nameList(t.Buckets.Columns)}, {"Sort Columns", nameList(t.Buckets.SortedBy)}}
}

func (r *run) tableFacts(t *metastore.Table) []fact {
	var facts []fact
	kind := metastore.View
	if !isTemporary(t) {
		facts, kind = []fact{{"Catalog", catalogOf(t.Database)}}, t.Kind
	}
	facts = append(facts, fact{"Database", namespaceOf(t.Database)}, fact{"Table", t.Name}, fact{"Owner", t.Owner},
		fact{"Created Time", r.timeText(t.CreatedMs)}, fact{"Last Access", "UNKNOWN"}, fact{"Created By", "Skep"},
		fact{"Type", string(kind)}, fact{"Provider", t.Provider})
	facts = append(append(facts, bucketFacts(t)...), fact{"Comment", t.Comment}, fact{"Collation", t.Collation})
	if v := t.View; v != nil {
		facts = append(facts, fact{"View Text", v.Text}, fact{"View Original Text", v.Text}, fact{"View Schema Mode", r.schemaMode(t)},
			fact{"View Catalog and Namespace", identifiers(".", nameIn(v.CurrentDatabase))}, fact{"View Query Output Columns", nameList(v.QueryColumns)})
	}
	facts = append(facts, fact{"Table Properties", propertyList(shownProperties(t))}, fact{"Statistics", statisticsText(t.Statistics)})
	facts = append(facts, storageFacts(t, t.Location, t.Options)...)
	if (t.Partitions > 0 || t.Serde != "") && !isTemporary(t) {
		facts = append(facts, fact{"Partition Provider", "Catalog"})
	}
	return present(facts)
}

func present(facts []fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.value == "" })
}

func lastChange(ms int64) ast.Properties {
	return ast.Properties{{Key: "transient_lastDdlTime", Value: strconv.FormatInt(ms/1000, 10)}}
}

// shownProperties adds those that Spark's Hive catalog adds.
func shownProperties(t *metastore.Table) map[string]string {
	var added ast.Properties
	if (t.View != nil || t.Serde != "") && !isTemporary(t) {
		added = lastChange(t.CreatedMs)
	}
	if t.ClusterBy != nil {
		paths, _ := json.Marshal(slices.Collect(slices.Chunk(t.ClusterBy, 1))) // strings cannot fail
		added = append(added, ast.Property{Key: "clusteringColumns", Value: string(paths)})
	}
	return withProperties(t.Properties, added)
}

var hiveSerialization = ast.Properties{{Key: "serialization.format", Value: "1"}}

func storageFacts(t *metastore.Table, location string, options map[string]string) []fact {
	stored := serdeOf(t)
	if isTemporary(t) {
		stored = serde{}
	} else if t.View != nil {
		options = withProperties(nil, hiveSerialization)
	}
	return present([]fact{
		{"Location", location}, {"Serde Library", stored.class}, {"InputFormat", stored.input}, {"OutputFormat", stored.output},
		{"Storage Properties", propertyList(options)},
	})
}

func (r *run) partitionFacts(t *metastore.Table, spec ast.PartitionSpec) ([]fact, error) {
	p, err := r.partition(t, spec)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, key := range storage.ParsePartitionName(p.Name) {
		values = append(values, key.Column+"="+cmp.Or(key.Value, storage.NullPartition))
	}
	at, err := storage.Locate(partitionURI(t, p))
	if err != nil {
		return nil, err
	}
	files, err := await(r, func() ([]storage.File, error) { return storage.List(r.ctx, at) })
	serialization := hiveSerialization
	if t.Serde != "" {
		serialization = nil // it has its own
	}
	var size *metastore.Statistics
	if len(files) > 0 {
		size = &metastore.Statistics{Bytes: storage.TotalSize(files)}
	}
	return present(slices.Concat(
		[]fact{{"Partition Values", "[" + strings.Join(values, ", ") + "]"}},
		storageFacts(t, at.String(), withProperties(t.Options, serialization)),
		[]fact{
			{"Partition Parameters", propertyList(withProperties(nil, lastChange(p.CreatedMs)))},
			{"Created Time", r.timeText(p.CreatedMs)}, {"Last Access", "UNKNOWN"}, {"Partition Statistics", statisticsText(size)},
		})), err
}

// information returns the text of SHOW TABLE EXTENDED, for a table or for one of its partitions.
func (r *run) information(t *metastore.Table, spec ast.PartitionSpec) (_ string, err error) {
	facts := r.tableFacts(t)
	if len(spec) > 0 {
		facts, err = r.partitionFacts(t, spec)
	} else {
		if t.Partitions > 0 {
			facts = append(facts, fact{"Partition Columns", nameList(columnNames(t.PartitionColumns()))})
		}
		facts = append(facts, fact{"Schema", "root\n" + schemaTree(" |", types.StructOf(metastore.Fields(t.Columns)...))})
	}
	var text strings.Builder
	for _, f := range facts {
		fmt.Fprintf(&text, "%s: %s\n", f.name, f.value)
	}
	return text.String(), err
}

var treeNames = map[types.Kind]string{
	types.KindTinyInt: "byte", types.KindSmallInt: "short", types.KindInt: "integer", types.KindBigInt: "long",
	types.KindArray: "array", types.KindMap: "map", types.KindStruct: "struct",
}

// schemaTree prints what is within a type as Spark's printSchema does.
func schemaTree(prefix string, t *types.Type) string {
	line := func(name string, t *types.Type, note string) string {
		return prefix + "-- " + name + ": " + cmp.Or(treeNames[t.Kind], t.Unbound().CatalogString()) + note + "\n" + schemaTree(prefix+"    |", t)
	}
	switch t.Kind {
	case types.KindArray:
		return line("element", t.Elem, " (containsNull = true)")
	case types.KindMap:
		return line("key", t.Key, "") + line("value", t.Elem, " (valueContainsNull = true)")
	default:
		var lines strings.Builder
		for _, f := range t.Fields {
			lines.WriteString(line(f.Name, f.Type, fmt.Sprintf(" (nullable = %t)", !f.NotNull)))
		}
		return lines.String()
	}
}
