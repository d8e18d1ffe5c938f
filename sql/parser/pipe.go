package parser

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// pipe reads the operator after |>.
func (p *parser) pipe(input ast.Query) ast.Query {
	at := p.here()
	switch {
	case p.is("SELECT"):
		s := p.selectList()
		s.From, s.Pipe, s.Windows = input, "SELECT", p.windowClause()
		return s
	case p.accept("EXTEND"):
		items := append([]ast.Expr{&ast.Star{At: at}}, list(p, p.namedExpr)...)
		if slices.ContainsFunc(items[1:], func(e ast.Expr) bool { _, star := e.(*ast.Star); return star }) {
			p.failAt(at, sqlerr.InvalidUsageOfStarOrRegex.Errorf("|> EXTEND keeps all columns already, and takes no *."))
		}
		return &ast.Select{At: at, From: input, Items: items, Pipe: "EXTEND"}
	case p.accept("SET"):
		return p.pipeSet(input)
	case p.accept("DROP"):
		return &ast.Omit{At: at, Input: input, Columns: list(p, func() ast.Name {
			return ast.Name{At: p.here(), Parts: []string{p.identifier()}}
		})}
	case p.accept("AS"):
		return &ast.Alias{At: at, Input: input, Name: p.identifier()}
	case p.accept("WHERE"):
		filter := &ast.Filter{At: at, Input: input, Cond: p.expr()}
		if p.is("WINDOW") {
			p.fail(sqlerr.NotAllowedInPipeOperatorWhere.Sub("WINDOW_CLAUSE").Errorf("|> WHERE takes no WINDOW clause. Compute the window in |> EXTEND first."))
		}
		return filter
	case p.accept("AGGREGATE"):
		return p.pipeAggregate(at, input)
	case p.isAny(0, "PIVOT", "UNPIVOT"):
		first, reshaped := p.peek(0).key, p.reshape(input)
		if p.isAny(0, "PIVOT", "UNPIVOT") && !p.is(first) {
			p.fail(sqlerr.NotAllowedInFrom.Sub("UNPIVOT_WITH_PIVOT").Errorf("Put |> before %s: it is an operator of its own.", p.peek(0).key))
		}
		return reshaped
	case p.is("TABLESAMPLE"):
		return p.sample(input)
	case p.isAny(0, "UNION", "INTERSECT", "EXCEPT", "MINUS"):
		return p.setOp(input, p.queryPrimary)
	case p.startsJoin():
		return p.join(input)
	}
	return p.pipeArrange(input)
}

func (p *parser) pipeSet(input ast.Query) ast.Query {
	for more := true; more; more = p.accept(",") {
		at, column := p.here(), p.identifier()
		if p.is(".") {
			p.fail(sqlerr.Unclassified.Errorf("|> SET takes a column's own name, without a table or a field."))
		}
		p.expect("=")
		input = &ast.Replace{At: at, Input: input, Column: column, Value: p.expr()}
	}
	return input
}

func (p *parser) pipeAggregate(at ast.At, input ast.Query) ast.Query {
	unsupported := func(what string) {
		p.fail(sqlerr.UnsupportedFeature.Sub("PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE").Errorf("|> AGGREGATE does not take %s. Use SELECT ... GROUP BY.", what))
	}
	s := &ast.Select{At: at, From: input, Pipe: "AGGREGATE", GroupBy: &ast.GroupBy{}}
	if p.peek(0).kind == tEnd || p.isAny(0, "|>", ")", ";") {
		p.fail(sqlerr.Unclassified.Errorf("|> AGGREGATE needs aggregate functions, a GROUP BY, or both."))
	}
	if !p.is("GROUP", "BY") {
		s.Items = list(p, p.namedExpr)
	}
	if p.accept("GROUP", "BY") {
		s.GroupBy.Elements = list(p, func() ast.Grouping {
			if p.isGroupingSets() || p.is("ALL") || p.isAny(1, "GROUPING", "WITH") {
				unsupported("ALL, ROLLUP, CUBE or GROUPING SETS")
			}
			return ast.Grouping{Keys: []ast.Expr{p.namedExpr()}}
		})
	}
	return s
}

func (p *parser) pipeArrange(input ast.Query) ast.Query {
	first, a := p.at, &ast.Arrange{At: p.here(), Input: input}
	p.ordering(a)
	if p.at > first && p.isAny(0, "LIMIT", "OFFSET", "WINDOW") {
		p.fail(sqlerr.MultipleQueryResultClausesWithPipeOperators.Errorf("Put |> before %s: it is an operator of its own.", p.peek(0).key))
	}
	if p.limits(a); p.at == first {
		p.unexpected("a pipe operator")
	}
	return a
}
