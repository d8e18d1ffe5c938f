package parser

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

func (p *parser) create() ast.Statement {
	if p.acceptDatabase() {
		return p.createDatabase()
	}
	orReplace, global, temporary := p.accept("OR", "REPLACE"), p.accept("GLOBAL", "TEMPORARY"), p.accept("TEMPORARY")
	switch external := p.accept("EXTERNAL"); {
	case !external && p.accept("VIEW"):
		return p.createView(&ast.CreateView{OrReplace: orReplace, Global: global, Temporary: global || temporary})
	case !external && !global && p.accept("FUNCTION"):
		return p.createFunction(&ast.CreateFunction{OrReplace: orReplace, Temporary: temporary})
	case !global && p.accept("TABLE"):
		return p.createTable(&ast.CreateTable{Replace: orReplace, External: external}, temporary)
	}
	p.unexpected("DATABASE, TABLE, VIEW or FUNCTION")
	return nil
}

// clauses calls read until it reads nothing. It returns the clause's name, which must not come twice.
func (p *parser) clauses(read func() string) {
	for seen := map[string]bool{}; ; {
		at, clause := p.here(), read()
		if clause == "" {
			return
		}
		if seen[clause] {
			p.failAt(at, sqlerr.DuplicateClauses.Errorf("The clause %s is given twice.", clause))
		}
		seen[clause] = true
	}
}

func (p *parser) createDatabase() ast.Statement {
	create := &ast.CreateDatabase{IfNotExists: p.ifNotExists(), Name: p.name()}
	p.clauses(func() string {
		key := p.acceptAny("COMMENT", "LOCATION", "WITH", "DEFAULT")
		switch key {
		case "COMMENT":
			create.Comment = new(p.str())
		case "LOCATION":
			create.Location = new(p.str())
		case "WITH":
			p.expectAny("DBPROPERTIES", "PROPERTIES")
			create.Properties = p.properties()
		case "DEFAULT":
			p.refuse("a database's default collation")
		}
		return key
	})
	return create
}

func (p *parser) provider() string { return strings.Join(p.name().Parts, ".") }

func (p *parser) columnDef() ast.ColumnDef {
	var column ast.ColumnDef
	column.Name, column.Type = p.identifier(), p.dataType()
	p.columnOptions(&column, nil)
	return column
}

func (p *parser) columnOptions(column *ast.ColumnDef, place *ast.Placement) {
	p.clauses(func() string {
		switch key := p.peek(0).key; {
		case p.accept("NOT", "NULL"):
			column.NotNull = true
			return "NOT NULL"
		case p.accept("COMMENT"):
			column.Comment = p.str()
			return key
		case p.accept("DEFAULT"):
			column.Default = p.source()
			return key
		case place != nil && p.isAny(0, "FIRST", "AFTER"):
			*place = p.placement()
			return "FIRST or AFTER"
		}
		return ""
	})
}

func (p *parser) isConstraint() bool {
	return p.isAny(0, "UNIQUE", "CHECK", "PRIMARY", "FOREIGN", "REFERENCES", "CONSTRAINT")
}

func (p *parser) tableColumn() ast.ColumnDef {
	if p.isConstraint() && p.isAny(1, "KEY", "(") || p.is("CONSTRAINT") && p.isAny(2, "UNIQUE", "CHECK", "PRIMARY", "FOREIGN") {
		p.refuse("constraints on tables")
	}
	column := p.columnDef()
	if p.is("GENERATED") || p.isConstraint() {
		p.refuse("generated columns and constraints on tables")
	}
	return column
}

