package hive

import (
	"context"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/sql/sqlerr"
	"skep/storage"
	"skep/storage/iceberg"
)

// SwapMetadata commits to an Iceberg table as Iceberg's own Hive catalog does: it compares and changes under the table's lock.
func (c *Client) SwapMetadata(ctx context.Context, t *metastore.Table, from string) error {
	database, name, stored := metastore.Origin(t.ID)
	if !stored {
		return metastore.ErrStale
	}
	return c.locked(ctx, database, name, func() error { return c.alter(ctx, t, &from) })
}

// keepOwnProperties restores those that a commit lacks only because they never were in the table's metadata.
func keepOwnProperties(ctx context.Context, old *metastore.Table, next *hms.Table) (err error) {
	var before *iceberg.Metadata
	for key, value := range old.Properties {
		if _, kept := next.Parameters[key]; kept {
			continue
		} else if before == nil {
			if before, err = iceberg.ReadMetadata(ctx, old.Metadata); err != nil {
				return err
			}
		}
		if before.Property(key) == "" {
			next.Parameters[key] = value
		}
	}
	return nil
}

// Iceberg is Iceberg's Hive catalog: a metastore's databases, with only their Iceberg tables.
type Iceberg struct {
	client    *Client
	warehouse string
}

// NewIceberg returns a catalog whose new databases are in warehouse, or if that is empty, where the metastore puts them.
func NewIceberg(client *Client, warehouse string) *Iceberg { return &Iceberg{client, warehouse} }

// Close ends the connections.
func (c *Iceberg) Close() error { return c.client.Close() }

func (c *Iceberg) Database(ctx context.Context, name string) (*metastore.Database, error) {
	return c.client.Database(ctx, name)
}

func (c *Iceberg) Databases(ctx context.Context) (all []metastore.Database, _ error) {
	names, err := c.client.databaseNames(ctx)
	for _, name := range names {
		all = append(all, metastore.Database{Name: name})
	}
	return all, err
}

func (c *Iceberg) PutDatabase(ctx context.Context, d *metastore.Database) error {
	if strings.Contains(d.Name, ".") {
		return sqlerr.Unsupported("a database within a database in a Hive catalog")
	} else if d.Location == "" && c.warehouse != "" {
		at, err := storage.Locate(c.warehouse)
		if err != nil {
			return err
		}
		d = new(*d)
		d.Location = at.Join(d.Name + ".db").String()
	}
	return c.client.PutDatabase(ctx, d)
}

// DeleteDatabase refuses one that holds what this catalog does not show.
func (c *Iceberg) DeleteDatabase(ctx context.Context, name string) error {
	tables, err := c.client.Tables(ctx, name)
	if err != nil {
		return err
	} else if i := slices.IndexFunc(tables, isOther); i >= 0 {
		return sqlerr.SchemaNotEmpty.Errorf("The database %s holds %s, which is no Iceberg table, so this catalog does not drop it.", name, tables[i].Name)
	}
	if functions, err := c.client.Functions(ctx, name); err != nil {
		return err
	} else if len(functions) > 0 {
		return sqlerr.SchemaNotEmpty.Errorf("The database %s holds the function %s, which this catalog does not drop.", name, functions[0].Name)
	}
	for i := range tables {
		if err := c.client.DeleteTable(ctx, &tables[i]); err != nil {
			return err
		}
	}
	return c.client.dropDatabase(ctx, name, false)
}

func isOther(t metastore.Table) bool { return t.Metadata == "" }

// Table gives none as managed, since only PURGE deletes files here.
func (c *Iceberg) Table(ctx context.Context, database, name string) (*metastore.Table, error) {
	t, err := c.client.Table(ctx, database, name)
	if t == nil || isOther(*t) {
		return nil, err
	}
	t.Kind = metastore.External
	return t, nil
}

func (c *Iceberg) Tables(ctx context.Context, database string) ([]metastore.Table, error) {
	all, err := c.client.Tables(ctx, database)
	for i := range all {
		all[i].Kind = metastore.External
	}
	return slices.DeleteFunc(all, isOther), err
}

func (c *Iceberg) PutTable(ctx context.Context, t *metastore.Table) error {
	if t.ID != metastore.NameID(t.Database, t.Name) {
		if taken, err := c.client.Table(ctx, t.Database, t.Name); err != nil {
			return err
		} else if taken != nil && isOther(*taken) {
			return sqlerr.TableOrViewAlreadyExists.Errorf("The Hive metastore has %s.%s already, which is no Iceberg table. Choose another name.", t.Database, t.Name)
		}
	}
	return c.client.PutTable(ctx, t)
}

func (c *Iceberg) SwapMetadata(ctx context.Context, t *metastore.Table, from string) error {
	return c.client.SwapMetadata(ctx, t, from)
}

func (c *Iceberg) DeleteTable(ctx context.Context, t *metastore.Table) error {
	return c.client.DeleteTable(ctx, t)
}
