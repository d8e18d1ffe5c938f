package analyzer

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/collation"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func (c *context) generate(at placed, input plan.Node, e *plan.Expr, names []string) *plan.Generate {
	if names != nil && len(names) != len(e.Gen.Fields) {
		fail(at, sqlerr.UDTFAliasNumberMismatch, "%s gives %d columns and is given %d names.", e.Name, len(e.Gen.Fields), len(names))
	}
	node := &plan.Generate{Input: input, Expr: e.Args[0], Gen: e.Gen}
	for i, field := range e.Gen.Fields {
		if names != nil {
			field.Name = names[i]
		}
		node.Cols = append(node.Cols, c.ids.New(field.Name, field.Type))
	}
	return node
}

func (c *context) lateralView(q *ast.LateralView) relation {
	input := relation{node: plan.OneRow()}
	if q.Input != nil {
		input = c.query(q.Input)
	}
	e := c.reading("SELECT", input).generatorOrExpr(q.Call)
	if e.Op != plan.OpGenerator {
		fail(q.Call, sqlerr.UnsupportedGenerator.Sub("NOT_GENERATOR"), "LATERAL VIEW takes a generator such as explode, not %s.", q.Call.Name)
	}
	node := c.generate(q, input.node, e, q.Columns)
	if q.Outer {
		outer := *node.Gen
		outer.Outer, node.Gen = true, &outer
	}
	input.cols = append(input.cols[:len(input.cols):len(input.cols)], qualified(node.Cols, []string{q.Alias})...)
	return input.over(node)
}

func (c *context) tableFunction(q *ast.TableFunction) relation {
	var r relation
	b := c.binder("SELECT")
	switch user, builtin := c.findFunction(q.Name); {
	case user != nil:
		r = b.inlineTable(q, user)
	case len(q.Parts) == 1 && strings.EqualFold(q.Last(), "range"):
		r = b.rangeOf(q)
	case len(q.Parts) == 1 && strings.EqualFold(q.Last(), "sql_keywords"):
		r = c.keywords()
	case len(q.Parts) == 1 && strings.EqualFold(q.Last(), "collations"):
		r = c.collations()
	case builtin == nil || builtin.Kind != plan.GeneratorFunction:
		fail(q, sqlerr.UnresolvableTableValuedFunction, "There is no table function %s.", q.Name)
	default:
		r = relationOf(c.generate(q, plan.OneRow(), b.generatorOrExpr(&ast.Call{Name: q.Name, Args: q.Args}), nil), nil)
	}
	if q.Columns != nil && len(q.Columns) != len(r.cols) {
		fail(q, sqlerr.NumTableValueAliasesMismatch, "%s gives %d columns and is given %d names.", q.Name, len(r.cols), len(q.Columns))
	}
	if q.Alias == "" {
		return r
	}
	return r.renamed([]string{q.Alias}, q.Columns)
}

func (b *binder) rangeOf(q *ast.TableFunction) relation {
	if len(q.Args) < 1 || len(q.Args) > 4 {
		fail(q, sqlerr.WrongNumArgs.Sub("WITHOUT_SUGGESTION"), "range takes 1 to 4 arguments, not %d.", len(q.Args))
	}
	args := mapped(q.Args, func(arg ast.Expr) int64 {
		e := b.expr(arg)
		if coerce.Implicit(e.Type, coerce.Type(types.BigInt), b.env) == nil {
			fail(arg, sqlerr.UnexpectedInputType, "range takes whole numbers, not %s.", e.Type)
		}
		if !e.Foldable() {
			fail(arg, sqlerr.NonFoldableArgument, "range takes constants, not %s.", plan.Pretty(e))
		}
		value := b.fold(arg, coerce.To(e, types.BigInt, b.env))
		if value.IsNull() {
			fail(arg, sqlerr.UnexpectedInputType, "range takes whole numbers, not NULL.")
		}
		return value.Int()
	})
	node := &plan.Range{Col: b.ids.New("id", types.BigInt), End: args[0], Step: 1}
	if len(args) > 1 {
		node.Start, node.End = args[0], args[1]
	}
	if len(args) > 2 {
		if node.Step = args[2]; node.Step == 0 {
			fail(q, sqlerr.FailedFunctionCall, "The step of range cannot be 0.")
		}
	}
	return relationOf(node, nil)
}

func (c *context) keywords() relation {
	return relationOf(&plan.Values{
		Cols: []plan.Column{c.ids.New("keyword", types.String), c.ids.New("reserved", types.Boolean)},
		Rows: mapped(parser.Keywords(), func(word string) []*plan.Expr { return []*plan.Expr{plan.String(word), plan.False} }),
	}, nil)
}

func (c *context) collations() relation {
	choose := func(cond bool, yes, no string) string { return map[bool]string{true: yes, false: no}[cond] }
	node := &plan.Values{}
	for name := range strings.FieldsSeq("CATALOG SCHEMA NAME LANGUAGE COUNTRY ACCENT_SENSITIVITY CASE_SENSITIVITY PAD_ATTRIBUTE ICU_VERSION") {
		node.Cols = append(node.Cols, c.ids.New(name, types.String))
	}
	for _, spec := range collation.All() {
		language, _, country := spec.Tag().Raw()
		isLocale := spec.Linguistic() && spec.Base != collation.Unicode
		node.Rows = append(node.Rows, mapped([]string{
			"SYSTEM", "BUILTIN", spec.String(), choose(isLocale, language.String(), ""), choose(country.IsCountry(), country.String(), ""),
			choose(spec.IgnoreAccents, "ACCENT_INSENSITIVE", "ACCENT_SENSITIVE"), choose(spec.IgnoreCase, "CASE_INSENSITIVE", "CASE_SENSITIVE"),
			choose(spec.Trim, "RTRIM", "NO_PAD"), "",
		}, func(text string) *plan.Expr {
			if text == "" {
				return plan.Null(types.String)
			}
			return plan.String(text)
		}))
	}
	return relationOf(node, nil)
}
