// Package jdbc is Iceberg's JDBC catalog: two tables in Postgres or SQLite, which Spark, Trino and PyIceberg share.
// Its tables have only their names and Metadata.
package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver

	"skep/sql/sqlerr"
)

// Catalog is the rows of one catalog's name.
type Catalog struct {
	name string
	db   *sql.DB

	mu       sync.Mutex
	prepared bool
	typed    bool // the schema's second version, whose rows may be views
}

// Open connects when the catalog is first used. The properties are the JDBC driver's, in lower case.
func Open(name, address string, properties map[string]string) (*Catalog, error) {
	c := &Catalog{name: name}
	driver, rest, _ := strings.Cut(strings.TrimPrefix(address, "jdbc:"), ":")
	switch driver {
	case "postgresql":
		config, err := postgresConfig(rest, properties)
		if err != nil {
			// The parser's message may quote the password.
			return nil, errors.New("its uri is not of the form jdbc:postgresql://host:port/database")
		}
		c.db = stdlib.OpenDB(*config)
	case "sqlite":
		path, _, _ := strings.Cut(rest, "?")
		var err error
		if c.db, err = sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(30000)"); err != nil {
			return nil, err
		}
	default:
		return nil, sqlerr.Unsupported("a JDBC catalog in %s; its uri may start with jdbc:postgresql: or jdbc:sqlite:", driver)
	}
	c.db.SetMaxOpenConns(4)
	return c, nil
}

// driverProperties gives libpq's names for those of Postgres's JDBC driver, which ignores any that it does not know.
var driverProperties = map[string]string{
	"user": "user", "password": "password", "sslmode": "sslmode", "sslrootcert": "sslrootcert", "sslcert": "sslcert", "sslkey": "sslkey",
	"options": "options", "currentschema": "search_path", "connecttimeout": "connect_timeout", "applicationname": "application_name",
}

func postgresConfig(address string, properties map[string]string) (*pgx.ConnConfig, error) {
	u, err := url.Parse("postgres:" + address)
	if err != nil {
		return nil, err
	}
	given := url.Values{}
	for key, value := range properties {
		given.Set(key, value)
	}
	for key, values := range u.Query() {
		given.Set(strings.ToLower(key), values[0])
	}
	query := url.Values{"connect_timeout": {"10"}}
	if given.Has("ssl") && given.Get("ssl") != "false" {
		query.Set("sslmode", "verify-full")
	}
	for key, name := range driverProperties {
		if given.Has(key) {
			query.Set(name, given.Get(key))
		}
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return pgx.ParseConfig(u.String())
}

// Close ends the connections.
func (c *Catalog) Close() error { return c.db.Close() }

var schema = map[string]string{
	"iceberg_tables": `catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
		metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
		PRIMARY KEY (catalog_name, table_namespace, table_name)`,
	"iceberg_namespace_properties": `catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
		property_key VARCHAR(255), property_value VARCHAR(1000), PRIMARY KEY (catalog_name, namespace, property_key)`,
}

func (c *Catalog) columnsOf(ctx context.Context, table string) ([]string, error) {
	rows, err := c.db.QueryContext(ctx, "SELECT * FROM "+table+" WHERE 1 = 0")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return rows.Columns()
}

// prepare creates the tables that are missing. It tries that last, as a reader may have no right to.
func (c *Catalog) prepare(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.prepared {
		return nil
	}
	if err := c.db.PingContext(ctx); err != nil {
		return err
	}
	for table, definition := range schema {
		columns, err := c.columnsOf(ctx, table)
		if err != nil {
			_, failed := c.db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS "+table+" ("+definition+")")
			if columns, err = c.columnsOf(ctx, table); err != nil { // another client may have won a race to create it
				return errors.Join(failed, err)
			}
		}
		c.typed = c.typed || slices.Contains(columns, "iceberg_type")
	}
	c.prepared = true
	return nil
}

func (c *Catalog) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the database of the catalog %s failed: %w", c.name, err)
}

// pairs returns the rows of a query of two columns, whose first parameter is the catalog's name.
func (c *Catalog) pairs(ctx context.Context, query string, args ...any) (all [][2]string, err error) {
	if err := c.prepare(ctx); err != nil {
		return nil, c.failure(err)
	}
	rows, err := c.db.QueryContext(ctx, c.worded(query), append([]any{c.name}, args...)...)
	if err != nil {
		return nil, c.failure(err)
	}
	defer rows.Close()
	for rows.Next() {
		var first, second sql.NullString
		if err := rows.Scan(&first, &second); err != nil {
			return nil, c.failure(err)
		}
		all = append(all, [2]string{first.String, second.String})
	}
	return all, c.failure(rows.Err())
}

// worded puts the schema's type of a row in place of {type}.
func (c *Catalog) worded(query string) string {
	if c.typed {
		return strings.ReplaceAll(query, "{type}", "COALESCE(iceberg_type, 'TABLE')")
	}
	return strings.ReplaceAll(query, "{type}", "'TABLE'")
}

// change is pairs for a statement. That runs to its end, or nobody would know whether it took effect.
func (c *Catalog) change(ctx context.Context, statement string, args ...any) (changed bool, err error) {
	if err := c.prepare(ctx); err != nil {
		return false, c.failure(err)
	}
	result, err := c.db.ExecContext(context.WithoutCancel(ctx), c.worded(statement), append([]any{c.name}, args...)...)
	if err != nil {
		return false, c.failure(err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, c.failure(err)
}
