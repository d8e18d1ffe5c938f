// Package plan holds resolved query plans: immutable trees of typed nodes and expressions,
// in which a column is named by an id that is unique within the statement.
package plan

import (
	"slices"

	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Op says what an expression does, and so which of its fields are set.
type Op uint8

// The operations. Those that the optimiser reasons about, or that skip arguments, have their own; the rest are OpCall.
const (
	OpLiteral Op = iota // Value
	OpColumn            // Col, Name. In a subquery it may be a column of an enclosing query.
	OpCall              // Name, Fn, Env, Args
	OpCast              // Args[0] to Type under Mode and Env

	OpAnd // any number of Args
	OpOr
	OpNot
	OpIsNull
	OpIsNotNull

	OpEq // the comparisons take two Args of one type
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	OpSame // <=>

	OpIn       // Args[0] IN (Args[1:]), all of one type
	OpCase     // Args are condition, result, ..., and always a last result for ELSE
	OpCoalesce // stops at the first of Args that is not NULL
	OpField    // field Index of the struct Args[0]
	OpTry      // Args[0], or NULL in the rows where it raises an *sqlerr.Error
	OpLambda   // the body Args[0], in which Params are columns; only as an argument of OpCall

	OpAggregate // Name, Fn, Env, Args, Agg
	OpWindow    // Name, Fn, Env, Args, Agg: a function that exists only over a window
	OpGenerator // Name, Gen, and the array or map Args[0]; the analyser turns it into a Generate

	OpSubquery   // the one value of Sub's one column, or NULL without rows
	OpExists     // Sub
	OpInSubquery // (Args) IN Sub, whose columns have the types of Args
)

// CastMode says what a cast does with a value that does not fit.
type CastMode uint8

// The cast modes.
const (
	CastANSI   CastMode = iota // raise
	CastLegacy                 // wrap around, or give NULL
	CastTry                    // give NULL
)

// Expr is a typed expression. It is immutable: a change is a copy.
type Expr struct {
	Op    Op
	Mode  CastMode
	Col   ColID
	Pos   sqlerr.Pos // for errors raised while it runs
	Index int
	Type  *types.Type
	Args  []*Expr
	Name  string
	Value types.Value

	// Name, Args, Type and Env must determine what Fn does, as Equal compares only those.
	Fn  *Function
	Env *Env

	Agg    *AggOptions
	Gen    *Generator
	Params []Column
	Sub    Node

	// Label, if set, gives the text that names a result column, in place of the one derived from Op and Args.
	// It lets a function be rewritten into others, or an implicit cast stay unseen.
	Label func() string
}

// AggOptions modifies an aggregate or window function. Such a call always has one.
type AggOptions struct {
	Distinct    bool
	IgnoreNulls bool
	Filter      *Expr     // or nil
	Order       []SortKey // WITHIN GROUP: the accumulator gets these keys' values after its arguments, and sorts for itself
}

// Generator says how an array or a map becomes rows.
type Generator struct {
	Position bool          // the first column counts elements from 0
	Inline   bool          // an array's elements are structs, and each field is a column
	Outer    bool          // an empty or NULL input gives one row of NULLs
	Fields   []types.Field // all columns, under their default names
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr       *Expr
	Desc       bool
	NullsFirst bool
}

// IsComparison reports whether op is one of OpEq to OpSame.
func (op Op) IsComparison() bool { return op >= OpEq && op <= OpSame }

// Operands returns Args, followed by an aggregate's filter and sort keys.
func (e *Expr) Operands() []*Expr {
	if e.Agg == nil {
		return e.Args
	}
	operands := slices.Clone(e.Args)
	if e.Agg.Filter != nil {
		operands = append(operands, e.Agg.Filter)
	}
	for _, key := range e.Agg.Order {
		operands = append(operands, key.Expr)
	}
	return operands
}

// MapOperands returns e with f applied to each operand, or e itself if none changed.
func (e *Expr) MapOperands(f func(*Expr) *Expr) *Expr {
	operands, changed := mapSlice(e.Operands(), f)
	if !changed {
		return e
	}
	c := *e
	c.Args, operands = operands[:len(e.Args):len(e.Args)], operands[len(e.Args):]
	if e.Agg != nil {
		agg := *e.Agg
		if agg.Filter != nil {
			agg.Filter, operands = operands[0], operands[1:]
		}
		agg.Order = slices.Clone(agg.Order)
		for i := range agg.Order {
			agg.Order[i].Expr = operands[i]
		}
		c.Agg = &agg
	}
	return &c
}

// mapSlice copies s only if f changes an element.
func mapSlice[T comparable](s []T, f func(T) T) (mapped []T, changed bool) {
	mapped = s
	for i, x := range s {
		if y := f(x); y != x {
			if !changed {
				mapped, changed = slices.Clone(s), true
			}
			mapped[i] = y
		}
	}
	return mapped, changed
}

// Rewrite applies f to every part of e, leaves first. It does not enter subqueries.
func (e *Expr) Rewrite(f func(*Expr) *Expr) *Expr {
	return f(e.MapOperands(func(arg *Expr) *Expr { return arg.Rewrite(f) }))
}

// Any reports whether e or a part of it satisfies match. It does not enter subqueries.
func (e *Expr) Any(match func(*Expr) bool) bool {
	if match(e) {
		return true
	}
	for _, arg := range e.Operands() {
		if arg.Any(match) {
			return true
		}
	}
	return false
}

// Volatile reports whether e may give different results for the same row.
func (e *Expr) Volatile() bool {
	return e.Any(func(x *Expr) bool { return x.Fn != nil && x.Fn.Volatile })
}

// Foldable reports whether e can be computed without a row.
func (e *Expr) Foldable() bool {
	return !e.Any(func(x *Expr) bool { return x.Op == OpColumn || x.Op >= OpLambda || x.Fn != nil && x.Fn.Volatile })
}

// Equal reports whether two expressions are the same computation. A volatile call equals only itself.
func (e *Expr) Equal(o *Expr) bool {
	switch {
	case e == o:
		return true
	case e == nil || o == nil || e.Op != o.Op:
		return false
	case e.Op == OpColumn:
		return e.Col == o.Col
	case e.Fn != nil && (e.Name != o.Name || e.Fn.Volatile && e.Fn != o.Fn):
		return false
	}
	return e.Mode == o.Mode && e.Index == o.Index && e.Env == o.Env && e.Sub == o.Sub && e.Gen == o.Gen &&
		e.Type.Equal(o.Type) && e.Value.Identical(o.Value) && e.Agg.equal(o.Agg) && e.equalArgs(o)
}

func (e *Expr) equalArgs(o *Expr) bool {
	if e.Op != OpLambda {
		return slices.EqualFunc(e.Args, o.Args, (*Expr).Equal)
	}
	if len(e.Params) != len(o.Params) {
		return false
	}
	renamed := map[ColID]*Expr{}
	for i, param := range o.Params {
		renamed[param.ID] = e.Params[i].Ref()
	}
	return e.Args[0].Equal(o.Args[0].Substitute(renamed))
}

func (a *AggOptions) equal(b *AggOptions) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Distinct == b.Distinct && a.IgnoreNulls == b.IgnoreNulls && a.Filter.Equal(b.Filter) &&
		slices.EqualFunc(a.Order, b.Order, SortKey.Equal)
}

// Equal reports whether two keys order rows alike.
func (k SortKey) Equal(o SortKey) bool {
	return k.Desc == o.Desc && k.NullsFirst == o.NullsFirst && k.Expr.Equal(o.Expr)
}

// Substitute replaces columns by expressions, within subqueries too.
func (e *Expr) Substitute(with map[ColID]*Expr) *Expr {
	return e.Rewrite(func(x *Expr) *Expr {
		if x.Op == OpColumn && with[x.Col] != nil {
			return with[x.Col]
		}
		if x.Sub != nil {
			return x.WithSub(Transform(x.Sub, func(n Node) Node {
				return MapExprs(n, func(inner *Expr) *Expr { return inner.Substitute(with) })
			}))
		}
		return x
	})
}

// WithSub returns e over another subquery.
func (e *Expr) WithSub(sub Node) *Expr {
	if sub == e.Sub {
		return e
	}
	c := *e
	c.Sub = sub
	return &c
}

// Labelled returns e under another label.
func (e *Expr) Labelled(label func() string) *Expr {
	c := *e
	c.Label = label
	return &c
}
