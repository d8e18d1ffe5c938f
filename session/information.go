package session

import (
	"cmp"
	"strings"

	"skep/exec/vector"
	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/types"
	"skep/storage"
)

// informationSchema describes the catalog in tables, unless a user has made a database of that name.
const informationSchema = "information_schema"

// informationTables gives the columns of each table, and its rows for one of the catalog's tables or views.
var informationTables = map[string]struct {
	columns string
	add     func(*Rows, *metastore.Table)
}{
	"schemata": {"catalog_name schema_name schema_owner comment", nil},
	"tables": {"table_catalog table_schema table_name table_type table_owner comment data_source_format storage_path",
		func(rows *Rows, t *metastore.Table) {
			kind := "BASE TABLE"
			if isView(t) {
				kind = "VIEW"
			}
			rows.add(catalogOf(t.Database), namespaceOf(t.Database), t.Name, kind, t.Owner, t.Comment, cmp.Or(serdeOf(t).storedAs, t.Provider), t.Location)
		}},
	"views": {"table_catalog table_schema table_name view_definition", func(rows *Rows, t *metastore.Table) {
		if t.View != nil {
			rows.add(catalogOf(t.Database), namespaceOf(t.Database), t.Name, t.View.Text)
		}
	}},
	"columns": {"table_catalog table_schema table_name column_name ordinal_position column_default is_nullable data_type comment",
		func(rows *Rows, t *metastore.Table) {
			for i, c := range t.Columns {
				rows.add(catalogOf(t.Database), namespaceOf(t.Database), t.Name, c.Name, "", c.Default, "YES", c.Type.CatalogString(), c.Comment)
				rows.Values[len(rows.Values)-1][4] = types.IntValue(int64(i + 1))
			}
		}},
}

// informationRelation returns a table of a catalog's information_schema.
func (r *run) informationRelation(env *plan.Env, name ast.Name) (*analyzer.Relation, error) {
	table, known := informationTables[strings.ToLower(name.Last())]
	database, _, err := r.qualify(env, name)
	if !known || err != nil || len(namespaceParts(database)) != 1 {
		return nil, firstError(err, tableNotFound(name))
	}
	databases, err := r.allDatabases(rootOf(database))
	if err != nil {
		return nil, err
	}
	rows := newRows(strings.Fields(table.columns)...)
	for _, db := range databases {
		if namespaceOf(db.Name) == informationSchema {
			return nil, tableNotFound(name)
		}
		if table.add == nil {
			rows.add(catalogOf(db.Name), namespaceOf(db.Name), db.Owner, db.Comment)
			continue
		}
		tables, err := r.tablesIn(db.Name)
		if err != nil {
			return nil, err
		}
		for i := range tables {
			table.add(rows, r.whole(&tables[i]))
		}
	}
	return &analyzer.Relation{Name: []string{catalogOf(database), informationSchema, strings.ToLower(name.Last())}, Table: informationTable(rows)}, nil
}

// allDatabases returns the visible databases at any depth.
func (r *run) allDatabases(parent string) (all []metastore.Database, err error) {
	listed, err := r.visibleDatabases(parent)
	if err != nil || !isFurther(parent) {
		return listed, err
	}
	for _, db := range listed {
		whole, err := r.storedDatabase(db.Name)
		nested, nestedErr := r.allDatabases(db.Name)
		if err := firstError(err, nestedErr); err != nil {
			return nil, err
		}
		all = append(append(all, *whole), nested...)
	}
	return all, nil
}

// informationTable shows what is not set as NULL.
func informationTable(rows *Rows) *storage.MemoryTable {
	for i := range rows.Columns {
		if rows.Columns[i].Name == "ordinal_position" {
			rows.Columns[i].Type = types.Int
			continue
		}
		for _, row := range rows.Values {
			if row[i].Str() == "" {
				row[i] = types.Null
			}
		}
	}
	return memoryTable(rows)
}

// memoryTable lets a query scan rows.
func memoryTable(rows *Rows) *storage.MemoryTable {
	batch := vector.NewBatch(types.StructOf(rows.Columns...).Children())
	for _, row := range rows.Values {
		for i, value := range row {
			batch.Cols[i].AppendValue(value)
		}
	}
	batch.N = len(rows.Values)
	table := &storage.MemoryTable{Fields: rows.Columns}
	table.Append(batch)
	return table
}
