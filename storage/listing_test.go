package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func tree(t *testing.T, files string) Location {
	root := t.TempDir()
	for _, name := range strings.Fields(files) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Location{Local{}, root}
}

// discover describes what a pattern reads: each file with its partition values.
func discover(t *testing.T, root Location, pattern, base string) string {
	roots, err := Glob(t.Context(), root.Join(pattern))
	if err != nil {
		return err.Error()
	}
	var files []File
	for _, at := range roots {
		some, err := List(t.Context(), at)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, some...)
	}
	bases := roots
	if base != "" {
		bases = []Location{root.Join(base)}
	}
	d, err := Discover(files, roots, bases)
	if err != nil {
		return err.Error()
	}
	text := fmt.Sprint(d.Columns)
	for i, f := range d.Files {
		text += fmt.Sprintf(" %s%q", filepath.Base(f.Path), d.Values[i])
	}
	return fmt.Sprintf("%s skipped %d;", text, len(d.Skipped))
}

func TestDiscovery(t *testing.T) {
	root := tree(t, `flat/a flat/b flat/_SUCCESS flat/.a.crc flat/c._COPYING_ flat/_tmp/x flat/sub/y
		t/y=1/_r=a%2Fb/p t/y=2/_r=__HIVE_DEFAULT_PARTITION__/q t/stray mixed/a=1/p mixed/b=1/q two/x/a=1/p two/y/a=1/q`)
	for _, c := range []struct{ pattern, base, want string }{
		{"flat", "", "[] a[] b[] skipped 1;"},
		{"flat/a", "", "[] a[] skipped 0;"},
		{"flat/*", "", "[] a[] b[] y[] skipped 0;"},
		{"{flat,none}/[!a]", "", "[] b[] skipped 0;"},
		{"t", "", `[y _r] p["1" "a/b"] q["2" ""] skipped 1;`},
		{"t/y=1", "", `[_r] p["a/b"] skipped 0;`},
		{"t/y=1", "t", `[y _r] p["1" "a/b"] skipped 0;`},
		{"t/y=1/*/p", "", "[] p[] skipped 0;"},
		{"t/y=1/*/p", "t", `[y _r] p["1" "a/b"] skipped 0;`},
		{"mixed", "", "CONFLICTING_PARTITION_COLUMN_NAMES"},
		{"two", "", "CONFLICTING_DIRECTORY_STRUCTURES"},
		{"flat/z*", "", "PATH_NOT_FOUND"},
		{strings.Repeat("{a,b}", 30), "", "alternatives"},
	} {
		if got := discover(t, root, c.pattern, c.base); !strings.Contains(got, c.want) {
			t.Errorf("%s (base %q) gave %s, want %s", c.pattern, c.base, got, c.want)
		}
	}
}

func TestLocate(t *testing.T) {
	for text, want := range map[string]string{
		"/a/b/": "file:/a/b", "file:/a/../b": "file:/b", "FILE:///a b": "file:/a b", "file://localhost/a": "file:/a",
		"s3a://bucket/a": "does not support", "file://a/b": "names the host", "": "INVALID_EMPTY_LOCATION",
	} {
		if at, err := Locate(text); err == nil && at.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v; want %s", text, at.Path, err, want)
		}
	}
}

func TestAnyValueIsOneFolderAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := []PartitionKey{{rapid.StringN(1, 5, -1).Draw(t, "column"), rapid.String().Draw(t, "value")}, {"b", "../%41"}}
		name := PartitionName(keys)
		if got := ParsePartitionName(name); !slices.Equal(got, keys) || strings.Count(name, "/") != 1 {
			t.Fatalf("%q is named %q, which reads as %q", keys, name, got)
		}
	})
}
