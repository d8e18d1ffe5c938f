package parser

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

func (p *parser) call(name ast.Name) ast.Expr {
	call := &ast.Call{Name: name}
	p.expect("(")
	if p.isAny(0, "DISTINCT", "ALL") && !p.endsItem(1) {
		call.Distinct = p.next().key == "DISTINCT"
	}
	if !p.is(")") {
		call.Args = list(p, p.argument)
	}
	if len(name.Parts) == 1 && p.accept("IGNORE", "NULLS") {
		call.Nulls = ast.IgnoreNulls
	}
	p.expect(")")
	if p.accept("WITHIN", "GROUP") {
		p.expect("(", "ORDER", "BY")
		call.WithinGroup = list(p, p.sortKey)
		p.expect(")")
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		call.Filter = p.expr()
		p.expect(")")
	}
	if p.accept("IGNORE", "NULLS") {
		call.Nulls = ast.IgnoreNulls
	} else if p.accept("RESPECT", "NULLS") {
		call.Nulls = ast.RespectNulls
	}
	if p.is("OVER") && !p.endsItem(1) {
		p.at++
		call.Over = p.window()
	}
	return call
}

func (p *parser) argument() ast.Expr {
	at := p.here()
	if p.is("TABLE") && (p.isAny(1, "(") || p.isName(1)) {
		p.refuse("a table as a function's argument")
	}
	if p.isName(0) && p.isAny(1, "=>") {
		name := p.word()
		p.at++
		return &ast.NamedArg{At: at, Name: name, Value: p.argument()}
	}
	return p.expr()
}

// specialCall reads a call with a syntax of its own, or returns nil for an ordinary one.
func (p *parser) specialCall() ast.Expr {
	at, key := p.here(), p.peek(0).key
	var e ast.Expr
	switch {
	case key == "EXISTS" && p.queryAt(p.at+2):
		p.at++
		return &ast.Exists{At: at, Text: p.groupText(), Query: p.subquery()}
	case key == "CAST" || key == "TRY_CAST":
		p.at += 2
		cast := &ast.Cast{At: at, Expr: p.expr(), Try: key == "TRY_CAST"}
		p.expect("AS")
		cast.Type, e = p.dataType(), cast
	case key == "STRUCT":
		row := &ast.Row{At: at, Keyword: true}
		if p.at += 2; !p.is(")") {
			row.Fields = list(p, p.namedExpr)
		}
		e = row
	case key == "EXTRACT" && p.isName(2) && p.isAny(3, "FROM"):
		p.at += 2
		field := stringLiteral(p.here(), p.word())
		p.at++
		e = operator(at, "extract", field, p.value())
	case key == "POSITION" && p.callHas("IN") && !p.callHas(","):
		p.at += 2
		part := p.value()
		p.expect("IN")
		e = operator(at, "locate", part, p.value())
	case (key == "SUBSTR" || key == "SUBSTRING") && p.callHas("FROM"):
		e = p.worded("substring", "FROM", "FOR")
	case key == "OVERLAY" && p.callHas("PLACING"):
		e = p.worded("overlay", "PLACING", "FROM", "FOR")
	case key == "TRIM" && p.callHas("FROM"):
		e = p.trim()
	case unitCalls[key] != "" && p.isAny(3, ",") && p.countInCall(",") == 2:
		e = p.unitCall()
	default:
		return nil
	}
	p.expect(")")
	return e
}

func (p *parser) callHas(key string) bool { return p.countInCall(key) > 0 }

// countInCall counts a keyword or symbol directly within the parentheses that follow the next word.
func (p *parser) countInCall(key string) (count int) {
	for i := p.at + 2; i < int(p.peek(1).link); i++ {
		switch p.tokens[i].key {
		case key:
			count++
		case "(":
			i = int(p.tokens[i].link)
		}
	}
	return count
}

