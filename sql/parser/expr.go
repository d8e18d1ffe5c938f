package parser

import (
	"strings"
	"unicode/utf8"

	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func operator(at ast.At, name string, args ...ast.Expr) *ast.Operator {
	return &ast.Operator{At: at, Name: name, Args: args}
}

func negateIf(not bool, e ast.Expr) ast.Expr {
	if not {
		return operator(ast.At{Pos: e.Position()}, "not", e)
	}
	return e
}

func (p *parser) expr() ast.Expr {
	return p.connected("OR", func() ast.Expr { return p.connected("AND", p.negation) })
}

// connected reads terms joined by AND or OR into one node, however many there are.
func (p *parser) connected(key string, term func() ast.Expr) ast.Expr {
	at, first := p.here(), term()
	if !p.is(key) {
		return first
	}
	terms := []ast.Expr{first}
	if run, ok := first.(*ast.Operator); ok && run.Name == strings.ToLower(key) { // tools write ((a OR b) OR c)
		terms = run.Args
	}
	for p.accept(key) {
		terms = append(terms, term())
	}
	return operator(at, strings.ToLower(key), terms...)
}

func (p *parser) negation() ast.Expr {
	at := p.here()
	if p.is("!") || p.is("NOT") && !p.endsItem(1) {
		p.nest()
		defer p.unnest()
		p.at++
		return operator(at, "not", p.negation())
	}
	return p.predicate(at, p.value())
}

// endsItem reports whether the token n ahead cannot start an operand, so that a keyword before it is a name.
func (p *parser) endsItem(n int) bool {
	return p.peek(n).kind == tEnd || p.isAny(n, ",", ")", ";", ".", "=", "|>") || p.peek(n).key == "FROM" && !p.isAny(n+1, "FROM", ",", ")")
}

func (p *parser) predicate(at ast.At, left ast.Expr) ast.Expr {
	if p.is("IS") && !p.endsItem(1) {
		p.at++
		return p.isPredicate(at, left)
	}
	not := p.is("NOT") && p.isAny(1, "BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE")
	if not {
		p.at++
	} else if p.endsItem(1) {
		return left
	}
	switch key := p.acceptAny("BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE"); key {
	case "":
		return left
	case "BETWEEN":
		low := p.value()
		p.expect("AND")
		return negateIf(not, operator(at, "between", left, low, p.value()))
	case "IN":
		return negateIf(not, p.in(at, left))
	case "RLIKE":
		return negateIf(not, operator(at, "rlike", left, p.value()))
	default:
		return p.like(at, left, key, not)
	}
}

func (p *parser) isPredicate(at ast.At, left ast.Expr) ast.Expr {
	not := p.accept("NOT")
	switch key := p.expectAny("NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT"); key {
	case "DISTINCT":
		p.expect("FROM")
		return negateIf(!not, operator(at, "<=>", left, p.value()))
	case "TRUE", "FALSE":
		return negateIf(not, operator(at, "<=>", left, boolLiteral(at, key == "TRUE")))
	default:
		if not {
			key = "NOT" + key
		}
		return operator(at, "is"+strings.ToLower(key), left)
	}
}

func (p *parser) in(at ast.At, left ast.Expr) ast.Expr {
	// IN ((SELECT ...)) is a list of one scalar subquery.
	if !p.is("(") || !p.queryAt(p.at+1) || p.is("(", "(") && p.peek(1).link+1 == p.peek(0).link {
		return operator(at, "in", append([]ast.Expr{left}, enclosed(p, p.expr)...)...)
	}
	values := []ast.Expr{left}
	if row, ok := left.(*ast.Row); ok {
		values = row.Fields
	}
	return &ast.InSubquery{At: at, Values: values, Text: p.groupText(), Query: p.subquery()}
}

func (p *parser) like(at ast.At, left ast.Expr, key string, not bool) ast.Expr {
	if p.isAny(0, "ANY", "SOME", "ALL") && p.isAny(1, "(") {
		all := p.next().key == "ALL"
		if p.is("(", ")") {
			p.fail(sqlerr.Unclassified.Errorf("%s needs at least one pattern in its list.", key))
		}
		return &ast.LikeMany{At: at, Expr: left, Patterns: enclosed(p, p.expr), All: all, Not: not, IgnoreCase: key == "ILIKE"}
	}
	like := operator(at, strings.ToLower(key), left, p.value())
	if p.is("ESCAPE") && p.isString(1) {
		p.at++
		escape := stringLiteral(p.here(), p.str())
		if utf8.RuneCountInString(escape.Value.Str()) != 1 {
			p.failAt(at, sqlerr.InvalidEsc.Errorf("ESCAPE takes exactly one character."))
		}
		like.Args = append(like.Args, escape)
	}
	return negateIf(not, like)
}

type infix struct {
	name       string
	precedence int
}

var infixes = map[string]infix{
	"=": {"=", 1}, "==": {"=", 1}, "<=>": {"<=>", 1}, "<>": {"!=", 1}, "!=": {"!=", 1}, "<": {"<", 1},
	"<=": {"<=", 1}, "!>": {"<=", 1}, ">": {">", 1}, ">=": {">=", 1}, "!<": {">=", 1},
	"|": {"|", 2}, "^": {"^", 3}, "&": {"&", 4}, "<<": {"<<", 5}, ">>": {">>", 5}, ">>>": {">>>", 5},
	"+": {"+", 6}, "-": {"-", 6}, "||": {"concat", 6}, "*": {"*", 7}, "/": {"/", 7}, "%": {"%", 7}, "DIV": {"div", 7},
}

func (p *parser) value() ast.Expr { return p.binary(1) }

func (p *parser) binary(least int) ast.Expr {
	at, left := p.here(), p.unary()
	for {
		key, width := p.peek(0).key, 1
		for ; width < 3 && key == ">>>"[:width] && p.peek(width).key == ">" && p.peek(width).start == p.peek(width-1).end; width++ {
			key = ">>>"[:width+1]
		}
		op := infixes[key]
		if op.precedence < least || key == "DIV" && p.endsItem(1) {
			return left
		}
		p.at += width
		left = operator(at, op.name, left, p.binary(op.precedence+1))
	}
}

var prefixes = map[string]string{"-": "negative", "+": "positive", "~": "~"}

func (p *parser) unary() ast.Expr {
	if p.operands++; p.operands > MaxOperandNesting {
		p.fail(tooDeep(MaxOperandNesting))
	}
	defer func() { p.operands-- }()
	at := p.here()
	if name := prefixes[p.peek(0).key]; name != "" && !p.isNumber() {
		p.at++
		return operator(at, name, p.unary())
	}
	e := p.primary()
	for {
		switch {
		case p.accept("["):
			e = &ast.Subscript{At: at, Base: e, Index: p.value()}
			p.expect("]")
		case p.accept("."):
			for _, part := range p.nameParts() {
				if ref, ok := e.(*ast.Ref); ok {
					ref.Parts = append(ref.Parts, part)
				} else {
					e = &ast.Field{At: at, Base: e, Name: part}
				}
			}
		case p.accept("::"):
			e = &ast.Cast{At: at, Expr: e, Type: p.dataType()}
		case p.is("COLLATE") && p.isName(1):
			p.at++
			collate := &ast.Collate{At: at, Expr: e, Collation: p.collation()}
			collate.Spelled, e = strings.Trim(p.text(p.peek(-1)), "`"), collate
		case p.accept(":"):
			e = p.variantPath(at, e)
		default:
			return e
		}
	}
}

func (p *parser) variantPath(at ast.At, base ast.Expr) ast.Expr {
	e := &ast.VariantPath{At: at, Base: base, Path: "$"}
	field := func(name string) {
		if e.Last = name; p.peek(-1).kind == tWord {
			e.Path += "." + name
		} else if strings.Contains(name, "'") {
			e.Path += `["` + name + `"]`
		} else {
			e.Path += "['" + name + "']"
		}
	}
	if !p.is("[") {
		field(p.word())
	}
	for range MaxNesting {
		switch {
		case p.accept("."):
			field(p.word())
		case p.is("[") && p.isString(1):
			p.at++
			field(p.str())
			p.expect("]")
		case p.accept("["):
			p.integer()
			e.Path += "[" + p.text(p.peek(-1)) + "]"
			p.expect("]")
		default:
			return e
		}
	}
	return e
}

func (p *parser) primary() ast.Expr {
	at := p.here()
	switch t := p.peek(0); {
	case p.isNumber():
		return p.number()
	case t.kind == tString, p.isMarker(0) && p.peek(markerWidth(t)).kind == tString:
		return stringLiteral(at, p.str())
	case p.isMarker(0):
		return p.marker()
	case t.key == "*":
		return p.star(at, nil)
	case t.key == "(":
		return p.parenthesised()
	case !p.isName(0):
		p.unexpected("an expression")
	case p.peek(1).key == "->":
		return p.lambda(at, []string{p.word()})
	}
	if e := p.keywordForm(); e != nil {
		return e
	}
	if p.peek(1).kind == tString || p.isAny(0, "DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ") && p.isString(1) {
		return p.typedLiteral()
	}
	return p.reference()
}

func markerWidth(t token) int {
	if t.key == ":" {
		return 2
	}
	return 1
}

// keywordForm reads an expression that a keyword starts, or returns nil if the keyword is just a name here.
func (p *parser) keywordForm() ast.Expr {
	at, key := p.here(), p.peek(0).key
	switch key {
	case "NULL":
		p.at++
		return &ast.Literal{At: at, Type: types.Void}
	case "TRUE", "FALSE":
		p.at++
		return boolLiteral(at, key == "TRUE")
	case "CASE":
		if !p.endsItem(1) {
			return p.caseExpr()
		}
	case "INTERVAL":
		if p.intervalValueAt(1) {
			return p.interval()
		}
	}
	if p.peek(1).key == "(" {
		return p.specialCall()
	}
	return nil
}

// reference reads what starts with a name: a column, a call, or a qualified star.
func (p *parser) reference() ast.Expr {
	name := ast.Name{At: p.here(), Parts: p.nameParts()}
	for p.is(".") {
		if p.at++; p.is("*") {
			return p.star(name.At, name.Parts)
		}
		name.Parts = append(name.Parts, p.nameParts()...)
	}
	if p.is("(") {
		return p.call(name)
	}
	if p.regex && p.peek(-1).kind == tQuoted && len(name.Parts) <= 2 && !p.is("[") {
		return &ast.Star{At: name.At, Target: name.Parts[:len(name.Parts)-1], Regex: name.Last()}
	}
	return &ast.Ref{Name: name}
}

func (p *parser) star(at ast.At, target []string) ast.Expr {
	p.expect("*")
	star := &ast.Star{At: at, Target: target}
	if p.is("EXCEPT", "(") && !p.queryAt(p.at+2) {
		p.at++
		star.Except = enclosed(p, p.name)
	}
	return star
}

func (p *parser) lambda(at ast.At, params []string) ast.Expr {
	p.expect("->")
	return &ast.Lambda{At: at, Params: params, Body: p.expr()}
}

func (p *parser) parenthesised() ast.Expr {
	at := p.here()
	if p.queryAt(p.at + 1) {
		return &ast.Subquery{At: at, Text: p.groupText(), Query: p.subquery()}
	}
	if p.token(int(p.peek(0).link)+1).key == "->" {
		return p.lambda(at, p.identifiers())
	}
	items := enclosed(p, p.namedExpr)
	if len(items) > 1 {
		return &ast.Row{At: at, Fields: items}
	}
	if _, named := items[0].(*ast.Named); named {
		p.at--
		p.unexpected("an operator or a comma")
	}
	return items[0]
}

func (p *parser) caseExpr() ast.Expr {
	at := p.here()
	p.expect("CASE")
	e := operator(at, "when")
	if !p.is("WHEN") {
		e = operator(at, "case", p.expr())
	}
	for p.expect("WHEN"); ; {
		cond := p.expr()
		p.expect("THEN")
		e.Args = append(e.Args, cond, p.expr())
		if !p.accept("WHEN") {
			break
		}
	}
	if p.accept("ELSE") {
		e.Args = append(e.Args, p.expr())
	}
	p.expect("END")
	return e
}

// namedExpr reads an expression and the alias that may follow it.
func (p *parser) namedExpr() ast.Expr {
	at, e := p.here(), p.expr()
	switch as := p.accept("AS"); {
	case p.is("(") && (as || p.isName(1) && p.isAny(2, ",", ")")):
		return &ast.Named{At: at, Expr: e, Names: p.identifiers()}
	case as || p.isName(0) && !p.startsClause():
		return &ast.Named{At: at, Expr: e, Names: []string{p.identifier()}}
	}
	return e
}

func (p *parser) sortKey() ast.SortKey { return p.direction(p.expr()) }

func (p *parser) direction(e ast.Expr) ast.SortKey {
	key := ast.SortKey{Expr: e, Desc: p.acceptAny("ASC", "DESC") == "DESC"}
	key.NullsFirst = !key.Desc
	if p.accept("NULLS") {
		key.NullsFirst = p.expectAny("FIRST", "LAST") == "FIRST"
	}
	return key
}
