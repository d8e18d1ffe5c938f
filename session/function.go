package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// A temporary function is a metastore.Function without a Database.

func functionName(f *metastore.Function) []string {
	if f.Database == "" {
		return []string{f.Name}
	}
	return []string{catalogName, f.Database, f.Name}
}

// lookUpFunction returns a user's function, or nil. One in the catalog does not hide a built-in.
func (r *run) lookUpFunction(env *plan.Env, name ast.Name, temporary bool) (*metastore.Function, error) {
	if key := strings.ToLower(name.Last()); len(name.Parts) == 1 {
		if f := r.session.functions.get(key); f != nil && temporary {
			return f, nil
		} else if env.Library.Lookup(key) != nil {
			return nil, nil
		}
	}
	database, function, err := r.qualify(env, name)
	if err != nil || !mayExist(database, function) {
		return nil, err
	}
	return await(r, func() (*metastore.Function, error) { return r.store().Function(r.ctx, database, function) })
}

func (c catalog) Function(env *plan.Env, name ast.Name, temporary bool) (*analyzer.Function, error) {
	f, err := c.lookUpFunction(env, name, temporary)
	if f == nil {
		return nil, err
	}
	return c.loadFunction(f)
}

// loadFunction reads the statement that defined f.
func (r *run) loadFunction(f *metastore.Function) (*analyzer.Function, error) {
	if f.Class != "" {
		return nil, writtenForJVM(f)
	}
	env, err := r.envOf(f.Source)
	if err != nil {
		return nil, err
	}
	statement, err := parser.Parse(f.Text, analyzer.ParserOptions(env))
	s, ok := statement.(*ast.CreateFunction)
	if !ok {
		return nil, firstError(sqlerr.Unplaced(err), fmt.Errorf("the stored definition of %s is no CREATE FUNCTION", f.Name))
	}
	function := &analyzer.Function{Name: functionName(f), Temporary: f.Database == "", ReadsData: s.DataAccess == "READS SQL DATA", Text: s.Text, Env: env}
	for _, p := range s.Params {
		slot := analyzer.Slot{Field: p.Field}
		if p.Default != nil {
			slot.Default = p.Default.Text
		}
		function.Params = append(function.Params, slot)
	}
	if s.ReturnsTable {
		function.Columns = metastore.Fields(f.Result)
	} else {
		function.Returns = f.Result[0].Type
	}
	return function, nil
}

// defineFunction checks a definition, and gives f its result.
func (r *run) defineFunction(f *metastore.Function, s *ast.CreateFunction) error {
	if s.Class != "" {
		return r.defineClass(f, s)
	}
	a := r.analyzer()
	defined, err := a.DefineFunction(s)
	if r.onlyOnCluster(err) {
		defined, err = r.defineRemotely(f, s, err)
	}
	if err != nil {
		return err
	}
	r.logWarnings(a)
	if f.Result = metastore.Columns(defined.Columns); !s.ReturnsTable {
		f.Result = metastore.Columns([]types.Field{{Type: defined.Returns}})
	}
	if _, err := r.loadFunction(f); err != nil {
		return sqlerr.Unsupported("CREATE FUNCTION whose text depends on parameters or variables")
	}
	return nil
}

func (r *run) createFunction(s *ast.CreateFunction) (err error) {
	f := &metastore.Function{Name: strings.ToLower(s.Name.Last()), Owner: r.session.user, Source: r.capture(r.sql)}
	if !s.Temporary {
		f.Database, _, err = r.qualify(r.env, s.Name)
		if err := cmp.Or(err, checkName(f.Name), onlyInSparkCatalog(f.Database, "a function")); err != nil {
			return err
		}
	}
	if err := r.defineFunction(f, s); err != nil {
		return err
	}
	exists := sqlerr.RoutineAlreadyExists.Errorf("The function %s exists already. Choose another name, or add OR REPLACE.", s.Name)
	if s.Temporary {
		if !s.OrReplace && r.env.Library.Lookup(f.Name) != nil || !r.session.functions.put(f.Name, f, s.OrReplace) {
			return exists
		}
		return nil
	}
	return r.update(func(tx *metastore.Tx) error {
		if _, err := r.existingDatabase(tx.Reader, f.Database); err != nil {
			return err
		}
		if old, err := tx.Function(r.ctx, f.Database, f.Name); err != nil || old != nil && s.IfNotExists {
			return err
		} else if old != nil && !s.OrReplace {
			return exists
		}
		return tx.PutFunction(r.ctx, f)
	})
}

func (r *run) dropFunction(s *ast.DropFunction) error {
	missing := sqlerr.RoutineNotFound.Errorf("There is no user's function %s. SHOW USER FUNCTIONS lists them.", s.Name)
	if s.IfExists {
		missing = nil
	}
	if s.Temporary {
		if !r.session.functions.remove(strings.ToLower(s.Name.Last())) {
			return missing
		}
		return nil
	}
	database, name, err := r.qualify(r.env, s.Name)
	if err != nil {
		return err
	}
	return r.update(func(tx *metastore.Tx) error {
		if f, err := tx.Function(r.ctx, database, name); f == nil {
			return firstError(err, missing)
		}
		return tx.DeleteFunction(r.ctx, database, name)
	})
}

// userFunctions returns a database's functions, and then the session's temporary ones.
func (r *run) userFunctions(database string) ([]metastore.Function, error) {
	functions, err := await(r, func() ([]metastore.Function, error) { return r.store().Functions(r.ctx, database) })
	return append(functions, r.session.functions.all()...), err
}

func (r *run) showFunctions(s *ast.ShowFunctions) (*Rows, error) {
	database, err := r.databaseName(r.env, s.Database.Parts)
	if err == nil && database != rootOf(database) {
		_, err = r.storedDatabase(database)
	}
	if err != nil {
		return nil, err
	}
	var names []string
	matches := like(s.Pattern)
	if s.System {
		names = matches.filter(slices.Clone(r.env.Library.Names()))
	}
	functions, err := r.userFunctions(database)
	for _, f := range functions {
		if name := strings.Join(functionName(&f), "."); s.User && (matches(f.Name) || matches(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return textColumn("function", slices.Compact(names)), err
}

func usage(b *plan.Builtin) string { return cmp.Or(b.Doc.Signature, b.Name) + " - " + b.Doc.Summary }

func (r *run) describeFunction(s *ast.DescribeFunction) (*Rows, error) {
	rows := newRows("function_desc")
	f, err := r.lookUpFunction(r.env, s.Name, true)
	if err != nil {
		return nil, err
	}
	if f != nil {
		return rows.add("Function: " + strings.Join(functionName(f), ".")).add("Definition: " + f.Text), nil
	}
	b := r.env.Library.Lookup(strings.ToLower(s.Name.Last()))
	if b == nil || len(s.Name.Parts) > 1 {
		return nil, sqlerr.UnresolvedRoutine.Errorf("There is no function %s. SHOW FUNCTIONS lists them.", s.Name)
	}
	rows.add("Function: " + b.Name).add("Class: built-in, " + b.Doc.Family).add("Usage: " + usage(b))
	if s.Extended {
		example := "SELECT " + strings.TrimPrefix(b.Doc.Example, "SELECT ")
		rows.add("Extended Usage:\n    Examples:\n      > " + example + ";\n       " + b.Doc.Result + "\n")
	}
	return rows, nil
}
