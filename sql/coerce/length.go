package coerce

import (
	"skep/sql/plan"
	"skep/sql/types"
)

// Fit returns e, which has type declared.Unbound(), checked against the declared CHAR and VARCHAR lengths
// and padded to those of CHAR, as a write must.
func Fit(e *plan.Expr, declared *types.Type, env *plan.Env) (*plan.Expr, error) {
	switch {
	case declared.Bound == types.Char:
		return env.Call("#char", e, plan.Int(declared.Length))
	case declared.Bound == types.Varchar:
		return env.Call("#varchar", e, plan.Int(declared.Length))
	case declared.Equal(declared.Unbound()):
		return e, nil
	case declared.Kind == types.KindStruct:
		return fitStruct(e, declared, env)
	case declared.Kind == types.KindArray:
		return fitArray(e, declared.Elem, env)
	}
	var parts [2]*plan.Expr
	for i, name := range [2]string{"map_keys", "map_values"} {
		part, err := env.Call(name, e)
		if err != nil {
			return nil, err
		}
		if parts[i], err = Fit(part, types.ArrayOf(declared.Children()[i]), env); err != nil {
			return nil, err
		}
	}
	return env.Call("map_from_arrays", parts[:]...)
}

func fitStruct(e *plan.Expr, declared *types.Type, env *plan.Env) (*plan.Expr, error) {
	var args []*plan.Expr
	for k, f := range declared.Fields {
		field, err := Fit(plan.Field(e, k), f.Type, env)
		if err != nil {
			return nil, err
		}
		args = append(args, plan.String(f.Name), field)
	}
	fitted, err := env.Call("named_struct", args...)
	if err != nil {
		return nil, err
	}
	return plan.If(plan.Predicate(plan.OpIsNull, e), plan.Null(fitted.Type), fitted), nil
}

func fitArray(e *plan.Expr, elem *types.Type, env *plan.Env) (*plan.Expr, error) {
	param := env.IDs.New("x", e.Type.Elem)
	body, err := Fit(param.Ref(), elem, env)
	if err != nil {
		return nil, err
	}
	lambda := &plan.Expr{Op: plan.OpLambda, Type: body.Type, Params: []plan.Column{param}, Args: []*plan.Expr{body}}
	return env.Library.Lookup("transform").Bind(&plan.Invocation{
		Env: env, Name: "transform", Args: []*plan.Expr{e, lambda},
		Lambda: func(int, ...*types.Type) (*plan.Expr, error) { return lambda, nil },
	})
}
