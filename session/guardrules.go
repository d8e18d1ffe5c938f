package session

import (
	"slices"

	"skep/metastore"
	"skep/sql/ast"
	"skep/storage"
)

// The rules of privilege.go that take more than a line.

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
	name, err := g.databaseName(g.env, s.Name.Parts)
	if g.touch(s.Name.Last()); err != nil {
		return err
	} else if !g.who.onCatalog(toCreate, name) {
		return g.denied(g.who, toCreate, "the catalog "+catalogOf(name))
	}
	return g.databaseLocation(s.Name, s.Location)
}

func (g guard) alterDatabase(s *ast.AlterDatabase) error {
	if err := g.database(toOwn, s.Name.Parts...); err != nil {
		return err
	}
	return g.databaseLocation(s.Name, s.Location)
}

func (g guard) databaseLocation(name ast.Name, location *string) error {
	if err := g.placing(name.Parts); err != nil && location != nil {
		return err
	}
	return g.location(location, g.inWarehouse, toSelect, toModify)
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
	// With columns, a table format may write its first version. A replacement writes where the table is.
	versioned := err == nil && !g.who.all && g.createdLake(s) != ""
	if versioned && s.Replace {
		err = g.write(s.Name)
	}
	needed, paths := []privilege{toSelect}, pathsOf(s.Options)
	if s.Query != nil || s.Replace || versioned && len(s.Columns)+len(s.Like.Parts) > 0 {
		needed = append(needed, toModify)
	}
	if s.Location != nil {
		paths = append(paths, *s.Location)
	}
	if err == nil && len(paths) > 0 {
		err = g.placing(s.Name.Parts[:len(s.Name.Parts)-1])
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
		return g.rename(s.Name, c.To)
	case *ast.DropPartitions, *ast.RenamePartition:
		return nil
	case *ast.SetProperties, *ast.UnsetProperties, *ast.SetComment, *ast.SetSerde,
		*ast.SetCollation, *ast.AddColumns, *ast.DropColumns, *ast.RenameColumn, *ast.AlterColumns, *ast.SetSchemaMode,
		*ast.SetConstraint, *ast.ChangePartitioning:
		return g.alterFiles(s.Name)
	}
	return g.administrator("make the table change " + nodeName(s.Change))
}

// alterFiles checks a change of definition, which a table that has versions keeps in its own folder.
func (g guard) alterFiles(name ast.Name) error {
	if t, err := g.checked(toOwn, name, true); t == nil || !isLake(t) {
		return err
	}
	return g.write(name)
}

// rename checks the database that a table moves to, or where a managed one's folder does if that is not in its database's.
func (g guard) rename(name, to ast.Name) error {
	t, err := g.checked(toOwn, name, true)
	if t != nil && isFurther(t.Database) {
		if database, _, err := g.newName(t, to); err != nil || database != t.Database {
			return firstError(err, g.storedDatabase(toCreate, database))
		}
	}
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
