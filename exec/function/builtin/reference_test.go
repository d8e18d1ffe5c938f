package builtin

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"skep/exec/function"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

const preface = `# Functions

This page is generated from the function tables by ` + "`go test ./exec/function/builtin -update`" + `, and a test runs every example.
Results are shown cast to STRING, in the time zone UTC, with commas between rows.
` + "`DESCRIBE FUNCTION EXTENDED name`" + ` gives the same text.

## Limits

- A string or array that a function builds holds at most %d MB, and at most a sixteenth of the server's memory. An element counts for %d bytes.
- One search for a regular expression may take 5 seconds.
- A datetime pattern has at most 4,096 bytes.
`

func code(s string) string { return "`" + strings.ReplaceAll(s, "|", `\|`) + "`" }

func TestReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	fmt.Fprintf(&page, preface, function.MaxBytes>>20, function.ElementBytes)
	for _, f := range families {
		fmt.Fprintf(&page, "\n## %s\n\n| function | meaning | example | result |\n| --- | --- | --- | --- |\n", f.name)
		for _, name := range Library.Names() {
			if doc := Library.Lookup(name).Doc; doc.Family == f.name {
				fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", code(doc.Signature), doc.Summary, code(doc.Example), code(doc.Result))
			}
		}
	}
	page.WriteString("\n## Refused by name\n\n")
	for _, def := range refusals() {
		page.WriteString("- `" + strings.Join(def.Names, "`, `") + "`\n")
	}
	const path = "../../../docs/functions.md"
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if old, err := os.ReadFile(path); err != nil || string(old) != page.String() {
		t.Errorf("%s is out of date; run this test with -update (%v)", path, err)
	}
}

func TestNamesAreDefinedOnce(t *testing.T) {
	defs, seen := refusals(), map[string]bool{}
	for _, f := range families {
		defs = append(defs, f.functions()...)
	}
	for _, def := range defs {
		for _, name := range def.Names {
			if seen[name] {
				t.Errorf("%s is defined twice", name)
			}
			seen[name] = true
		}
	}
}
