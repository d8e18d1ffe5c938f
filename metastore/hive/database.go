package hive

import (
	"context"
	"maps"
	"slices"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
	"skep/sql/sqlerr"
)

func (c *Client) database(ctx context.Context, name string) (*hms.Database, error) {
	return read(ctx, c, func(ctx context.Context, hive api) (*hms.Database, error) { return hive.GetDatabase(ctx, name) })
}

// Database returns a database, or nil.
func (c *Client) Database(ctx context.Context, name string) (*metastore.Database, error) {
	h, err := c.database(ctx, name)
	if h == nil {
		return nil, err
	}
	return form.Database(h), nil
}

func (c *Client) names(ctx context.Context, list func(context.Context, api) ([]string, error)) ([]string, error) {
	names, err := read(ctx, c, list)
	slices.Sort(names)
	return names, err
}

func (c *Client) databaseNames(ctx context.Context) ([]string, error) {
	return c.names(ctx, func(ctx context.Context, hive api) ([]string, error) { return hive.GetAllDatabases(ctx) })
}

// each finds what was listed, less what has been dropped since.
func each[T any](names []string, err error, find func(string) (*T, error)) ([]T, error) {
	var all []T
	for i := 0; i < len(names) && err == nil; i++ {
		var item *T
		if item, err = find(names[i]); item != nil {
			all = append(all, *item)
		}
	}
	return all, err
}

// Databases returns all databases.
func (c *Client) Databases(ctx context.Context) ([]metastore.Database, error) {
	names, err := c.databaseNames(ctx)
	return each(names, err, func(name string) (*metastore.Database, error) { return c.Database(ctx, name) })
}

// PutDatabase creates or changes a database.
func (c *Client) PutDatabase(ctx context.Context, d *metastore.Database) error {
	h, err := c.database(ctx, d.Name)
	if err != nil {
		return err
	}
	made := func() bool {
		now, _ := c.Database(ctx, d.Name)
		return now != nil && (now.Location == d.Location || d.Location == "") && now.Comment == d.Comment && maps.Equal(now.Properties, d.Properties)
	}
	if h == nil {
		err := c.change(ctx, func(ctx context.Context, hive api) error { return hive.CreateDatabase(ctx, form.HiveDatabase(d)) }, made)
		if is[*hms.AlreadyExistsException](err) {
			return sqlerr.SchemaAlreadyExists.Errorf("Another client has just created the database %s.", d.Name)
		}
		return err
	}
	if h.Description, h.Parameters, h.OwnerName = d.Comment, d.Properties, &d.Owner; form.Location(h.LocationUri) != d.Location {
		h.LocationUri = d.Location
	}
	err = c.change(ctx, func(ctx context.Context, hive api) error { return hive.AlterDatabase(ctx, d.Name, h) }, made)
	if err == nil && !made() {
		return sqlerr.Unclassified.Errorf("The Hive metastore has ignored the change to %s. Before Hive 3, a database keeps its location and its comment.", d.Name)
	}
	return err
}

// DeleteDatabase removes a database and all in it, and leaves the files.
func (c *Client) DeleteDatabase(ctx context.Context, name string) error {
	return c.dropDatabase(ctx, name, true)
}

func (c *Client) dropDatabase(ctx context.Context, name string, cascade bool) error {
	defer c.places.forget()
	return c.change(ctx, func(ctx context.Context, hive api) error { return hive.DropDatabase(ctx, name, false, cascade) }, func() bool {
		now, err := c.database(ctx, name)
		return now == nil && err == nil
	})
}
