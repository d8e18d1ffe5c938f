package plan

import "skep/sql/types"

// The boolean constants.
var (
	True  = Literal(types.Boolean, types.BoolValue(true))
	False = Literal(types.Boolean, types.BoolValue(false))
)

// Literal returns a constant.
func Literal(t *types.Type, v types.Value) *Expr { return &Expr{Op: OpLiteral, Type: t, Value: v} }

// Null returns the NULL of type t.
func Null(t *types.Type) *Expr { return Literal(t, types.Null) }

// Int returns an INT constant.
func Int(i int) *Expr { return Literal(types.Int, types.IntValue(int64(i))) }

// BigInt returns a BIGINT constant.
func BigInt(i int64) *Expr { return Literal(types.BigInt, types.IntValue(i)) }

// String returns a STRING constant.
func String(s string) *Expr { return Literal(types.String, types.StringValue(s)) }

// Predicate returns a BOOLEAN operation: a comparison, OpIn, OpNot, OpIsNull and so on.
func Predicate(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: types.Boolean, Args: args} }

// And returns the conjunction of terms, flattened. Of none it is True.
func And(terms ...*Expr) *Expr { return connect(OpAnd, True, terms) }

// Or returns the disjunction of terms, flattened. Of none it is False.
func Or(terms ...*Expr) *Expr { return connect(OpOr, False, terms) }

func connect(op Op, neutral *Expr, terms []*Expr) *Expr {
	var flat []*Expr
	for _, term := range terms {
		flat = append(flat, split(op, neutral, term)...)
	}
	switch len(flat) {
	case 0:
		return neutral
	case 1:
		return flat[0]
	}
	return Predicate(op, flat...)
}

// Conjuncts returns the terms that e ANDs together. True and nil have none.
func Conjuncts(e *Expr) []*Expr { return split(OpAnd, True, e) }

// Disjuncts returns the terms that e ORs together.
func Disjuncts(e *Expr) []*Expr { return split(OpOr, False, e) }

func split(op Op, neutral, e *Expr) []*Expr {
	if e == nil || e.Equal(neutral) {
		return nil
	}
	if e.Op != op {
		return []*Expr{e}
	}
	var terms []*Expr
	for _, arg := range e.Args {
		terms = append(terms, split(op, neutral, arg)...)
	}
	return terms
}

// If returns CASE WHEN cond THEN yes ELSE no END. Both results have one type.
func If(cond, yes, no *Expr) *Expr {
	return &Expr{Op: OpCase, Type: yes.Type, Args: []*Expr{cond, yes, no}}
}

// Coalesce returns the first of args that is not NULL. All have one type.
func Coalesce(args ...*Expr) *Expr { return &Expr{Op: OpCoalesce, Type: args[0].Type, Args: args} }

// Field returns field k of a struct.
func Field(e *Expr, k int) *Expr {
	f := e.Type.Fields[k]
	return &Expr{Op: OpField, Type: f.Type, Args: []*Expr{e}, Index: k, Name: f.Name}
}

// Cast converts e to a type. It does not check that such a cast is allowed.
func Cast(e *Expr, to *types.Type, mode CastMode, env *Env) *Expr {
	return &Expr{Op: OpCast, Type: to, Args: []*Expr{e}, Mode: mode, Env: env, Pos: e.Pos}
}

// Mirror returns the comparison that holds when the operands change sides.
func (op Op) Mirror() Op {
	switch op {
	case OpLt:
		return OpGt
	case OpLe:
		return OpGe
	case OpGt:
		return OpLt
	case OpGe:
		return OpLe
	}
	return op
}
