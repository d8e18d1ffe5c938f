package parser

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// maintenance reads a statement about caches, statistics or a table's files, or returns nil.
func (p *parser) maintenance() ast.Statement {
	switch {
	case p.accept("CACHE"):
		return p.cache()
	case p.accept("UNCACHE", "TABLE"):
		return &ast.UncacheTable{IfExists: p.ifExists(), Table: p.name()}
	case p.accept("CLEAR", "CACHE"):
		return &ast.ClearCache{}
	case p.accept("REFRESH", "TABLE"):
		return &ast.RefreshTable{Table: p.name()}
	case p.accept("REFRESH", "FUNCTION"):
		return &ast.RefreshFunction{Function: p.name()}
	case p.accept("REFRESH"):
		if p.isString(0) {
			return &ast.RefreshPath{Path: p.str()}
		}
		if p.peek(0).kind == tEnd {
			p.unexpected("TABLE, FUNCTION or a path")
		}
		return &ast.RefreshPath{Path: p.remainder()}
	case p.accept("LOAD", "DATA"):
		return p.loadData()
	case p.is("UPDATE"), p.is("DELETE", "FROM"), p.is("MERGE"):
		return p.changeRows(func(q ast.Query) ast.Query { return q })
	case p.accept("ANALYZE"):
		return p.analyze()
	case p.accept("TRUNCATE", "TABLE"):
		return &ast.TruncateTable{Table: p.name(), Partition: p.fullPartition()}
	case p.accept("MSCK", "REPAIR", "TABLE"), p.accept("REPAIR", "TABLE"):
		table, option := p.name(), p.acceptAny("ADD", "DROP", "SYNC")
		if option != "" {
			p.expect("PARTITIONS")
		}
		return &ast.RepairTable{Table: table, Add: option != "DROP", Drop: option == "DROP" || option == "SYNC"}
	}
	return p.versions()
}

func (p *parser) cache() ast.Statement {
	cache := &ast.CacheTable{Lazy: p.accept("LAZY")}
	p.expect("TABLE")
	cache.Table = p.name()
	if p.accept("OPTIONS") {
		cache.Options = p.properties()
	}
	if p.accept("AS") || p.queryAt(p.at) {
		cache.Query, cache.Text = withText(p, p.query)
	}
	return cache
}

func (p *parser) analyze() ast.Statement {
	noScan := func() bool {
		if !p.isName(0) {
			return false
		}
		if !strings.EqualFold(p.word(), "NOSCAN") {
			p.fail(sqlerr.InvalidSQLSyntax.Sub("ANALYZE_TABLE_UNEXPECTED_NOSCAN").Errorf("After COMPUTE STATISTICS comes NOSCAN, FOR COLUMNS or nothing."))
		}
		return true
	}
	if p.accept("TABLES") {
		database := p.inDatabase()
		p.expect("COMPUTE", "STATISTICS")
		return &ast.AnalyzeTables{Database: database, NoScan: noScan()}
	}
	p.expect("TABLE")
	analyze := &ast.AnalyzeTable{Table: p.name(), Partition: p.partition()}
	p.expect("COMPUTE", "STATISTICS")
	switch {
	case p.accept("FOR", "ALL", "COLUMNS"):
		analyze.AllColumns = true
	case p.accept("FOR", "COLUMNS"):
		analyze.Columns = list(p, p.identifier)
	default:
		analyze.NoScan = noScan()
	}
	return analyze
}

func (p *parser) loadData() ast.Statement {
	load := &ast.LoadData{Local: p.accept("LOCAL")}
	p.expect("INPATH")
	load.Path, load.Overwrite = p.str(), p.accept("OVERWRITE")
	p.expect("INTO", "TABLE")
	load.Table, load.Partition = p.name(), p.fullPartition()
	return load
}
