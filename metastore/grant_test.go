package metastore

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"skep/metastore/pgtest"
)

func TestGrants(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { testGrants(t, func() (*Store, error) { return OpenMemory(t.Context()) }) })
	t.Run("postgres", func(t *testing.T) {
		testGrants(t, func() (*Store, error) { return OpenPostgres(t.Context(), pgtest.Start(t)) })
	})
}

func testGrants(t *testing.T, open opener) {
	s, err := open()
	must(t, err)
	defer s.Close()
	ctx, ana, sales, role := t.Context(), NewPrincipal("USER", "ana"), NewPrincipal("GROUP", "sales"), NewPrincipal("ROLE", "r")
	onTable := Grant{role, "SELECT", Securable{"TABLE", "id", "d", "t"}}
	onPath := Grant{ana, "MODIFY", Securable{Kind: "PATH", Object: "file:/a"}}
	step := func(want string, change func(*Tx) error) {
		t.Helper()
		must(t, s.Update(ctx, change))
		grants, err := s.GrantsTo(ctx, []Principal{ana, sales})
		must(t, err)
		var got []string
		for _, g := range grants {
			got = append(got, g.Kind+g.Table)
		}
		if slices.Sort(got); fmt.Sprint(got) != want {
			t.Errorf("the grants are %v, want %s", got, want)
		}
	}
	step("[DATABASE PATH]", func(tx *Tx) error {
		return errors.Join(tx.PutDatabase(ctx, &Database{Name: "d"}), tx.PutTable(ctx, &Table{ID: "id", Database: "d", Name: "t"}), tx.AddRole(ctx, "r"),
			tx.PutGrant(ctx, onTable), tx.PutGrant(ctx, onPath), tx.PutGrant(ctx, onPath), tx.PutGrant(ctx, Grant{sales, "CREATE", Securable{"DATABASE", "d", "d", ""}}))
	})
	step("[DATABASE PATH TABLEt]", func(tx *Tx) error { return tx.PutMembership(ctx, Membership{"r", sales}) })
	step("[DATABASE PATH TABLEu]", func(tx *Tx) error { return tx.PutTable(ctx, &Table{ID: "id", Database: "d", Name: "u"}) })
	step("[PATH]", func(tx *Tx) error { return tx.DeleteDatabase(ctx, "d") })
	step("[]", func(tx *Tx) error {
		return errors.Join(tx.DeleteGrant(ctx, onPath), tx.DeleteRole(ctx, "r"), tx.PutGroups(ctx, "ana", []string{"x"}), tx.PutGroups(ctx, "ana", []string{"b", "a"}))
	})
	groups, err := s.Groups(ctx, "ana")
	members, membersErr := s.Memberships(ctx)
	if must(t, errors.Join(err, membersErr)); !slices.Equal(groups, []string{"a", "b"}) || len(members) > 0 {
		t.Errorf("the groups are %v and the members %v", groups, members)
	}
}
