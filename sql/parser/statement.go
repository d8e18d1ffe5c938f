package parser

import (
	"regexp"
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// notBuilt are Spark's statements that Skep refuses, and notInSpark are Hive's that Spark refuses too.
var (
	notBuilt = phrases("LOAD DATA, ADD JAR, ADD JARS, ADD FILE, ADD FILES, ADD ARCHIVE, ADD, LIST, " +
		"CREATE INDEX, DROP INDEX, CREATE MATERIALIZED VIEW, CREATE STREAMING TABLE, CREATE FLOW, SHOW PROCEDURES, DESCRIBE PROCEDURE")
	notInSpark = phrases("GRANT, REVOKE, CREATE ROLE, DROP ROLE, SET ROLE, SHOW GRANT, SHOW ROLE, SHOW ROLES, SHOW PRINCIPALS, " +
		"SHOW CURRENT ROLES, EXPORT TABLE, IMPORT TABLE, SHOW COMPACTIONS, SHOW TRANSACTIONS, SHOW INDEXES, SHOW LOCKS, ALTER INDEX, " +
		"LOCK TABLE, LOCK DATABASE, UNLOCK TABLE, UNLOCK DATABASE, CREATE TEMPORARY MACRO, DROP TEMPORARY MACRO, " +
		"START TRANSACTION, COMMIT, ROLLBACK, DFS")
)

func phrases(text string) (all [][]string) {
	for phrase := range strings.SplitSeq(text, ",") {
		all = append(all, strings.Fields(phrase))
	}
	return all
}

func (p *parser) rejectByName() {
	for _, words := range notBuilt {
		if p.is(words...) {
			p.refuse(strings.Join(words, " "))
		}
	}
	for _, words := range notInSpark {
		if p.is(words...) {
			p.notAllowed(strings.Join(words, " "))
		}
	}
}

func (p *parser) notAllowed(what string) {
	p.fail(sqlerr.InvalidStatementOrClause.Errorf("%s is not part of Spark SQL.", what))
}

func (p *parser) statement() ast.Statement {
	p.nest()
	defer p.unnest()
	if p.is("SELECT") {
		return p.queryOrInsert()
	}
	if statement := p.administration(); statement != nil {
		return statement
	}
	if statement := p.maintenance(); statement != nil {
		return statement
	}
	if p.isAny(0, "ADD", "LIST") {
		if statement := p.resources(); statement != nil {
			return statement
		}
	}
	p.rejectByName()
	switch key := p.acceptAny("CREATE", "REPLACE", "ALTER", "DROP", "SHOW", "DESCRIBE", "DESC", "SET", "RESET", "USE",
		"DECLARE", "EXECUTE", "EXPLAIN", "COMMENT"); key {
	case "CREATE":
		return p.create()
	case "REPLACE":
		p.expect("TABLE")
		return p.createTable(&ast.CreateTable{Replace: true, MustExist: true}, false)
	case "ALTER":
		return p.alter()
	case "DROP":
		return p.drop()
	case "SHOW":
		return p.show()
	case "DESCRIBE", "DESC":
		return p.describe()
	case "SET":
		return p.set()
	case "RESET":
		return p.reset()
	case "USE":
		if p.isName(1) {
			p.acceptDatabase()
		}
		return &ast.Use{Database: p.name()}
	case "DECLARE":
		return p.declare()
	case "EXECUTE":
		return p.executeImmediate()
	case "EXPLAIN":
		mode := p.acceptAny("EXTENDED", "FORMATTED", "COST", "CODEGEN")
		if mode == "" && !p.isAny(1, "TABLE", "TABLES") {
			mode = p.acceptAny("ANALYZE")
		}
		return &ast.Explain{Mode: mode, Statement: p.statement()}
	case "COMMENT":
		return p.commentOn()
	}
	return p.queryOrInsert()
}

func (p *parser) acceptDatabase() bool { return p.acceptAny("DATABASE", "SCHEMA", "NAMESPACE") != "" }
func (p *parser) ifExists() bool       { return p.accept("IF", "EXISTS") }
func (p *parser) ifNotExists() bool    { return p.accept("IF", "NOT", "EXISTS") }

// remainder takes the rest of the statement as text.
func (p *parser) remainder() string {
	rest := p.sql[p.peek(-1).end:]
	p.at = len(p.tokens) - 1
	return strings.TrimSpace(strings.TrimRight(strings.TrimSpace(rest), ";"))
}

var (
	settingKey     = `([\w\\.:]+|` + "`[^`]+`)"
	setSyntax      = regexp.MustCompile(`^` + settingKey + `\s*(=\s*(?:` + "`([^`]*)`" + `|([^;]*)))?$`)
	resetSyntax    = regexp.MustCompile(`^` + settingKey + `?$`)
	errSetSyntax   = sqlerr.InvalidSetSyntax.Errorf("Write SET, SET key or SET key=value. Put a key or value with other characters in backticks.")
	errResetSyntax = sqlerr.InvalidResetCommandFormat.Errorf("Write RESET or RESET key. Put a key with other characters in backticks.")
)

func (p *parser) set() ast.Statement {
	switch {
	case p.accept("TIME", "ZONE"):
		return p.setTimeZone()
	case p.is("CATALOG") && p.isString(1):
		p.at++
		return &ast.SetCatalog{Catalog: p.str()}
	case p.is("CATALOG") && p.isName(1):
		p.at++
		return &ast.SetCatalog{Catalog: p.identifier()}
	case p.isAny(0, "VAR", "VARIABLE") && (p.isName(1) || p.isAny(1, "(") && p.isName(2)):
		p.at++
		return p.setVariable()
	}
	at, text := p.here(), p.remainder()
	if text == "" || text == "-v" {
		return &ast.Set{Verbose: text != ""}
	}
	match := setSyntax.FindStringSubmatch(text)
	if match == nil {
		p.failAt(at, errSetSyntax)
	}
	set := &ast.Set{Key: strings.Trim(match[1], "`")}
	if match[2] != "" {
		set.Value = new(match[3] + match[4])
	}
	return set
}

func (p *parser) reset() ast.Statement {
	at, key := p.here(), p.remainder()
	if !resetSyntax.MatchString(key) {
		p.failAt(at, errResetSyntax)
	}
	return &ast.Reset{Key: strings.Trim(key, "`")}
}

func (p *parser) setTimeZone() ast.Statement {
	var set ast.SetTimeZone
	switch {
	case p.accept("LOCAL"):
		set.Local = true
	case p.isString(0):
		set.Zone = p.str()
	case p.is("INTERVAL"):
		set.Zone = p.zoneOffset()
	default:
		p.fail(sqlerr.Unclassified.Errorf("SET TIME ZONE takes LOCAL, a zone's name in quotes, or an interval."))
	}
	return &set
}

func (p *parser) setVariable() ast.Statement {
	set := &ast.SetVariable{}
	if p.is("(") {
		set.Names = enclosed(p, p.name)
		p.expect("=")
		set.Query = p.subquery()
		return set
	}
	set.Values = list(p, func() ast.Expr {
		set.Names = append(set.Names, p.name())
		p.expect("=")
		return p.expr()
	})
	return set
}

func (p *parser) source() *ast.Source {
	e, text := withText(p, p.expr)
	return &ast.Source{Expr: e, Text: text}
}

func (p *parser) declare() *ast.DeclareVariable {
	declare := &ast.DeclareVariable{OrReplace: p.accept("OR", "REPLACE")}
	if p.isName(1) && !p.isAny(1, "DEFAULT") {
		p.acceptAny("VARIABLE", "VAR")
	}
	if p.is("IF", "NOT") {
		p.unexpected("a name")
	}
	declare.Names = list(p, p.name)
	if p.isName(0) && !p.is("DEFAULT") {
		declare.Type = p.dataType()
	}
	if p.acceptAny("DEFAULT", "=") != "" {
		first := p.peek(0).start
		declare.Default = &ast.Source{Expr: p.expr()}
		declare.Default.Text = p.sql[first:p.peek(-1).end]
	}
	if declare.Type == nil && declare.Default == nil {
		p.fail(sqlerr.InvalidSQLSyntax.Sub("VARIABLE_TYPE_OR_DEFAULT_REQUIRED").Errorf("A variable needs a type, a DEFAULT, or both."))
	}
	return declare
}

func (p *parser) executeImmediate() ast.Statement {
	p.expect("IMMEDIATE")
	execute := &ast.ExecuteImmediate{Text: p.expr()}
	if p.accept("INTO") {
		execute.Into = list(p, p.name)
	}
	if p.accept("USING") {
		if p.is("(") && !p.queryAt(p.at+1) && p.token(int(p.peek(0).link)+1).kind == tEnd {
			execute.Using = enclosed(p, p.namedExpr)
		} else {
			execute.Using = list(p, p.namedExpr)
		}
	}
	return execute
}
