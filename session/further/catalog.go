package further

import (
	"cmp"
	"context"
	"io"
	"maps"
	"strings"

	"skep/metastore"
	"skep/metastore/rest"
	"skep/storage"
	"skep/storage/iceberg"
)

// OwnerKey is the property in which a table keeps its owner, as Spark has it.
const OwnerKey = "owner"

// Catalog gives whole tables, where the catalog within it may know only their metadata files.
type Catalog struct {
	metastore.TableCatalog
	name                string
	warehouse           storage.Location // may be zero
	defaults, overrides map[string]string
	rest                *rest.Catalog // or nil
}

// Close ends the connections.
func (c *Catalog) Close() error {
	if closer, ok := c.TableCatalog.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// WarehouseWithin reports whether a folder holds the catalog's warehouse.
func (c *Catalog) WarehouseWithin(at storage.Location) bool {
	return c.warehouse.FS != nil && at.Holds(c.warehouse)
}

func (c *Catalog) DatabasesIn(ctx context.Context, parent string) ([]metastore.Database, error) {
	if nested, ok := c.TableCatalog.(metastore.Nested); ok {
		return nested.DatabasesIn(ctx, parent)
	}
	return nil, nil
}

func (c *Catalog) folderOf(database string) string {
	if c.warehouse.FS == nil {
		return ""
	}
	return c.warehouse.Join(strings.Split(database, ".")...).String()
}

func (c *Catalog) Database(ctx context.Context, name string) (*metastore.Database, error) {
	db, err := c.TableCatalog.Database(ctx, name)
	if db != nil {
		db.Location = cmp.Or(db.Location, c.folderOf(name))
	}
	return db, err
}

// Table gives one whose metadata file is damaged too, so that it can be dropped. Any other use of it fails.
func (c *Catalog) Table(ctx context.Context, database, name string) (*metastore.Table, error) {
	t, metadata, err := c.load(ctx, database, name)
	if t == nil {
		return nil, err
	}
	location := t.Metadata
	if metadata != nil {
		location = metadata.Location()
		t.Owner = cmp.Or(t.Owner, metadata.Property(OwnerKey))
		def, _ := metadata.Definition()
		t.Columns, t.Comment = metastore.Columns(def.Columns), def.Comment
	}
	if at, err := storage.Locate(location); err == nil {
		location = at.String()
	}
	t.Location = location
	return t, ctx.Err()
}

func (c *Catalog) load(ctx context.Context, database, name string) (t *metastore.Table, metadata *iceberg.Metadata, err error) {
	if c.rest == nil {
		if t, err = c.TableCatalog.Table(ctx, database, name); t != nil {
			metadata, err = iceberg.ReadMetadata(ctx, t.Metadata)
		}
		return t, metadata, err
	}
	loaded, err := c.rest.Load(ctx, database, name)
	if loaded == nil {
		return nil, nil, err
	}
	metadata, err = iceberg.ParseMetadata(loaded.URI, loaded.Text)
	return new(metastore.IcebergTable(database, name, loaded.URI)), metadata, err
}

// Properties returns those of a new table, of which a statement has given some.
func (c *Catalog) Properties(given map[string]string, owner string) map[string]string {
	all := maps.Clone(c.defaults)
	maps.Copy(all, given)
	maps.Copy(all, c.overrides)
	all[OwnerKey] = owner
	return all
}

// Place gives a new table of db its folder, which is location unless that is empty.
func (c *Catalog) Place(ctx context.Context, t *metastore.Table, db *metastore.Database, location string) error {
	chosen := location != ""
	if !chosen && c.rest == nil {
		location = strings.TrimRight(db.Location, "/") + "/" + t.Name
	}
	at, err := c.reserve(ctx, t, location)
	if err != nil || chosen {
		return err
	}
	// A table that was renamed or dropped leaves its files there.
	if files, err := storage.List(ctx, at); err != nil || len(files) == 0 {
		return err
	}
	_, err = c.reserve(ctx, t, at.String()+"-"+t.ID)
	return err
}

func (c *Catalog) reserve(ctx context.Context, t *metastore.Table, location string) (storage.Location, error) {
	if c.rest != nil {
		_, database := metastore.Unqualify(t.Database)
		staged, err := c.rest.Stage(ctx, database, t.Name, location)
		if err != nil {
			return storage.Location{}, err
		}
		location, t.ID = staged.Location, cmp.Or(staged.UUID, t.ID)
	}
	at, err := storage.Locate(location)
	if err == nil {
		t.Location = at.String()
	}
	return at, err
}
