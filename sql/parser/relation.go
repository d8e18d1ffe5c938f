package parser

import (
	"strconv"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// from reads what follows FROM.
func (p *parser) from() ast.Query {
	from := p.joins(p.lateralAlone())
	for p.is(",") {
		// A comma binds no looser than JOIN: in a, b JOIN c ON ..., the condition sees a.
		join := &ast.Join{At: p.here(), Left: from}
		p.at++
		join.Lateral = p.acceptLateral()
		join.Right = p.relationPrimary()
		from = p.joins(join)
	}
	for p.is("LATERAL", "VIEW") {
		from = p.lateralView(from)
	}
	if p.isAny(0, "PIVOT", "UNPIVOT") {
		p.fail(sqlerr.NotAllowedInFrom.Sub("LATERAL_WITH_"+p.peek(0).key).Errorf("LATERAL VIEW cannot come before %s. Move it into a subquery.", p.peek(0).key))
	}
	return from
}

func (p *parser) lateralAlone() ast.Query {
	p.acceptLateral()
	return p.relationPrimary()
}

func (p *parser) acceptLateral() bool {
	if !p.is("LATERAL") || p.isAny(1, "VIEW") || p.endsItem(1) {
		return false
	}
	p.at++
	if !p.is("(") && !p.isAny(1, "(", ".") {
		p.fail(sqlerr.InvalidSQLSyntax.Sub("LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC").Errorf("LATERAL goes before a subquery or a table function."))
	}
	return true
}

func (p *parser) joins(left ast.Query) ast.Query {
	for {
		switch {
		case p.startsJoin():
			left = p.join(left)
		case p.isAny(0, "PIVOT", "UNPIVOT"):
			left = p.reshape(left)
		default:
			return left
		}
	}
}

func (p *parser) startsJoin() bool {
	return p.isAny(0, "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL")
}

var joinKinds = map[string]ast.JoinKind{
	"CROSS": ast.CrossJoin, "LEFT": ast.LeftJoin, "RIGHT": ast.RightJoin, "FULL": ast.FullJoin, "SEMI": ast.SemiJoin, "ANTI": ast.AntiJoin,
}

func (p *parser) join(left ast.Query) ast.Query {
	j := &ast.Join{At: p.here(), Left: left, Natural: p.accept("NATURAL")}
	if p.is("LEFT") && p.isAny(1, "SEMI", "ANTI") {
		p.at++
	}
	j.Kind = joinKinds[p.acceptAny("INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")]
	if j.Kind >= ast.LeftJoin && j.Kind <= ast.FullJoin {
		p.accept("OUTER")
	}
	p.expect("JOIN")
	j.Lateral = p.acceptLateral()
	j.Right = p.relationPrimary()
	switch {
	case j.Natural:
	case p.accept("ON"):
		j.On = p.expr()
	case p.accept("USING"):
		j.Using = p.identifiers()
	}
	switch {
	case j.Natural && (j.Lateral || j.Kind == ast.CrossJoin):
		p.failAt(j.At, sqlerr.IncompatibleJoinTypes.Errorf("A NATURAL join cannot also be LATERAL or CROSS."))
	case j.Lateral && j.Using != nil:
		p.failAt(j.At, sqlerr.UnsupportedFeature.Sub("LATERAL_JOIN_USING").Errorf("A LATERAL join takes ON, not USING."))
	case j.Lateral && j.Kind > ast.LeftJoin:
		p.failAt(j.At, sqlerr.InvalidLateralJoinType.Errorf("A LATERAL join is INNER, CROSS or LEFT."))
	}
	return j
}

func (p *parser) relationPrimary() ast.Query {
	p.nest()
	defer p.unnest()
	at := p.here()
	switch {
	case p.is("(") && p.queryAt(p.at+1):
		q := p.sample(p.subquery())
		alias := &ast.Alias{At: at, Input: q}
		alias.Name, alias.Columns = p.tableAlias()
		return alias
	case p.accept("("):
		q := p.joins(p.lateralAlone())
		p.expect(")")
		return p.aliased(p.sample(q))
	case p.is("VALUES") && !p.endsItem(1):
		return p.values()
	case p.is("STREAM") && p.isAny(1, "("):
		p.refuse("streaming queries")
	}
	name := p.name()
	if p.accept("(") {
		f := &ast.TableFunction{Name: name}
		if !p.is(")") {
			f.Args = list(p, p.argument)
		}
		p.expect(")")
		f.Alias, f.Columns = p.tableAlias()
		return f
	}
	table := &ast.Table{Name: name, AsOf: p.asOf()}
	if p.is("WITH", "(") {
		p.at++
		table.Options = p.properties()
	}
	return p.aliased(p.sample(table))
}

func (p *parser) aliased(q ast.Query) ast.Query {
	at := p.here()
	if name, columns := p.tableAlias(); name != "" {
		return &ast.Alias{At: at, Input: q, Name: name, Columns: columns}
	}
	return q
}

func (p *parser) tableAlias() (name string, columns []string) {
	// In AS (a, b), the word AS is itself the name.
	if (p.is("AS", "(") || !p.accept("AS")) && (!p.isName(0) || p.startsClause() || p.startsJoin() ||
		p.isAny(0, "ON", "USING", "LATERAL", "UNION", "INTERSECT", "EXCEPT", "MINUS")) {
		return "", nil
	}
	name = p.identifier()
	if p.is("(") {
		columns = p.identifiers()
	}
	return name, columns
}

func (p *parser) values() ast.Query {
	values := &ast.Values{At: p.here()}
	p.expect("VALUES")
	for more := true; more; more = p.is(",") && !p.relationAt(p.at+1) && p.accept(",") {
		e := p.expr()
		if row, ok := e.(*ast.Row); ok {
			values.Rows = append(values.Rows, row.Fields)
		} else {
			values.Rows = append(values.Rows, []ast.Expr{e})
		}
	}
	name, columns := p.tableAlias()
	if values.Columns = columns; name == "" {
		return values
	}
	return &ast.Alias{At: values.At, Input: values, Name: name}
}

// relationAt reports whether what follows a comma after rows of VALUES is another item of FROM.
func (p *parser) relationAt(i int) bool {
	return p.token(i).key == "LATERAL" || p.token(i).key == "VALUES"
}

func (p *parser) sample(q ast.Query) ast.Query {
	at := p.here()
	if !p.accept("TABLESAMPLE", "(") {
		return q
	}
	sample := &ast.Sample{At: at, Input: q}
	var sampled ast.Query = sample
	switch {
	case p.accept("BUCKET"):
		numerator := p.integer()
		p.expect("OUT", "OF")
		sample.Fraction = float64(numerator) / float64(p.integer())
		if p.is("ON") {
			p.fail(sqlerr.Unclassified.Errorf("TABLESAMPLE takes no ON. Sample by PERCENT, ROWS or BUCKET x OUT OF y."))
		}
	case p.peek(0).kind == tNumber && p.isAny(1, "PERCENT"), p.is("-") && p.isAny(2, "PERCENT"):
		percent, err := strconv.ParseFloat(p.acceptAny("-")+p.text(p.peek(0)), 64)
		if err != nil {
			p.unexpected("a percentage")
		}
		p.at += 2
		sample.Fraction = percent / 100
	default:
		sampled = &ast.Arrange{At: at, Input: q, Limit: p.expr()}
		if !p.accept("ROWS") {
			p.fail(sqlerr.Unclassified.Errorf("TABLESAMPLE takes n PERCENT, n ROWS or BUCKET x OUT OF y."))
		}
	}
	p.expect(")")
	if !(sample.Fraction >= 0 && sample.Fraction <= 1) {
		p.failAt(at, sqlerr.Unclassified.Errorf("A sample's fraction must be from 0 to 1, not %v.", sample.Fraction))
	}
	if p.accept("REPEATABLE", "(") {
		sample.Seed = p.expr()
		p.expect(")")
	}
	return sampled
}

func (p *parser) lateralView(input ast.Query) ast.Query {
	view := &ast.LateralView{At: p.here(), Input: input}
	p.expect("LATERAL", "VIEW")
	view.Outer = p.accept("OUTER")
	view.Call = &ast.Call{Name: p.name()}
	if p.expect("("); !p.is(")") {
		view.Call.Args = list(p, p.argument)
	}
	p.expect(")")
	if !p.is("AS") {
		view.Alias = p.identifier()
	}
	if p.accept("AS") || p.isName(0) && !p.startsClause() {
		view.Columns = list(p, p.identifier)
	}
	return view
}

func (p *parser) reshape(input ast.Query) ast.Query {
	at := p.here()
	if p.next().key == "UNPIVOT" {
		return p.unpivot(at, input)
	}
	pivot := &ast.Pivot{At: at, Input: input}
	p.expect("(")
	pivot.Aggregates = list(p, p.namedExpr)
	p.expect("FOR")
	for _, column := range oneOrMany(p, p.name) {
		pivot.Columns = append(pivot.Columns, &ast.Ref{Name: column})
	}
	p.expect("IN")
	pivot.Values = enclosed(p, p.namedExpr)
	p.expect(")")
	return pivot
}

func oneOrMany[T any](p *parser, item func() T) []T {
	if p.is("(") {
		return enclosed(p, item)
	}
	return []T{item()}
}

func (p *parser) unpivot(at ast.At, input ast.Query) ast.Query {
	u := &ast.Unpivot{At: at, Input: input, IncludeNulls: p.accept("INCLUDE", "NULLS")}
	p.accept("EXCLUDE", "NULLS")
	p.expect("(")
	u.ValueNames = oneOrMany(p, p.identifier)
	p.expect("FOR")
	u.LabelName = p.identifier()
	p.expect("IN")
	u.Groups = enclosed(p, func() ast.UnpivotGroup {
		group := ast.UnpivotGroup{Columns: oneOrMany(p, p.name)}
		if p.accept("AS") || p.isName(0) {
			group.Label = p.identifier()
		}
		return group
	})
	p.expect(")")
	return p.aliased(u)
}
