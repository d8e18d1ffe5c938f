// Package builtin gathers the families of built-in functions into a plan.Library.
package builtin

import (
	"slices"
	"sync"

	"skep/exec/eval"
	"skep/exec/function"
	"skep/exec/function/aggregate"
	"skep/exec/function/codec"
	"skep/exec/function/collection"
	"skep/exec/function/document"
	"skep/exec/function/format"
	"skep/exec/function/numeric"
	"skep/exec/function/operator"
	"skep/exec/function/regex"
	"skep/exec/function/system"
	"skep/exec/function/temporal"
	"skep/exec/function/text"
	"skep/exec/function/window"
	"skep/sql/plan"
	"skep/sql/types"
)

// Library is all built-in functions and operators.
var Library plan.Library = library{}

type family struct {
	name      string
	reference string // the name of its file in reference/
	functions func() []function.Def
}

var families = []family{
	{"Operators and conditionals", "operator", operator.Functions},
	{"Strings", "text", text.Functions},
	{"Regular expressions", "regex", regex.Functions},
	{"Arrays, maps and structs", "collection", collection.Functions},
	{"Dates and times", "temporal", temporal.Functions},
	{"Numbers", "numeric", numeric.Functions},
	{"Hashes and encodings", "codec", codec.Functions},
	{"Formats", "format", format.Functions},
	{"JSON, VARIANT, CSV and XML", "document", document.Functions},
	{"Random values and the session", "system", system.Functions},
	{"Aggregates", "aggregate", aggregate.Functions},
	{"Windows", "window", window.Functions},
}

type index struct {
	byName map[string]*plan.Builtin
	names  []string
}

// load builds the index on first use, which keeps it out of the server's start.
var load = sync.OnceValue(func() index {
	x := index{byName: map[string]*plan.Builtin{}}
	for _, f := range families {
		docs := f.docs()
		for _, def := range f.functions() {
			for _, name := range def.Names {
				x.byName[name] = &plan.Builtin{Name: name, Kind: def.Kind, Params: def.Params, Bind: def.Bind, Doc: docs[name]}
				if !def.Hidden {
					x.names = append(x.names, name)
				}
			}
		}
	}
	for _, def := range refusals() {
		for _, name := range def.Names {
			x.byName[name] = &plan.Builtin{Name: name, Bind: def.Bind}
		}
	}
	slices.Sort(x.names)
	return x
})

type library struct{}

func (library) Lookup(name string) *plan.Builtin { return load().byName[name] }

func (library) Names() []string { return slices.Clone(load().names) }

func (library) Fold(e *plan.Expr) (types.Value, error) { return eval.Fold(e) }
