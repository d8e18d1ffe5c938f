package session

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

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
	defer r.inScript().hideLocals()()
	r.sql, r.params, r.routing.step = text.Value.Str(), params, ""
	statement, err := r.analyzer().Parse(r.sql, params)
	if err != nil {
		return err
	}
	if _, isScript := statement.(*ast.Script); isScript {
		return sqlerr.SQLScriptInExecuteImmediate.Errorf("EXECUTE IMMEDIATE takes one statement, not BEGIN ... END.")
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
