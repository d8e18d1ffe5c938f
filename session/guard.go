package session

import (
	"reflect"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/storage"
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
	name, err := databaseName(g.env, parts)
	if err != nil {
		return nil
	}
	if p != toCreate && p != toSee {
		g.touch(name)
	}
	if g.who.all {
		return nil
	}
	db, err := g.namedDatabase(name)
	if sqlerr.SchemaNotFound.Has(err) {
		return nil
	} else if err == nil && !g.who.onDatabase(p, db) {
		return g.denied(g.who, p, "the database "+ast.Name{Parts: []string{name}}.String())
	}
	return err
}

// note puts a table's name in the audit line.
func (g guard) note(name ast.Name) {
	if len(name.Parts) == 1 && g.session.views.get(temporaryKey(g.env, name.Last())) != nil {
		g.touch(name.Last())
	} else if database, table, err := qualify(g.env, name); err == nil {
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
	case t.Kind != metastore.External || t.Location == "":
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
	database, function, err := qualify(g.env, name)
	if err != nil {
		return nil
	}
	// In full, the name finds a user's function that a built-in would hide.
	if !temporary || len(name.Parts) > 1 {
		name = ast.Name{Parts: []string{database, function}}
	}
	f, err := g.lookUpFunction(g.env, name, false)
	if f == nil || f.Owner == g.who.user {
		return err
	}
	return g.database(p, f.Database)
}

func (g guard) describeTable(s *ast.DescribeTable) error {
	if len(s.Column.Parts) > 0 || len(s.Partition) > 0 {
		return g.table(toSelect, s.Table) // statistics and partitions show values
	}
	return g.table(toSee, s.Table)
}

func (g guard) showColumns(s *ast.ShowColumns) error {
	if len(s.Table.Parts) > 1 {
		return g.table(toSee, s.Table)
	}
	return g.table(toSee, ast.Name{Parts: slices.Concat(s.Database.Parts, s.Table.Parts)})
}

func (g guard) cacheTable(s *ast.CacheTable) error {
	if s.Query != nil {
		return nil
	}
	return g.table(toSelect, s.Table)
}

func (g guard) multiInsert(s *ast.MultiInsert) error {
	for _, insert := range s.Inserts {
		if err := g.statement(insert); err != nil {
			return err
		}
	}
	return nil
}

func (g guard) loadData(s *ast.LoadData) error {
	if err := firstError(g.write(s.Table), g.checkPath(g.who, s.Path, toSelect)); err != nil || s.Local {
		return err
	}
	// It deletes what it has loaded, and a glob may match anything.
	at, err := storage.Locate(s.Path)
	if err != nil {
		return err
	}
	matches, _ := await(g.run, func() ([]storage.Location, error) { return storage.Glob(g.ctx, at) }) // the statement says if there are none
	for _, match := range append(matches, at) {
		if err := g.checkPath(g.who, match.String(), toModify); err != nil {
			return err
		}
	}
	return nil
}

func (g guard) insertDirectory(s *ast.InsertDirectory) error {
	for _, path := range append(pathsOf(s.Options), s.Path) {
		if path == "" {
			continue
		}
		if err := g.checkPath(g.who, path, toModify); err != nil {
			return err
		}
	}
	return nil
}

func (g guard) createDatabase(s *ast.CreateDatabase) error {
	if g.touch(s.Name.Last()); !g.who.onCatalog(toCreate) {
		return g.denied(g.who, toCreate, "the catalog")
	}
	return g.location(s.Location, g.inWarehouse, toSelect, toModify)
}

func (g guard) alterDatabase(s *ast.AlterDatabase) error {
	if err := g.database(toOwn, s.Name.Parts...); err != nil {
		return err
	}
	return g.location(s.Location, g.inWarehouse, toSelect, toModify)
}

// create checks a new table or view. One that it replaces must be the user's.
func (g guard) create(name ast.Name, replace bool) error {
	g.note(name)
	err := g.database(toCreate, name.Parts[:len(name.Parts)-1]...)
	if err == nil && replace {
		_, err = g.checked(toOwn, name, false)
	}
	if err == nil && len(name.Parts) == 2 && isFormat(name.Parts[0]) && !storableName.MatchString(name.Last()) {
		return g.table(toOwn, name)
	}
	return err
}

func (g guard) createTable(s *ast.CreateTable) error {
	err := g.create(s.Name, s.Replace)
	if err == nil && len(s.Like.Parts) > 0 {
		err = g.table(toSee, s.Like)
	}
	needed, paths := []privilege{toSelect}, pathsOf(s.Options)
	if s.Query != nil || s.Replace {
		needed = append(needed, toModify)
	}
	if s.Location != nil {
		paths = append(paths, *s.Location)
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = g.location(&paths[i], g.inDatabaseOf(s.Name), needed...)
	}
	return err
}

func (g guard) replaceGlobal(name ast.Name) error {
	return g.table(toOwn, ast.Name{Parts: []string{g.globalTemp(), name.Last()}})
}

func (g guard) createView(s *ast.CreateView) error {
	switch {
	case s.Global && s.OrReplace:
		return g.replaceGlobal(s.Name)
	case s.Global || s.Temporary:
		return nil
	}
	return g.create(s.Name, s.OrReplace)
}

func (g guard) createViewUsing(s *ast.CreateViewUsing) error {
	for _, path := range pathsOf(s.Options) {
		if err := g.checkPath(g.who, path, toSelect); err != nil {
			return err
		}
	}
	if s.Global && s.OrReplace {
		return g.replaceGlobal(s.Name)
	}
	return nil
}

func (g guard) createFunction(s *ast.CreateFunction) error {
	if s.Temporary {
		return nil
	}
	err := g.database(toCreate, s.Name.Parts[:len(s.Name.Parts)-1]...)
	if err == nil && s.OrReplace {
		return g.function(toOwn, s.Name, false)
	}
	return err
}

func (g guard) dropFunction(s *ast.DropFunction) error {
	if s.Temporary {
		return nil
	}
	return g.function(toOwn, s.Name, false)
}

func (g guard) alterTable(s *ast.AlterTable) error {
	needed := toOwn
	switch s.Change.(type) {
	case *ast.AddPartitions, *ast.DropPartitions, *ast.RenamePartition:
		needed = toModify
	}
	if err := g.table(needed, s.Name); err != nil {
		return err
	}
	switch c := s.Change.(type) {
	case *ast.SetLocation:
		if len(c.Partition) > 0 {
			return g.location(&c.Location, g.inTable(s.Name), toSelect, toModify)
		}
		return g.location(&c.Location, g.inDatabaseOf(s.Name), toSelect, toModify)
	case *ast.AddPartitions:
		for _, p := range c.Partitions {
			if err := g.location(p.Location, g.inTable(s.Name), toSelect, toModify); err != nil {
				return err
			}
		}
		return nil
	case *ast.SetViewQuery:
		// The database's owner would otherwise run a query of their choice with the rights of the view's.
		t, err := g.checked(toOwn, s.Name, true)
		if t != nil && t.Owner != g.who.user {
			return g.denied(g.who, toOwn, quoted(t))
		}
		return err
	case *ast.Rename:
		return g.rename(s.Name)
	case *ast.DropPartitions, *ast.RenamePartition, *ast.SetProperties, *ast.UnsetProperties, *ast.SetComment, *ast.SetSerde,
		*ast.SetCollation, *ast.AddColumns, *ast.DropColumns, *ast.RenameColumn, *ast.AlterColumns, *ast.SetSchemaMode:
		return nil
	}
	return g.administrator("make the table change " + nodeName(s.Change))
}

// rename checks where a managed table's folder moves to, if that is not in its database's.
func (g guard) rename(name ast.Name) error {
	t, err := g.checked(toOwn, name, true)
	if t == nil || t.Kind != metastore.Managed {
		return err
	}
	home, err := g.inDatabaseOf(name)()
	if err != nil || t.Location == home+"/"+t.Name {
		return err
	}
	return g.checkPath(g.who, t.Location+"/..", toModify)
}

func (g guard) grant(s *ast.Grant) error {
	switch s.On.Kind {
	case ast.OnDatabase:
		return g.database(toOwn, s.On.Name.Parts...)
	case ast.OnTable:
		_, err := g.checked(toOwn, s.On.Name, false)
		return err
	default:
		return g.administrator("grant and revoke on paths and on the catalog")
	}
}
