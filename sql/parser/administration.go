package parser

import (
	"strconv"
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// administration reads a statement about rights or running queries, or returns nil.
func (p *parser) administration() ast.Statement {
	switch {
	case p.spells(0, "KILL") && p.isAny(1, "QUERY"):
		p.at += 2
		return p.killQuery()
	case p.accept("GRANT"):
		return p.grant(false, "TO")
	case p.accept("REVOKE"):
		return p.grant(true, "FROM")
	case p.accept("CREATE", "ROLE"):
		return &ast.CreateRole{IfNotExists: p.ifNotExists(), Name: p.word()}
	case p.accept("DROP", "ROLE"):
		return &ast.DropRole{IfExists: p.ifExists(), Name: p.word()}
	case p.accept("SHOW", "ROLES"):
		return &ast.ShowRoles{}
	case p.accept("SHOW", "CURRENT", "ROLES"):
		return &ast.ShowRoles{Current: true}
	case p.is("SHOW") && (p.spells(1, "GRANTS") || p.isAny(1, "GRANT")):
		p.at += 2
		return p.showGrants()
	case p.is("ALTER") && p.isAny(1, "DATABASE", "SCHEMA", "NAMESPACE", "TABLE", "VIEW"):
		return p.setOwner()
	}
	return nil
}

// spells is for the words that are no keywords of Spark's, whose list clients see.
func (p *parser) spells(n int, word string) bool {
	return p.peek(n).kind == tWord && strings.EqualFold(p.text(p.peek(n)), word)
}

func (p *parser) acceptWord(word string) bool {
	if !p.spells(0, word) {
		return false
	}
	p.at++
	return true
}

func (p *parser) killQuery() ast.Statement {
	at, text := p.at, p.text(p.peek(0))
	if p.isString(0) {
		text = p.str()
	} else {
		p.at++
	}
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		p.at = at
		p.unexpected("a query's number")
	}
	return &ast.KillQuery{ID: id}
}

func (p *parser) grant(revoke bool, to string) ast.Statement {
	if p.accept("ROLE") {
		s := &ast.GrantRole{Revoke: revoke, Roles: list(p, p.word)}
		p.expect(to)
		s.To = p.grantees()
		return s
	}
	s := &ast.Grant{Revoke: revoke}
	if p.accept("ALL") {
		p.acceptWord("PRIVILEGES")
	} else {
		s.Privileges = list(p, p.privilege)
	}
	p.expect("ON")
	s.On = p.securable()
	p.expect(to)
	s.To = p.grantees()
	return s
}

func (p *parser) privilege() string {
	if p.isAny(0, "INSERT", "UPDATE", "DELETE") {
		p.fail(sqlerr.InvalidStatementOrClause.Errorf("There is no privilege %s. MODIFY allows all changes to a table's rows.", p.peek(0).key))
	}
	name := "MODIFY"
	if !p.acceptWord(name) {
		name = p.expectAny("SELECT", name, "CREATE", "EXECUTE")
	}
	if p.is("(") {
		p.refuse("privileges on columns; grant them on a view of those columns")
	}
	return name
}

func (p *parser) grantees() []ast.Principal {
	all := list(p, p.principal)
	if p.is("WITH") {
		p.refuse("WITH GRANT OPTION and WITH ADMIN OPTION; only owners and administrators grant")
	}
	return all
}

func (p *parser) principal() (who ast.Principal) {
	if p.acceptWord("PUBLIC") {
		return ast.Principal{Kind: ast.Public}
	}
	if (p.isName(1) || p.isString(1)) && !p.isAny(1, "ON") {
		who.Kind = ast.PrincipalKind(p.acceptAny("USER", "GROUP", "ROLE"))
	}
	who.Name = p.principalName()
	return who
}

func (p *parser) principalName() (name string) {
	at := p.at
	if p.isString(0) {
		name = p.str()
	} else {
		name = p.word()
	}
	if name == "" {
		p.at = at
		p.unexpected("a name")
	}
	return name
}

func (p *parser) securable() ast.Securable {
	// One of these words alone is a table's name.
	named := p.isName(1) && !p.isAny(1, "TO", "FROM")
	switch {
	case p.spells(0, "PATH") && p.isString(1):
		p.at++
		return ast.Securable{Kind: ast.OnPath, Path: p.str()}
	case p.is("CATALOG") && !p.isAny(1, "."):
		if p.at++; named {
			return ast.Securable{Kind: ast.OnCatalog, Name: ast.Name{Parts: []string{p.identifier()}}}
		}
		return ast.Securable{Kind: ast.OnCatalog}
	case named && p.acceptDatabase():
		return ast.Securable{Kind: ast.OnDatabase, Name: p.name()}
	case named:
		p.acceptAny("TABLE", "VIEW")
	}
	return ast.Securable{Kind: ast.OnTable, Name: p.name()}
}

func (p *parser) showGrants() ast.Statement {
	s := &ast.ShowGrants{}
	if !p.is("ON") && (p.isName(0) || p.isString(0)) {
		s.Of = new(p.principal())
	}
	if p.accept("ON") {
		s.On = new(p.securable())
	}
	return s
}

// setOwner returns nil for any other ALTER.
func (p *parser) setOwner() ast.Statement {
	n := 3
	for p.isAny(n, ".") {
		n += 2
	}
	if p.isAny(n, "SET") {
		n++
	}
	if !p.spells(n, "OWNER") {
		return nil
	}
	p.expect("ALTER")
	s := &ast.SetOwner{Of: p.securable()}
	p.accept("SET")
	p.acceptWord("OWNER")
	p.accept("TO")
	if p.isAny(0, "ROLE", "GROUP") && p.isName(1) {
		p.refuse("a role or group as an owner")
	} else if p.isName(1) || p.isString(1) {
		p.expect("USER")
	}
	s.User = p.principalName()
	return s
}
