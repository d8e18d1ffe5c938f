package function

import (
	"slices"
	"strings"

	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// Binder checks a call and returns the expression that computes it. It fails through Call.Fail.
type Binder func(c *Call) *plan.Expr

// Def is a line of a family's table.
type Def struct {
	Names   []string
	Kind    plan.FunctionKind
	Params  []string
	Hidden  bool // only the analyser can call it
	bind    Binder
	shown   string
	ordered bool
}

// Func defines a scalar function under names separated by spaces.
func Func(names string, bind Binder) Def { return Def{Names: strings.Fields(names), bind: bind} }

// Operator defines a function that has a syntax in place of a name.
func Operator(names string, bind Binder) Def {
	d := Func(names, bind)
	d.Hidden = true
	return d
}

// Contextual lists functions that the analyser binds itself, as they depend on types or on the query around them.
func Contextual(names string) Def {
	return Func(names, func(c *Call) *plan.Expr {
		c.Fail(sqlerr.Unsupported("%s in this place", c.Name))
		return nil
	})
}

// Agg defines an aggregate function.
func Agg(names string, bind Binder) Def { return Func(names, bind).Of(plan.AggregateFunction) }

// Of gives the function another kind.
func (d Def) Of(kind plan.FunctionKind) Def {
	d.Kind = kind
	return d
}

// Shown gives the name by which column names spell the function.
func (d Def) Shown(name string) Def {
	d.shown = name
	return d
}

// Upper makes column names spell the function in capitals.
func (d Def) Upper() Def { return d.Shown(strings.ToUpper(d.Names[0])) }

// WithinGroup lets calls of an aggregate order its rows.
func (d Def) WithinGroup() Def {
	d.ordered = true
	return d
}

// Named lets calls name their arguments.
func (d Def) Named(params ...string) Def {
	d.Params = params
	return d
}

// bindFailure unwinds a binder. It never leaves this package.
type bindFailure struct{ err error }

// Bind is the function's plan.Builtin.Bind.
func (d Def) Bind(in *plan.Invocation) (e *plan.Expr, err error) {
	defer func() {
		if r := recover(); r != nil {
			failure, ok := r.(bindFailure)
			if !ok {
				panic(r)
			}
			e, err = nil, sqlerr.At(failure.err, in.Pos)
		}
	}()
	c := &Call{Invocation: *in, Shown: d.shown}
	if c.Args = slices.Clone(in.Args); c.Shown == "" {
		c.Shown = in.Name
	}
	if len(in.Agg.Order) > 0 && !d.ordered {
		c.Fail(sqlerr.InvalidSQLSyntax.Sub("FUNCTION_WITH_UNSUPPORTED_SYNTAX").Errorf("%s takes no WITHIN GROUP.", in.Name))
	}
	e = d.bind(c)
	if c.Label == nil {
		c.Label = func() string { return plan.PrettyAggregate(c.Shown, &c.Agg, c.Args...) }
	}
	e = e.Labelled(c.Label)
	if e.Pos == 0 {
		e.Pos = in.Pos
	}
	return e, nil
}
