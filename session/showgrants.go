package session

import (
	"cmp"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// showGrants shows all grants to an administrator, those on an object to its owner, and to anyone their own.
// Its columns are those that dbt reads.
func (r *run) showGrants(s *ast.ShowGrants) error {
	who, err := r.rightsOf(r.session.user)
	if err != nil {
		return err
	}
	grants, seesAll := slices.Clone(who.grants), who.all
	var on metastore.Securable
	if s.On != nil {
		if on, err = r.securable(*s.On); err != nil {
			return err
		}
		err := guard{r, who}.grant(&ast.Grant{On: *s.On})
		if seesAll = err == nil; !seesAll && !sqlerr.InsufficientPermissions.Has(err) {
			return err
		}
	}
	var of metastore.Principal
	if err := r.wait(func() (err error) {
		if seesAll {
			grants, err = r.store().Grants(r.ctx)
		}
		if err == nil && s.Of != nil {
			of, err = r.principal(r.store().Reader, *s.Of)
		}
		return err
	}); err != nil {
		return err
	}
	var lines [][]string
	for _, g := range grants {
		if (s.On == nil || g.Securable == on) && (s.Of == nil || g.Principal == of) {
			kind, name := g.Principal.Split()
			key := cmp.Or(g.Object, catalogName)
			if g.Table != "" {
				key = g.Database + "." + g.Table
			}
			lines = append(lines, []string{cmp.Or(name, kind), g.Privilege, g.Kind, key, kind})
		}
	}
	return r.reply(sortedRows(lines, "Principal", "ActionType", "ObjectType", "ObjectKey", "PrincipalType"))
}

// showRoles shows all roles and their members to an administrator, and otherwise how the user comes by each.
func (r *run) showRoles(s *ast.ShowRoles) error {
	client := r.session.client
	all := !s.Current && r.engine().isAdministrator(client.User, client.Groups)
	memberships, err := await(r, func() ([]metastore.Membership, error) { return r.store().Memberships(r.ctx) })
	if err != nil {
		return err
	}
	var lines [][]string
	for _, m := range memberships {
		if all || slices.Contains(principalsOf(client.User, client.Groups), m.Principal) {
			kind, name := m.Principal.Split()
			lines = append(lines, []string{m.Role, strings.TrimSpace(kind + " " + name)})
		}
	}
	return r.reply(sortedRows(lines, "role", "member"))
}

func sortedRows(lines [][]string, columns ...string) *Rows {
	rows := newRows(columns...)
	for _, line := range slices.SortedFunc(slices.Values(lines), slices.Compare) {
		rows.add(line...)
	}
	return rows
}
