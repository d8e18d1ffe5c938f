package hive

import (
	"context"
	"reflect"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

// Function returns a function, or nil.
func (c *Client) Function(ctx context.Context, database, name string) (*metastore.Function, error) {
	h, err := read(ctx, c, func(ctx context.Context, hive api) (*hms.Function, error) {
		return hive.GetFunction(ctx, database, name)
	})
	if is[*hms.MetaException](err) && strings.Contains(err.Error(), "NoSuchObjectException") {
		return nil, nil // as some versions say it
	} else if h == nil {
		return nil, err
	}
	return form.Function(h), nil
}

// Functions returns a database's functions.
func (c *Client) Functions(ctx context.Context, database string) ([]metastore.Function, error) {
	names, err := c.names(ctx, func(ctx context.Context, hive api) ([]string, error) { return hive.GetFunctions(ctx, database, "*") })
	return each(names, err, func(name string) (*metastore.Function, error) { return c.Function(ctx, database, name) })
}

// PutFunction creates or replaces a function.
func (c *Client) PutFunction(ctx context.Context, f *metastore.Function) error {
	h, err := form.HiveFunction(f)
	if err != nil {
		return err
	}
	h.CreateTime = int32(time.Now().Unix())
	old, err := c.Function(ctx, f.Database, f.Name)
	if err != nil {
		return err
	}
	return c.change(ctx, func(ctx context.Context, hive api) error {
		if old != nil {
			return hive.AlterFunction(ctx, f.Database, f.Name, h)
		}
		return hive.CreateFunction(ctx, h)
	}, func() bool {
		now, _ := c.Function(ctx, f.Database, f.Name)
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
