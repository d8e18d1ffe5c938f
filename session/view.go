package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

func (r *run) viewOf(t *metastore.Table) (*analyzer.View, error) {
	env, err := r.envOfView(t)
	return &analyzer.View{
		Text: t.View.Text, Env: env, Schema: types.StructOf(metastore.Fields(t.Columns)...).Unbound().Fields, QueryColumns: t.View.QueryColumns,
		Mode: ast.SchemaMode(r.schemaMode(t)), Collation: t.Collation, Temporaries: t.View.Temporaries,
	}, firstError(checkReadable(t), err)
}

func (r *run) envOfView(t *metastore.Table) (env *plan.Env, err error) {
	key := fmt.Sprintf("%q %q %q %q", fullName(t), t.Owner, t.View.CurrentDatabase, t.View.Settings)
	if env = r.reading.views[key]; env != nil {
		return env, nil
	}
	if env, err = r.envOf(t.View.Source); err != nil {
		return nil, err
	}
	if r.reading.views == nil {
		r.reading.views = map[string]*plan.Env{}
	}
	r.reading.views[key] = env
	return env, nil
}

// newTemporaryView starts the definition of a temporary view, and returns where it belongs.
func (r *run) newTemporaryView(name ast.Name, global bool) (*metastore.Table, *registry[metastore.Table], error) {
	if len(name.Parts) > 1 {
		return nil, nil, sqlerr.TempViewNameTooManyNameParts.Errorf("A temporary view's name has one part, and %s has more.", name)
	}
	t := &metastore.Table{Name: temporaryKey(r.env, name.Last()), Kind: metastore.View, Owner: r.session.user, CreatedMs: time.Now().UnixMilli()}
	if global {
		t.Database = r.globalTemp()
		return t, &r.engine().globalViews, nil
	}
	return t, &r.session.views, nil
}

func putTemporaryView(views *registry[metastore.Table], t *metastore.Table, replace bool) error {
	if !views.put(t.Name, t, replace) {
		return sqlerr.TempTableOrViewAlreadyExists.Errorf("The temporary view %s exists already. Choose another name, or add OR REPLACE.", quoted(t))
	}
	return nil
}

func (r *run) createViewUsing(s *ast.CreateViewUsing) error {
	t, views, err := r.newTemporaryView(s.Name, s.Global)
	if err != nil {
		return err
	}
	t.Kind, t.Provider, t.Options = metastore.External, s.Using, withProperties(nil, s.Options)
	if t.Columns, err = r.declaredColumns(s.Columns); err != nil {
		return err
	}
	if err := firstError(r.checkDistinct(columnNames(t.Columns)), r.checkStorable(t)); err != nil {
		return err
	}
	path := takePath(t.Options)
	if path == nil && len(t.Columns) > 0 {
		return putTemporaryView(views, t, s.OrReplace)
	} else if path == nil {
		return sqlerr.UnableToInferSchema.Errorf("The view %s has no files. Add OPTIONS (path '...').", quoted(t))
	}
	at, err := storage.Locate(*path)
	if err != nil {
		return err
	}
	t.Location = at.String()
	if err := r.describeFiles(t); err != nil {
		return err
	}
	return putTemporaryView(views, t, s.OrReplace)
}

func (r *run) bindsSchemas() bool {
	return r.settings.Get("spark.sql.legacy.viewSchemaBindingMode") != "false"
}

func (r *run) checkSchemaMode(mode ast.SchemaMode) error {
	if mode != "" && !r.bindsSchemas() {
		return sqlerr.FeatureNotEnabled.Errorf("WITH SCHEMA needs spark.sql.legacy.viewSchemaBindingMode to be true.")
	}
	return nil
}

// schemaMode returns the mode that a view is shown to have, or nothing.
func (r *run) schemaMode(t *metastore.Table) string {
	if isTemporary(t) || !r.bindsSchemas() {
		return ""
	}
	return cmp.Or(t.View.SchemaMode, string(r.defaultSchemaMode()))
}

func (r *run) defaultSchemaMode() ast.SchemaMode {
	if r.settings.Get("spark.sql.legacy.viewSchemaCompensation") != "false" {
		return ast.SchemaCompensation
	}
	return ast.SchemaBinding
}

func (r *run) createView(s *ast.CreateView) error {
	if err := r.checkSchemaMode(s.Mode); err != nil {
		return err
	}
	if s.Temporary || s.Global {
		t, views, err := r.newTemporaryView(s.Name, s.Global)
		if err == nil {
			err = r.defineView(t, s)
		}
		if err != nil {
			return err
		}
		if s.OrReplace {
			r.uncache(t)
		}
		return putTemporaryView(views, t, s.OrReplace)
	}
	t, _, err := r.newTable(s.Name)
	if err == nil {
		err = onlyInSparkCatalog(t.Database, "a view")
	}
	if err == nil {
		err = r.defineView(t, s)
	}
	if err != nil {
		return err
	}
	return r.update(func(tx *metastore.Tx) error {
		if _, err := r.existingDatabase(tx.Reader, t.Database); err != nil {
			return err
		}
		switch old, err := tx.Table(r.ctx, t.Database, t.Name); {
		case err != nil || old != nil && s.IfNotExists:
			return err
		case old != nil && !isView(old) && s.OrReplace:
			return notAView(old, "CREATE OR REPLACE VIEW", "NO_ALTERNATIVE")
		case old != nil && !s.OrReplace:
			return alreadyExists(t)
		case old != nil:
			t.ID = old.ID
			r.uncache(t)
		}
		return tx.PutTable(r.ctx, t)
	})
}

