package server

import (
	"cmp"
	"context"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
	"skep/storage"
)

func database(ctx context.Context, from metastore.CatalogReader, name string) (*metastore.Database, error) {
	if name = databaseName(name); storableName.MatchString(name) { // one with a dot is another catalog's
		if db, err := from.Database(ctx, name); db != nil || err != nil {
			return db, failed(err)
		}
	}
	return nil, notFound("There is no database named %s", name)
}

func (h *handler) GetDatabase(ctx context.Context, name string) (*hms.Database, error) {
	db, err := database(ctx, h.Store, name)
	if err != nil {
		return nil, err
	}
	return form.HiveDatabase(db), nil
}

func (h *handler) GetDatabaseReq(ctx context.Context, request *hms.GetDatabaseRequest) (*hms.Database, error) {
	return h.GetDatabase(ctx, request.GetName())
}

func (h *handler) GetDatabases(ctx context.Context, pattern string) ([]string, error) {
	all, err := h.Store.Databases(ctx)
	return matching(all, err, databaseName(pattern), func(db *metastore.Database) string { return db.Name })
}

func (h *handler) GetAllDatabases(ctx context.Context) ([]string, error) {
	return h.GetDatabases(ctx, "")
}

func (h *handler) CreateDatabase(ctx context.Context, given *hms.Database) error {
	db := form.Database(given)
	if err := checkName(db.Name); err != nil {
		return err
	}
	db.Location = cmp.Or(db.Location, h.Warehouse+"/"+db.Name+".db")
	return failed(h.Store.Update(ctx, func(tx *metastore.Tx) error {
		if old, err := tx.Database(ctx, db.Name); old != nil || err != nil {
			return cmp.Or(err, exists("Database %s", db.Name))
		}
		return cmp.Or(h.makeFolder(ctx, db.Location), tx.PutDatabase(ctx, db))
	}))
}

func (h *handler) AlterDatabase(ctx context.Context, name string, given *hms.Database) error {
	return failed(h.Store.Update(ctx, func(tx *metastore.Tx) error {
		old, err := database(ctx, tx, name)
		if err != nil {
			return err
		}
		db := form.Database(given)
		db.Name, db.Location, db.Owner = old.Name, cmp.Or(db.Location, old.Location), cmp.Or(db.Owner, old.Owner)
		return tx.PutDatabase(ctx, db)
	}))
}

// DropDatabase deletes its managed tables' files, and its folder only if that leaves it empty.
func (h *handler) DropDatabase(ctx context.Context, name string, deleteData, cascade bool) error {
	var db *metastore.Database
	err := h.drop(ctx, func(tx *metastore.Tx, folders *doomed) (err error) {
		if db, err = database(ctx, tx, name); err != nil {
			return err
		} else if db.Name == "default" {
			return &hms.MetaException{Message: "The default database cannot be dropped"}
		}
		functions, err := tx.Functions(ctx, db.Name)
		tables, tablesErr := tx.Tables(ctx, db.Name)
		if err = cmp.Or(err, tablesErr); err == nil && len(tables)+len(functions) > 0 && !cascade {
			return &hms.InvalidOperationException{Message: "Database " + db.Name + " is not empty."}
		}
		for i := 0; i < len(tables) && err == nil; i++ {
			err = h.dropTable(ctx, tx, &tables[i], deleteData, folders)
		}
		return cmp.Or(err, tx.DeleteDatabase(ctx, db.Name))
	})
	if err != nil || !deleteData {
		return err
	}
	if at, err := storage.Locate(db.Location); err == nil && db.Location != h.Warehouse && h.CheckFolder(at) == nil {
		at.FS.Prune(ctx, at.Path)
	}
	return nil
}
