package session

import (
	"cmp"
	"slices"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// bound is an analysed query.
type bound struct {
	plan    plan.Node
	columns []types.Field
	uses    []analyzer.Use
}

func (r *run) analyzer() *analyzer.Analyzer { return analyzer.New(r.env, checkedCatalog{catalog{r}}) }

func (r *run) logWarnings(a *analyzer.Analyzer) {
	for _, warning := range a.Warnings() {
		r.op.logf("WARNING: %s", warning)
	}
}

func (r *run) bindQuery(q ast.Query) (*bound, error) {
	a := r.analyzer()
	n, err := a.Query(q)
	if err != nil {
		return nil, err
	}
	r.logWarnings(a)
	return &bound{n, declaredFields(n, a.Comments()), a.Uses()}, nil
}

// declaredFields returns a plan's columns. One that is a table's column as it is keeps its comment, CHAR or VARCHAR.
func declaredFields(root plan.Node, viewComments map[plan.ColID]string) []types.Field {
	declared, unpadded := map[plan.ColID]types.Field{}, map[plan.ColID]bool{}
	// Only the padding of a CHAR column reads it unpadded.
	pass := func(items []plan.Item) {
		for _, it := range items {
			it.Expr.Reads(func(source plan.Column) {
				if field, ok := declared[source.ID]; ok && (it.Expr.Op == plan.OpColumn || unpadded[source.ID]) {
					declared[it.Col.ID] = field
				}
			})
			if comment, ok := viewComments[it.Col.ID]; ok {
				declared[it.Col.ID] = types.Field{Type: cmp.Or(declared[it.Col.ID].Type, it.Col.Type), Comment: comment}
			}
		}
	}
	traced := map[*plan.Shared]bool{}
	var trace func(plan.Node)
	trace = func(n plan.Node) {
		for _, input := range plan.Inputs(n) {
			trace(input)
		}
		switch n := n.(type) {
		case *plan.Scan:
			for i, col := range n.Cols {
				declared[col.ID] = n.Table.Schema()[n.Ordinals[i]]
				unpadded[col.ID] = declared[col.ID].Type.Bound == types.Char
			}
		case *plan.Project:
			pass(n.Items)
		case *plan.Aggregate:
			pass(n.Keys)
		case *plan.Read:
			if !traced[n.From] {
				traced[n.From] = true
				trace(n.From.Plan)
			}
			source := n.From.Plan.Output()
			for i, col := range n.Cols {
				pass([]plan.Item{{Col: col, Expr: source[n.Ordinals[i]].Ref()}})
			}
		}
	}
	trace(root)
	fields := make([]types.Field, len(root.Output()))
	for i, col := range root.Output() {
		fields[i] = types.Field{Name: col.Name, Type: col.Type}
		if field, ok := declared[col.ID]; ok && field.Type.Unbound().Equal(col.Type.Unbound()) {
			fields[i].Type, fields[i].Comment = field.Type, field.Comment
		}
	}
	return fields
}

func (r *run) bindRelation(t *metastore.Table) (*bound, error) {
	return r.bindQuery(&ast.Table{Name: ast.Name{Parts: fullName(t)}})
}

// bindInsert returns the rows that an INSERT writes, as all of t's columns in order.
func (r *run) bindInsert(s *ast.Insert, t *metastore.Table, partition []int) (plan.Node, error) {
	a, target := r.analyzer(), analyzer.Target{Name: quoted(t), Partition: partition}
	for _, c := range t.Columns {
		target.Columns = append(target.Columns, analyzer.Slot{Field: c.Field, Default: c.Default})
	}
	defer r.logWarnings(a)
	return a.Insert(s, target)
}

// evaluate computes an expression, subqueries and all, and returns it as a literal.
func (r *run) evaluate(e ast.Expr) (*plan.Expr, error) {
	bound, err := r.analyzer().Expr(e)
	if err != nil {
		return nil, err
	}
	return r.compute(bound)
}

func (r *run) compute(e *plan.Expr) (*plan.Expr, error) {
	if e.Foldable() {
		value, err := r.env.Library.Fold(e)
		return plan.Literal(e.Type, value), err
	}
	row, err := r.onlyRow(&plan.Project{Input: plan.OneRow(), Items: []plan.Item{r.env.IDs.Item("value", e)}})
	return plan.Literal(e.Type, row[0]), err
}

// bindDefault binds the DEFAULT of a column or variable, as type t unless that is nil.
func (r *run) bindDefault(name, text string, t *types.Type) (*plan.Expr, []analyzer.Use, error) {
	a := r.analyzer()
	parsed, err := parser.ParseExpr(text, analyzer.ParserOptions(r.env))
	var e *plan.Expr
	if err == nil {
		e, err = a.Expr(parsed)
	}
	switch invalid := sqlerr.InvalidDefaultValue; {
	case err != nil:
		err = invalid.Sub("UNRESOLVED_EXPRESSION").Errorf("The DEFAULT of %s is not valid: %s", types.Quote(name), err.Error())
	case e.Any(func(e *plan.Expr) bool { return e.Sub != nil }):
		err = invalid.Sub("SUBQUERY_EXPRESSION").Errorf("The DEFAULT of %s cannot hold a subquery.", types.Quote(name))
	case t != nil && !coerce.CanCast(e.Type, t.Unbound(), plan.CastANSI):
		err = invalid.Sub("DATA_TYPE").Errorf("%s is %s, and its DEFAULT is %s.", types.Quote(name), t, e.Type)
	case t != nil:
		e = plan.Cast(e, t.Unbound(), plan.CastANSI, r.env)
	}
	return e, a.Uses(), err
}

func (r *run) evaluateDefault(name, text string, t *types.Type) (*plan.Expr, error) {
	e, _, err := r.bindDefault(name, text, t)
	if err != nil {
		return nil, err
	}
	return r.compute(e)
}

// checkDefault fails unless a column's DEFAULT is a constant that it can hold, in any session.
func (r *run) checkDefault(c metastore.Column) error {
	e, uses, err := r.bindDefault(c.Name, c.Default, c.Type)
	if err != nil {
		return err
	}
	if !e.Foldable() || slices.ContainsFunc(uses, func(use analyzer.Use) bool { return use.Temporary }) {
		return sqlerr.InvalidDefaultValue.Sub("NOT_CONSTANT").Errorf("The DEFAULT of %s is not a constant.", types.Quote(c.Name))
	}
	if e, err = r.analyzer().Assign(e, c.Type, c.Name); err == nil {
		_, err = r.compute(e)
	}
	if err != nil {
		return sqlerr.InvalidDefaultValue.Sub("DATA_TYPE").Errorf("%s cannot hold its DEFAULT: %s", types.Quote(c.Name), err.Error())
	}
	return nil
}
