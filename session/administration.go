package session

import (
	"slices"
	"strings"

	"skep/conf"
	"skep/sql/ast"
	"skep/sql/sqlerr"
)

func (e *Engine) authorizes() bool { return e.config.Settings.Bool(conf.Authorization) }

func (e *Engine) isAdministrator(user string, groups []string) bool {
	return slices.ContainsFunc(e.config.Settings.List(conf.Administrators), func(name string) bool {
		if group, ok := strings.CutPrefix(name, "group:"); ok {
			return slices.Contains(groups, group)
		}
		return name == user
	})
}

// View returns what a client may see of the server's activity. On a server without administrators, that is all.
func (e *Engine) View(c Client) View {
	return View{engine: e, user: c.User, all: e.config.Settings.Get(conf.Administrators) == "" || e.isAdministrator(c.User, c.Groups)}
}

// administration runs a statement about rights or running queries.
func (r *run) administration(statement ast.Statement) error {
	if s, ok := statement.(*ast.KillQuery); ok {
		return r.engine().View(r.session.client).Kill(s.ID)
	}
	return sqlerr.InvalidStatementOrClause.Errorf("Grants, roles and owners are no part of Spark SQL. Skep has them when it starts with %s=true.", conf.Authorization)
}
