package parser

import (
	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// changeRows reads UPDATE, DELETE or MERGE. Only MERGE's source sees the common tables of with.
func (p *parser) changeRows(with func(ast.Query) ast.Query) ast.Statement {
	change := &ast.ChangeRows{Verb: p.expectAny("UPDATE", "DELETE", "MERGE")}
	if change.Verb == "MERGE" && p.is("WITH", "SCHEMA", "EVOLUTION") {
		p.refuse("MERGE WITH SCHEMA EVOLUTION; add the columns with ALTER TABLE")
	} else if change.Verb != "UPDATE" {
		p.expect(map[string]string{"DELETE": "FROM", "MERGE": "INTO"}[change.Verb])
	}
	if change.Table = p.name(); !p.is("SET") {
		at := p.here()
		var columns []string
		if change.Alias, columns = p.tableAlias(); columns != nil {
			p.failAt(at, sqlerr.ColumnAliasesNotAllowed.Errorf("The table that %s changes takes no column aliases.", change.Verb))
		}
	}
	if change.Verb == "MERGE" {
		return p.merge(change, with)
	}
	clause := ast.RowClause{At: p.here(), Delete: change.Verb == "DELETE"}
	if !clause.Delete {
		p.expect("SET")
		p.assignments(&clause)
	}
	if change.Clauses = []ast.RowClause{clause}; p.accept("WHERE") {
		change.On = p.expr()
	}
	return change
}

func (p *parser) assignments(clause *ast.RowClause) {
	clause.Values = list(p, func() ast.Expr {
		clause.Columns = append(clause.Columns, p.name())
		p.expect("=")
		return p.expr()
	})
}

func (p *parser) merge(change *ast.ChangeRows, with func(ast.Query) ast.Query) ast.Statement {
	p.expect("USING")
	change.Source = with(p.relationPrimary())
	p.expect("ON")
	if change.On = p.expr(); !p.is("WHEN") {
		p.fail(sqlerr.MergeWithoutWhen.Errorf("MERGE needs at least one WHEN clause."))
	}
	for closed := map[ast.Match]bool{}; p.is("WHEN"); {
		clause := p.rowClause()
		if closed[clause.Match] {
			p.failAt(clause.At, sqlerr.NonLastClauseOmitsCondition[clause.Match].Errorf("This clause is never reached: one before it has no condition."))
		}
		closed[clause.Match], change.Clauses = clause.When == nil, append(change.Clauses, clause)
	}
	return change
}

func (p *parser) rowClause() ast.RowClause {
	clause := ast.RowClause{At: p.here()}
	switch p.expect("WHEN"); {
	case p.accept("NOT", "MATCHED", "BY", "SOURCE"):
		clause.Match = ast.TargetOnly
	case p.accept("NOT", "MATCHED"):
		p.accept("BY", "TARGET")
		clause.Match = ast.SourceOnly
	default:
		p.expect("MATCHED")
	}
	if p.accept("AND") {
		clause.When = p.expr()
	}
	if p.expect("THEN"); clause.Match == ast.SourceOnly {
		p.insertClause(&clause)
	} else if clause.Delete = p.expectAny("DELETE", "UPDATE") == "DELETE"; !clause.Delete {
		p.expect("SET")
		if clause.Star = clause.Match == ast.Matched && p.accept("*"); !clause.Star {
			p.assignments(&clause)
		}
	}
	return clause
}

func (p *parser) insertClause(clause *ast.RowClause) {
	p.expect("INSERT")
	if clause.Star = p.accept("*"); clause.Star {
		return
	}
	clause.Columns = enclosed(p, p.name)
	p.expect("VALUES")
	if clause.Values = enclosed(p, p.expr); len(clause.Values) != len(clause.Columns) {
		p.failAt(clause.At, sqlerr.AssignmentArityMismatch.Errorf("INSERT names %d columns and gives %d values.", len(clause.Columns), len(clause.Values)))
	}
}
