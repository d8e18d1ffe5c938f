package session

import "skep/sql/ast"

// control runs a statement about settings, variables or other statements.
func (r *run) control(statement ast.Statement) error {
	switch s := statement.(type) {
	case *ast.Set:
		return r.set(s)
	case *ast.Reset:
		return r.reset(s)
	case *ast.SetTimeZone:
		return r.setTimeZone(s)
	case *ast.DeclareVariable:
		return r.declareIn(&r.session.variables, s)
	case *ast.SetVariable:
		return r.setVariable(s)
	case *ast.DropVariable:
		return r.dropVariable(s)
	case *ast.Script:
		return r.runScript(s.Body)
	case *ast.Refused:
		return s.Err
	case *ast.ExecuteImmediate:
		return r.executeImmediate(s)
	}
	return r.definition(statement)
}
