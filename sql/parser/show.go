package parser

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

func (p *parser) inDatabase() ast.Name {
	if p.acceptAny("FROM", "IN") == "" {
		return ast.Name{}
	}
	return p.name()
}

func (p *parser) pattern() *string {
	if p.accept("LIKE") || p.isString(0) {
		return new(p.str())
	}
	return nil
}

func (p *parser) show() ast.Statement {
	switch {
	case p.accept("CATALOGS"):
		return &ast.ShowCatalogs{Pattern: p.pattern()}
	case p.accept("CURRENT") && p.acceptDatabase():
		return &ast.ShowCurrentDatabase{}
	case p.acceptAny("DATABASES", "SCHEMAS", "NAMESPACES") != "":
		return &ast.ShowDatabases{In: p.inDatabase(), Pattern: p.pattern()}
	case p.accept("TABLES"):
		return &ast.ShowTables{Database: p.inDatabase(), Pattern: p.pattern()}
	case p.accept("TABLE", "EXTENDED"):
		database := p.inDatabase()
		p.expect("LIKE")
		return &ast.ShowTables{Extended: true, Database: database, Pattern: new(p.str()), Partition: p.fullPartition()}
	case p.accept("VIEWS"):
		return &ast.ShowViews{Database: p.inDatabase(), Pattern: p.pattern()}
	case p.accept("COLUMNS"):
		p.expectAny("FROM", "IN")
		return &ast.ShowColumns{Table: p.name(), Database: p.inDatabase()}
	case p.accept("PARTITIONS"):
		return &ast.ShowPartitions{Table: p.name(), Partition: p.fullPartition()}
	case p.accept("TBLPROPERTIES"):
		show := &ast.ShowProperties{Table: p.name()}
		if p.accept("(") {
			show.Key = new(p.propertyKey())
			p.expect(")")
		}
		return show
	case p.accept("CREATE", "TABLE"):
		return &ast.ShowCreateTable{Table: p.name(), AsSerde: p.accept("AS", "SERDE")}
	}
	return p.showFunctions()
}

func (p *parser) showFunctions() ast.Statement {
	show := &ast.ShowFunctions{User: true, System: true}
	if p.isName(0) && p.isAny(1, "FUNCTIONS") {
		scope := strings.ToUpper(p.word())
		show.User, show.System = scope == "USER" || scope == "ALL", scope == "SYSTEM" || scope == "ALL"
		if !show.User && !show.System {
			p.fail(sqlerr.InvalidSQLSyntax.Sub("SHOW_FUNCTIONS_INVALID_SCOPE").Errorf("Before FUNCTIONS comes USER, SYSTEM, ALL or nothing."))
		}
	}
	if !p.accept("FUNCTIONS") {
		p.unexpected("something to show, such as TABLES")
	}
	show.Database = p.inDatabase()
	if p.accept("LIKE"); p.isString(0) {
		show.Pattern = new(p.str())
	} else if p.isName(0) {
		name := p.name()
		if show.Pattern = new(name.Last()); len(name.Parts) > 1 {
			show.Database = ast.Name{At: name.At, Parts: name.Parts[:len(name.Parts)-1]}
		}
	}
	return show
}

func (p *parser) describe() ast.Statement {
	switch {
	case p.is("FUNCTION") && p.peek(1).kind != tEnd:
		p.at++
		return &ast.DescribeFunction{Extended: p.accept("EXTENDED"), Name: p.functionOrOperator()}
	case p.isName(1) && p.acceptDatabase():
		return &ast.DescribeDatabase{Extended: p.accept("EXTENDED"), Name: p.name()}
	case p.is("QUERY") && p.queryAt(p.at+1):
		p.at++
		return &ast.DescribeQuery{Query: p.query()}
	case !p.is("TABLE") && p.queryAt(p.at):
		return &ast.DescribeQuery{Query: p.query()}
	}
	if p.isName(1) {
		p.accept("TABLE")
	}
	describe := &ast.DescribeTable{Extended: p.isName(1) && p.acceptAny("EXTENDED", "FORMATTED") != "", Table: p.name(), Partition: p.fullPartition()}
	if p.isName(0) && !p.is("AS", "JSON") {
		describe.Column = p.name()
	}
	switch describe.JSON = p.accept("AS", "JSON"); {
	case describe.JSON && !describe.Extended:
		p.fail(sqlerr.DescribeJSONNotExtended.Errorf("AS JSON needs DESCRIBE EXTENDED."))
	case describe.JSON && describe.Column.Parts != nil:
		p.fail(sqlerr.UnsupportedFeature.Sub("DESC_TABLE_COLUMN_JSON").Errorf("A single column cannot be described AS JSON."))
	case describe.Partition != nil && describe.Column.Parts != nil:
		p.fail(sqlerr.UnsupportedFeature.Sub("DESC_TABLE_COLUMN_PARTITION").Errorf("Describe a partition or a column, not both."))
	}
	return describe
}

func (p *parser) functionOrOperator() ast.Name {
	at := p.here()
	switch {
	case p.isString(0):
		return ast.Name{At: at, Parts: []string{p.str()}}
	case p.peek(0).kind == tSymbol:
		return ast.Name{At: at, Parts: []string{p.remainder()}}
	}
	return p.name()
}
