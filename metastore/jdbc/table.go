package jdbc

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/sqlerr"
)

const (
	selectTables = "SELECT table_name, metadata_location FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND {type} = 'TABLE'"
	whereTable   = " WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3 AND {type} = 'TABLE'"
)

func (c *Catalog) Table(ctx context.Context, database, name string) (*metastore.Table, error) {
	rows, err := c.pairs(ctx, selectTables+" AND table_name = $3", database, name)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return new(metastore.IcebergTable(database, name, rows[0][1])), nil
}

func (c *Catalog) Tables(ctx context.Context, database string) (all []metastore.Table, err error) {
	rows, err := c.pairs(ctx, selectTables, database)
	for _, row := range rows {
		all = append(all, metastore.IcebergTable(database, row[0], row[1]))
	}
	slices.SortFunc(all, func(a, b metastore.Table) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// PutTable creates or renames. All else about a table is in its metadata file.
func (c *Catalog) PutTable(ctx context.Context, t *metastore.Table) error {
	database, name, stored := metastore.Origin(t.ID)
	if !stored {
		return c.create(ctx, t)
	}
	found, err := c.change(ctx, "UPDATE iceberg_tables SET table_namespace = $4, table_name = $5"+whereTable, database, name, t.Database, t.Name)
	if err == nil && !found {
		return sqlerr.TableOrViewNotFound.Errorf("%s.%s.%s was dropped while the statement ran.", c.name, database, name)
	}
	return err
}

func (c *Catalog) create(ctx context.Context, t *metastore.Table) error {
	if err := c.prepare(ctx); err != nil {
		return c.failure(err)
	}
	columns := ") VALUES ($1, $2, $3, $4)"
	if c.typed {
		columns = ", iceberg_type) VALUES ($1, $2, $3, $4, 'TABLE')"
	}
	created, err := c.change(ctx, "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location"+columns+
		" ON CONFLICT DO NOTHING", t.Database, t.Name, t.Metadata)
	if err == nil && !created {
		return sqlerr.TableOrViewAlreadyExists.Errorf("%s.%s.%s exists already. Choose another name, or drop it.", c.name, t.Database, t.Name)
	}
	return err
}

func (c *Catalog) SwapMetadata(ctx context.Context, t *metastore.Table, from string) error {
	swapped, err := c.change(ctx, "UPDATE iceberg_tables SET metadata_location = $4, previous_metadata_location = $5"+whereTable+
		" AND metadata_location = $6", t.Database, t.Name, t.Metadata, from, from)
	if !swapped {
		return cmp.Or(err, metastore.ErrStale)
	}
	return nil
}

func (c *Catalog) DeleteTable(ctx context.Context, t *metastore.Table) error {
	_, err := c.change(ctx, "DELETE FROM iceberg_tables"+whereTable, t.Database, t.Name)
	return err
}
