package session

import (
	"slices"
	"strings"

	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// variableKey returns the name under which a variable is kept, given it bare or after session or system.session.
func variableKey(name string) string {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "system.session."); ok {
		return rest
	}
	return strings.TrimPrefix(name, "session.")
}

func unresolvedVariable(name ast.Name) error {
	return sqlerr.UnresolvedVariable.Errorf("There is no variable %s in this session. Create it with DECLARE.", name)
}

func variableName(name ast.Name) (string, error) {
	key := strings.ToLower(name.Last())
	if variableKey(strings.Join(name.Parts, ".")) != key {
		return "", unresolvedVariable(name)
	}
	return key, nil
}

func (r *run) declareVariable(s *ast.DeclareVariable) error {
	initial, text := plan.Null(s.Type), "NULL"
	if s.Default != nil {
		var err error
		if initial, err = r.evaluateDefault(s.Names[0].Last(), s.Default.Text, s.Type); err != nil {
			return err
		}
		text = s.Default.Text
	}
	var keys []string
	for _, name := range s.Names {
		key, err := variableName(name)
		switch {
		case err != nil:
			return err
		case slices.Contains(keys, key):
			return sqlerr.DuplicateVariableNameInsideDeclare.Errorf("The variable %s is declared twice.", name)
		case !s.OrReplace && r.session.variables.get(key) != nil:
			return sqlerr.VariableAlreadyExists.Errorf("The variable %s exists already. Choose another name, or add OR REPLACE.", name)
		}
		keys = append(keys, key)
	}
	for _, key := range keys {
		r.session.variables.put(key, &variable{analyzer.Variable{Name: key, Type: initial.Type.Unbound(), Value: initial.Value}, text}, true)
	}
	return nil
}

func (r *run) dropVariable(s *ast.DropVariable) error {
	key, err := variableName(s.Name)
	if err == nil && !r.session.variables.remove(key) && !s.IfExists {
		return sqlerr.VariableNotFound.Errorf("There is no variable %s in this session. Add IF EXISTS to pass over that.", s.Name)
	}
	return err
}

// assignable finds the variables that a statement sets.
func (r *run) assignable(names []ast.Name) ([]variable, error) {
	var targets []variable
	for _, name := range names {
		key, err := variableName(name)
		v := r.session.variables.get(key)
		if err != nil || v == nil {
			return nil, unresolvedVariable(name)
		}
		if slices.ContainsFunc(targets, func(t variable) bool { return t.Name == key }) {
			return nil, sqlerr.DuplicateAssignments.Errorf("The variable %s is set twice.", name)
		}
		targets = append(targets, *v)
	}
	return targets, nil
}

func (r *run) setVariable(s *ast.SetVariable) error {
	targets, err := r.assignable(s.Names)
	if err != nil {
		return err
	}
	if s.Query != nil {
		// A column named DEFAULT comes before the keyword.
		if err := r.assignRow(targets, s.Query); !sqlerr.UnresolvedColumn.Has(err) {
			return err
		}
		return r.assignRow(targets, r.withDefaults(s.Query, targets))
	}
	values := make([]*plan.Expr, len(targets))
	for i, e := range s.Values {
		if ast.IsDefault(e) {
			values[i], err = r.evaluateDefault(targets[i].Name, targets[i].initial, targets[i].Type)
		} else {
			values[i], err = r.evaluate(e)
		}
		if err != nil {
			return err
		}
	}
	return r.assign(targets, values)
}

// withDefaults replaces the word DEFAULT, where it is a whole item of a query's select list or VALUES row.
func (r *run) withDefaults(q ast.Query, targets []variable) ast.Query {
	fill := func(row []ast.Expr) []ast.Expr {
		row = slices.Clone(row)
		for i, e := range row[:min(len(row), len(targets))] {
			if !ast.IsDefault(e) {
				continue
			}
			if parsed, err := parser.ParseExpr(targets[i].initial, analyzer.ParserOptions(r.env)); err == nil {
				row[i] = parsed
			}
		}
		return row
	}
	switch q := q.(type) {
	case *ast.Select:
		filled := *q
		filled.Items = fill(q.Items)
		return &filled
	case *ast.Values:
		filled := &ast.Values{At: q.At, Columns: q.Columns}
		for _, row := range q.Rows {
			filled.Rows = append(filled.Rows, fill(row))
		}
		return filled
	}
	return q
}

