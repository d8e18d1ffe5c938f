package parser

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// queryAt reports whether a query starts at token i, rather than an expression or a join that begins with one.
// It looks at what follows each closing parenthesis, so nothing is parsed twice.
func (p *parser) queryAt(i int) bool {
	for ; p.token(i).key == "("; i++ {
		switch after := p.token(int(p.token(i).link) + 1); after.key {
		case ")", ";", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET", "|>":
		default:
			if after.kind != tEnd {
				return false
			}
		}
	}
	n := i - p.at
	switch p.token(i).key {
	case "SELECT":
		return !p.isAny(n+1, ",", ")", ".", "=")
	case "VALUES":
		return !p.endsItem(n + 1)
	case "WITH", "TABLE":
		return p.isName(n + 1)
	case "FROM":
		return p.isName(n+1) || p.isAny(n+1, "(")
	}
	return false
}

// startsClause reports whether the next word goes on with the statement, where it could also be an alias.
func (p *parser) startsClause() bool {
	switch p.peek(0).key {
	case "GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE":
		return p.isAny(1, "BY", "AND")
	case "LATERAL":
		return p.isAny(1, "VIEW")
	case "PIVOT", "UNPIVOT", "TABLESAMPLE":
		return p.isAny(1, "(", "INCLUDE", "EXCLUDE")
	case "DO":
		return p.scripting && !p.endsItem(1)
	case "WINDOW":
		return p.isName(1) && p.isAny(2, "AS", "(") && !p.isAny(1, "FROM", "JOIN", "WHERE", "ON")
	case "FROM", "WHERE", "HAVING", "LIMIT", "OFFSET", "UNION", "INTERSECT", "EXCEPT", "MINUS", "FOR", "SELECT", "INSERT":
		return !p.endsItem(1) || p.isAny(0, "UNION", "INTERSECT", "EXCEPT") && p.isAny(1, "FROM")
	}
	return false
}

// groupText returns the text from the next token, a parenthesis, to its match. With ? in it, text does not tell a meaning.
func (p *parser) groupText() string {
	if len(p.Params) > 0 {
		return ""
	}
	return p.sql[p.peek(0).start:p.token(int(p.peek(0).link)).end]
}

func (p *parser) subquery() ast.Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) query() ast.Query {
	p.nest()
	defer p.unnest()
	defer func(regex bool) { p.regex = regex }(p.regex)
	p.regex = false
	return within(p.with(), p.queryBody())
}

func (p *parser) queryBody() ast.Query { return p.arrange(p.queryTerm()) }

func within(with *ast.With, body ast.Query) ast.Query {
	if with == nil {
		return body
	}
	scoped := *with
	scoped.Body = body
	return &scoped
}

func (p *parser) with() *ast.With {
	with := &ast.With{At: p.here()}
	if !p.accept("WITH") {
		return nil
	}
	with.Recursive = !p.isAny(1, "AS", "(") && p.accept("RECURSIVE")
	seen := map[string]bool{}
	with.Tables = list(p, func() ast.CommonTable {
		table := ast.CommonTable{At: p.here(), Name: p.identifier()}
		if seen[strings.ToLower(table.Name)] {
			p.failAt(table.At, sqlerr.DuplicatedCTENames.Errorf("WITH defines %s twice.", table.Name))
		}
		seen[strings.ToLower(table.Name)] = true
		if p.is("(") && !p.queryAt(p.at+1) {
			table.Columns = p.identifiers()
		}
		if p.accept("MAX", "RECURSION", "LEVEL") {
			if table.MaxLevels = int64(p.integer()); !with.Recursive {
				p.failAt(table.At, sqlerr.Unclassified.Errorf("MAX RECURSION LEVEL needs WITH RECURSIVE."))
			}
		}
		p.accept("AS")
		table.Query = p.subquery()
		return table
	})
	return with
}

