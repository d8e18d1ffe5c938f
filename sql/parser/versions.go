package parser

import (
	"math"
	"strconv"

	"skep/sql/ast"
)

// asOf reads a clause of time travel, or returns nil.
func (p *parser) asOf() *ast.AsOf {
	if p.is("FOR") && p.isAny(2, "AS") && p.isAny(3, "OF") {
		p.at++
	} else if !p.isAny(0, "VERSION", "SYSTEM_VERSION", "TIMESTAMP", "SYSTEM_TIME") || !p.isAny(1, "AS") || !p.isAny(2, "OF") {
		return nil
	}
	kind := p.expectAny("VERSION", "SYSTEM_VERSION", "TIMESTAMP", "SYSTEM_TIME")
	switch p.expect("AS", "OF"); {
	case kind == "TIMESTAMP" || kind == "SYSTEM_TIME":
		return &ast.AsOf{Time: p.value()}
	case p.isString(0):
		return &ast.AsOf{Version: p.str()}
	}
	if id, err := strconv.ParseInt(p.text(p.peek(0)), 10, 64); err == nil { // a snapshot's id is wider than other whole numbers
		p.at++
		return &ast.AsOf{Version: strconv.FormatInt(id, 10)}
	}
	return &ast.AsOf{Version: strconv.Itoa(p.integer())}
}

// tableOrPath takes a path in quotes for a Delta table's, as Delta's own statements do.
func (p *parser) tableOrPath() ast.Name {
	if at := p.here(); p.isString(0) {
		return ast.Name{At: at, Parts: []string{"delta", p.str()}}
	}
	return p.name()
}

// versions reads a statement about the versions of a table, or returns nil.
func (p *parser) versions() ast.Statement {
	switch describes := p.isAny(0, "DESCRIBE", "DESC") && (p.isName(2) || p.isString(2)) && !p.isAny(2, "PARTITION", "AS"); {
	case describes && p.isAny(1, "DETAIL"):
		p.at += 2
		return &ast.DescribeDetail{Table: p.tableOrPath()}
	case describes && p.isAny(1, "HISTORY"):
		p.at += 2
		history := &ast.DescribeHistory{Table: p.tableOrPath(), Limit: math.MaxInt}
		if p.accept("LIMIT") {
			history.Limit = p.integer()
		}
		return history
	case p.accept("OPTIMIZE"):
		optimize := &ast.Optimize{Table: p.tableOrPath()}
		if p.accept("WHERE") {
			optimize.Where = p.expr()
		}
		if p.isAny(0, "ZORDER", "FULL") {
			p.refuse("OPTIMIZE ... " + p.peek(0).key)
		}
		return optimize
	case p.accept("CALL"):
		call := &ast.CallProcedure{Name: p.name()}
		if p.expect("("); !p.is(")") {
			call.Args = list(p, p.argument)
		}
		p.expect(")")
		return call
	case p.accept("VACUUM"):
		return p.vacuum()
	case p.accept("RESTORE"):
		p.accept("TABLE")
		table := p.tableOrPath()
		p.accept("TO")
		if to := p.asOf(); to != nil {
			return &ast.Restore{Table: table, To: *to}
		}
		p.unexpected("VERSION AS OF or TIMESTAMP AS OF")
	}
	return nil
}

func (p *parser) vacuum() ast.Statement {
	vacuum := &ast.Vacuum{Table: p.tableOrPath()}
	if p.accept("RETAIN") {
		hours, err := strconv.ParseFloat(p.text(p.peek(0)), 64)
		if err != nil || !p.isNumber() {
			p.unexpected("a number of hours")
		}
		p.at, vacuum.Hours = p.at+1, &hours
		p.expectAny("HOURS", "HOUR")
	}
	vacuum.DryRun = p.accept("DRY", "RUN")
	return vacuum
}

func (p *parser) constraint() ast.Change {
	if p.accept("DROP", "CONSTRAINT") {
		return &ast.SetConstraint{IfExists: p.ifExists(), Name: p.identifier()}
	}
	p.expect("ADD", "CONSTRAINT")
	constraint := &ast.SetConstraint{Name: p.identifier()}
	if !p.accept("CHECK", "(") {
		p.refuse("constraints other than CHECK")
	}
	constraint.Check = p.source()
	p.expect(")")
	return constraint
}
