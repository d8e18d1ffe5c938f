package session

import (
	"cmp"
	"maps"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/storage"
)

// withProperties returns a copy of old with more entries.
func withProperties(old map[string]string, more ast.Properties) map[string]string {
	all := map[string]string{}
	maps.Copy(all, old)
	for _, p := range more {
		all[p.Key] = p.Value
	}
	return all
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func checkDatabaseProperties(properties ast.Properties) error {
	for _, p := range properties {
		if p.Key == "location" || p.Key == "owner" {
			return sqlerr.UnsupportedFeature.Sub("SET_NAMESPACE_PROPERTY").Errorf("%s is a reserved property. Use the clause that sets it.", p.Key)
		}
	}
	return nil
}

func (r *run) createDatabase(s *ast.CreateDatabase) error {
	name, err := r.databaseName(r.env, s.Name.Parts)
	if err == nil && name == rootOf(name) {
		return sqlerr.InvalidSchemaOrRelationName.Errorf("%s is a catalog. Name a database within it.", s.Name)
	}
	if err := cmp.Or(err, checkName(s.Name.Last()), checkName(namespaceParts(name)...), checkDatabaseProperties(s.Properties)); err != nil {
		return err
	}
	if name == r.globalTemp() {
		return sqlerr.Unclassified.Errorf("%s is the database of global temporary views. Choose another name.", name)
	}
	db := &metastore.Database{Name: name, Comment: orEmpty(s.Comment), Owner: r.session.user, Properties: withProperties(nil, s.Properties)}
	location := name + ".db"
	if s.Location != nil {
		location = *s.Location
	}
	if s.Location != nil || !isFurther(name) { // a further catalog has a warehouse of its own
		if db.Location, err = locationWithin(r.engine().warehouse.String(), location); err != nil {
			return err
		}
	}
	return r.update(func(tx *metastore.Tx) error {
		if old, err := tx.Database(r.ctx, name); err != nil || old != nil && s.IfNotExists {
			return err
		} else if old != nil {
			return sqlerr.SchemaAlreadyExists.Errorf("The database %s exists already. Choose another name, or add IF NOT EXISTS.", quotedDatabase(name))
		}
		return tx.PutDatabase(r.ctx, db)
	})
}

func (r *run) alterDatabase(s *ast.AlterDatabase) error {
	name, err := r.databaseName(r.env, s.Name.Parts)
	if err := firstError(err, checkDatabaseProperties(s.Set)); err != nil {
		return err
	}
	return r.update(func(tx *metastore.Tx) error {
		db, err := r.existingDatabase(tx.Reader, name)
		if err != nil {
			return err
		}
		db.Properties = withProperties(db.Properties, s.Set)
		for _, key := range s.Unset {
			delete(db.Properties, key)
		}
		if s.Comment != nil {
			db.Comment = *s.Comment
		}
		if s.Location != nil {
			if db.Location, err = locationWithin(r.engine().warehouse.String(), *s.Location); err != nil {
				return err
			}
		}
		return tx.PutDatabase(r.ctx, db)
	})
}

// dropDatabase deletes its managed tables' files, and its folder only if that leaves it empty.
func (r *run) dropDatabase(s *ast.DropDatabase) error {
	name, err := r.databaseName(r.env, s.Name.Parts)
	if err != nil {
		return err
	}
	if name == defaultDatabase {
		return sqlerr.UnsupportedFeature.Sub("DROP_DATABASE").Errorf("The default database cannot be dropped.")
	}
	if err := r.checkUnnested(name); err != nil {
		return err
	}
	var db *metastore.Database
	var tables []metastore.Table
	err = r.update(func(tx *metastore.Tx) (err error) {
		if db, err = r.existingDatabase(tx.Reader, name); err != nil {
			return err
		}
		if tables, err = tx.Tables(r.ctx, name); err != nil {
			return err
		}
		if functions, err := tx.Functions(r.ctx, name); err != nil || len(tables)+len(functions) > 0 && !s.Cascade {
			return firstError(err, sqlerr.SchemaNotEmpty.Errorf("The database %s is not empty. Add CASCADE to drop all in it.", quotedDatabase(name)))
		}
		return tx.DeleteDatabase(r.ctx, name)
	})
	if s.IfExists && sqlerr.SchemaNotFound.Has(err) {
		return nil
	}
	for _, t := range tables {
		if err == nil {
			r.uncache(&t)
		}
		if err == nil && t.Kind == metastore.Managed {
			err = r.deleteFiles(t.Location, nil)
		}
	}
	if err != nil || isFurther(name) {
		return err
	}
	at, err := storage.Locate(db.Location)
	if err == nil && !at.Holds(r.engine().warehouse) {
		at.FS.Prune(r.ctx, at.Path)
	}
	return err
}
