package analyzer

import (
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// functionBody returns the context in which a function's parameters are columns, and its body.
func (c *context) functionBody(f *Function) (*context, ast.Expr) {
	inner := c.expanding("function", f.Name, f.Temporary, f.Env, sqlerr.CyclicFunctionReference)
	inner.declareParams(f)
	body, err := parser.ParseBody(f.Text, inner.parserOptions())
	check(nowhere, err)
	return inner, body
}

func (c *context) declareParams(f *Function) {
	c.params = c.scope(qualified(mapped(f.Params, func(p Slot) plan.Column { return c.ids.New(p.Name, p.Type.Unbound()) }), f.Name[len(f.Name)-1:]))
}

// passArguments binds a call's arguments, and returns them as written and as the parameters' values.
func (b *binder) passArguments(name ast.Name, list []ast.Expr, f *Function, inner *context) (written []*plan.Expr, values map[plan.ColID]*plan.Expr) {
	list = b.arrangeArguments(name, list, mapped(f.Params, func(p Slot) string { return p.Name }))
	if len(list) > len(f.Params) {
		fail(name, sqlerr.WrongNumArgs.Sub("WITHOUT_SUGGESTION"), "%s takes %d arguments, not %d.", name, len(f.Params), len(list))
	}
	values = map[plan.ColID]*plan.Expr{}
	for i, param := range f.Params {
		var arg *plan.Expr
		switch {
		case i < len(list) && list[i] != nil:
			arg = b.expr(list[i])
			written = append(written, arg)
		case param.Default != "":
			arg = stored(name, func() *plan.Expr { return inner.defaultOf(param) })
		case i < len(list):
			fail(name, sqlerr.RequiredParameterNotFound, "%s needs a value for %s.", name, param.Name)
		default:
			fail(name, sqlerr.WrongNumArgs.Sub("WITHOUT_SUGGESTION"), "%s needs a value for %s.", name, param.Name)
		}
		values[inner.params.cols[i].ID] = b.declared(name, arg, param.Type)
	}
	return written, values
}

func (c *context) defaultOf(slot Slot) *plan.Expr {
	if slot.Default == "" {
		return plan.Null(slot.Type.Unbound())
	}
	e, err := parser.ParseExpr(slot.Default, c.parserOptions())
	check(nowhere, err)
	bare := &context{Analyzer: c.Analyzer, env: c.env, permanent: c.permanent, within: c.within}
	return bare.binder("DEFAULT").expr(e)
}

// declared casts a function's argument or result to its declared type.
func (c *context) declared(at placed, e *plan.Expr, t *types.Type) *plan.Expr {
	if e.Type.Equal(t) {
		return e
	}
	cast, err := coerce.Explicit(e, t, c.env.CastMode(), c.env)
	check(at, err)
	return cast
}

func (b *binder) inlineScalar(call *ast.Call, f *Function) *plan.Expr {
	if f.Returns == nil {
		fail(call, sqlerr.NotAScalarFunction, "%s gives a table, so it belongs in FROM.", call.Name)
	}
	b.useFunction(f)
	var inner *context
	body := stored(call, func() *plan.Expr {
		var text ast.Expr
		inner, text = b.functionBody(f)
		return inner.declared(nowhere, inner.scalarBody(text), f.Returns)
	})
	written, values := b.passArguments(call.Name, call.Args, f, inner)
	for _, param := range inner.params.cols {
		switch value := values[param.ID]; {
		case hasAggregate(value) && hasSubquery(body):
			values[param.ID] = b.block.hoist(b.ids, value)
		case !worthSharing(value) || countReads(body, param.ID) < 2:
		case hasSubquery(body) && value.Volatile():
			check(call, sqlerr.Unsupported("a varying argument that a function with a subquery reads twice"))
		case !hasSubquery(body):
			body = b.once(call, body, param.Column, value)
			delete(values, param.ID)
		}
	}
	return body.Substitute(values).Labelled(func() string { return plan.PrettyCall(strings.Join(f.Name, "."), written...) })
}

// scalarBody takes SELECT x, without any other clause, for x itself.
func (c *context) scalarBody(body ast.Expr) *plan.Expr {
	if sub, ok := body.(*ast.Subquery); ok {
		if s, ok := sub.Query.(*ast.Select); ok && s.From == nil && s.Where == nil && s.GroupBy == nil && s.Having == nil && len(s.Items) == 1 {
			if e, err := guarded(func() *plan.Expr { return c.binder("a function's body").expr(s.Items[0]) }); err == nil {
				return e
			}
		}
	}
	b := c.binder("a function's body")
	e := b.generatorOrExpr(body)
	if e.Op == plan.OpGenerator {
		b.misplaced(body, "A generator")
	}
	return e
}

func countReads(e *plan.Expr, id plan.ColID) (count int) {
	e.Reads(func(col plan.Column) {
		if col.ID == id {
			count++
		}
	})
	return count
}

func (b *binder) inlineTable(call *ast.TableFunction, f *Function) relation {
	if f.Returns != nil {
		fail(call, sqlerr.NotATableFunction, "%s gives one value, so it cannot stand in FROM.", call.Name)
	}
	b.useFunction(f)
	var inner *context
	body := stored(call, func() plan.Node {
		var text ast.Expr
		inner, text = b.functionBody(f)
		return inner.tableBody(f, inner.query(text.(*ast.Subquery).Query))
	})
	_, values := b.passArguments(call.Name, call.Args, f, inner)
	// An argument that varies or runs a query is computed once, in a row that the body is joined with.
	var computed []plan.Item
	for _, param := range inner.params.cols {
		if value := values[param.ID]; value.Volatile() || hasSubquery(value) {
			computed = append(computed, plan.Item{Col: param.Column, Expr: value})
			delete(values, param.ID)
		}
	}
	r := relationOf(substitute(body, values), f.Name[len(f.Name)-1:])
	if computed == nil {
		return r
	}
	return r.over(&plan.Join{Left: extend(plan.OneRow(), computed), Right: r.node, Cond: plan.True, Lateral: true})
}

func (c *context) tableBody(f *Function, body relation) plan.Node {
	if len(body.cols) != len(f.Columns) {
		fail(nowhere, sqlerr.UserDefinedFunctions.Sub("RETURN_COLUMN_COUNT_MISMATCH"), "The function declares %d columns, and its query gives %d.", len(f.Columns), len(body.cols))
	}
	items := make([]plan.Item, len(f.Columns))
	for i, field := range f.Columns {
		items[i] = c.ids.Item(field.Name, c.declared(nowhere, body.cols[i].Ref(), field.Type))
	}
	return &plan.Project{Input: body.node, Items: items}
}

// DefineFunction checks a function's definition and infers the result that it leaves open.
// The Function has the name as it was written, and no Env.
func (a *Analyzer) DefineFunction(create *ast.CreateFunction) (*Function, error) {
	return guarded(func() *Function {
		c := *a.root
		f := &Function{Name: create.Name.Parts, Temporary: create.Temporary, Returns: create.Returns, Text: create.Text, Params: c.checkParams(create)}
		c.declareParams(f)
		first := len(a.uses)
		if create.ReturnsTable {
			c.defineTable(create, f)
		} else {
			c.defineScalar(create, f)
		}
		c.checkUses(create, a.uses[first:])
		return f
	})
}

func (c *context) checkParams(create *ast.CreateFunction) []Slot {
	at, faults := create.Name, sqlerr.UserDefinedFunctions
	c.requireDistinct(at, create.Params, sqlerr.DuplicateRoutineParameterNames)
	defaults := false
	return mapped(create.Params, func(param ast.ColumnDef) Slot {
		slot := Slot{Field: param.Field}
		switch {
		case param.NotNull:
			fail(at, faults.Sub("NOT_NULL_ON_FUNCTION_PARAMETERS"), "The parameter %s cannot be NOT NULL.", param.Name)
		case param.Default != nil:
			value := c.binder("DEFAULT").expr(param.Default.Expr)
			if hasSubquery(value) {
				fail(at, faults.Sub("NOT_A_VALID_DEFAULT_EXPRESSION"), "The default of %s cannot hold a subquery.", param.Name)
			}
			c.declared(at, value, param.Type)
			slot.Default, defaults = param.Default.Text, true
		case defaults:
			fail(at, faults.Sub("NOT_A_VALID_DEFAULT_PARAMETER_POSITION"), "%s needs a default, as a parameter before it has one.", param.Name)
		}
		return slot
	})
}

func (c *context) requireDistinct(at placed, columns []ast.ColumnDef, class sqlerr.Class) {
	seen := map[string]bool{}
	for _, col := range columns {
		if seen[c.key(col.Name)] {
			fail(at, class, "The name %s is given twice.", types.Quote(col.Name))
		}
		seen[c.key(col.Name)] = true
	}
}

func (c *context) defineScalar(create *ast.CreateFunction, f *Function) {
	body := create.Expr
	if body == nil {
		body = &ast.Subquery{At: create.Name.At, Query: create.Query}
	}
	e := c.scalarBody(body)
	if f.Returns == nil {
		f.Returns = e.Type
	}
	if !f.Returns.Equal(f.Returns.Unbound()) {
		fail(create.Name, sqlerr.UnsupportedCharOrVarcharAsString, "A function cannot return %s. Use STRING.", f.Returns)
	}
	c.declared(body, e, f.Returns)
	if create.Deterministic != nil && *create.Deterministic && e.Volatile() {
		c.warn("The function is declared DETERMINISTIC, but its body varies.")
	}
}

func (c *context) defineTable(create *ast.CreateFunction, f *Function) {
	if create.Query == nil {
		fail(create.Expr, sqlerr.UserDefinedFunctions.Sub("SQL_TABLE_UDF_BODY_MUST_BE_A_QUERY"), "A function that RETURNS TABLE must return a query.")
	}
	body, columns := c.query(create.Query), create.Columns
	if columns == nil {
		columns = mapped(body.cols, func(col column) ast.ColumnDef {
			return ast.ColumnDef{Field: types.Field{Name: col.Name, Type: col.Type}}
		})
	}
	if slices.ContainsFunc(columns, func(col ast.ColumnDef) bool { return col.NotNull }) {
		fail(create.Name, sqlerr.UserDefinedFunctions.Sub("NOT_NULL_ON_FUNCTION_PARAMETERS"), "A function's columns cannot be NOT NULL.")
	}
	c.requireDistinct(create.Name, columns, sqlerr.DuplicateRoutineReturnsColumns)
	f.Columns = mapped(columns, func(col ast.ColumnDef) types.Field { return col.Field })
	c.tableBody(f, body)
}

func (c *context) checkUses(create *ast.CreateFunction, uses []Use) {
	for _, use := range uses {
		name := ast.Name{Parts: use.Name}
		switch {
		case use.Temporary && !create.Temporary:
			fail(create.Name, sqlerr.InvalidTempObjReference, "A permanent function cannot use the temporary %s %s.", strings.ToLower(use.Kind), name)
		case use.Kind == "FUNCTION" && use.Temporary == create.Temporary && c.isNamed(use.Name, create.Name.Parts):
			fail(create.Name, sqlerr.CyclicFunctionReference, "%s would be defined through itself.", name)
		case use.ReadsData && create.DataAccess == "CONTAINS SQL":
			fail(create.Name, sqlerr.InvalidSQLFunctionDataAccess, "The function reads %s, so it must be declared READS SQL DATA.", name)
		}
	}
}

// isNamed reports whether a name as written stands for a full one.
func (c *context) isNamed(full, written []string) bool {
	if len(full) > 1 && len(written) == 1 {
		written = []string{c.env.Database, written[0]}
	}
	return c.endsWith(full, written)
}
