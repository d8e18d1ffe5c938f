package ast

// PrincipalKind says what holds a privilege.
type PrincipalKind string

// The kinds. A name without a kind is a role's if there is one, and else a user's.
const (
	User   PrincipalKind = "USER"
	Group  PrincipalKind = "GROUP"
	Role   PrincipalKind = "ROLE"
	Public PrincipalKind = "PUBLIC"
)

// Principal is who gets a privilege or a role.
type Principal struct {
	Kind PrincipalKind
	Name string
}

// SecurableKind says what a privilege is on.
type SecurableKind string

// The kinds. A view counts as a table.
const (
	OnCatalog  SecurableKind = "CATALOG"
	OnDatabase SecurableKind = "DATABASE"
	OnTable    SecurableKind = "TABLE"
	OnPath     SecurableKind = "PATH"
)

// Securable is what follows ON.
type Securable struct {
	Kind SecurableKind
	Name Name
	Path string
}

// Grant is GRANT or REVOKE of privileges.
type Grant struct {
	Revoke     bool
	Privileges []string // none for ALL
	On         Securable
	To         []Principal
}

// GrantRole is GRANT ROLE or REVOKE ROLE.
type GrantRole struct {
	Revoke bool
	Roles  []string
	To     []Principal
}

// CreateRole is CREATE ROLE.
type CreateRole struct {
	Name        string
	IfNotExists bool
}

// DropRole is DROP ROLE.
type DropRole struct {
	Name     string
	IfExists bool
}

// SetOwner is ALTER DATABASE, TABLE or VIEW ... OWNER TO.
type SetOwner struct {
	Of   Securable
	User string
}

// ShowGrants is SHOW GRANTS.
type ShowGrants struct {
	Of *Principal
	On *Securable
}

// ShowRoles is SHOW ROLES or SHOW CURRENT ROLES.
type ShowRoles struct{ Current bool }

// KillQuery is KILL QUERY.
type KillQuery struct{ ID uint64 }

func (*Grant) statement()      {}
func (*GrantRole) statement()  {}
func (*CreateRole) statement() {}
func (*DropRole) statement()   {}
func (*SetOwner) statement()   {}
func (*ShowGrants) statement() {}
func (*ShowRoles) statement()  {}
func (*KillQuery) statement()  {}
