package analyzer

import (
	"cmp"
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// findFunction returns a user's function, or else a built-in, or neither.
func (c *context) findFunction(name ast.Name) (*Function, *plan.Builtin) {
	if len(name.Parts) > 3 {
		fail(name, sqlerr.IdentifierTooManyNameParts, "%s has more parts than a function's name can.", name)
	}
	f, err := c.catalog.Function(c.env, name, !c.permanent)
	check(name, err)
	if f != nil || len(name.Parts) > 1 || strings.ContainsAny(name.Last(), "#[") { // such names are the library's own steps
		return f, nil
	}
	return nil, c.env.Library.Lookup(strings.ToLower(name.Last()))
}

func (b *binder) function(e *ast.Call) *plan.Expr {
	name := strings.ToLower(e.Last())
	user, builtin := b.findFunction(e.Name)
	if user == nil && len(e.Parts) == 1 {
		if bound := cmp.Or(b.collationFunction(e), b.fileFunction(e), b.timeWindow(e)); bound != nil {
			return bound
		}
	}
	switch {
	case user != nil:
		rejectModifiers(e, nil)
		return b.inlineScalar(e, user)
	case len(e.Parts) == 1 && (name == "grouping" || name == "grouping_id"):
		return b.grouping(e, name, b.arguments(e.Args))
	case builtin == nil:
		names := mapped(b.env.Library.Names(), func(name string) ast.Name { return ast.Name{Parts: []string{name}} })
		fail(e, sqlerr.UnresolvedRoutine, "There is no function %s. The nearest names are %s.", e.Name, nearest(name, names))
	}
	rejectModifiers(e, builtin)
	switch {
	case e.Over != nil:
		return b.window(e, builtin)
	case builtin.Kind == plan.AggregateFunction:
		return b.aggregate(e, builtin)
	case builtin.Kind == plan.WindowFunction:
		fail(e, sqlerr.WindowFunctionWithoutOverClause, "%s needs an OVER clause.", name)
	}
	in := b.invocation(e, builtin)
	if len(in.Args) > 0 && (name == "nullif" || name == "nullifzero" || name == "decode" && len(in.Args) > 2) {
		return b.repeatingFirst(e, name, in.Args)
	}
	return b.bind(e, builtin, in)
}

var (
	takesNulls = strings.Fields("first first_value last last_value any_value nth_value lead lag")
	takesOrder = strings.Fields("percentile_cont percentile_disc mode listagg string_agg")
)

func rejectModifiers(e *ast.Call, builtin *plan.Builtin) {
	name, aggregate := strings.ToLower(e.Last()), builtin != nil && builtin.Kind == plan.AggregateFunction
	for modifier, misused := range map[string]bool{
		"DISTINCT":     e.Distinct && !aggregate,
		"FILTER":       e.Filter != nil && !aggregate,
		"IGNORE NULLS": e.Nulls == ast.IgnoreNulls && !slices.Contains(takesNulls, name),
		"WITHIN GROUP": e.WithinGroup != nil && !slices.Contains(takesOrder, name),
	} {
		if misused {
			fail(e, sqlerr.InvalidSQLSyntax.Sub("FUNCTION_WITH_UNSUPPORTED_SYNTAX"), "%s does not take %s.", name, modifier)
		}
	}
	if e.Over != nil && !aggregate && (builtin == nil || builtin.Kind != plan.WindowFunction) {
		fail(e, sqlerr.UnsupportedExprForWindow, "%s is neither an aggregate nor a window function, so it takes no OVER.", name)
	}
}

// arrangeArguments puts named arguments in their parameters' places. Those left out are nil.
func (c *context) arrangeArguments(function ast.Name, args []ast.Expr, params []string) []ast.Expr {
	first := slices.IndexFunc(args, func(arg ast.Expr) bool { _, named := arg.(*ast.NamedArg); return named })
	if first < 0 {
		return args
	}
	if len(params) == 0 {
		fail(args[first], sqlerr.NamedParametersNotSupported, "%s takes its arguments by position only.", function)
	}
	arranged := slices.Clone(args[:first])
	for _, arg := range args[first:] {
		named, ok := arg.(*ast.NamedArg)
		if !ok {
			fail(arg, sqlerr.UnexpectedPositionalArgument, "In the call of %s, an argument without a name follows a named one.", function)
		}
		i := slices.IndexFunc(params, func(param string) bool { return c.same(param, named.Name) })
		if i < 0 {
			fail(arg, sqlerr.UnrecognizedParameterName, "%s has no parameter %s. It has %s.", function, named.Name, strings.Join(params, ", "))
		}
		arranged = append(arranged, make([]ast.Expr, max(0, i+1-len(arranged)))...)
		if arranged[i] != nil {
			sub := map[bool]string{true: "BOTH_POSITIONAL_AND_NAMED", false: "DOUBLE_NAMED_ARGUMENT_REFERENCE"}[i < first]
			fail(arg, sqlerr.DuplicateRoutineParameterAssignment.Sub(sub), "The call of %s gives %s twice.", function, named.Name)
		}
		arranged[i] = named.Value
	}
	return arranged
}

func (b *binder) invocation(e *ast.Call, builtin *plan.Builtin) *plan.Invocation {
	in := &plan.Invocation{Env: b.env, Name: strings.ToLower(e.Last()), Pos: e.Pos, Over: e.Over != nil}
	lambdas := map[int]*ast.Lambda{}
	for _, arg := range b.arrangeArguments(e.Name, e.Args, builtin.Params) {
		switch arg := arg.(type) {
		case nil:
			in.Args = append(in.Args, nil)
		case *ast.Lambda:
			lambdas[len(in.Args)] = arg
			params := mapped(arg.Params, func(name string) plan.Column { return plan.Column{Name: name} })
			in.Args = append(in.Args, &plan.Expr{Op: plan.OpLambda, Type: types.Void, Params: params})
		case *ast.Star:
			if in.Name != "count" || len(e.Args) > 1 || e.Distinct || arg.Except != nil || arg.Regex != "" {
				in.Args = append(in.Args, b.arguments([]ast.Expr{arg})...)
			} else if len(arg.Target) > 0 && b.env.Flag("spark.sql.legacy.allowStarWithSingleTableIdentifierInCount") {
				in.Args = b.arguments(e.Args)
			} else if len(arg.Target) > 0 {
				fail(arg, sqlerr.Unclassified, "count(table.*) is ambiguous. Write count(*), or list the columns.")
			}
		default:
			if clock := asTime(arg); clock != nil && strings.Contains(in.Name, "make_timestamp") {
				in.Args = append(in.Args, clock)
			} else {
				in.Args = append(in.Args, b.expr(arg))
			}
		}
	}
	if in.Name == "count" && len(e.Args) == 0 {
		if !b.env.Flag("spark.sql.legacy.allowParameterlessCount") {
			fail(e, sqlerr.WrongNumArgs.Sub("WITH_SUGGESTION"), "count needs an argument. Write count(*) to count rows.")
		}
		in.Args = append(in.Args, plan.Null(types.Void).Labelled(func() string { return "" }))
	}
	if len(lambdas) > 0 && !slices.Contains(takesLambda, in.Name) {
		fail(e, sqlerr.InvalidLambdaFunctionCall.Sub("NON_HIGHER_ORDER_FUNCTION"), "%s takes no lambda.", in.Name)
	}
	b.padCompared(e, in)
	args := slices.Clone(in.Args)
	in.Lambda = func(i int, params ...*types.Type) (*plan.Expr, error) {
		return guarded(func() *plan.Expr { return b.lambda(lambdas[i], args[i], params) })
	}
	in.Agg = plan.AggOptions{Distinct: e.Distinct, IgnoreNulls: e.Nulls == ast.IgnoreNulls}
	for _, key := range e.WithinGroup {
		in.Agg.Order = append(in.Agg.Order, b.sortKey(key, b.expr(key.Expr)))
	}
	return in
}

var takesLambda = strings.Fields(`transform filter exists forall aggregate reduce zip_with array_sort
	map_filter map_zip_with transform_keys transform_values`)

// lambda binds a lambda, or else makes one that gives body whatever its parameters are.
func (b *binder) lambda(e *ast.Lambda, body *plan.Expr, paramTypes []*types.Type) *plan.Expr {
	params := mapped(paramTypes, func(t *types.Type) plan.Column { return b.ids.New("", t) })
	if e != nil {
		if len(e.Params) != len(params) {
			fail(e, sqlerr.InvalidLambdaFunctionCall.Sub("NUM_ARGS_MISMATCH"), "The lambda has %d parameters and is given %d values.", len(e.Params), len(params))
		}
		s := b.scope(nil)
		s.label = func(column) string { return "namedlambdavariable()" }
		for i, name := range e.Params {
			if s.byName[b.key(name)] != nil {
				fail(e, sqlerr.InvalidLambdaFunctionCall.Sub("DUPLICATE_ARG_NAMES"), "The lambda has two parameters named %s.", name)
			}
			params[i].Name = name
			b.declare(s, column{Column: params[i]})
		}
		inner := *b
		inner.lambdas = append(slices.Clip(b.lambdas), s)
		body = inner.expr(e.Body)
	}
	return &plan.Expr{Op: plan.OpLambda, Type: body.Type, Params: params, Args: []*plan.Expr{body}}
}

func (b *binder) sortKeys(keys []ast.SortKey) []plan.SortKey {
	return mapped(keys, func(key ast.SortKey) plan.SortKey { return b.sortKey(key, b.expr(key.Expr)) })
}

func (c *context) sortKey(key ast.SortKey, e *plan.Expr) plan.SortKey {
	requireOrder(key.Expr, "ORDER BY", e.Type)
	return plan.SortKey{Expr: e, Desc: key.Desc, NullsFirst: key.NullsFirst}
}
