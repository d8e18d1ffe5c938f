package metastore

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// Database is a namespace of tables, views and functions.
type Database struct {
	Name       string            `json:"-"`
	Location   string            `json:"location"`
	Comment    string            `json:"comment,omitempty"`
	Owner      string            `json:"owner,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

func scanDatabase(rows *sql.Rows, d *Database) error { return scanDefined(rows, d, &d.Name) }

// Database returns a database, or nil.
func (r Reader) Database(ctx context.Context, name string) (*Database, error) {
	return first(list(ctx, r, scanDatabase, "SELECT name, definition FROM skep_databases WHERE name = $1", name))
}

// Databases returns all databases by name.
func (r Reader) Databases(ctx context.Context) ([]Database, error) {
	all, err := list(ctx, r, scanDatabase, "SELECT name, definition FROM skep_databases")
	// Sorted here, since Postgres would sort by its locale.
	slices.SortFunc(all, func(a, b Database) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// PutDatabase creates or replaces a database's definition.
func (t *Tx) PutDatabase(ctx context.Context, d *Database) error {
	return execDefined(ctx, t, d, `INSERT INTO skep_databases (name, definition) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET definition = excluded.definition`, d.Name)
}

// DeleteDatabase removes a database and all in it.
func (t *Tx) DeleteDatabase(ctx context.Context, name string) error {
	return t.exec(ctx, "DELETE FROM skep_databases WHERE name = $1", name)
}

// Function is a function defined in SQL.
type Function struct {
	Database string   `json:"-"`
	Name     string   `json:"-"`
	Owner    string   `json:"owner,omitempty"`
	Result   []Column `json:"result"` // a table function's columns, or one without a name
	Source            // its Text is the whole CREATE FUNCTION statement
}

func scanFunction(rows *sql.Rows, f *Function) error {
	return scanDefined(rows, f, &f.Database, &f.Name)
}

const selectFunctions = "SELECT database_name, name, definition FROM skep_functions WHERE database_name = $1"

// Function returns a function, or nil.
func (r Reader) Function(ctx context.Context, database, name string) (*Function, error) {
	return first(list(ctx, r, scanFunction, selectFunctions+" AND name = $2", database, name))
}

// Functions returns a database's functions by name.
func (r Reader) Functions(ctx context.Context, database string) ([]Function, error) {
	all, err := list(ctx, r, scanFunction, selectFunctions, database)
	slices.SortFunc(all, func(a, b Function) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// PutFunction creates or replaces a function.
func (t *Tx) PutFunction(ctx context.Context, f *Function) error {
	return execDefined(ctx, t, f, `INSERT INTO skep_functions (database_name, name, definition) VALUES ($1, $2, $3)
		ON CONFLICT (database_name, name) DO UPDATE SET definition = excluded.definition`, f.Database, f.Name)
}

// DeleteFunction removes a function.
func (t *Tx) DeleteFunction(ctx context.Context, database, name string) error {
	return t.exec(ctx, "DELETE FROM skep_functions WHERE database_name = $1 AND name = $2", database, name)
}
