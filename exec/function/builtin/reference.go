package builtin

import (
	"embed"
	"strings"

	"skep/sql/plan"
)

// reference has a file for each family, and in it a line for each name that users can call:
// the name, the signature, a summary, an example and its result, with tabs between them.
//
//go:embed reference
var reference embed.FS

func (f family) docs() map[string]plan.Doc {
	docs := map[string]plan.Doc{}
	text, _ := reference.ReadFile("reference/" + f.reference + ".tsv") // a test finds any name without a line
	for line := range strings.Lines(string(text)) {
		if parts := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); len(parts) == 5 {
			docs[parts[0]] = plan.Doc{Family: f.name, Signature: parts[1], Summary: parts[2], Example: parts[3], Result: parts[4]}
		}
	}
	return docs
}