// worded reads arguments that keywords separate. The last may be left out.
func (p *parser) worded(name string, separators ...string) ast.Expr {
	e := operator(p.here(), name)
	p.at += 2
	e.Args = append(e.Args, p.value())
	for i, separator := range separators {
		if i == len(separators)-1 && p.is(")") {
			break
		}
		p.expectAny(separator, ",")
		e.Args = append(e.Args, p.value())
	}
	return e
}

func (p *parser) trim() ast.Expr {
	at := p.here()
	p.at += 2
	names := map[string]string{"": "trim", "BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}
	e := operator(at, names[p.acceptAny("BOTH", "LEADING", "TRAILING")])
	if !p.is("FROM") {
		e.Args = append(e.Args, p.value())
	}
	p.expect("FROM")
	e.Args = append(e.Args, p.value())
	return e
}

// unitCalls are the functions whose first of three arguments is a bare unit of time.
var unitCalls = map[string]string{
	"TIMESTAMPADD": "timestampadd", "DATEADD": "timestampadd", "DATE_ADD": "timestampadd",
	"TIMESTAMPDIFF": "timestampdiff", "DATEDIFF": "timestampdiff", "DATE_DIFF": "timestampdiff", "TIMEDIFF": "timestampdiff",
}

var callUnits = strings.Fields("YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND")

func (p *parser) unitCall() ast.Expr {
	at, key := p.here(), p.peek(0).key
	p.at += 2
	if !p.isAny(0, callUnits...) {
		class := sqlerr.InvalidParameterValue.Sub("DATETIME_UNIT")
		if p.peek(0).kind != tString {
			class = sqlerr.UnresolvedRoutine
		}
		p.fail(class.Errorf("The unit of %s is one of these words, without quotes: %s.", key, strings.Join(callUnits, ", ")))
	}
	unit := stringLiteral(p.here(), p.word())
	p.expect(",")
	first := p.value()
	p.expect(",")
	return operator(at, unitCalls[key], unit, first, p.value())
}

func (p *parser) window() *ast.Window {
	w := &ast.Window{At: p.here()}
	if !p.accept("(") {
		w.Name = p.identifier()
		return w
	}
	switch {
	case p.isName(0) && p.isAny(1, ")"):
		w.Name = p.identifier()
	case p.accept("CLUSTER", "BY"), p.accept("PARTITION", "BY"), p.accept("DISTRIBUTE", "BY"):
		w.Partition = list(p, p.expr)
	}
	if p.accept("ORDER", "BY") || p.accept("SORT", "BY") {
		w.Order = list(p, p.sortKey)
	}
	if unit := p.acceptAny("ROWS", "RANGE"); unit != "" {
		w.Frame = &ast.Frame{Rows: unit == "ROWS", End: ast.FrameBound{Kind: ast.CurrentRow}}
		between := p.accept("BETWEEN")
		w.Frame.Start = p.frameBound()
		if between {
			p.expect("AND")
			w.Frame.End = p.frameBound()
		}
	}
	p.expect(")")
	return w
}

func (p *parser) frameBound() ast.FrameBound {
	switch {
	case p.accept("UNBOUNDED", "PRECEDING"):
		return ast.FrameBound{Kind: ast.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return ast.FrameBound{Kind: ast.UnboundedFollowing}
	case p.accept("CURRENT", "ROW"):
		return ast.FrameBound{Kind: ast.CurrentRow}
	}
	bound := ast.FrameBound{Kind: ast.Following, Offset: p.expr()}
	if p.expectAny("PRECEDING", "FOLLOWING") == "PRECEDING" {
		bound.Kind = ast.Preceding
	}
	return bound
}

func (p *parser) windowClause() []ast.NamedWindow {
	if !p.accept("WINDOW") {
		return nil
	}
	seen := map[string]bool{}
	return list(p, func() ast.NamedWindow {
		at, name := p.here(), p.identifier()
		if seen[name] {
			p.failAt(at, sqlerr.InvalidSQLSyntax.Sub("REPETITIVE_WINDOW_DEFINITION").Errorf("The window %s is defined twice.", name))
		}
		seen[name] = true
		p.expect("AS")
		return ast.NamedWindow{Name: name, Window: p.window()}
	})
}
