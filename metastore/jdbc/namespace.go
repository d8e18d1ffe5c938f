package jdbc

import (
	"context"
	"maps"
	"slices"
	"strings"

	"skep/metastore"
)

// A namespace exists if it, or one within it, has a property or a table. This property keeps an empty one.
const existsKey = "exists"

// within returns the names, at any depth, that start with a prefix.
func (c *Catalog) within(ctx context.Context, prefix string) ([][2]string, error) {
	return c.pairs(ctx, `SELECT name, '' FROM (
		SELECT namespace AS name FROM iceberg_namespace_properties WHERE catalog_name = $1
		UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = $1) AS names
		WHERE substr(name || '.', 1, length($2)) = $2`, prefix)
}

func (c *Catalog) properties(ctx context.Context, name string) (map[string]string, error) {
	rows, err := c.pairs(ctx, "SELECT property_key, property_value FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2", name)
	properties := map[string]string{}
	for _, row := range rows {
		properties[row[0]] = row[1]
	}
	return properties, err
}

func (c *Catalog) Database(ctx context.Context, name string) (*metastore.Database, error) {
	properties, err := c.properties(ctx, name)
	if err != nil {
		return nil, err
	} else if len(properties) == 0 {
		if used, err := c.within(ctx, name+"."); len(used) == 0 {
			return nil, err
		}
	}
	delete(properties, existsKey)
	return metastore.DatabaseOf(name, properties), nil
}

func (c *Catalog) Databases(ctx context.Context) ([]metastore.Database, error) {
	return c.children(ctx, "")
}

func (c *Catalog) DatabasesIn(ctx context.Context, parent string) ([]metastore.Database, error) {
	return c.children(ctx, parent+".")
}

func (c *Catalog) children(ctx context.Context, prefix string) (all []metastore.Database, err error) {
	rows, err := c.within(ctx, prefix)
	names := map[string]bool{}
	for _, row := range rows {
		if rest, below := strings.CutPrefix(row[0], prefix); below && rest != "" {
			child, _, _ := strings.Cut(rest, ".")
			names[prefix+child] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		all = append(all, metastore.Database{Name: name})
	}
	return all, err
}

func (c *Catalog) PutDatabase(ctx context.Context, d *metastore.Database) error {
	if err := c.prepare(ctx); err != nil {
		return c.failure(err)
	}
	properties := d.Flat()
	properties[existsKey] = "true"
	return c.failure(c.replaceProperties(context.WithoutCancel(ctx), d.Name, properties))
}

const deleteProperties = "DELETE FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2"

func (c *Catalog) replaceProperties(ctx context.Context, name string, properties map[string]string) error {
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // fails only after a commit, or on a connection that is gone
	if _, err := tx.ExecContext(ctx, deleteProperties, c.name, name); err != nil {
		return err
	}
	for key, value := range properties {
		if _, err := tx.ExecContext(ctx, `INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)
			VALUES ($1, $2, $3, $4)`, c.name, name, key, value); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// DeleteDatabase leaves the namespaces within it, and another engine's views.
func (c *Catalog) DeleteDatabase(ctx context.Context, name string) error {
	_, err := c.change(ctx, "DELETE FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND {type} = 'TABLE'", name)
	if err == nil {
		_, err = c.change(ctx, deleteProperties, name)
	}
	return err
}
