package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/storage"
)

// visibleDatabases lists the databases within a catalog's root, or within a database, that the user may see.
func (r *run) visibleDatabases(parent string) ([]metastore.Database, error) {
	who, err := r.rightsOf(r.session.user)
	if err != nil {
		return nil, err
	}
	all, err := await(r, func() ([]metastore.Database, error) { return r.store().DatabasesIn(r.ctx, parent) })
	return slices.DeleteFunc(all, func(db metastore.Database) bool {
		if isFurther(parent) && !who.onDatabase(toSee, &db) { // the list does not say who owns it
			whole, _ := r.storedDatabase(db.Name)
			db = *cmp.Or(whole, &db)
		}
		return !who.onDatabase(toSee, &db)
	}), err
}

// visibleTables drops those of one database's tables and views that the user may not see. It passes an error on.
func (r *run) visibleTables(tables []metastore.Table, err error) ([]metastore.Table, error) {
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	who, err := r.rightsOf(r.session.user)
	if err != nil {
		return nil, err
	} else if who.all {
		return tables, nil
	}
	db, err := r.databaseOf(&tables[0])
	return slices.DeleteFunc(tables, func(t metastore.Table) bool {
		if isFurther(t.Database) && !who.onTable(toSee, &t, db) {
			t = *r.whole(&t)
		}
		return !who.onTable(toSee, &t, db)
	}), err
}

// checkedCatalog lets the analyser have only what the user may read, or within a permanent view what its owner may.
type checkedCatalog struct{ catalog }

func (c checkedCatalog) userOf(env *plan.Env) string {
	if owner, within := c.access.definers[env]; within {
		return owner
	}
	return c.session.user
}

func (c checkedCatalog) bindAs(owner string, env *plan.Env) {
	if c.access.definers == nil {
		c.access.definers = map[*plan.Env]string{}
	}
	c.access.definers[env] = owner
}

func (c checkedCatalog) Relation(env *plan.Env, name ast.Name, options ast.Properties, temporary bool) (*analyzer.Relation, error) {
	who, err := c.rightsOf(c.userOf(env))
	if err != nil {
		return nil, err
	}
	var t *metastore.Table
	if c.engine().authorizes() {
		if t, _, err = c.lookUpRelation(env, name, temporary); t != nil {
			c.touchTable(fullName(t))
			err = c.checkRead(who, t)
		}
	}
	isPath := t == nil && len(name.Parts) == 2 && isFormat(name.Parts[0])
	if err == nil && isPath && !who.all {
		err = c.checkPath(who, name.Last(), toSelect)
	}
	if err != nil {
		return nil, sqlerr.At(err, name.Pos)
	}
	defer func(outer string) { c.access.reader = outer }(c.access.reader)
	c.access.reader = who.user
	found, err := c.catalog.Relation(env, name, options, temporary)
	switch {
	case err != nil:
		return nil, err
	case isPath && slices.Equal(found.Name, name.Parts) && !found.Temporary:
		return found, c.checkPath(who, name.Last(), toSelect)
	case t != nil && (!slices.Equal(found.Name, fullName(t)) || found.View != nil && (t.View == nil || found.View.Text != t.View.Text)):
		return nil, sqlerr.TableOrViewNotFound.Errorf("%s was replaced as the statement began. Run it again.", name)
	case t != nil && found.View != nil && !isTemporary(t):
		c.bindAs(t.Owner, found.View.Env)
	case t == nil && !who.all && !filtersItself(found):
		return nil, onlyAdministrators("read " + name.String())
	}
	c.touchTable(found.Name)
	return found, nil
}

// filtersItself reports whether a table is one of the server's own, which show each user only that user's part.
func filtersItself(found *analyzer.Relation) bool {
	return len(found.Name) == 3 && (found.Name[0] == "system" || found.Name[1] == informationSchema)
}

func (r *run) touchTable(name []string) {
	if len(name) == 3 && name[0] == catalogName {
		name = name[1:]
	}
	r.touch(strings.Join(name, "."))
}

func (r *run) checkRead(who *rights, t *metastore.Table) error {
	err := r.checkTable(who, toSelect, t)
	if err == nil && isTemporary(t) && t.Location != "" {
		return r.checkPath(who, t.Location, toSelect)
	}
	return err
}

// Function runs with the session's rights, but for one that a view's owner has defined, within that view.
func (c checkedCatalog) Function(env *plan.Env, name ast.Name, temporary bool) (*analyzer.Function, error) {
	if !c.engine().authorizes() {
		return c.catalog.Function(env, name, temporary)
	}
	f, err := c.lookUpFunction(env, name, temporary)
	if f == nil {
		return nil, err
	}
	who, err := c.rightsOf(c.userOf(env))
	if err == nil && f.Database != "" && f.Owner != who.user {
		err = guard{c.run, who}.storedDatabase(toSee, f.Database)
	}
	if err != nil {
		return nil, err
	}
	loaded, err := c.loadFunction(f)
	if err == nil && f.Database != "" && f.Owner == who.user {
		c.bindAs(who.user, loaded.Env)
	}
	return loaded, err
}

// checkListed fails if one of the files that were found for t must not be read. Globs and links may lead anywhere.
func (r *run) checkListed(t *metastore.Table, files []storage.File) error {
	mayRead, err := r.readable(t)
	if err != nil {
		return err
	}
	folders := map[string]storage.Location{}
	for _, f := range files {
		if r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		at, err := storage.Locate(f.FS.URI(f.Path))
		if err != nil {
			return err
		}
		real, err := resolveFile(at, folders)
		if err != nil {
			return err
		}
		if r.engine().private.covers(real, false) {
			return sqlerr.InsufficientPermissions.Errorf("%s takes in some of the server's own files, which SQL cannot reach. Use another folder.", t.Location)
		}
		if err := mayRead(at, real); err != nil {
			return err
		}
	}
	return nil
}

// readable returns the check of t's files. Each file of a path needs the reader's grant. A table's own files need none,
// and one that lies elsewhere needs the owner's.
func (r *run) readable(t *metastore.Table) (func(at, real storage.Location) error, error) {
	if !r.engine().authorizes() {
		return func(_, _ storage.Location) error { return nil }, nil
	}
	root, err := storage.Locate(t.Location)
	if err != nil {
		return nil, err
	}
	realRoot, err := resolve(root)
	return func(at, real storage.Location) error {
		user := t.Owner
		if isTemporary(t) {
			user = cmp.Or(r.access.reader, r.session.user)
		} else if realRoot.Holds(real) || t.Partitions > 0 && !root.Holds(at) && at == real {
			return nil // a partition's own location was checked when it was given
		}
		who, err := r.rightsOf(user)
		if err == nil && !who.onPath(toSelect, real) {
			return r.denied(who, toSelect, "all files that "+t.Location+" leads to")
		}
		return err
	}, err
}
