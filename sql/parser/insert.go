package parser

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/decimal"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func (p *parser) queryOrInsert() ast.Statement {
	with := p.with()
	p.rejectByName()
	if p.is("MERGE") {
		return p.changeRows(func(q ast.Query) ast.Query { return within(with, q) })
	} else if p.is("UPDATE") || p.is("DELETE", "FROM") {
		p.refuse("WITH before UPDATE or DELETE; put it in the subquery")
	}
	if p.is("INSERT") {
		return p.insert(func() ast.Query { return within(with, p.query()) })
	}
	if !p.is("(") && !p.isAny(0, "SELECT", "FROM", "TABLE", "VALUES", "MAP", "REDUCE") {
		p.unexpected("a statement")
	}
	q := p.queryBody()
	if !p.is("INSERT") {
		return &ast.QueryStatement{Query: within(with, q)}
	}
	multi := &ast.MultiInsert{}
	for p.is("INSERT") {
		multi.Inserts = append(multi.Inserts, p.insert(func() ast.Query { return within(with, p.arrange(p.selectBlock(q))) }))
	}
	if len(multi.Inserts) == 1 {
		return multi.Inserts[0]
	}
	return multi
}

func (p *parser) insert(source func() ast.Query) ast.Statement {
	p.expect("INSERT")
	insert := &ast.Insert{Overwrite: p.expectAny("INTO", "OVERWRITE") == "OVERWRITE"}
	if insert.Overwrite && (p.is("DIRECTORY") || p.is("LOCAL", "DIRECTORY")) {
		return p.insertDirectory(source)
	}
	p.accept("TABLE")
	insert.Table = p.name()
	if p.is("WITH", "(") {
		p.at++
		insert.Options = p.properties()
	}
	insert.Partition, insert.IfNotExists = p.partition(), p.ifNotExists()
	if insert.ByName = p.accept("BY", "NAME"); !insert.ByName && p.is("(") && !p.queryAt(p.at+1) {
		insert.Columns = p.identifiers()
	}
	if !insert.Overwrite && p.accept("REPLACE", "WHERE") {
		insert.Replace = p.source()
	}
	insert.Query = source()
	return insert
}

func (p *parser) insertDirectory(source func() ast.Query) ast.Statement {
	insert := &ast.InsertDirectory{Local: p.accept("LOCAL")}
	if p.expect("DIRECTORY"); p.isString(0) {
		insert.Path = p.str()
	}
	if p.accept("USING") {
		insert.Using = p.provider()
		if p.accept("OPTIONS") {
			insert.Options = p.properties()
		}
	}
	p.hiveFormat(&insert.Hive)
	insert.Query = source()
	return insert
}

// partition reads a PARTITION clause, if there is one.
func (p *parser) partition() ast.PartitionSpec {
	if !p.is("PARTITION", "(") {
		return nil
	}
	p.at++
	seen := map[string]bool{}
	return enclosed(p, func() ast.PartitionValue {
		value := ast.PartitionValue{Column: p.identifier()}
		if seen[strings.ToLower(value.Column)] {
			p.fail(sqlerr.DuplicateKey.Errorf("PARTITION names %s twice.", value.Column))
		}
		seen[strings.ToLower(value.Column)] = true
		if value.Dynamic = !p.accept("="); !value.Dynamic {
			value.Value, value.Null = p.constant()
		}
		return value
	})
}

// fullPartition reads a PARTITION clause in which every column has a value.
func (p *parser) fullPartition() ast.PartitionSpec {
	at, spec := p.here(), p.partition()
	for _, value := range spec {
		if value.Dynamic {
			p.failAt(at, sqlerr.InvalidSQLSyntax.Sub("EMPTY_PARTITION_VALUE").Errorf("The partition column %s needs a value here.", value.Column))
		}
	}
	return spec
}

// constant reads a literal and returns its text.
func (p *parser) constant() (text string, null bool) {
	first := p.at
	switch e := p.primary().(type) {
	case *ast.DatetimeLiteral:
		return e.Text, false
	case *ast.Literal:
		switch t := e.Type; {
		case e.Value.IsNull():
			return "", true
		case t.Kind == types.KindString, t.Kind == types.KindBinary:
			return e.Value.Str(), false
		case t.Kind == types.KindBoolean:
			return map[bool]string{true: "true", false: "false"}[e.Value.Bool()], false
		case t.IsFloating():
			return string(types.AppendFloat(nil, e.Value.Float(), map[types.Kind]int{types.KindFloat: 32, types.KindDouble: 64}[t.Kind])), false
		case t.IsNumeric():
			return string(decimal.Append(nil, e.Value.Decimal(), t.Scale)), false
		case !p.isMarker(first - p.at):
			return p.sql[p.token(first).start:p.peek(-1).end], false
		}
	}
	p.at = first
	p.unexpected("a constant")
	return "", false
}

func (p *parser) propertyKey() string {
	if p.isString(0) {
		return p.unquoteOne()
	}
	return strings.Join(p.name().Parts, ".")
}

// unquoteOne reads a string without joining it to the next, since a property's = may be left out.
func (p *parser) unquoteOne() string {
	if p.peek(0).kind != tString {
		return p.str()
	}
	return p.unquote(p.text(p.next()))
}

func (p *parser) properties() ast.Properties {
	seen := map[string]bool{}
	return enclosed(p, func() ast.Property {
		at, key := p.here(), p.propertyKey()
		if seen[key] {
			p.failAt(at, sqlerr.DuplicateKey.Errorf("The key %s is given twice.", key))
		}
		seen[key] = true
		if p.accept("="); p.isAny(0, ",", ")") {
			p.fail(sqlerr.Unclassified.Errorf("The key %s needs a value.", key))
		}
		value, _ := p.constant()
		return ast.Property{Key: key, Value: value}
	})
}