func notAView(t *metastore.Table, command, subclass string) error {
	return sqlerr.ExpectViewNotTable.Sub(subclass).Errorf("%s takes a view, and %s is a table.", command, quoted(t))
}

// defineView gives t the query and the columns that s says.
func (r *run) defineView(t *metastore.Table, s *ast.CreateView) error {
	defer r.bypassCache()() // a cached view would hide what it uses
	bound, err := r.bindQuery(&ast.Collated{Input: s.Query, Collation: s.Collation})
	if r.onlyOnCluster(err) {
		bound, err = r.bindRemotely(s.Text, err)
	}
	if err != nil {
		return err
	}
	if err := checkUses(t, bound.uses); err != nil {
		return err
	}
	t.Kind, t.Comment, t.Properties, t.Columns = metastore.View, orEmpty(s.Comment), withProperties(nil, s.Properties), metastore.Columns(bound.columns)
	t.View = &metastore.ViewBody{Source: r.capture(s.Text), QueryColumns: columnNames(t.Columns)}
	for _, use := range bound.uses {
		if use.Temporary && (use.Kind == "TABLE" || use.Kind == "VIEW") && len(use.Name) == 1 {
			t.View.Temporaries = append(t.View.Temporaries, use.Name[0])
		}
	}
	if t.Collation = s.Collation; !isTemporary(t) && r.bindsSchemas() {
		t.View.SchemaMode = string(cmp.Or(s.Mode, r.defaultSchemaMode()))
	}
	if len(s.Columns) > 0 && s.Mode == ast.SchemaEvolution {
		t.View.SchemaMode = string(ast.SchemaTypeEvolution) // the listed names stay
	}
	if len(s.Columns) > 0 && len(s.Columns) != len(t.Columns) {
		kind := "NOT_ENOUGH_DATA_COLUMNS"
		if len(s.Columns) < len(t.Columns) {
			kind = "TOO_MANY_DATA_COLUMNS"
		}
		return sqlerr.CreateViewColumnArityMismatch.Sub(kind).Errorf(
			"%s lists %d columns and its query gives %d.", quoted(t), len(s.Columns), len(t.Columns))
	}
	if len(s.Columns) == 0 && !isTemporary(t) && lacksAlias(s.Query, columnNames(t.Columns)) {
		return sqlerr.CreatePermanentViewWithoutAlias.Errorf("Give each computed column of %s a name with AS. They are now %v.", quoted(t), columnNames(t.Columns))
	}
	for i, c := range s.Columns {
		t.Columns[i].Name, t.Columns[i].Comment = c.Name, c.Comment
	}
	return r.checkDistinct(columnNames(t.Columns))
}

// lacksAlias reports whether a query's select list computes a column that would be named after its expression.
func lacksAlias(q ast.Query, names []string) bool {
	switch q := q.(type) {
	case *ast.With:
		return lacksAlias(q.Body, names)
	case *ast.Arrange:
		return lacksAlias(q.Input, names)
	case *ast.SetOp:
		return lacksAlias(q.Inputs[0], names)
	case *ast.Select:
		for i := 0; len(q.Items) == len(names) && i < len(names); i++ {
			item := q.Items[i]
			if cast, ok := item.(*ast.Cast); ok {
				item = cast.Expr
			}
			switch item.(type) {
			case *ast.Call, *ast.Operator, *ast.Subquery:
				if strings.ContainsAny(names[i], "( ") { // a generator names its own columns
					return true
				}
			}
		}
	}
	return false
}

// checkUses refuses a view that reads itself, and a permanent one that needs something temporary.
func checkUses(t *metastore.Table, uses []analyzer.Use) error {
	for _, use := range uses {
		if use.Temporary && !isTemporary(t) {
			return needsTemporary(quoted(t), use)
		}
		if use.Kind == "VIEW" && slices.Equal(use.Name, fullName(t)) {
			return sqlerr.RecursiveView.Errorf("The view %s would read itself.", quoted(t))
		}
	}
	return nil
}

func needsTemporary(name string, use analyzer.Use) error {
	return sqlerr.InvalidTempObjReference.Errorf("%s is permanent, so it cannot use the temporary %s %s. Make both temporary, or both permanent.",
		name, strings.ToLower(use.Kind), ast.Name{Parts: use.Name})
}

// currentColumns returns a table's or view's columns. Those of an evolving view are its query's of today.
func (r *run) currentColumns(t *metastore.Table) []metastore.Column {
	if isLake(t) && len(t.Columns) == 0 { // as Spark stores a Delta table
		if now, err := r.current(t); err == nil {
			return now.Columns
		}
	}
	if t.View == nil || !strings.Contains(t.View.SchemaMode, "EVOLUTION") {
		return t.Columns
	}
	bound, err := r.bindRelation(t)
	if err != nil {
		return t.Columns // a view whose tables are gone can still be described
	}
	columns := metastore.Columns(bound.columns)
	for i := 0; i < len(t.Columns) && t.View.SchemaMode == string(ast.SchemaTypeEvolution); i++ {
		columns[i].Comment = t.Columns[i].Comment
	}
	return columns
}
