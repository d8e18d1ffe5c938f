package parser

import (
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

func (p *parser) createFunction(f *ast.CreateFunction) ast.Statement {
	f.IfNotExists, f.Name = p.ifNotExists(), p.name()
	switch {
	case f.IfNotExists && f.OrReplace:
		p.fail(sqlerr.InvalidSQLSyntax.Sub("CREATE_ROUTINE_WITH_IF_NOT_EXISTS_AND_REPLACE").Errorf("Use OR REPLACE or IF NOT EXISTS, not both."))
	case f.IfNotExists && f.Temporary:
		p.fail(sqlerr.InvalidSQLSyntax.Sub("CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS").Errorf("A temporary function takes no IF NOT EXISTS."))
	case f.Temporary && len(f.Name.Parts) > 1:
		p.failAt(f.Name.At, sqlerr.InvalidSQLSyntax.Sub("CREATE_TEMP_FUNC_WITH_DATABASE").Errorf("A temporary function is in no database: remove it from %s.", f.Name))
	}
	if p.accept("AS") {
		if f.Class = p.str(); p.accept("USING") {
			f.Resources = list(p, p.resource)
		}
		return f
	}
	if !p.accept("(", ")") {
		f.Params = enclosed(p, p.parameter)
	}
	switch {
	case p.accept("RETURNS", "TABLE"):
		if f.ReturnsTable = true; p.is("(") {
			for _, field := range enclosed(p, p.structField) {
				f.Columns = append(f.Columns, ast.ColumnDef{Field: field})
			}
		}
	case !p.is("RETURNS", "NULL") && p.accept("RETURNS"):
		f.Returns = p.dataType()
	}
	p.clauses(func() string { return p.characteristic(f) })
	p.expect("RETURN")
	if p.queryAt(p.at) {
		f.Query, f.Text = withText(p, p.query)
	} else {
		f.Expr, f.Text = withText(p, p.expr)
	}
	return f
}

var resourceKinds = []string{"JAR", "FILE", "ARCHIVE"}

func (p *parser) resource() ast.Resource {
	kind := strings.ToUpper(p.text(p.peek(0)))
	if !slices.Contains(resourceKinds, kind) {
		p.unexpected("JAR, FILE or ARCHIVE")
	}
	p.at++
	return ast.Resource{Kind: kind, URI: p.str()}
}

// resources reads ADD JAR, LIST FILES and their like, or returns nil. Their paths need no quotes, so a script has none.
func (p *parser) resources() ast.Statement {
	verb, kind := p.peek(0).key, strings.TrimSuffix(strings.ToUpper(p.text(p.peek(1))), "S")
	if !slices.Contains(resourceKinds, kind) || p.depth > 1 {
		return nil
	}
	p.at += 2
	return &ast.Resources{Verb: verb, Kind: kind, Paths: p.remainder()}
}

func (p *parser) parameter() ast.ColumnDef {
	param := p.columnDef()
	switch {
	case p.is("GENERATED"):
		p.fail(sqlerr.InvalidSQLSyntax.Sub("CREATE_FUNC_WITH_GENERATED_COLUMNS_AS_PARAMETERS").Errorf("A parameter cannot be GENERATED."))
	case p.isConstraint():
		p.fail(sqlerr.InvalidSQLSyntax.Sub("CREATE_FUNC_WITH_COLUMN_CONSTRAINTS").Errorf("A parameter takes no constraint."))
	}
	return param
}

func (p *parser) characteristic(f *ast.CreateFunction) string {
	switch key := p.peek(0).key; {
	case p.accept("LANGUAGE"):
		if language := p.word(); !strings.EqualFold(language, "SQL") {
			p.refuse("functions in " + language)
		}
		return key
	case p.accept("COMMENT"):
		f.Comment = new(p.str())
		return key
	case p.accept("DETERMINISTIC"), p.accept("NOT", "DETERMINISTIC"):
		f.Deterministic = new(key != "NOT")
		return "DETERMINISTIC"
	case p.accept("CONTAINS", "SQL"):
		f.DataAccess = "CONTAINS SQL"
		return "SQL DATA"
	case p.accept("READS", "SQL", "DATA"):
		f.DataAccess = "READS SQL DATA"
		return "SQL DATA"
	case p.accept("CALLED", "ON", "NULL", "INPUT"):
		return "NULL INPUT"
	case p.accept("SQL", "SECURITY", "DEFINER"):
		return "SQL SECURITY"
	case p.isAny(0, "NO", "MODIFIES", "RETURNS", "SPECIFIC", "SQL"):
		p.refuse("this characteristic of a function")
	}
	return ""
}
