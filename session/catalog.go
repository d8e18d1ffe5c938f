package session

import (
	"cmp"
	"errors"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// A temporary view is a metastore.Table without an ID. One defined with USING is External, and has no View.

func isTemporary(t *metastore.Table) bool { return t.ID == "" }

func isView(t *metastore.Table) bool { return t.Kind == metastore.View || isTemporary(t) }

func (r *run) globalTemp() string { return strings.ToLower(r.settings.Get(conf.GlobalTemp)) }

// temporaryKey is the name under which a temporary view is kept.
func temporaryKey(env *plan.Env, name string) string {
	if env.CaseSensitive {
		return name
	}
	return strings.ToLower(name)
}

// temporaryViews returns the registry that a name would be in, or nil.
func (r *run) temporaryViews(name ast.Name) *registry[metastore.Table] {
	switch {
	case len(name.Parts) == 1:
		return &r.session.views
	case len(name.Parts) == 2 && strings.EqualFold(name.Parts[0], r.globalTemp()):
		return &r.engine().globalViews
	}
	return nil
}

// lookUpTable returns a table or view, or nil.
func (r *run) lookUpTable(env *plan.Env, name ast.Name, temporary bool) (*metastore.Table, error) {
	if views := r.temporaryViews(name); temporary && views != nil {
		if view := views.get(temporaryKey(env, name.Last())); view != nil {
			return view, nil
		}
	}
	database, table, err := r.qualify(env, name)
	if err != nil || !mayExist(database, table) {
		return nil, err
	}
	return await(r, func() (*metastore.Table, error) { return r.store().Table(r.ctx, database, table) })
}

// whole adds what the list of a further catalog leaves out. A table that cannot be read keeps only its name.
func (r *run) whole(listed *metastore.Table) *metastore.Table {
	if !isFurther(listed.Database) {
		return listed
	}
	t, err := await(r, func() (*metastore.Table, error) { return r.store().Table(r.ctx, listed.Database, listed.Name) })
	if err != nil {
		r.op.logf("WARNING: %s cannot be described: %s", quoted(listed), err)
	}
	return cmp.Or(t, listed)
}

func tableNotFound(name ast.Name) error {
	return sqlerr.At(sqlerr.TableOrViewNotFound.Errorf(
		"There is no table or view %s. Check its spelling and database; SHOW TABLES lists them.", name), name.Pos)
}

// tableOrView finds what a command names.
func (r *run) tableOrView(name ast.Name) (*metastore.Table, error) {
	t, err := r.lookUpTable(r.env, name, true)
	if t == nil {
		return nil, firstError(err, tableNotFound(name))
	}
	return r.current(t)
}

// table is tableOrView for a command that takes only a table of plain files.
func (r *run) table(name ast.Name, command string) (*metastore.Table, error) {
	t, err := r.tableOrView(name)
	if err == nil && isView(t) {
		return nil, notATable(t, command)
	} else if err == nil && isLake(t) {
		return nil, notForLakes(t, command)
	}
	return t, err
}

func notATable(t *metastore.Table, command string) error {
	return sqlerr.ExpectTableNotView.Sub("NO_ALTERNATIVE").Errorf("%s takes a table, and %s is a view.", command, quoted(t))
}

// reread returns t as it is now, and fails if it has been dropped, renamed or moved since it was read.
func (r *run) reread(from metastore.Reader, t *metastore.Table) (*metastore.Table, error) {
	now, err := from.Table(r.ctx, t.Database, t.Name)
	if err == nil && (now == nil || now.ID != t.ID || now.Location != t.Location) {
		return nil, sqlerr.TableOrViewNotFound.Errorf("%s was dropped or moved while the statement ran. Nothing was changed.", quoted(t))
	}
	return now, err
}

func (r *run) existingDatabase(from metastore.Reader, name string) (*metastore.Database, error) {
	var db *metastore.Database
	var err error
	if mayExist(name) {
		db, err = from.Database(r.ctx, name)
	}
	if name == rootOf(name) {
		return nil, sqlerr.SchemaNotFound.Errorf("No database of the catalog %s was named. Name one, or USE one; SHOW DATABASES IN %[1]s lists them.", catalogOf(name))
	} else if db == nil && err == nil {
		return nil, sqlerr.SchemaNotFound.Errorf("There is no database %s. SHOW DATABASES lists them.", quotedDatabase(name))
	}
	return db, err
}

// namedDatabase finds the database that a command names, or the current one.
func (r *run) namedDatabase(parts ...string) (*metastore.Database, error) {
	name, err := r.databaseName(r.env, parts)
	if err != nil {
		return nil, err
	}
	return r.storedDatabase(name)
}

// storedDatabase takes a name that is resolved already, such as a table's Database.
func (r *run) storedDatabase(name string) (*metastore.Database, error) {
	return await(r, func() (*metastore.Database, error) { return r.existingDatabase(r.store().Reader, name) })
}

// catalog is what the analyser sees of a statement's session.
type catalog struct{ *run }

func (c catalog) Relation(env *plan.Env, name ast.Name, options ast.Properties, temporary bool) (*analyzer.Relation, error) {
	if relation, err := c.runtimeRelation(name); relation != nil || err != nil {
		return relation, err
	}
	t, inspection, err := c.lookUpRelation(env, name, temporary)
	switch {
	case err != nil:
		return nil, err
	case inspection != "":
		return c.inspect(t, inspection, options)
	case travels(optionsOf(&metastore.Table{}, options)) && (t != nil && !isLake(t) || t == nil && isFormat(name.Parts[0]) && !isLake(&metastore.Table{Provider: name.Parts[0]})):
		return nil, sqlerr.UnsupportedFeature.Sub("TIME_TRAVEL").Errorf("%s has no versions. Only Delta and Iceberg tables have.", name)
	case t == nil && len(name.Parts) == 2 && isFormat(name.Parts[0]):
		return c.filesRelation(name, options)
	case t == nil && len(name.Parts) > 1 && strings.EqualFold(name.Parts[len(name.Parts)-2], informationSchema):
		return c.informationRelation(env, name)
	case t == nil:
		return nil, tableNotFound(name)
	}
	relation := &analyzer.Relation{Name: fullName(t), Temporary: isTemporary(t)}
	if cached := c.cached(t); cached != nil && len(options) == 0 {
		relation.Table = cached
	} else if t.View == nil {
		err = c.attachFiles(relation, t, options)
	} else {
		relation.View, err = c.viewOf(t)
	}
	return relation, err
}

// filesRelation reads format.`path`.
func (c catalog) filesRelation(name ast.Name, options ast.Properties) (*analyzer.Relation, error) {
	if db, err := await(c.run, func() (*metastore.Database, error) {
		return c.store().Database(c.ctx, strings.ToLower(name.Parts[0]))
	}); db != nil || err != nil {
		return nil, firstError(err, tableNotFound(name))
	}
	t := &metastore.Table{Kind: metastore.External, Provider: name.Parts[0], Location: name.Last()}
	if t.Location == "" {
		return nil, sqlerr.InvalidEmptyLocation.Errorf("The path after %s is empty.", t.Provider)
	}
	relation := &analyzer.Relation{Name: name.Parts}
	err := c.attachFiles(relation, t, options)
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok && sqlerr.FailedReadFile.Has(failure) {
		err = sqlerr.FailedToCreatePlanForDirectQuery.Errorf("The path cannot be read as %s. %w", t.Provider, failure.Cause)
	}
	return relation, sqlerr.At(err, name.Pos)
}

func (c catalog) attachFiles(relation *analyzer.Relation, t *metastore.Table, options ast.Properties) error {
	table, err := c.open(t, options)
	if err == nil {
		relation.Table, relation.Metadata = table, table.Metadata != nil
	}
	return err
}

func firstError(err, otherwise error) error {
	if err != nil {
		return err
	}
	return otherwise
}

func (c catalog) Variable(name string) *analyzer.Variable {
	if v := c.session.variables.get(strings.ToLower(name)); v != nil {
		return &v.Variable
	}
	return nil
}
