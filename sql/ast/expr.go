// Package ast holds statements before their names are resolved. The parser builds them, and so may any other
// front door: they are plain values, and a zero position only means that errors cannot point at text.
package ast

import (
	"strings"

	"skep/sql/sqlerr"
	"skep/sql/types"
)

// At is a node's place in the statement's text.
type At struct{ Pos sqlerr.Pos }

// Position returns the place.
func (a At) Position() sqlerr.Pos { return a.Pos }

// Name is a name of one or more parts, as spelled and without quotes.
type Name struct {
	At
	Parts []string
}

// Last returns the name without its qualifiers.
func (n Name) Last() string { return n.Parts[len(n.Parts)-1] }

// String returns the name as messages quote it: `db`.`t`.
func (n Name) String() string {
	quoted := make([]string, len(n.Parts))
	for i, part := range n.Parts {
		quoted[i] = types.Quote(part)
	}
	return strings.Join(quoted, ".")
}

// Expr is a scalar expression.
type Expr interface {
	Position() sqlerr.Pos
	expr()
}

// Literal is a constant.
type Literal struct {
	At
	Type  *types.Type
	Value types.Value
}

// DatetimeLiteral is DATE '...' or a timestamp, whose value depends on the session's zone and clock.
type DatetimeLiteral struct {
	At
	Keyword string // DATE, TIMESTAMP, TIMESTAMP_LTZ or TIMESTAMP_NTZ
	Text    string
}

// Ref names a column, a field within one, a parameter of a lambda or a function, or a variable.
type Ref struct{ Name }

// Star stands for all columns, or those of a table or struct.
type Star struct {
	At
	Target []string
	Except []Name
	Regex  string // if set, only the columns whose names match
}

// Named is a select item under an alias. Only a generator takes several names.
type Named struct {
	At
	Expr  Expr
	Names []string
}

// Operator applies a built-in that syntax spells, such as "+", "and", "between" or "when". No user's function hides it.
type Operator struct {
	At
	Name string // as in plan.Library
	Args []Expr
}

// NullTreatment is a call's IGNORE NULLS or RESPECT NULLS.
type NullTreatment uint8

// The treatments.
const (
	NullsUnstated NullTreatment = iota
	IgnoreNulls
	RespectNulls
)

// Call is a call of a function by name.
type Call struct {
	Name
	Args        []Expr
	Distinct    bool
	Nulls       NullTreatment
	Filter      Expr
	WithinGroup []SortKey
	Over        *Window
}

// NamedArg is name => value among a call's arguments.
type NamedArg struct {
	At
	Name  string
	Value Expr
}

// Lambda is a function as an argument.
type Lambda struct {
	At
	Params []string
	Body   Expr
}

// Cast is CAST, TRY_CAST or ::.
type Cast struct {
	At
	Expr Expr
	Type *types.Type
	Try  bool
}

// Collate gives a string a collation.
type Collate struct {
	At
	Expr      Expr
	Collation string
	Spelled   string // as a column's name shows it, if not as Collation
}

// Row is (a, b) or STRUCT(a, b AS c).
type Row struct {
	At
	Fields  []Expr
	Keyword bool // spelled with STRUCT
}

// Field is base.name, where the base is not a plain name.
type Field struct {
	At
	Base Expr
	Name string
}

// Subscript is base[index].
type Subscript struct {
	At
	Base, Index Expr
}

// VariantPath is base:path.
type VariantPath struct {
	At
	Base Expr
	Path string // as variant_get takes it
	Last string // the last field's name
}

// LikeMany is LIKE ANY or LIKE ALL over a list of patterns.
type LikeMany struct {
	At
	Expr                 Expr
	Patterns             []Expr
	All, Not, IgnoreCase bool
}

// Subquery is a query used as a value.
type Subquery struct {
	At
	Query Query
	Text  string // optional: two with one text are the same
}

// Exists is EXISTS (query).
type Exists struct {
	At
	Query Query
	Text  string // optional: two with one text are the same
}

// InSubquery is (values) IN (query).
type InSubquery struct {
	At
	Values []Expr
	Query  Query
	Text   string // optional: two with one text are the same
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr       Expr
	Desc       bool
	NullsFirst bool
}

// Window is what follows OVER: the name of a window, or else its parts.
type Window struct {
	At
	Name      string
	Partition []Expr
	Order     []SortKey
	Frame     *Frame
}

// Frame is a window's ROWS or RANGE clause.
type Frame struct {
	Rows       bool
	Start, End FrameBound
}

// BoundKind is the form of a frame's end.
type BoundKind uint8

// The forms, in the order of the rows.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind   BoundKind
	Offset Expr // of Preceding and Following
}

func (*Literal) expr()         {}
func (*DatetimeLiteral) expr() {}
func (*Ref) expr()             {}
func (*Star) expr()            {}
func (*Named) expr()           {}
func (*Operator) expr()        {}
func (*Call) expr()            {}
func (*NamedArg) expr()        {}
func (*Lambda) expr()          {}
func (*Cast) expr()            {}
func (*Collate) expr()         {}
func (*Row) expr()             {}
func (*Field) expr()           {}
func (*Subscript) expr()       {}
func (*VariantPath) expr()     {}
func (*LikeMany) expr()        {}
func (*Subquery) expr()        {}
func (*Exists) expr()          {}
func (*InSubquery) expr()      {}

// IsDefault reports whether e is the word DEFAULT.
func IsDefault(e Expr) bool { return IsWord(e, "DEFAULT") }

// IsWord reports whether e is a name of one part that spells word.
func IsWord(e Expr, word string) bool {
	ref, ok := e.(*Ref)
	return ok && len(ref.Parts) == 1 && strings.EqualFold(ref.Parts[0], word)
}
