package hive

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
	"skep/sql/sqlerr"
	"skep/storage"
)

// batchSize is how many tables or partitions one call carries.
const batchSize = 300

// Without this, Hive 3 refuses to describe a table that is ACID for inserts.
var capabilities = &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}}

// table asks as Hive 2.3 and later understand it. Hive 4 has dropped the older call.
func (c *Client) table(ctx context.Context, database, name string) (*hms.Table, error) {
	return read(ctx, c, func(ctx context.Context, hive api) (*hms.Table, error) {
		request := hms.NewGetTableRequest()
		request.DbName, request.TblName, request.Capabilities = database, name, capabilities
		answer, err := hive.GetTableReq(ctx, request)
		if isApplicationError(err, thrift.UNKNOWN_METHOD) {
			return hive.GetTable(ctx, database, name)
		} else if err != nil {
			return nil, err
		}
		return answer.Table, nil
	})
}

// Table returns a table or view, or nil.
func (c *Client) Table(ctx context.Context, database, name string) (*metastore.Table, error) {
	h, err := c.table(ctx, database, name)
	if h == nil {
		return nil, err
	}
	return form.Table(h), nil
}

func (c *Client) tableNames(ctx context.Context, database string) ([]string, error) {
	return c.names(ctx, func(ctx context.Context, hive api) ([]string, error) { return hive.GetAllTables(ctx, database) })
}

// Tables returns a database's tables and views.
func (c *Client) Tables(ctx context.Context, database string) ([]metastore.Table, error) {
	names, err := c.tableNames(ctx, database)
	if err != nil {
		return nil, err
	}
	return c.tablesNamed(ctx, database, names)
}

