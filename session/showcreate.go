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

func columnDefinitions(t *metastore.Table) []string {
	definitions := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		definitions[i] = types.QuoteIfNeeded(c.Name)
		if t.View == nil {
			definitions[i] += " " + c.Type.String()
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
	case s.AsSerde && t.View == nil:
		return nil, sqlerr.Unsupported("SHOW CREATE TABLE ... AS SERDE")
	}
	var d ddl
	if t.View == nil {
		d.list("CREATE TABLE "+identifiers(".", fullName(t)), columnDefinitions(t))
		d.clause(true, "USING "+t.Provider)
		d.properties("OPTIONS", t.Options)
		d.clause(t.Partitions > 0, "PARTITIONED BY ("+identifiers(", ", columnNames(t.PartitionColumns()))+")")
	} else {
		d.list("CREATE VIEW "+identifiers(".", fullName(t)[1:]), columnDefinitions(t))
	}
	if b := t.Buckets; b != nil {
		d.clause(true, "CLUSTERED BY ("+identifiers(", ", b.Columns)+")")
		d.clause(len(b.SortedBy) > 0, "SORTED BY ("+identifiers(", ", b.SortedBy)+")")
		d.clause(true, fmt.Sprintf("INTO %d BUCKETS", b.Count))
	}
	d.clause(t.Comment != "", "COMMENT "+stringLiteral(t.Comment))
	d.clause(t.Kind == metastore.External, "LOCATION "+stringLiteral(t.Location))
	d.properties("TBLPROPERTIES", t.Properties)
	if t.View != nil {
		d.clause(true, "WITH SCHEMA "+t.View.SchemaMode+"\nAS "+t.View.Text)
	}
	return newRows("createtab_stmt").add(d.String()), nil
}