func (p *parser) createTable(create *ast.CreateTable, temporary bool) ast.Statement {
	at := p.here()
	create.IfNotExists, create.Name = p.ifNotExists(), p.name()
	if p.accept("LIKE") {
		create.Like = p.name()
	} else if p.is("(") && (!p.queryAt(p.at+1) || p.isAny(3, ",", ")") && p.isAny(1, "WITH")) {
		create.Columns = enclosed(p, p.tableColumn)
	}
	p.clauses(func() string { return p.tableClause(create) })
	if p.accept("AS") || p.queryAt(p.at) {
		create.Query = p.query()
	}
	switch {
	case create.Query != nil && create.Columns != nil:
		p.failAt(at, sqlerr.Unclassified.Errorf("CREATE TABLE ... AS takes its columns from the query. Remove the list of columns."))
	case create.Using != "" && (create.Hive.StoredAs != "" || create.Hive.Serde != "" || create.Hive.Delimited):
		p.failAt(at, sqlerr.Unclassified.Errorf("A table has either USING or Hive's ROW FORMAT and STORED AS, not both."))
	case !temporary:
		return create
	case create.Using == "" || create.Query != nil || create.IfNotExists:
		p.failAt(at, sqlerr.Unclassified.Errorf("There are no temporary tables. Use CREATE TEMPORARY VIEW."))
	}
	if create.Location != nil {
		create.Options = append(create.Options, ast.Property{Key: "path", Value: *create.Location})
	}
	return &ast.CreateViewUsing{Name: create.Name, Columns: create.Columns, Using: create.Using, Options: create.Options}
}

func (p *parser) tableClause(create *ast.CreateTable) string {
	key := p.peek(0).key
	switch {
	case p.accept("USING"):
		create.Using = p.provider()
	case p.accept("OPTIONS"):
		create.Options = p.properties()
	case p.accept("TBLPROPERTIES"):
		create.Properties = p.properties()
	case p.accept("LOCATION"):
		create.Location = new(p.str())
	case p.accept("COMMENT"):
		create.Comment = new(p.str())
	case p.accept("DEFAULT", "COLLATION"):
		create.Collation = p.collation()
	case p.accept("PARTITIONED", "BY"):
		create.PartitionedBy = enclosed(p, p.partitionColumn)
	case p.accept("CLUSTER", "BY"):
		create.ClusterBy = enclosed(p, p.name)
	case p.accept("CLUSTERED", "BY"):
		create.Buckets = p.buckets()
	case p.is("SKEWED", "BY"):
		p.notAllowed("SKEWED BY")
	case p.is("ROW", "FORMAT"), p.is("STORED"):
		p.hiveFormat(&create.Hive)
	default:
		return ""
	}
	return key
}

func (p *parser) partitionColumn() ast.ColumnDef {
	if p.isAny(1, "(", ".") && !p.is("IDENTIFIER") {
		return ast.ColumnDef{Transform: p.transform()}
	}
	var column ast.ColumnDef
	if column.Name = p.identifier(); p.isName(0) {
		column.Type = p.dataType()
		p.columnOptions(&column, nil)
	}
	return column
}

func (p *parser) buckets() *ast.Buckets {
	buckets := &ast.Buckets{Columns: p.identifiers()}
	if p.accept("SORTED", "BY") {
		buckets.SortedBy = enclosed(p, func() string {
			name := p.identifier()
			p.accept("ASC")
			return name
		})
	}
	p.expect("INTO")
	buckets.Count = p.integer()
	p.expect("BUCKETS")
	return buckets
}

var delimiters = []struct{ words, key string }{
	{"FIELDS TERMINATED BY", "field.delim"}, {"ESCAPED BY", "escape.delim"}, {"COLLECTION ITEMS TERMINATED BY", "colelction.delim"}, // spelled as Hive does
	{"MAP KEYS TERMINATED BY", "mapkey.delim"}, {"LINES TERMINATED BY", "line.delim"}, {"NULL DEFINED AS", "serialization.null.format"},
}

func (p *parser) hiveFormat(format *ast.HiveFormat) {
	switch {
	case p.accept("ROW", "FORMAT", "SERDE"):
		format.Serde = p.str()
		if p.accept("WITH", "SERDEPROPERTIES") {
			format.SerdeProperties = p.properties()
		}
	case p.accept("ROW", "FORMAT"):
		p.expect("DELIMITED")
		format.Delimited = true
		for _, d := range delimiters {
			if p.accept(strings.Fields(d.words)...) {
				format.SerdeProperties = append(format.SerdeProperties, ast.Property{Key: d.key, Value: p.str()})
			}
		}
	}
	switch {
	case p.is("STORED", "BY"):
		p.notAllowed("STORED BY")
	case p.accept("STORED", "AS", "INPUTFORMAT"):
		format.InputFormat = p.str()
		p.expect("OUTPUTFORMAT")
		format.OutputFormat = p.str()
	case p.accept("STORED"):
		p.expect("AS")
		format.StoredAs = p.identifier()
	}
}

