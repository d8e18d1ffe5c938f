package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// privilege is what a statement needs of an object. Only the first four can be granted.
type privilege string

const (
	toSelect  privilege = "SELECT"
	toModify  privilege = "MODIFY"
	toCreate  privilege = "CREATE"
	toExecute privilege = "EXECUTE" // JVM code, on the catalog
	toSee     privilege = "a privilege"
	toOwn     privilege = "ownership"
)

// rights is what one user may do, as the metastore had it when the statement began.
type rights struct {
	user   string
	all    bool // an administrator, or anyone while authorisation is off
	grants []metastore.Grant
}

// access is a statement's state of authorisation.
type access struct {
	rights   map[string]*rights
	definers map[*plan.Env]string // the owner with whose rights a view's or function's text is bound
	reader   string               // for whom a relation is being opened, if that is not the session's user
}

func (e *Engine) authorizes() bool { return e.config.Settings.Bool(conf.Authorization) }

func (e *Engine) checkAuthorization() error {
	switch settings := e.config.Settings; {
	case !e.authorizes():
		return nil
	case len(settings.List(conf.Administrators)) == 0:
		return fmt.Errorf("%s needs %s, or nobody could grant anything", conf.Authorization, conf.Administrators)
	case settings.Bool(conf.SingleSession):
		return fmt.Errorf("%s cannot keep apart users who share one session; unset %s", conf.Authorization, conf.SingleSession)
	}
	return nil
}

func (e *Engine) isAdministrator(user string, groups []string) bool {
	return slices.ContainsFunc(e.config.Settings.List(conf.Administrators), func(name string) bool {
		if group, ok := strings.CutPrefix(name, "group:"); ok {
			return slices.Contains(groups, group)
		}
		return name == user
	})
}

// noteGroups keeps the groups of a user's own login. A proxy may know fewer.
func (e *Engine) noteGroups(ctx context.Context, c Client) error {
	if !e.authorizes() || c.Login != c.User {
		return nil
	}
	known, err := e.config.Store.Groups(ctx, c.User)
	if err != nil || slices.Equal(known, slices.Sorted(slices.Values(c.Groups))) {
		return err
	}
	return e.config.Store.Update(ctx, func(tx *metastore.Tx) error { return tx.PutGroups(ctx, c.User, c.Groups) })
}

func principalOf(kind ast.PrincipalKind, name string) metastore.Principal {
	return metastore.NewPrincipal(string(kind), name)
}

func principalsOf(user string, groups []string) []metastore.Principal {
	all := []metastore.Principal{principalOf(ast.Public, ""), principalOf(ast.User, user)}
	for _, group := range groups {
		all = append(all, principalOf(ast.Group, group))
	}
	return all
}

var unrestricted = &rights{all: true}

// rightsOf reads the metastore at most once in a statement.
func (r *run) rightsOf(user string) (_ *rights, err error) {
	if !r.engine().authorizes() {
		return unrestricted, nil
	} else if known := r.access.rights[user]; known != nil {
		return known, nil
	}
	who, groups := &rights{user: user}, r.session.client.Groups
	if err := r.wait(func() (err error) {
		if user != r.session.user {
			groups, err = r.store().Groups(r.ctx, user)
		}
		if who.all = r.engine().isAdministrator(user, groups); err == nil && !who.all {
			who.grants, err = r.store().GrantsTo(r.ctx, principalsOf(user, groups))
		}
		return err
	}); err != nil {
		return nil, err
	}
	if r.access.rights == nil {
		r.access.rights = map[string]*rights{}
	}
	r.access.rights[user] = who
	return who, nil
}

// is never takes two things without an owner for one user's.
func (who *rights) is(owner string) bool { return owner != "" && owner == who.user }

func (who *rights) granted(p privilege, kind ast.SecurableKind, object string) bool {
	return slices.ContainsFunc(who.grants, func(g metastore.Grant) bool {
		return g.Object == object && g.Kind == string(kind) && (p == toSee || string(p) == g.Privilege)
	})
}

// onCatalog takes any database of the catalog.
func (who *rights) onCatalog(p privilege, database string) bool {
	catalog, _ := metastore.Unqualify(database)
	return who.all || who.granted(p, ast.OnCatalog, catalog)
}

func (who *rights) onDatabase(p privilege, db *metastore.Database) bool {
	switch {
	case who.all || who.is(db.Owner) || who.granted(p, ast.OnDatabase, db.Name):
		return true
	case p == toSee:
		return db.Name == defaultDatabase || who.onCatalog(toSelect, db.Name) || who.onCatalog(toModify, db.Name) ||
			slices.ContainsFunc(who.grants, func(g metastore.Grant) bool {
				return g.Database == db.Name || isFurther(db.Name) && strings.HasPrefix(g.Database, db.Name+".")
			})
	}
	// On the catalog, CREATE is for databases, and reaches into none.
	return p != toCreate && who.onCatalog(p, db.Name)
}

// onTable takes the table's database, which is nil for a temporary view.
func (who *rights) onTable(p privilege, t *metastore.Table, db *metastore.Database) bool {
	switch {
	case who.all || who.is(t.Owner):
		return true
	case db == nil:
		return false
	case p == toSee:
		return who.onTable(toSelect, t, db) || who.onTable(toModify, t, db)
	}
	return who.granted(p, ast.OnTable, t.ID) || who.onDatabase(p, db)
}

// onPath takes a location whose links are resolved.
func (who *rights) onPath(p privilege, at storage.Location) bool {
	uri := at.String() + "/"
	return who.all || slices.ContainsFunc(who.grants, func(g metastore.Grant) bool {
		return g.Kind == string(ast.OnPath) && g.Privilege == string(p) && strings.HasPrefix(uri, strings.TrimSuffix(g.Object, "/")+"/")
	})
}

func (r *run) denied(who *rights, p privilege, object string) error {
	user := types.Quote(who.user)
	if who.user != r.session.user {
		user = "The owner " + user + ", whose rights count here,"
	}
	if p == toOwn {
		return sqlerr.InsufficientPermissions.Errorf("%s does not own %s. Ask its owner or an administrator to do this.", user, object)
	}
	return sqlerr.InsufficientPermissions.Errorf("%s lacks %s on %s. Its owner or an administrator can GRANT that.", user, p, object)
}

// databaseOf returns nil for a temporary view.
func (r *run) databaseOf(t *metastore.Table) (*metastore.Database, error) {
	if isTemporary(t) {
		return nil, nil
	}
	return r.storedDatabase(t.Database)
}

func (r *run) checkTable(who *rights, p privilege, t *metastore.Table) error {
	if who.onTable(p, t, nil) {
		return nil
	}
	db, err := r.databaseOf(t)
	if err == nil && !who.onTable(p, t, db) {
		return r.denied(who, p, quoted(t))
	}
	return err
}

// checkPath also keeps everyone from the server's own files.
func (r *run) checkPath(who *rights, location string, needed ...privilege) error {
	at, err := storage.Locate(location)
	if who.all && r.onlyOnCluster(err) {
		return nil // a file system that only the cluster has
	} else if err != nil {
		return err
	}
	r.touch(conf.RedactURLs(at.String()))
	real, err := r.engine().private.check(at, slices.Contains(needed, toModify))
	for _, p := range needed {
		if err == nil && !who.onPath(p, real) {
			return r.denied(who, p, "the path "+at.String())
		}
	}
	return err
}