func (r *run) assignRow(targets []variable, q ast.Query) error {
	bound, err := r.bindQuery(q)
	if err != nil {
		return err
	}
	if len(bound.columns) != len(targets) {
		return sqlerr.AssignmentArityMismatch.Errorf("%d variables are set from %d columns.", len(targets), len(bound.columns))
	}
	row, err := r.onlyRow(bound.plan)
	if err != nil {
		return err
	}
	values := make([]*plan.Expr, len(row))
	for i, column := range bound.plan.Output() {
		values[i] = plan.Literal(column.Type, row[i])
	}
	return r.assign(targets, values)
}

// assign sets all of the variables, or none.
func (r *run) assign(targets []variable, values []*plan.Expr) (err error) {
	for i := range targets {
		if targets[i].Value, err = r.cast(values[i], targets[i].Type); err != nil {
			return err
		}
	}
	for _, v := range targets {
		r.session.variables.put(v.Name, &v, true)
	}
	return nil
}

const maxNesting = 100

func (r *run) executeImmediate(s *ast.ExecuteImmediate) error {
	text, err := r.evaluate(s.Text)
	switch {
	case err != nil:
		return err
	case text.Type.Kind != types.KindString:
		return sqlerr.InvalidExprTypeForQueryExecuteImmediate.Errorf("EXECUTE IMMEDIATE takes a STRING, not %s.", text.Type)
	case text.Value.IsNull():
		return sqlerr.NullQueryStringExecuteImmediate.Errorf("The statement of EXECUTE IMMEDIATE is NULL.")
	}
	params, err := r.parameters(s.Using)
	if err != nil {
		return err
	}
	targets, err := r.assignable(s.Into)
	if err != nil {
		return err
	}
	r.sql = text.Value.Str()
	statement, err := r.analyzer().Parse(r.sql, params)
	if err != nil {
		return err
	}
	if r.nesting++; r.nesting > maxNesting {
		return sqlerr.NestedExecuteImmediate.Errorf("EXECUTE IMMEDIATE nests more than %d deep. Check for a statement that runs itself.", maxNesting)
	}
	if len(targets) == 0 {
		return r.statement(statement)
	}
	query, ok := statement.(*ast.QueryStatement)
	if !ok {
		return sqlerr.InvalidStatementForExecuteInto.Errorf("INTO takes the row of a query, and the statement is none.")
	}
	return r.assignRow(targets, query.Query)
}

// parameters computes the arguments after USING. A variable is passed under its own name.
func (r *run) parameters(arguments []ast.Expr) (parser.Params, error) {
	var params parser.Params
	for _, e := range arguments {
		var name string
		switch given := e.(type) {
		case *ast.Named:
			name, e = given.Names[0], given.Expr
		case *ast.Ref:
			name = given.Last()
		}
		if name != "" && slices.ContainsFunc(params, func(p parser.Param) bool { return p.Name == name }) {
			return nil, sqlerr.ExecImmediateDuplicateArgumentAliases.Errorf("Two arguments are named %s.", types.Quote(name))
		}
		value, err := r.analyzer().Expr(e)
		if err == nil && value.Any(func(e *plan.Expr) bool { return e.Sub != nil }) {
			err = sqlerr.UnsupportedExprForParameter.Errorf("An argument cannot hold a subquery. Put its value in a variable first.")
		}
		if err == nil {
			value, err = r.compute(value)
		}
		if err != nil {
			return nil, err
		}
		params = append(params, parser.Param{Name: name, Value: &ast.Literal{Type: value.Type, Value: value.Value}})
	}
	return params, nil
}