func (p *parser) queryTerm() ast.Query {
	q := p.intersections()
	for {
		switch {
		case p.isAny(0, "UNION", "EXCEPT", "MINUS", "INTERSECT"):
			q = p.setOp(q, p.intersections)
		case p.accept("|>"):
			q = p.pipe(q)
		default:
			return q
		}
	}
}

func (p *parser) intersections() ast.Query {
	q := p.queryPrimary()
	for p.is("INTERSECT") && !p.FlatSetOperators {
		q = p.setOp(q, p.queryPrimary)
	}
	return q
}

var setKinds = map[string]ast.SetKind{"UNION": ast.Union, "INTERSECT": ast.Intersect, "EXCEPT": ast.Except, "MINUS": ast.Except}

// setOp reads one set operator and its right side. A run of the same operator makes one node.
func (p *parser) setOp(left ast.Query, right func() ast.Query) ast.Query {
	op := &ast.SetOp{At: p.here(), Kind: setKinds[p.next().key], Inputs: []ast.Query{left}}
	op.All = p.acceptAny("ALL", "DISTINCT") == "ALL"
	if run, ok := left.(*ast.SetOp); ok && run.Kind == op.Kind && run.All == op.All {
		op = run
	}
	op.Inputs = append(op.Inputs, right())
	return op
}

func (p *parser) queryPrimary() ast.Query {
	switch p.peek(0).key {
	case "SELECT":
		return p.selectBlock(nil)
	case "FROM":
		p.at++
		return p.selectsFrom(p.from())
	case "TABLE":
		p.at++
		return &ast.Table{Name: p.name()}
	case "VALUES":
		return p.values()
	case "(":
		return p.subquery()
	case "MAP", "REDUCE":
		p.refuse("TRANSFORM, MAP or REDUCE with a script")
	}
	p.unexpected("a query")
	return nil
}

// selectsFrom reads what follows a leading FROM. Without a SELECT, the query is the relation itself.
func (p *parser) selectsFrom(from ast.Query) ast.Query {
	if !p.is("SELECT") {
		return from
	}
	all := &ast.SetOp{At: p.here(), All: true}
	for p.is("SELECT") {
		all.Inputs = append(all.Inputs, p.arrange(p.selectBlock(from)))
	}
	if len(all.Inputs) == 1 {
		return all.Inputs[0]
	}
	return all
}

func (p *parser) selectList() *ast.Select {
	s := &ast.Select{At: p.here()}
	p.expect("SELECT")
	if p.is("TRANSFORM", "(") && p.token(int(p.peek(1).link)+1).key == "USING" {
		p.refuse("TRANSFORM, MAP or REDUCE with a script")
	}
	for p.accept("/*+") {
		for more := true; more; more = p.accept(",") || !p.accept("*/") {
			s.Hints = append(s.Hints, p.hint())
		}
	}
	if p.isAny(0, "DISTINCT", "ALL") && !p.endsItem(1) {
		s.Distinct = p.next().key == "DISTINCT"
	}
	p.regex = p.RegexColumns
	s.Items = list(p, p.namedExpr)
	p.regex = false
	return s
}

func (p *parser) hint() ast.Hint {
	hint := ast.Hint{At: p.here(), Name: p.word()}
	if p.is("(") {
		hint.Args = enclosed(p, p.unary)
	}
	return hint
}

