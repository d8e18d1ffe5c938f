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
	functions func() []function.Def
}

var families = []family{
	{"Operators and conditionals", operator.Functions},
	{"JSON, VARIANT, CSV and XML", document.Functions},
	{"Strings", text.Functions},
	{"Regular expressions", regex.Functions},
	{"Arrays, maps and structs", collection.Functions},
	{"Dates and times", temporal.Functions},
	{"Numbers", numeric.Functions},
	{"Hashes and encodings", codec.Functions},
	{"Formats", format.Functions},
	{"Random values and the session", system.Functions},
	{"Aggregates", aggregate.Functions},
	{"Windows", window.Functions},
}

type index struct {
	byName map[string]*plan.Builtin
	names  []string
}

// load builds the index on first use, which keeps it out of the server's start.
var load = sync.OnceValue(func() index {
	x := index{byName: map[string]*plan.Builtin{}}
	for _, f := range families {
		for _, def := range f.functions() {
			for _, name := range def.Names {
				x.byName[name] = &plan.Builtin{Name: name, Kind: def.Kind, Params: def.Params, Bind: def.Bind, Doc: plan.Doc{Family: f.name}}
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