func (p *parser) createView(view *ast.CreateView) ast.Statement {
	at := p.here()
	view.IfNotExists, view.Name = p.ifNotExists(), p.name()
	if view.Temporary && (p.is("USING") || p.is("(") && p.token(int(p.peek(0).link)+1).key == "USING") {
		return p.createViewUsing(view)
	}
	if p.is("(") {
		view.Columns = enclosed(p, func() ast.ViewColumn {
			column := ast.ViewColumn{Name: p.identifier()}
			if p.accept("COMMENT") {
				column.Comment = p.str()
			}
			return column
		})
	}
	p.clauses(func() string { return p.viewClause(view) })
	p.expect("AS")
	view.Query, view.Text = withText(p, p.query)
	switch {
	case view.IfNotExists && (view.OrReplace || view.Temporary):
		p.failAt(at, sqlerr.Unclassified.Errorf("IF NOT EXISTS goes with neither OR REPLACE nor TEMPORARY."))
	case view.Temporary && view.Mode != "":
		p.failAt(at, sqlerr.UnsupportedFeature.Sub("TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE").Errorf("A temporary view takes no WITH SCHEMA."))
	case view.Temporary && view.Properties != nil:
		p.failAt(at, sqlerr.Unclassified.Errorf("A temporary view takes no TBLPROPERTIES."))
	}
	return view
}

func (p *parser) viewClause(view *ast.CreateView) string {
	key := p.peek(0).key
	switch {
	case p.accept("COMMENT"):
		view.Comment = new(p.str())
	case p.accept("TBLPROPERTIES"):
		view.Properties = p.properties()
	case p.accept("DEFAULT", "COLLATION"):
		view.Collation = p.collation()
	case p.accept("WITH", "SCHEMA"):
		view.Mode = p.schemaMode()
	case p.is("PARTITIONED", "ON"):
		p.notAllowed("CREATE VIEW ... PARTITIONED ON")
	default:
		return ""
	}
	return key
}

func (p *parser) schemaMode() ast.SchemaMode {
	if p.accept("TYPE", "EVOLUTION") {
		return ast.SchemaTypeEvolution
	}
	return ast.SchemaMode(p.expectAny("BINDING", "COMPENSATION", "EVOLUTION"))
}

func (p *parser) createViewUsing(view *ast.CreateView) ast.Statement {
	create := &ast.CreateViewUsing{Name: view.Name, OrReplace: view.OrReplace, Global: view.Global}
	if p.is("(") {
		create.Columns = enclosed(p, p.columnDef)
	}
	p.expect("USING")
	create.Using = p.provider()
	if p.accept("OPTIONS") {
		create.Options = p.properties()
	}
	return create
}

func (p *parser) drop() ast.Statement {
	switch {
	case p.acceptDatabase():
		return &ast.DropDatabase{IfExists: p.ifExists(), Name: p.name(), Cascade: p.acceptAny("RESTRICT", "CASCADE") == "CASCADE"}
	case p.accept("TABLE"):
		return &ast.DropTable{IfExists: p.ifExists(), Name: p.name(), Purge: p.accept("PURGE")}
	case p.accept("VIEW"):
		return &ast.DropTable{View: true, IfExists: p.ifExists(), Name: p.name()}
	case p.accept("TEMPORARY", "VARIABLE"), p.accept("TEMPORARY", "VAR"):
		return &ast.DropVariable{IfExists: p.ifExists(), Name: p.name()}
	}
	drop := &ast.DropFunction{Temporary: p.accept("TEMPORARY")}
	if !p.accept("FUNCTION") {
		p.unexpected("DATABASE, TABLE, VIEW, FUNCTION or TEMPORARY VARIABLE")
	}
	drop.IfExists, drop.Name = p.ifExists(), p.name()
	if drop.Temporary && len(drop.Name.Parts) > 1 {
		p.failAt(drop.Name.At, sqlerr.InvalidSQLSyntax.Sub("MULTI_PART_NAME").Errorf("A temporary function's name has one part, unlike %s.", drop.Name))
	}
	return drop
}
