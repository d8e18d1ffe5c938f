package metastore

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// catalogs are those that a store has besides, or in place of, its own.
type catalogs struct {
	over    Catalog
	further map[string]TableCatalog
}

// Over returns the store with c in place of its own catalog. The journal, grants and roles stay where they are.
// The tables of c have a NameID, and its changes are no part of a transaction.
func (s *Store) Over(c Catalog) *Store { return s.with(catalogs{c, s.catalogs.further}) }

// With returns the store with further catalogs, of which the same holds as of the one of Over.
func (s *Store) With(further map[string]TableCatalog) *Store {
	return s.with(catalogs{s.catalogs.over, further})
}

func (s *Store) with(c catalogs) *Store {
	next := *s
	next.catalogs, next.CatalogReader = c, c.through(s.conn)
	return &next
}

// Catalogs returns the names of the further catalogs, sorted.
func (s *Store) Catalogs() []string { return slices.Sorted(maps.Keys(s.catalogs.further)) }

// Further returns a further catalog, or nil.
func (s *Store) Further(name string) TableCatalog { return s.catalogs.further[name] }

func (c catalogs) through(db conn) Catalog {
	if c.over != nil {
		return router{c.over, c, db}
	} else if len(c.further) > 0 {
		return router{own{db}, c, db}
	}
	return own{db}
}

// router hands each call to the catalog that its database is in, and keeps the grants that go by name in step.
type router struct {
	Catalog
	catalogs
	grants conn
}

func (c router) isForeign(database string) bool {
	catalog, _ := Unqualify(database)
	return catalog != "" || c.over != nil
}

// holder returns the catalog of a database, and the name that it has there.
func (c router) holder(database string) (TableCatalog, string, error) {
	name, local := Unqualify(database)
	if name == "" {
		return c.Catalog, local, nil
	} else if further := c.further[name]; further != nil {
		return further, local, nil
	}
	return nil, "", fmt.Errorf("this server has no catalog %s; define it with spark.sql.catalog.%[1]s", name)
}

func (c router) Database(ctx context.Context, name string) (*Database, error) {
	holder, local, err := c.holder(name)
	if err != nil {
		return nil, err
	}
	db, err := holder.Database(ctx, local)
	if catalog, _ := Unqualify(name); db != nil {
		db.Name = Qualify(catalog, db.Name)
	}
	return db, err
}

// Nested is a further catalog whose databases may hold databases. Their names have dots.
type Nested interface {
	// DatabasesIn returns those directly within one.
	DatabasesIn(ctx context.Context, parent string) ([]Database, error)
}

// DatabasesIn returns the databases directly within one, or within a catalog if parent has no more than its name.
// Those of a further catalog may have only their names.
func (s *Store) DatabasesIn(ctx context.Context, parent string) (all []Database, err error) {
	holder, local, err := router{Catalog: s.catalogs.through(s.conn), catalogs: s.catalogs}.holder(parent)
	if nested, nests := holder.(Nested); nests && local != "" {
		all, err = nested.DatabasesIn(ctx, local)
	} else if err == nil && local == "" {
		all, err = holder.Databases(ctx)
	}
	catalog, _ := Unqualify(parent)
	for i := range all {
		all[i].Name = Qualify(catalog, all[i].Name)
	}
	return all, err
}

// adopt gives a table of a further catalog the names that it has in the store.
func adopt(t *Table, database string) {
	if catalog, _ := Unqualify(database); catalog != "" && t != nil {
		t.Database = Qualify(catalog, t.Database)
		t.ID = NameID(t.Database, t.Name)
	}
}

func (c router) Table(ctx context.Context, database, name string) (*Table, error) {
	holder, local, err := c.holder(database)
	if err != nil {
		return nil, err
	}
	t, err := holder.Table(ctx, local, name)
	adopt(t, database)
	return t, err
}

func (c router) Tables(ctx context.Context, database string) ([]Table, error) {
	holder, local, err := c.holder(database)
	if err != nil {
		return nil, err
	}
	all, err := holder.Tables(ctx, local)
	for i := range all {
		adopt(&all[i], database)
	}
	return all, err
}

func (c router) Function(ctx context.Context, database, name string) (*Function, error) {
	if catalog, _ := Unqualify(database); catalog != "" {
		return nil, nil
	}
	return c.Catalog.Function(ctx, database, name)
}

func (c router) Functions(ctx context.Context, database string) ([]Function, error) {
	if catalog, _ := Unqualify(database); catalog != "" {
		return nil, nil
	}
	return c.Catalog.Functions(ctx, database)
}

func (c router) PutDatabase(ctx context.Context, d *Database) error {
	holder, local, err := c.holder(d.Name)
	if err != nil {
		return err
	}
	there := *d
	there.Name = local
	return holder.PutDatabase(ctx, &there)
}

func (c router) DeleteDatabase(ctx context.Context, name string) error {
	holder, local, err := c.holder(name)
	if err == nil {
		err = holder.DeleteDatabase(ctx, local)
	}
	if err != nil || !c.isForeign(name) {
		return err
	}
	return c.grants.endGrantsIn(ctx, name)
}

// change calls a table's catalog with the table under the names that it has there.
func (c router) change(t *Table, call func(TableCatalog, *Table) error) error {
	holder, local, err := c.holder(t.Database)
	if err != nil {
		return err
	} else if local == t.Database {
		return call(holder, t)
	}
	there := *t
	there.Database = local
	if database, name, stored := Origin(t.ID); stored {
		_, database = Unqualify(database)
		there.ID = NameID(database, name)
	}
	return call(holder, &there)
}

// PutTable gives a new table no grants that an earlier one of its name has left.
func (c router) PutTable(ctx context.Context, t *Table) error {
	from, to := t.ID, NameID(t.Database, t.Name)
	err := c.change(t, func(holder TableCatalog, t *Table) error { return holder.PutTable(ctx, t) })
	if err != nil || !c.isForeign(t.Database) || from == to {
		return err
	}
	return c.grants.moveGrants(ctx, from, to)
}

func (c router) SwapMetadata(ctx context.Context, t *Table, from string) error {
	return c.change(t, func(holder TableCatalog, t *Table) error { return holder.SwapMetadata(ctx, t, from) })
}

func (c router) DeleteTable(ctx context.Context, t *Table) error {
	err := c.change(t, func(holder TableCatalog, t *Table) error { return holder.DeleteTable(ctx, t) })
	if err != nil || !c.isForeign(t.Database) {
		return err
	}
	return c.grants.moveGrants(ctx, NameID(t.Database, t.Name), "")
}
