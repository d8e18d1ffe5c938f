package hive

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

func (c *Client) function(ctx context.Context, database, name string) (*hms.Function, error) {
	h, err := read(ctx, c, func(ctx context.Context, hive api) (*hms.Function, error) {
		return hive.GetFunction(ctx, database, name)
	})
	if is[*hms.MetaException](err) && strings.Contains(err.Error(), "NoSuchObjectException") {
		return nil, nil // as some versions say it
	}
	return h, err
}

// Function returns a function, or nil.
func (c *Client) Function(ctx context.Context, database, name string) (*metastore.Function, error) {
	h, err := c.function(ctx, database, name)
	if h == nil {
		return nil, err
	}
	return form.Function(h), nil
}

// Functions returns a database's functions.
func (c *Client) Functions(ctx context.Context, database string) ([]metastore.Function, error) {
	names, err := c.names(ctx, func(ctx context.Context, hive api) ([]string, error) { return hive.GetFunctions(ctx, database, "*") })
	return each(names, err, func(name string) (*metastore.Function, error) { return c.Function(ctx, database, name) })
}

// PutFunction creates a function, or drops it and creates it again: Hive's alter_function keeps the old resources,
// and those are the body of a function in SQL.
func (c *Client) PutFunction(ctx context.Context, f *metastore.Function) error {
	h, err := form.HiveFunction(f)
	if err != nil {
		return err
	}
	h.CreateTime = int32(time.Now().Unix())
	old, err := c.function(ctx, f.Database, f.Name)
	if old != nil {
		err = c.DeleteFunction(ctx, f.Database, f.Name)
	}
	if err != nil {
		return err
	}
	if err = c.createFunction(ctx, h); err != nil && old != nil {
		return errors.Join(err, c.createFunction(ctx, old))
	}
	return err
}

func (c *Client) createFunction(ctx context.Context, h *hms.Function) error {
	return c.change(ctx, func(ctx context.Context, hive api) error { return hive.CreateFunction(ctx, h) }, func() bool {
		now, _ := c.Function(ctx, h.DbName, h.FunctionName)
		return reflect.DeepEqual(now, form.Function(h))
	})
}

// DeleteFunction removes a function.
func (c *Client) DeleteFunction(ctx context.Context, database, name string) error {
	return c.change(ctx, func(ctx context.Context, hive api) error { return hive.DropFunction(ctx, database, name) }, func() bool {
		now, err := c.Function(ctx, database, name)
		return now == nil && err == nil
	})
}
