package function

import (
	"fmt"
	"slices"
	"strconv"

	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Call is an invocation being bound. Its methods coerce Args in place, and those that check do not return on failure.
type Call struct {
	plan.Invocation

	// The result column is named Shown(Args), as they are when the binder returns, unless Label is set.
	Shown string
	Label func() string

	// NullOnError makes the adapters give NULL for a row that raises.
	NullOnError bool
}

// Many is the arity of a function without a most.
const Many = 1 << 30

// Fail abandons the binding, if err is not nil.
func (c *Call) Fail(err error) {
	if err != nil {
		panic(bindFailure{err})
	}
}

// Mismatch fails with a subclass of DATATYPE_MISMATCH.
func (c *Call) Mismatch(sub, format string, args ...any) {
	c.Fail(sqlerr.DatatypeMismatch.Sub(sub).Errorf("Cannot compute %s: %s.", c.Name, fmt.Sprintf(format, args...)))
}

// WrongCount fails for the number of arguments.
func (c *Call) WrongCount(expected string) {
	c.Fail(sqlerr.WrongNumArgs.Sub("WITHOUT_SUGGESTION").Errorf("%s was given %d arguments and takes %s.", c.Name, len(c.Args), expected))
}

// Arity checks the number of arguments.
func (c *Call) Arity(fewest, most int) {
	switch n := len(c.Args); {
	case n >= fewest && n <= most:
		if i := slices.Index(c.Args[:fewest], nil); i >= 0 {
			c.Fail(sqlerr.RequiredParameterNotFound.Errorf("%s needs a value for its parameter %d.", c.Name, i+1))
		}
	case most == fewest:
		c.WrongCount(strconv.Itoa(most))
	case most == Many:
		c.WrongCount(fmt.Sprintf("at least %d", fewest))
	default:
		c.WrongCount(fmt.Sprintf("%d to %d", fewest, most))
	}
}

// Defaults checks the arity and supplies the optional arguments that follow the required ones.
func (c *Call) Defaults(required int, optional ...*plan.Expr) {
	c.Arity(required, required+len(optional))
	for i, e := range optional {
		if at := required + i; at == len(c.Args) {
			c.Args = append(c.Args, e)
		} else if c.Args[at] == nil {
			c.Args[at] = e
		}
	}
}

// Type returns the type of argument i.
func (c *Call) Type(i int) *types.Type { return c.Args[i].Type }

// Is reports whether there is an argument i of one of the kinds.
func (c *Call) Is(i int, kinds ...types.Kind) bool {
	return i < len(c.Args) && c.Args[i] != nil && slices.Contains(kinds, c.Type(i).Kind)
}

// WrongType fails for argument i.
func (c *Call) WrongType(i int, expected string) {
	c.Mismatch("UNEXPECTED_INPUT_TYPE", "argument %d must be %s, and %s is %s", i+1, expected, plan.Pretty(c.Args[i]), c.Type(i))
}

// Coerce casts argument i implicitly, and returns its new type.
func (c *Call) Coerce(i int, want coerce.Want) *types.Type {
	t := coerce.Implicit(c.Type(i), want, c.Env)
	if t == nil {
		c.WrongType(i, want.String())
	}
	c.Args[i] = c.To(c.Args[i], t)
	return t
}

// Require is Coerce for a parameter that takes no cast but that of NULL.
func (c *Call) Require(i int, want coerce.Want) *types.Type {
	if !want.Accepts(c.Type(i)) && !c.Is(i, types.KindVoid) {
		c.WrongType(i, want.String())
	}
	return c.Coerce(i, want)
}

// Want checks the arity and coerces every argument.
func (c *Call) Want(wants ...coerce.Want) {
	c.Arity(len(wants), len(wants))
	for i, want := range wants {
		c.Coerce(i, want)
	}
}

// Takes is Want for single types.
func (c *Call) Takes(list ...*types.Type) {
	c.Arity(len(list), len(list))
	for i, t := range list {
		c.Coerce(i, coerce.Type(t))
	}
}

// Unify casts the expressions, in place, to their common type.
func (c *Call) Unify(exprs []*plan.Expr) *types.Type {
	list := coerce.TypesOf(exprs)
	t := coerce.Common(list, c.Env)
	if t == nil {
		c.Mismatch("DATA_DIFF_TYPES", "its values have no type in common: %v", list[:min(len(list), 20)])
	}
	copy(exprs, coerce.All(exprs, t, c.Env))
	return t
}

// Ordered checks that values of t can be compared.
func (c *Call) Ordered(t *types.Type) {
	if !coerce.Orderable(t) {
		c.Mismatch("INVALID_ORDERING_TYPE", "values of %s have no order", t)
	}
}

// To casts e unseen.
func (c *Call) To(e *plan.Expr, t *types.Type) *plan.Expr { return coerce.To(e, t, c.Env) }

// Const returns the value of argument i, which must be a constant.
func (c *Call) Const(i int) types.Value {
	if !c.Args[i].Foldable() {
		c.Mismatch("NON_FOLDABLE_INPUT", "argument %d must be a constant, not %s", i+1, plan.Pretty(c.Args[i]))
	}
	if c.Args[i].Op == plan.OpLiteral {
		return c.Args[i].Value
	}
	v, err := c.Env.Library.Fold(c.Args[i])
	c.Fail(err)
	return v
}

// Literal returns the value of argument i if it is a literal other than NULL.
func (c *Call) Literal(i int) (types.Value, bool) {
	return c.Args[i].Value, c.Args[i].Op == plan.OpLiteral && !c.Args[i].Value.IsNull()
}

// Zone returns the session's zone.
func (c *Call) Zone() datetime.Zone { return datetime.ZoneOf(c.Env.Zone) }

// ZoneFor returns the zone that gives the wall time of a value of type t.
func (c *Call) ZoneFor(t *types.Type) datetime.Zone {
	if t.Kind == types.KindTimestampNTZ {
		return datetime.Zone{}
	}
	return c.Zone()
}

// Labelf names the result column by a format with a %s for each of args.
func (c *Call) Labelf(format string, args ...*plan.Expr) {
	args = slices.Clone(args)
	c.Label = func() string {
		texts := make([]any, len(args))
		for i, arg := range args {
			texts[i] = plan.Pretty(arg)
		}
		return fmt.Sprintf(format, texts...)
	}
}

// AsWritten names the result column by the arguments as they are now.
func (c *Call) AsWritten() {
	args := slices.Clone(c.Args)
	c.Label = func() string { return plan.PrettyAggregate(c.Shown, &c.Agg, args...) }
}

// Call binds another function of the library. An aggregate gets this call's options.
func (c *Call) Call(name string, args ...*plan.Expr) *plan.Expr {
	e, err := c.Env.Library.Lookup(name).Bind(&plan.Invocation{Env: c.Env, Name: name, Args: args, Pos: c.Pos, Agg: c.Agg})
	c.Fail(err)
	return e
}

// Step binds a part of a rewrite that is not in the library. The name must tell it from every other computation.
func (c *Call) Step(name string, bind Binder, args ...*plan.Expr) *plan.Expr {
	step := &Call{Invocation: c.Invocation, NullOnError: c.NullOnError}
	step.Name, step.Args = name, slices.Clone(args)
	return bind(step)
}

// Flags are the promises of plan.Function.
type Flags uint8

// The flags.
const (
	Strict Flags = 1 << iota
	Total
	Volatile
	Serial
)

// Expr returns the call of an implementation on Args.
func (c *Call) Expr(t *types.Type, flags Flags, impl plan.Implementation) *plan.Expr {
	e := &plan.Expr{
		Op: plan.OpCall, Name: c.Name, Type: t, Args: slices.Clone(c.Args), Env: c.Env, Pos: c.Pos,
		Fn: &plan.Function{Strict: flags&Strict != 0, Total: flags&Total != 0, Volatile: flags&Volatile != 0, Serial: flags&Serial != 0, Impl: impl},
	}
	if kind := impl.Kind(); kind != plan.ScalarFunction {
		options := c.Agg
		if e.Op, e.Agg = plan.OpAggregate, &options; kind == plan.WindowFunction {
			e.Op = plan.OpWindow
		}
	}
	return e
}

// Kernel is Expr for a kernel without scratch space.
func (c *Call) Kernel(t *types.Type, flags Flags, k Kernel) *plan.Expr {
	return c.Expr(t, flags, Scalar(func() Kernel { return k }))
}

// Optional gives the last parameters of a binder default values.
func Optional(bind Binder, required int, optional ...*plan.Expr) Binder {
	return func(c *Call) *plan.Expr {
		c.Defaults(required, optional...)
		return bind(c)
	}
}

// Safe marks a function that returns no error but ErrNull as Total.
func Safe(bind Binder) Binder {
	return func(c *Call) *plan.Expr {
		e := bind(c)
		e.Fn.Total = true
		return e
	}
}

// OnlyText refuses the implicit cast to STRING for the arguments from the given one on.
func OnlyText(from int, bind Binder) Binder {
	return func(c *Call) *plan.Expr {
		for i := from; i < len(c.Args); i++ {
			if c.Args[i] != nil {
				c.Require(i, coerce.Type(types.String))
			}
		}
		return bind(c)
	}
}

// OrNull makes a function give NULL where it would raise, as the try_ family does.
func OrNull(bind Binder) Binder {
	return func(c *Call) *plan.Expr {
		c.NullOnError = true
		return bind(c)
	}
}

// Lenient is OrNull when ANSI mode is off.
func Lenient(bind Binder) Binder {
	return func(c *Call) *plan.Expr {
		c.NullOnError = c.NullOnError || !c.Env.ANSI
		return bind(c)
	}
}

// Returning gives a function's result another type that is held alike, such as BINARY for STRING.
func Returning(t *types.Type, bind Binder) Binder {
	return func(c *Call) *plan.Expr {
		e := bind(c)
		e.Type = t
		return e
	}
}

// Zoned makes a binder from the session's zone.
func Zoned(bind func(z datetime.Zone) Binder) Binder {
	return func(c *Call) *plan.Expr { return bind(c.Zone())(c) }
}

// Rewrite defines a function of n arguments by a formula.
func Rewrite(n int, formula Binder) Binder {
	return func(c *Call) *plan.Expr {
		c.Arity(n, n)
		return formula(c)
	}
}

// Try returns e, or NULL in the rows where it raises.
func Try(e *plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.OpTry, Type: e.Type, Args: []*plan.Expr{e}}
}

// Describe names the call in an error.
func (c *Call) Describe() string {
	if c.Label != nil {
		return c.Label()
	}
	return plan.PrettyCall(c.Name, c.Args...)
}