func (c *Client) tablesNamed(ctx context.Context, database string, names []string) (all []metastore.Table, _ error) {
	for some := range slices.Chunk(names, batchSize) {
		tables, err := read(ctx, c, func(ctx context.Context, hive api) ([]*hms.Table, error) {
			answer, err := hive.GetTableObjectsByNameReq(ctx, &hms.GetTablesRequest{DbName: database, TblNames: some, Capabilities: capabilities})
			if isApplicationError(err, thrift.UNKNOWN_METHOD) {
				return hive.GetTableObjectsByName(ctx, database, some)
			} else if err != nil {
				return nil, err
			}
			return answer.Tables, nil
		})
		if err != nil {
			return nil, err
		}
		for _, h := range tables {
			all = append(all, *form.Table(h))
		}
	}
	slices.SortFunc(all, func(a, b metastore.Table) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// environment keeps the metastore from measuring a folder into which the files are yet to be moved.
func environment() *hms.EnvironmentContext {
	return &hms.EnvironmentContext{Properties: map[string]string{"DO_NOT_UPDATE_STATS": "true"}}
}

// holds reports whether the metastore has a table as it was sent.
func (c *Client) holds(ctx context.Context, sent *hms.Table) bool {
	h, _ := c.table(ctx, sent.DbName, sent.TableName)
	return h != nil && form.Same(form.Table(h), form.Table(sent))
}

// PutTable creates a table, or changes and perhaps renames the one that its ID names.
func (c *Client) PutTable(ctx context.Context, t *metastore.Table) error {
	for key := range t.Properties {
		if form.Reserved(key) && t.Metadata == "" {
			return sqlerr.Unclassified.Errorf("A Hive metastore keeps the property %s for a table's definition. Choose another key.", key)
		}
	}
	database, name, stored := metastore.Origin(t.ID)
	defer c.places.forget(t.ID, metastore.NameID(t.Database, t.Name))
	if !stored {
		return c.create(ctx, t)
	} else if t.Metadata != "" {
		return c.locked(ctx, database, name, func() error { return c.alter(ctx, t, nil) })
	}
	return c.alter(ctx, t, nil)
}

func alreadyExists(t *metastore.Table) error {
	return sqlerr.TableOrViewAlreadyExists.Errorf("Another client has just created %s.%s.", t.Database, t.Name)
}

func (c *Client) create(ctx context.Context, t *metastore.Table) error {
	h := form.HiveTable(t)
	send := func() error {
		return c.change(ctx, func(ctx context.Context, hive api) error {
			return hive.CreateTableWithEnvironmentContext(ctx, h, environment())
		}, func() bool { return c.holds(ctx, h) })
	}
	err := send()
	if is[*hms.AlreadyExistsException](err) {
		return alreadyExists(t)
	} else if !is[refusal](err) {
		return err
	}
	if db, _ := c.Database(ctx, t.Database); db == nil || !form.ForSparkAlone(h, db.Location) {
		return err
	}
	if err := send(); err != nil {
		return err
	}
	if at, err := storage.Locate(h.Sd.Location); err == nil && strings.HasSuffix(at.Path, form.PlaceholderSuffix) {
		at.FS.Prune(ctx, at.Path)
	}
	return nil
}

// alter changes a table, and if metadata is not nil, only while that is the table's.
func (c *Client) alter(ctx context.Context, t *metastore.Table, metadata *string) error {
	database, name, _ := metastore.Origin(t.ID)
	current, err := c.table(ctx, database, name)
	switch {
	case err != nil:
		return err
	case metadata != nil && (current == nil || current.Parameters[form.KeyMetadata] != *metadata):
		return metastore.ErrStale
	case current == nil:
		return sqlerr.TableOrViewNotFound.Errorf("Another client has just dropped %s.%s.", database, name)
	}
	old, next := form.Table(current), form.Changed(current, t)
	if old.Unreadable != "" {
		return sqlerr.Unsupported("changing %s.%s: %s", database, name, old.Unreadable)
	} else if metadata != nil {
		next.Parameters[form.KeyMetadata], next.Parameters[form.KeyPreviousMetadata] = t.Metadata, *metadata
		if err := keepOwnProperties(ctx, old, next); err != nil {
			return err
		}
	}
	if old.ID == metastore.NameID(t.Database, t.Name) {
		return c.replace(ctx, current, next)
	}
	if err := c.rename(ctx, current, next); err != nil || old.Location == t.Location {
		return err
	}
	return c.followTable(ctx, form.Table(next), old.Location)
}

func (c *Client) replace(ctx context.Context, current, next *hms.Table) error {
	conditions := environment()
	if metadata := current.Parameters[form.KeyMetadata]; metadata != "" { // from 2.3.10 and 4.0, Hive itself compares
		conditions.Properties[form.ExpectedKey], conditions.Properties[form.ExpectedValue] = form.KeyMetadata, metadata
	}
	form.Touch(next.Parameters)
	err := c.change(ctx, func(ctx context.Context, hive api) error {
		return hive.AlterTableWithEnvironmentContext(ctx, current.DbName, current.TableName, next, conditions)
	}, func() bool { return c.holds(ctx, next) })
	if is[refusal](err) && strings.Contains(err.Error(), form.Modified) {
		return metastore.ErrStale
	}
	return err
}

// rename keeps Hive from moving the folder, as it would for a managed table that names no other.
func (c *Client) rename(ctx context.Context, current, next *hms.Table) error {
	unmanaged := form.Unmanaged(current)
	if unmanaged == nil || current.TableType == form.ManagedTable && form.Location(current.Sd.Location) != form.Location(next.Sd.Location) {
		return c.replace(ctx, current, next)
	}
	if err := c.replace(ctx, current, unmanaged); err != nil {
		return err
	}
	err := c.replace(ctx, unmanaged, next)
	if is[refusal](err) {
		return cmp.Or(c.replace(ctx, unmanaged, current), err)
	}
	return err
}

// DeleteTable removes a table and its partitions, and leaves the files.
func (c *Client) DeleteTable(ctx context.Context, t *metastore.Table) error {
	defer c.places.forget(t.ID)
	return c.change(ctx, func(ctx context.Context, hive api) error {
		return hive.DropTableWithEnvironmentContext(ctx, t.Database, t.Name, false, environment())
	}, func() bool {
		now, err := c.table(ctx, t.Database, t.Name)
		return now == nil && err == nil
	})
}
