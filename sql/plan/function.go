package plan

import (
	"cmp"
	"time"

	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Env is what expressions may know of their session, fixed when the statement starts.
// A view's body is bound under a copy with the settings that the view was created with.
type Env struct {
	ANSI          bool
	CaseSensitive bool
	Zone          *time.Location
	ZoneName      string // as the user spelled it
	Now           time.Time
	User          string
	Catalog       string
	Database      string

	// Statement is the environment that this one stands in for within a view or a function, or nil.
	Statement *Env

	// Setting returns the session's value of a registered setting, or its default.
	Setting func(key string) string

	Library Library
	IDs     *IDs
}

// Current returns the statement's own environment, of which functions such as current_database tell.
func (env *Env) Current() *Env { return cmp.Or(env.Statement, env) }

// Flag returns a boolean setting.
func (env *Env) Flag(key string) bool { return env.Setting(key) == "true" }

// CastMode returns the mode of CAST and of implicit casts.
func (env *Env) CastMode() CastMode {
	if env.ANSI {
		return CastANSI
	}
	return CastLegacy
}

// Call binds a call of a built-in function or operator, with the coercion that a user's call would get.
func (env *Env) Call(name string, args ...*Expr) (*Expr, error) {
	builtin := env.Library.Lookup(name)
	if builtin == nil {
		return nil, sqlerr.Unsupported("the function %s", name)
	}
	return builtin.Bind(&Invocation{Env: env, Name: name, Args: args})
}

// Library is the built-in functions and their evaluation, which live outside sql/.
type Library interface {
	// Lookup finds a function or operator by its lower-case name. It returns nil if there is none.
	Lookup(name string) *Builtin
	// Names lists all that Lookup finds, sorted.
	Names() []string
	// Fold computes a Foldable expression.
	Fold(e *Expr) (types.Value, error)
}

// FunctionKind says where a function may be called.
type FunctionKind uint8

// The kinds of function.
const (
	ScalarFunction FunctionKind = iota
	AggregateFunction
	WindowFunction
	GeneratorFunction
)

// Builtin is a function as the analyser and SHOW FUNCTIONS see it.
type Builtin struct {
	Name string
	Kind FunctionKind
	Doc  Doc

	// Params names the parameters of a function that takes named arguments.
	// One that a call leaves out before a later one is nil in Invocation.Args.
	Params []string

	// Bind checks and coerces the arguments, and returns any expression that computes the call, labelled as Spark
	// names it. That of an aggregate may be a formula over several OpAggregate, each with the call's options.
	Bind func(*Invocation) (*Expr, error)
}

// Doc describes a function to users.
type Doc struct {
	Family    string
	Signature string
	Summary   string
	Example   string // an expression, or a whole query if it starts with SELECT
	Result    string // the example's value, cast to STRING
}

// Invocation is a call whose arguments are resolved and not yet coerced.
type Invocation struct {
	Env  *Env
	Name string // lower case
	Args []*Expr
	Pos  sqlerr.Pos
	Agg  AggOptions
	Over bool // it has an OVER clause

	// Lambda resolves argument i, given the types of as many parameters as it declares. Until then a lambda
	// is an OpLambda with untyped Params and no body. Any other argument becomes a lambda that ignores its parameters.
	Lambda func(i int, params ...*types.Type) (*Expr, error)
}

// Function is a built-in function bound to its arguments' types.
type Function struct {
	Volatile bool // calls with the same arguments may differ
	Serial   bool // it is Volatile, and its value follows from the number of rows that came before
	Strict   bool // a NULL argument gives NULL
	Total    bool // it never raises, so it may run on rows that are not needed
	Weighted bool // an aggregate's last argument counts the row, so rows that agree in the others may be added up first

	// Placed, if set, is Impl for rows that come out of order. It takes a further argument, a BIGINT that rises
	// with a row's place in the input; the rows of one place come in order.
	Placed Implementation

	// Steady, if set, is the same aggregate with a result that does not depend on the order of the rows.
	Steady *Function

	// Impl is for the executor: see package function.
	Impl Implementation
}

// Implementation is the code behind a Function.
type Implementation interface {
	Kind() FunctionKind
}
