package metastore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
)

// Database is a namespace of tables, views and functions.
type Database struct {
	Name       string            `json:"-"` // see Qualify
	Location   string            `json:"location"`
	Comment    string            `json:"comment,omitempty"`
	Owner      string            `json:"owner,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// DatabaseOf reads a database from the one map in which Iceberg's catalogs keep all about it.
func DatabaseOf(name string, flat map[string]string) *Database {
	d := &Database{Name: name, Location: flat["location"], Comment: flat["comment"], Owner: flat["owner"], Properties: maps.Clone(flat)}
	maps.DeleteFunc(d.Properties, func(key, _ string) bool { return key == "location" || key == "comment" || key == "owner" })
	return d
}

// Flat undoes DatabaseOf.
func (d *Database) Flat() map[string]string {
	flat := map[string]string{"location": d.Location, "comment": d.Comment, "owner": d.Owner}
	maps.DeleteFunc(flat, func(_, value string) bool { return value == "" })
	maps.Copy(flat, d.Properties)
	return flat
}

func scanDatabase(rows *sql.Rows, d *Database) error { return scanDefined(rows, d, &d.Name) }

func (c own) Database(ctx context.Context, name string) (*Database, error) {
	return first(list(ctx, c.conn, scanDatabase, "SELECT name, definition FROM skep_databases WHERE name = $1", name))
}

func (c own) Databases(ctx context.Context) ([]Database, error) {
	all, err := list(ctx, c.conn, scanDatabase, "SELECT name, definition FROM skep_databases")
	// Sorted here, since Postgres would sort by its locale.
	slices.SortFunc(all, func(a, b Database) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

func (c own) PutDatabase(ctx context.Context, d *Database) error {
	return execDefined(ctx, c.conn, d, `INSERT INTO skep_databases (name, definition) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET definition = excluded.definition`, d.Name)
}

func (c own) DeleteDatabase(ctx context.Context, name string) error {
	return c.exec(ctx, "DELETE FROM skep_databases WHERE name = $1", name)
}

// Function is a function defined in SQL, or by a Java class.
type Function struct {
	Database string   `json:"-"`
	Name     string   `json:"-"`
	Owner    string   `json:"owner,omitempty"`
	Result   []Column `json:"result"` // a table function's columns, or one without a name
	Source            // its Text is the whole CREATE FUNCTION statement

	Class     string     `json:"class,omitempty"`
	Resources []Resource `json:"resources,omitempty"`
}

// Resource is a file that a function's class needs.
type Resource struct {
	Kind string `json:"kind"` // JAR, FILE or ARCHIVE
	URI  string `json:"uri"`
}

func scanFunction(rows *sql.Rows, f *Function) error {
	return scanDefined(rows, f, &f.Database, &f.Name)
}

const selectFunctions = "SELECT database_name, name, definition FROM skep_functions WHERE database_name = $1"

func (c own) Function(ctx context.Context, database, name string) (*Function, error) {
	return first(list(ctx, c.conn, scanFunction, selectFunctions+" AND name = $2", database, name))
}

func (c own) Functions(ctx context.Context, database string) ([]Function, error) {
	all, err := list(ctx, c.conn, scanFunction, selectFunctions, database)
	slices.SortFunc(all, func(a, b Function) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

func (c own) PutFunction(ctx context.Context, f *Function) error {
	return execDefined(ctx, c.conn, f, `INSERT INTO skep_functions (database_name, name, definition) VALUES ($1, $2, $3)
		ON CONFLICT (database_name, name) DO UPDATE SET definition = excluded.definition`, f.Database, f.Name)
}

func (c own) DeleteFunction(ctx context.Context, database, name string) error {
	return c.exec(ctx, "DELETE FROM skep_functions WHERE database_name = $1 AND name = $2", database, name)
}
