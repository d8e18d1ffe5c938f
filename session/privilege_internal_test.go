package session

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

func TestEveryKindOfStatementHasARule(t *testing.T) {
	paths, _ := filepath.Glob("../sql/ast/*.go")
	listed, kinds := slices.Collect(maps.Keys(rules)), 0
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`\*(\w+)\) statement\(\)`).FindAllSubmatch(source, -1) {
			if kinds++; !slices.ContainsFunc(listed, func(kind reflect.Type) bool { return kind.Elem().Name() == string(match[1]) }) {
				t.Errorf("only administrators can run ast.%s until privilege.go says what it needs", match[1])
			}
		}
	}
	if kinds < len(listed) {
		t.Errorf("found %d kinds for %d rules", kinds, len(listed))
	}
}

func TestAnUnlistedKindIsForAdministrators(t *testing.T) {
	type novel struct{ ast.Statement }
	if err := (guard{who: &rights{user: "ana"}}).statement(&novel{}); !sqlerr.InsufficientPermissions.Has(err) {
		t.Errorf("a user got %v", err)
	}
	if err := (guard{who: unrestricted}).statement(&novel{}); err != nil {
		t.Errorf("an administrator got %v", err)
	}
}
