package session

import (
	"reflect"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// guard checks a statement before it runs. What does not exist passes, so that the statement itself says so.
type guard struct {
	*run
	who *rights
}

// allStatements is the weight of a statement that has its session's temporary views to itself.
const allStatements = 1 << 30

// authorize fails unless the user may run a statement. Call release when it has run.
func (r *run) authorize(statement ast.Statement) (release func(), err error) {
	r.access.rights, release = nil, func() {}
	who, err := r.rightsOf(r.session.user)
	if err != nil {
		return nil, err
	}
	// Were a temporary view to come or go after the check, a name would mean something that was not checked.
	if weight := weightOf(statement); weight > 0 && !who.all {
		names, held := r.session.names, false
		release = func() {
			if held {
				names.Release(weight)
			}
		}
		err = r.wait(func() error {
			err := names.Acquire(r.ctx, weight)
			held = err == nil
			return err
		})
	}
	if err == nil {
		err = guard{r, who}.statement(statement)
	}
	if err != nil {
		release()
	}
	return release, err
}

// weightOf is 0 for a statement that names no table outside a query.
func weightOf(statement ast.Statement) int64 {
	switch s := statement.(type) {
	case *ast.QueryStatement, *ast.ExecuteImmediate, *ast.Script, *ast.Set, *ast.Use, *ast.KillQuery, *ast.ShowTables, *ast.ShowDatabases:
		return 0
	case *ast.Explain:
		return weightOf(s.Statement)
	case *ast.CreateView, *ast.CreateViewUsing, *ast.CacheTable, *ast.DropTable, *ast.AlterTable:
		return allStatements
	}
	return 1
}

func onlyAdministrators(what string) error {
	return sqlerr.InsufficientPermissions.Errorf("Only an administrator may %s.", what)
}

func (g guard) administrator(what string) error {
	if g.who.all {
		return nil
	}
	return onlyAdministrators(what)
}

func (g guard) statement(s ast.Statement) error {
	if check := rules[reflect.TypeOf(s)]; check != nil {
		return check(g, s)
	}
	return g.administrator("run the statement " + nodeName(s))
}

func (g guard) database(p privilege, parts ...string) error {
	name, err := g.databaseName(g.env, parts)
	if err != nil {
		return nil
	}
	return g.storedDatabase(p, name)
}

func (g guard) storedDatabase(p privilege, name string) error {
	if p != toCreate && p != toSee {
		g.touch(name)
	}
	if g.who.all {
		return nil
	}
	db, err := g.run.storedDatabase(name)
	if sqlerr.SchemaNotFound.Has(err) {
		return nil
	} else if err == nil && !g.who.onDatabase(p, db) {
		return g.denied(g.who, p, "the database "+quotedDatabase(name))
	}
	return err
}

// note puts a table's name in the audit line.
func (g guard) note(name ast.Name) {
	if len(name.Parts) == 1 && g.session.views.get(temporaryKey(g.env, name.Last())) != nil {
		g.touch(name.Last())
	} else if database, table, err := g.qualify(g.env, name); err == nil {
		g.touch(database + "." + table)
	}
}

// checked returns the table or view that passed. That is nil if there is none, or nothing to check.
func (g guard) checked(p privilege, name ast.Name, temporary bool) (*metastore.Table, error) {
	if g.note(name); g.who.all {
		return nil, nil
	}
	t, err := g.lookUpTable(g.env, name, temporary)
	if t == nil {
		return nil, err
	}
	return t, g.checkTable(g.who, p, t)
}

func (g guard) table(p privilege, name ast.Name) error {
	t, err := g.checked(p, name, true)
	if t == nil && err == nil && !g.who.all && len(name.Parts) == 2 && isFormat(name.Parts[0]) {
		// A command may take format.`path` for a table.
		if p == toSee || p == toSelect {
			return g.checkPath(g.who, name.Last(), toSelect)
		}
		return g.checkPath(g.who, name.Last(), toSelect, toModify)
	}
	return err
}

// write keeps one who may only read a path from changing it through a table of their own.
func (g guard) write(name ast.Name) error {
	t, err := g.checked(toModify, name, true)
	switch {
	case err != nil:
		return err
	case t == nil:
		return g.table(toModify, name)
	case isTemporary(t) && t.Database != "":
		return onlyAdministrators("write through a global temporary view")
	case t.Kind != metastore.External || t.Location == "" || isFurther(t.Database): // see placing
		return nil
	}
	owner, err := g.rightsOf(t.Owner)
	if err != nil {
		return err
	}
	return g.checkPath(owner, t.Location, toModify)
}

// location checks a LOCATION clause, which may be nil. A relative one is within what parent returns.
func (g guard) location(text *string, parent func() (string, error), needed ...privilege) error {
	if text == nil {
		return nil
	}
	within, err := parent()
	if err == nil {
		within, err = locationWithin(within, *text)
	}
	if err != nil {
		return err
	}
	return g.checkPath(g.who, within, needed...)
}

func (g guard) inWarehouse() (string, error) { return g.engine().warehouse.String(), nil }

func (g guard) inDatabaseOf(table ast.Name) func() (string, error) {
	return func() (string, error) {
		db, err := g.namedDatabase(table.Parts[:len(table.Parts)-1]...)
		if err != nil {
			return "", err
		}
		return db.Location, nil
	}
}

func (g guard) inTable(name ast.Name) func() (string, error) {
	return func() (string, error) {
		t, err := g.tableOrView(name)
		if err != nil {
			return "", err
		}
		return t.Location, nil
	}
}

// pathsOf returns each spelling of the option path.
func pathsOf(options ast.Properties) (paths []string) {
	for _, p := range options {
		if strings.EqualFold(p.Key, "path") {
			paths = append(paths, p.Value)
		}
	}
	return paths
}

func (g guard) function(p privilege, name ast.Name, temporary bool) error {
	if g.who.all {
		return nil
	}
	database, function, err := g.qualify(g.env, name)
	if err != nil {
		return nil
	}
	// In full, the name finds a user's function that a built-in would hide.
	if !temporary || len(name.Parts) > 1 {
		name = ast.Name{Parts: nameIn(database, function)}
	}
	f, err := g.lookUpFunction(g.env, name, false)
	if f == nil || f.Owner == g.who.user {
		return err
	}
	return g.storedDatabase(p, f.Database)
}
