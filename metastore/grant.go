package metastore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// Principal is who holds a privilege or a role, as KIND:name.
type Principal string

// NewPrincipal takes the kind USER, GROUP or ROLE, or PUBLIC without a name.
func NewPrincipal(kind, name string) Principal { return Principal(kind + ":" + name) }

// Split returns the kind and the name.
func (p Principal) Split() (kind, name string) {
	kind, name, _ = strings.Cut(string(p), ":")
	return kind, name
}

// Securable is what a privilege is on.
type Securable struct {
	Kind     string // CATALOG, DATABASE, TABLE or PATH
	Object   string // a database's name, a table's ID or a path's URI
	Database string // of a database or table
	Table    string // its name now
}

// Grant is one privilege of one principal.
type Grant struct {
	Principal Principal
	Privilege string
	Securable
}

func scanGrant(rows *sql.Rows, g *Grant) error {
	err := rows.Scan(&g.Principal, &g.Privilege, &g.Kind, &g.Object, &g.Database, &g.Table)
	if g.Database == "" && g.Kind == "DATABASE" {
		g.Database = g.Object
	} else if g.Database == "" && g.Kind == "TABLE" {
		g.Database, g.Table, _ = Origin(g.Object)
	}
	return err
}

const selectGrants = `SELECT g.principal, g.privilege, g.kind, g.object, COALESCE(g.database_name, ''), COALESCE(t.name, '')
	FROM skep_grants g LEFT JOIN skep_tables t ON t.id = g.table_id`

// among returns the markers and arguments of an IN list.
func among(principals []Principal) (markers string, args []any) {
	list := make([]string, len(principals))
	for i, p := range principals {
		list[i], args = fmt.Sprint("$", i+1), append(args, string(p))
	}
	return "(" + strings.Join(list, ", ") + ")", args
}

// Grants returns all grants.
func (r Reader) Grants(ctx context.Context) ([]Grant, error) {
	return list(ctx, r.conn, scanGrant, selectGrants)
}

// GrantsTo returns the grants to some principals and to their roles.
func (r Reader) GrantsTo(ctx context.Context, principals []Principal) ([]Grant, error) {
	markers, args := among(principals)
	return list(ctx, r.conn, scanGrant, selectGrants+" WHERE g.principal IN "+markers+
		" OR g.principal IN (SELECT 'ROLE:' || role_name FROM skep_role_members WHERE principal IN "+markers+")", args...)
}

// PutGrant adds a grant, unless it is there. One on what another catalog holds is kept by name.
func (t *Tx) PutGrant(ctx context.Context, g Grant) error {
	if c, ok := t.CatalogWriter.(router); ok && c.isForeign(g.Database) {
		g.Database, g.Table = "", ""
	}
	return t.exec(ctx, `INSERT INTO skep_grants (principal, kind, object, privilege, database_name, table_id)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`, string(g.Principal), g.Kind, g.Object, g.Privilege,
		sql.NullString{String: g.Database, Valid: g.Database != ""}, sql.NullString{String: g.Object, Valid: g.Table != ""})
}

// DeleteGrant removes a grant.
func (t *Tx) DeleteGrant(ctx context.Context, g Grant) error {
	return t.exec(ctx, "DELETE FROM skep_grants WHERE principal = $1 AND kind = $2 AND object = $3 AND privilege = $4",
		string(g.Principal), g.Kind, g.Object, g.Privilege)
}

// EndGrantsByName ends the grants that are kept under the name of a table of another catalog.
func (t *Tx) EndGrantsByName(ctx context.Context, table *Table) error {
	return t.moveGrants(ctx, NameID(table.Database, table.Name), "")
}

// moveGrants gives the grants that are kept under a table's name to another name, or ends them if that is empty.
func (c conn) moveGrants(ctx context.Context, from, to string) error {
	err := c.exec(ctx, "DELETE FROM skep_grants WHERE kind = 'TABLE' AND object = $1", cmp.Or(to, from))
	if err != nil || to == "" {
		return err
	}
	return c.exec(ctx, "UPDATE skep_grants SET object = $1 WHERE kind = 'TABLE' AND object = $2", to, from)
}

// endGrantsIn ends the grants that are kept under the names of a database and of its tables.
func (c conn) endGrantsIn(ctx context.Context, database string) error {
	return c.exec(ctx, `DELETE FROM skep_grants WHERE database_name IS NULL AND
		(kind = 'DATABASE' AND object = $1 OR kind = 'TABLE' AND substr(object, 1, length($2)) = $2)`, database, NameID(database, ""))
}

// Membership is a principal's place in a role. A role without members has one with no Principal.
type Membership struct {
	Role      string
	Principal Principal
}

// Memberships returns those of all roles.
func (r Reader) Memberships(ctx context.Context) ([]Membership, error) {
	scan := func(rows *sql.Rows, m *Membership) error { return rows.Scan(&m.Role, &m.Principal) }
	return list(ctx, r.conn, scan, "SELECT r.name, COALESCE(m.principal, '') FROM skep_roles r LEFT JOIN skep_role_members m ON m.role_name = r.name")
}

func scanText(rows *sql.Rows, text *string) error { return rows.Scan(text) }

// HasRole reports whether a role exists.
func (r Reader) HasRole(ctx context.Context, name string) (bool, error) {
	names, err := list(ctx, r.conn, scanText, "SELECT name FROM skep_roles WHERE name = $1", name)
	return len(names) > 0, err
}

// AddRole creates a role.
func (t *Tx) AddRole(ctx context.Context, name string) error {
	return t.exec(ctx, "INSERT INTO skep_roles (name) VALUES ($1)", name)
}

// DeleteRole removes a role with its members and grants.
func (t *Tx) DeleteRole(ctx context.Context, name string) error {
	if err := t.exec(ctx, "DELETE FROM skep_grants WHERE principal = $1", string(NewPrincipal("ROLE", name))); err != nil {
		return err
	}
	return t.exec(ctx, "DELETE FROM skep_roles WHERE name = $1", name)
}

// PutMembership adds a member to a role, unless it is there.
func (t *Tx) PutMembership(ctx context.Context, m Membership) error {
	return t.exec(ctx, "INSERT INTO skep_role_members (principal, role_name) VALUES ($1, $2) ON CONFLICT DO NOTHING", string(m.Principal), m.Role)
}

// DeleteMembership takes a member out of a role.
func (t *Tx) DeleteMembership(ctx context.Context, m Membership) error {
	return t.exec(ctx, "DELETE FROM skep_role_members WHERE principal = $1 AND role_name = $2", string(m.Principal), m.Role)
}

// Groups returns those that a user had at the last login, sorted.
func (r Reader) Groups(ctx context.Context, user string) ([]string, error) {
	groups, err := list(ctx, r.conn, scanText, "SELECT group_name FROM skep_user_groups WHERE user_name = $1", user)
	slices.Sort(groups)
	return groups, err
}

// PutGroups replaces a user's groups.
func (t *Tx) PutGroups(ctx context.Context, user string, groups []string) error {
	err := t.exec(ctx, "DELETE FROM skep_user_groups WHERE user_name = $1", user)
	for i := 0; i < len(groups) && err == nil; i++ {
		err = t.exec(ctx, "INSERT INTO skep_user_groups (user_name, group_name) VALUES ($1, $2) ON CONFLICT DO NOTHING", user, groups[i])
	}
	return err
}
