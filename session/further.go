package session

import (
	"cmp"
	"errors"
	"fmt"

	"skep/conf"
	"skep/metastore"
	"skep/session/further"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/storage"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

// What statements do otherwise in a further catalog than in spark_catalog.

func (e *Engine) openCatalogs() error {
	all := map[string]metastore.TableCatalog{}
	for name, defined := range e.config.Settings.Catalogs() {
		c, err := further.Open(name, defined, e.config.Settings)
		if err != nil {
			return fmt.Errorf("%s%s: %w", conf.CatalogPrefix, name, err)
		}
		all[name], e.further = c, append(e.further, c)
	}
	e.config.Store = e.config.Store.With(all)
	return nil
}

func (e *Engine) closeCatalogs() (err error) {
	for _, c := range e.further {
		err = errors.Join(err, c.Close())
	}
	return err
}

// furtherOf returns nil for a table of spark_catalog.
func (r *run) furtherOf(t *metastore.Table) *further.Catalog {
	c, _ := r.store().Further(catalogOf(t.Database)).(*further.Catalog)
	return c
}

// withCatalogsFormat makes a table of a further catalog an Iceberg table, which is all that one holds.
func (r *run) withCatalogsFormat(s *ast.CreateTable) (*ast.CreateTable, error) {
	database, _, err := r.qualify(r.env, s.Name)
	if at, _ := r.atPath(s.Name); err != nil || at != nil || !isFurther(database) {
		return s, nil // the statement says what is wrong with its name
	}
	// To Iceberg's catalog, USING parquet names the format of the table's files.
	if format := formatName(s.Using); isHive(s.Hive) || format != "" && format != icebergFormat && format != "parquet" {
		return nil, onlyInSparkCatalog(database, "a table in the format "+cmp.Or(s.Using, "of Hive"))
	}
	s = new(*s)
	s.Using = icebergFormat
	return s, nil
}

// placeFurther has the catalog choose a new table's folder, unless the statement has. No such table is managed.
func (r *run) placeFurther(t *metastore.Table, db *metastore.Database) error {
	location := t.Location
	if t.Kind == metastore.Managed {
		t.Kind, location = metastore.External, ""
	}
	if err := r.wait(func() error { return r.furtherOf(t).Place(r.ctx, t, db, location) }); err != nil || !r.engine().authorizes() {
		return err
	}
	// Another engine may have dropped an earlier table of the name.
	return r.update(func(tx *metastore.Tx) error {
		if err := r.checkFree(tx.Reader, t); err != nil {
			return err
		}
		return tx.EndGrantsByName(r.ctx, t)
	})
}

// setFurtherOwner commits the owner to the table's metadata.
func (r *run) setFurtherOwner(t *metastore.Table, owner string) error {
	l, err := r.lake(t)
	if err != nil {
		return err
	}
	w, err := r.beginLake(t, l, lake.Keep, "SET TBLPROPERTIES")
	if err == nil {
		err = w.tx.SetProperty(further.OwnerKey, &owner)
	}
	if err != nil {
		return err
	}
	return r.writeLake(w)
}

// purging returns what deletes t's files once it is dropped. Its folder may hold others, of tables that no list shows.
func (r *run) purging(t *metastore.Table) (purge func() error, err error) {
	l, err := r.lake(t)
	if err == nil {
		err = firstError(r.checkWritable(l.root), r.checkOwnsFolder(t, l))
	}
	if err != nil {
		return nil, err
	}
	files, err := await(r, func() ([]storage.File, error) { return l.Snapshot.(*iceberg.Snapshot).AllFiles(r.ctx) })
	if err == nil {
		files, err = r.withinFolder(l, files)
	}
	return func() error { return r.deleteGarbage(l, files) }, err
}

// checkUnnested fails if a database holds databases, which even CASCADE does not drop.
func (r *run) checkUnnested(name string) error {
	if !isFurther(name) || !mayExist(name) {
		return nil
	}
	// The statement itself says if there is no such database.
	if nested, _ := await(r, func() ([]metastore.Database, error) { return r.store().DatabasesIn(r.ctx, name) }); len(nested) > 0 {
		return sqlerr.SchemaNotEmpty.Errorf("The database %s holds the database %s. Drop that first.", quotedDatabase(name), quotedDatabase(nested[0].Name))
	}
	return nil
}

// placing checks a statement that chooses a folder in a further catalog. There the files say where a table is and who
// owns it, so whoever can write them could read anything.
func (g guard) placing(database []string) error {
	if name, _ := g.databaseName(g.env, database); isFurther(name) {
		return g.administrator("choose a location in the catalog " + catalogOf(name))
	}
	return nil
}
