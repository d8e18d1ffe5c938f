package session

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/storage"
)

// newTable starts the definition of a table or view in the catalog.
func (r *run) newTable(name ast.Name) (*metastore.Table, *metastore.Database, error) {
	database, table, err := r.qualify(r.env, name)
	if err := firstError(err, checkName(table)); err != nil {
		return nil, nil, err
	}
	db, err := r.storedDatabase(database)
	return &metastore.Table{
		ID: uuid.NewString(), Database: database, Name: table, Owner: r.session.user, CreatedMs: time.Now().UnixMilli(),
	}, db, err
}

func alreadyExists(t *metastore.Table) error {
	return sqlerr.TableOrViewAlreadyExists.Errorf("%s exists already. Choose another name, drop it, or add IF NOT EXISTS.", quoted(t))
}

// checkFree fails unless t's database exists and its name is not taken.
func (r *run) checkFree(from metastore.Reader, t *metastore.Table) error {
	if _, err := r.existingDatabase(from, t.Database); err != nil {
		return err
	}
	if old, err := from.Table(r.ctx, t.Database, t.Name); err != nil || old != nil {
		return firstError(err, alreadyExists(t))
	}
	return nil
}

func (r *run) createTable(s *ast.CreateTable) error {
	err := r.createNewTable(s)
	if s.IfNotExists && sqlerr.TableOrViewAlreadyExists.Has(err) {
		return nil
	}
	return err
}

func (r *run) createNewTable(s *ast.CreateTable) (err error) {
	if s, err = r.withCatalogsFormat(s); err != nil {
		return err
	}
	if format := r.createdLake(s); format != "" {
		s = new(*s)
		s.Using = format
		return r.createLake(s)
	} else if s.Replace {
		return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf(
			"A plain table cannot be replaced. Use INSERT OVERWRITE, or drop it and create it again, or use a Delta or Iceberg table.")
	}
	t, db, err := r.newTable(s.Name)
	if err != nil {
		return err
	}
	if err := r.wait(func() error { return r.checkFree(r.store().Reader, t) }); err != nil {
		return err
	}
	if err := r.defineStorage(t, db, s); err != nil {
		return err
	}
	source, err := r.defineColumns(t, s)
	if err != nil {
		return err
	}
	if t.Kind == metastore.Managed || source != nil {
		if err := r.wait(func() error { return r.checkEmpty(t) }); err != nil {
			return err
		}
	}
	if source != nil {
		if err := r.checkHivePartitions(t, nil); err != nil {
			return err
		}
		return r.write(&writing{table: t, source: source, create: true})
	}
	return r.update(func(tx *metastore.Tx) error {
		if err := r.checkFree(tx.Reader, t); err != nil {
			return err
		}
		return r.putNew(tx, t)
	})
}

// putNew stores a table only once it has a folder, since a Hive metastore's changes are not rolled back.
func (r *run) putNew(tx *metastore.Tx, t *metastore.Table) error {
	if err := r.makeFolder(t); err != nil {
		return err
	}
	return tx.PutTable(r.ctx, t)
}

func (r *run) makeFolder(t *metastore.Table) error {
	at, err := storage.Locate(t.Location)
	if err != nil || t.Kind != metastore.Managed {
		return err
	}
	return at.FS.MakeDir(r.ctx, at.Path)
}

// takePath removes the option path, in any letter case, and returns it.
func takePath(options map[string]string) (path *string) {
	for key, value := range options {
		if strings.EqualFold(key, "path") {
			path = &value
			delete(options, key)
		}
	}
	return path
}

// checkProperties refuses the keys that a table's own clauses set.
func checkProperties(properties ast.Properties) error {
	for _, p := range properties {
		if slices.Contains([]string{"owner", "provider", "location", "external"}, p.Key) {
			return sqlerr.UnsupportedFeature.Sub("SET_TABLE_PROPERTY").Errorf("%s is a reserved property. Use the clause that sets it.", p.Key)
		}
	}
	return nil
}

func (r *run) defineStorage(t *metastore.Table, db *metastore.Database, s *ast.CreateTable) (err error) {
	t.Comment, t.Options, t.Properties = orEmpty(s.Comment), withProperties(nil, s.Options), withProperties(nil, s.Properties)
	if err := firstError(checkProperties(s.Properties), r.setProvider(t, s.Using, s.Hive)); err != nil {
		return err
	}
	if comment, given := t.Properties["comment"]; given {
		t.Comment = cmp.Or(t.Comment, comment)
		delete(t.Properties, "comment")
	}
	t.Collation = s.Collation
	location := takePath(t.Options)
	switch {
	case location != nil && s.Location != nil:
		return errors.New("LOCATION and the option path say the same thing. Give one of them.")
	case s.Location != nil:
		location = s.Location
	case location == nil && s.External:
		return errors.New("CREATE EXTERNAL TABLE needs a LOCATION.")
	}
	t.Kind = metastore.External
	if location == nil {
		t.Kind, location = metastore.Managed, &t.Name
	}
	if t.Location, err = locationWithin(db.Location, *location); err != nil {
		return err
	}
	if at, _ := storage.Locate(t.Location); at.IsGlob() && at.Absent(r.ctx) && t.Kind == metastore.External {
		return sqlerr.Unsupported("a glob as a table's location; read it with CREATE TEMPORARY VIEW ... USING, or with a view")
	}
	return nil
}

func (r *run) dropTable(s *ast.DropTable) error {
	if views := r.temporaryViews(s.Name); views != nil && views.remove(temporaryKey(r.env, s.Name.Last())) {
		r.engine().cache.remove(cacheKey{views, temporaryKey(r.env, s.Name.Last())})
		return nil
	}
	t, err := r.lookUpTable(r.env, s.Name, false)
	switch {
	case err != nil || t == nil && s.IfExists:
		return err
	case t == nil:
		return tableNotFound(s.Name)
	case s.View && !isView(t):
		return sqlerr.WrongCommandForObjectType.Errorf("%s is a table. Use DROP TABLE.", quoted(t))
	case !s.View && isView(t):
		return sqlerr.WrongCommandForObjectType.Errorf("%s is a view. Use DROP VIEW.", quoted(t))
	}
	var purge func() error
	if t.Kind == metastore.Managed {
		purge = func() error { return r.deleteFiles(t.Location, nil) }
	} else if s.Purge && isFurther(t.Database) {
		if purge, err = r.purging(t); err != nil {
			return err
		}
	}
	err = r.update(func(tx *metastore.Tx) error {
		if _, err := r.reread(tx.Reader, t); err != nil {
			return err
		}
		return tx.DeleteTable(r.ctx, t)
	})
	if r.uncache(t); err == nil && purge != nil {
		return purge()
	}
	if s.IfExists && sqlerr.TableOrViewNotFound.Has(err) {
		return nil
	}
	return err
}