func (p *parser) selectBlock(from ast.Query) ast.Query {
	s := p.selectList()
	if s.From = from; from == nil && p.accept("FROM") {
		s.From = p.from()
	}
	for p.is("LATERAL", "VIEW") {
		s.From = p.lateralView(s.From)
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("GROUP", "BY") {
		s.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	s.Windows = p.windowClause()
	return s
}

func (p *parser) groupBy() *ast.GroupBy {
	by := &ast.GroupBy{Elements: list(p, p.grouping)}
	if !p.is("WITH") && !p.is("GROUPING", "SETS") {
		return by
	}
	var keys []ast.Expr
	for _, element := range by.Elements {
		if element.Kind != ast.GroupKeys {
			p.unexpected("the end of GROUP BY")
		}
		keys = append(keys, element.Keys...)
	}
	if !p.accept("WITH") {
		return &ast.GroupBy{Keys: keys, Elements: []ast.Grouping{p.grouping()}}
	}
	kind := ast.Cube
	if p.expectAny("ROLLUP", "CUBE") == "ROLLUP" {
		kind = ast.Rollup
	}
	return &ast.GroupBy{Elements: []ast.Grouping{{Kind: kind, Elements: by.Elements}}}
}

func (p *parser) isGroupingSets() bool {
	return p.is("ROLLUP", "(") || p.is("CUBE", "(") || p.is("GROUPING", "SETS")
}

func (p *parser) grouping() ast.Grouping {
	p.nest()
	defer p.unnest()
	if !p.isGroupingSets() {
		return ast.Grouping{Keys: []ast.Expr{p.expr()}}
	}
	if p.accept("GROUPING", "SETS") {
		return ast.Grouping{Kind: ast.GroupingSets, Elements: enclosed(p, func() ast.Grouping {
			if p.isGroupingSets() {
				return p.grouping()
			}
			return p.groupingSet()
		})}
	}
	key := p.next().key
	return ast.Grouping{
		Kind: map[string]ast.GroupingKind{"ROLLUP": ast.Rollup, "CUBE": ast.Cube}[key],
		Elements: enclosed(p, func() ast.Grouping {
			if p.is("(", ")") {
				p.fail(sqlerr.Unclassified.Errorf("%s cannot hold an empty set. Use GROUPING SETS.", key))
			}
			return p.groupingSet()
		}),
	}
}

func (p *parser) groupingSet() ast.Grouping {
	if p.accept("(", ")") {
		return ast.Grouping{}
	}
	if after := p.token(int(p.peek(0).link) + 1).key; p.is("(") && !p.queryAt(p.at+1) && (after == "," || after == ")") {
		return ast.Grouping{Keys: enclosed(p, p.expr)}
	}
	return ast.Grouping{Keys: []ast.Expr{p.expr()}}
}

// arrange reads the clauses from ORDER BY to OFFSET. Without any, it returns q.
func (p *parser) arrange(q ast.Query) ast.Query {
	first, a := p.at, &ast.Arrange{At: p.here(), Input: q}
	p.ordering(a)
	a.Windows = p.windowClause()
	p.limits(a)
	if p.at == first {
		return q
	}
	return a
}

func (p *parser) ordering(a *ast.Arrange) {
	switch {
	case p.accept("ORDER", "BY"):
		a.OrderBy = list(p, p.sortKey)
	case p.accept("CLUSTER", "BY"):
		a.DistributeBy, a.Partial = list(p, p.expr), true
		for _, e := range a.DistributeBy {
			a.OrderBy = append(a.OrderBy, ast.SortKey{Expr: e, NullsFirst: true})
		}
	default:
		if p.accept("DISTRIBUTE", "BY") {
			a.DistributeBy = list(p, p.expr)
		}
		if p.accept("SORT", "BY") {
			a.OrderBy, a.Partial = list(p, p.sortKey), true
		}
		return
	}
	if p.isAny(0, "CLUSTER", "DISTRIBUTE", "SORT") && p.isAny(1, "BY") {
		p.fail(sqlerr.UnsupportedFeature.Sub("COMBINATION_QUERY_RESULT_CLAUSES").Errorf(
			"Of ORDER BY, CLUSTER BY, DISTRIBUTE BY and SORT BY, only the last two combine."))
	}
}

func (p *parser) limits(a *ast.Arrange) {
	if a.LimitAll = p.accept("LIMIT", "ALL"); !a.LimitAll && p.accept("LIMIT") {
		a.Limit = p.expr()
	}
	if p.accept("OFFSET") {
		a.Offset = p.expr()
	}
}
