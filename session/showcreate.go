package session

import (
	"fmt"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func stringLiteral(text string) string { return "'" + stringEscapes.Replace(text) + "'" }

func identifiers(separator string, names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = types.QuoteIfNeeded(name)
	}
	return strings.Join(list, separator)
}

// ddl builds a statement a clause to a line.
type ddl struct{ strings.Builder }

func (d *ddl) clause(present bool, text string) {
	if present {
		d.WriteString(text + "\n")
	}
}

func (d *ddl) list(head string, items []string) {
	d.clause(len(items) > 0, head+" (\n  "+strings.Join(items, ",\n  ")+")")
}

func (d *ddl) properties(head string, properties map[string]string) {
	d.list(head, entries(properties, func(key, value string) string { return stringLiteral(key) + " = " + stringLiteral(value) }))
}

func columnDefinitions(t *metastore.Table, columns []metastore.Column) []string {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = types.QuoteIfNeeded(c.Name)
		if t.View == nil {
			definitions[i] += " " + c.Type.String()
		}
		if c.NotNull && isLake(t) {
			definitions[i] += " NOT NULL"
		}
		if c.Default != "" {
			definitions[i] += " DEFAULT " + c.Default
		}
		if c.Comment != "" {
			definitions[i] += " COMMENT " + stringLiteral(c.Comment)
		}
	}
	return definitions
}

func (r *run) showCreateTable(s *ast.ShowCreateTable) (*Rows, error) {
	t, err := r.tableOrView(s.Table)
	switch {
	case err != nil:
		return nil, err
	case isTemporary(t):
		return nil, sqlerr.ExpectPermanentViewNotTemp.Errorf("%s is a temporary view, for which there is no SHOW CREATE TABLE.", quoted(t))
	case s.AsSerde && t.View == nil && t.Serde == "":
		return nil, sqlerr.UnsupportedShowCreateTable.Sub("ON_DATA_SOURCE_TABLE_WITH_AS_SERDE").Errorf("%s was created with USING. Leave out AS SERDE.", quoted(t))
	}
	var d ddl
	// No data source reads Hive's text, so such a table is always shown with its serde.
	stored := serdeOf(t)
	asSerde := t.Serde != "" && (s.AsSerde || stored.source == "")
	switch {
	case t.View != nil:
		d.list("CREATE VIEW "+identifiers(".", fullName(t)[1:]), columnDefinitions(t, t.Columns))
	case asSerde:
		d.list("CREATE TABLE "+identifiers(".", fullName(t)[1:]), columnDefinitions(t, t.DataColumns()))
		d.clause(t.Partitions > 0, "PARTITIONED BY ("+strings.Join(columnDefinitions(t, t.PartitionColumns()), ", ")+")")
	case t.Serde != "":
		d.list("CREATE TABLE "+identifiers(".", fullName(t)[1:]), columnDefinitions(t, t.Columns))
		d.clause(true, "USING "+stored.source)
	default:
		d.list("CREATE TABLE "+identifiers(".", fullName(t)), columnDefinitions(t, t.Columns))
		d.clause(true, "USING "+t.Provider)
		d.properties("OPTIONS", t.Options)
	}
	d.clause(len(partitionColumns(t)) > 0 && !asSerde, "PARTITIONED BY ("+identifiers(", ", columnNames(partitionColumns(t)))+")")
	if transforms := r.transformsOf(t); transforms != nil {
		d.clause(true, "PARTITIONED BY ("+strings.Join(spelled(transforms), ", ")+")")
	}
	d.clause(t.ClusterBy != nil, "CLUSTER BY ("+identifiers(", ", t.ClusterBy)+")")
	if b := t.Buckets; b != nil {
		d.clause(true, "CLUSTERED BY ("+identifiers(", ", b.Columns)+")")
		d.clause(len(b.SortedBy) > 0, "SORTED BY ("+identifiers(", ", b.SortedBy)+")")
		d.clause(true, fmt.Sprintf("INTO %d BUCKETS", b.Count))
	}
	d.clause(t.Comment != "", "COMMENT "+stringLiteral(t.Comment))
	d.clause(t.Collation != "", "DEFAULT COLLATION "+t.Collation)
	if asSerde {
		d.clause(true, "ROW FORMAT SERDE "+stringLiteral(stored.class))
		d.properties("WITH SERDEPROPERTIES", t.Options)
		d.clause(true, "STORED AS\n  INPUTFORMAT "+stringLiteral(stored.input)+"\n  OUTPUTFORMAT "+stringLiteral(stored.output))
	}
	d.clause(t.Kind == metastore.External, "LOCATION "+stringLiteral(t.Location))
	d.properties("TBLPROPERTIES", t.Properties)
	if t.View != nil {
		d.clause(r.schemaMode(t) != "", "WITH SCHEMA "+r.schemaMode(t))
		d.clause(true, "AS "+t.View.Text)
	}
	return newRows("createtab_stmt").add(d.String()), nil
}
