package session

import (
	"slices"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// View returns what a client may see of the server's activity. On a server without administrators, that is all.
func (e *Engine) View(c Client) View {
	return View{engine: e, user: c.User, all: e.config.Settings.Get(conf.Administrators) == "" || e.isAdministrator(c.User, c.Groups)}
}

// administration runs a statement about rights or running queries.
func (r *run) administration(statement ast.Statement) error {
	if s, ok := statement.(*ast.KillQuery); ok {
		return r.engine().View(r.session.client).Kill(s.ID)
	} else if !r.engine().authorizes() {
		return sqlerr.InvalidStatementOrClause.Errorf("Grants, roles and owners are no part of Spark SQL. Skep has them when it starts with %s=true.", conf.Authorization)
	}
	switch s := statement.(type) {
	case *ast.Grant:
		return r.grant(s)
	case *ast.GrantRole:
		return r.grantRole(s)
	case *ast.CreateRole:
		return r.createRole(s)
	case *ast.DropRole:
		return r.dropRole(s)
	case *ast.SetOwner:
		return r.setOwner(s)
	case *ast.ShowGrants:
		return r.showGrants(s)
	case *ast.ShowRoles:
		return r.showRoles(s)
	}
	return sqlerr.Unsupported("the statement %s", nodeName(statement))
}

var grantable = map[ast.SecurableKind][]string{
	ast.OnCatalog: {"SELECT", "MODIFY", "CREATE"}, ast.OnDatabase: {"SELECT", "MODIFY", "CREATE"},
	ast.OnTable: {"SELECT", "MODIFY"}, ast.OnPath: {"SELECT", "MODIFY"},
}

func (r *run) permanent(name ast.Name) (*metastore.Table, error) {
	t, err := r.lookUpTable(r.env, name, false)
	if t == nil {
		return nil, firstError(err, tableNotFound(name))
	}
	return t, nil
}

func (r *run) securable(on ast.Securable) (metastore.Securable, error) {
	found := metastore.Securable{Kind: string(on.Kind)}
	switch on.Kind {
	case ast.OnDatabase:
		db, err := r.namedDatabase(on.Name.Parts...)
		if err != nil {
			return found, err
		}
		found.Object, found.Database = db.Name, db.Name
	case ast.OnTable:
		t, err := r.permanent(on.Name)
		if err != nil {
			return found, err
		}
		found.Object, found.Database, found.Table = t.ID, t.Database, t.Name
	case ast.OnPath:
		at, err := storage.Locate(on.Path)
		if err != nil {
			return found, err
		} else if at.IsGlob() || !strings.HasPrefix(on.Path, "/") && !strings.Contains(on.Path, ":") {
			return found, sqlerr.InvalidGrant.Errorf("A grant takes a whole path without wildcards, and covers all below it.")
		}
		real, err := resolve(at)
		found.Object = real.String()
		return found, err
	case ast.OnCatalog:
		root := rootOf(r.database)
		if len(on.Name.Parts) > 0 {
			var exists bool
			if root, exists = r.engine().catalogNamed(on.Name.Last()); !exists {
				return found, catalogNotFound(on.Name.Last())
			}
		}
		found.Object, _ = metastore.Unqualify(root)
	}
	return found, nil
}

func roleNotFound(name string) error {
	return sqlerr.RoleNotFound.Errorf("There is no role %s. SHOW ROLES lists them.", types.Quote(name))
}

// principal takes a role's name in any letter case. Those of users and groups are as their logins give them.
func (r *run) principal(from metastore.Reader, who ast.Principal) (metastore.Principal, error) {
	if who.Kind != "" && who.Kind != ast.Role {
		return principalOf(who.Kind, who.Name), nil
	}
	role := strings.ToLower(who.Name)
	exists, err := from.HasRole(r.ctx, role)
	switch {
	case exists:
		return principalOf(ast.Role, role), nil
	case who.Kind == ast.Role:
		return "", firstError(err, roleNotFound(role))
	}
	return principalOf(ast.User, who.Name), err
}

func (r *run) grant(s *ast.Grant) error {
	privileges := s.Privileges
	if privileges == nil {
		// ALL gives no EXECUTE, which reaches past every other grant, but takes it back.
		if privileges = grantable[s.On.Kind]; s.Revoke && s.On.Kind == ast.OnCatalog {
			privileges = append(slices.Clip(privileges), string(toExecute))
		}
	} else if slices.Contains(privileges, string(toExecute)) && s.On.Kind != ast.OnCatalog {
		return sqlerr.InvalidGrant.Errorf("EXECUTE is a privilege on the catalog.")
	} else if slices.Contains(privileges, string(toCreate)) && !slices.Contains(grantable[s.On.Kind], string(toCreate)) {
		return sqlerr.InvalidGrant.Errorf("CREATE is a privilege on a database or on the catalog.")
	}
	on, err := r.securable(s.On)
	if err != nil {
		return err
	}
	return r.update(func(tx *metastore.Tx) error {
		for _, to := range s.To {
			who, err := r.principal(tx.Reader, to)
			if err != nil {
				return err
			}
			change := tx.PutGrant
			if s.Revoke {
				change, err = tx.DeleteGrant, r.warnIfUnheld(tx.Reader, who, on, privileges)
			}
			for i := 0; i < len(privileges) && err == nil; i++ {
				err = change(r.ctx, metastore.Grant{Principal: who, Privilege: privileges[i], Securable: on})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// warnIfUnheld keeps a misspelt name from passing for a revocation.
func (r *run) warnIfUnheld(from metastore.Reader, who metastore.Principal, on metastore.Securable, privileges []string) error {
	held, err := from.GrantsTo(r.ctx, []metastore.Principal{who})
	if !slices.ContainsFunc(held, func(g metastore.Grant) bool {
		return g.Principal == who && g.Securable == on && slices.Contains(privileges, g.Privilege)
	}) {
		kind, name := who.Split()
		r.op.logf("WARNING: %s had no such grant, so nothing was revoked; SHOW GRANTS lists them", strings.TrimSpace(kind+" "+name))
	}
	return err
}

func (r *run) grantRole(s *ast.GrantRole) error {
	return r.update(func(tx *metastore.Tx) error {
		change := tx.PutMembership
		if s.Revoke {
			change = tx.DeleteMembership
		}
		for _, role := range s.Roles {
			if _, err := r.principal(tx.Reader, ast.Principal{Kind: ast.Role, Name: role}); err != nil {
				return err
			}
			for _, to := range s.To {
				member, err := r.principal(tx.Reader, to)
				if kind, _ := member.Split(); kind == string(ast.Role) {
					err = sqlerr.Unsupported("a role as a member of a role; name users and groups")
				}
				if err == nil {
					err = change(r.ctx, metastore.Membership{Role: strings.ToLower(role), Principal: member})
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *run) createRole(s *ast.CreateRole) error {
	name := strings.ToLower(s.Name)
	if name == "public" || !storableName.MatchString(name) {
		return sqlerr.InvalidGrant.Errorf("%s cannot name a role. Use up to 128 ASCII letters, digits and underscores, and not PUBLIC.", types.Quote(s.Name))
	}
	return r.update(func(tx *metastore.Tx) error {
		if exists, err := tx.HasRole(r.ctx, name); err != nil || exists && s.IfNotExists {
			return err
		} else if exists {
			return sqlerr.RoleAlreadyExists.Errorf("The role %s exists already. Choose another name, or add IF NOT EXISTS.", types.Quote(name))
		}
		return tx.AddRole(r.ctx, name)
	})
}

func (r *run) dropRole(s *ast.DropRole) error {
	name := strings.ToLower(s.Name)
	return r.update(func(tx *metastore.Tx) error {
		if exists, err := tx.HasRole(r.ctx, name); err != nil || !exists && !s.IfExists {
			return firstError(err, roleNotFound(name))
		}
		return tx.DeleteRole(r.ctx, name)
	})
}

func (r *run) setOwner(s *ast.SetOwner) error {
	on, err := r.securable(s.Of)
	if err != nil {
		return err
	}
	if s.Of.Kind == ast.OnTable && isFurther(on.Database) {
		t, err := r.tableOrView(s.Of.Name)
		if err == nil {
			err = r.setFurtherOwner(t, s.User)
		}
		if err != nil {
			return err
		}
	}
	return r.update(func(tx *metastore.Tx) error {
		if s.Of.Kind == ast.OnDatabase {
			db, err := r.existingDatabase(tx.Reader, on.Database)
			if err != nil {
				return err
			}
			db.Owner = s.User
			return tx.PutDatabase(r.ctx, db)
		}
		t, err := tx.Table(r.ctx, on.Database, on.Table)
		if t == nil {
			return firstError(err, tableNotFound(s.Of.Name))
		}
		t.Owner = s.User
		return tx.PutTable(r.ctx, t)
	})
}
