package analyzer

import (
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// bindHaving takes a name for a grouped column first, then for one of the select list, and last for any other column.
func (s *selection) bindHaving(cond ast.Expr) {
	if s.groups == nil {
		b := s.in("WHERE")
		b.scopes, b.block = slices.Concat([]*scope{s.outputs}, s.scopes), nil
		s.having = b.condition(cond)
		return
	}
	keys := plan.ColSet{}
	for _, key := range s.groups.keys {
		keys[key.Expr.Col] = true
	}
	grouped := slices.DeleteFunc(slices.Clone(s.input.cols), func(col column) bool { return !keys[col.ID] })
	b := s.in("HAVING")
	b.scopes = slices.Concat([]*scope{s.scope(grouped), s.outputs}, s.scopes)
	if s.hidesKeyOperand() {
		b.keys = s.groups
	}
	s.having = b.condition(cond)
	s.requireGrouped(s.having)
}

// hidesKeyOperand reports whether the select list reuses the name of a column within a computed key.
func (s *selection) hidesKeyOperand() (hides bool) {
	for _, key := range s.groups.keys {
		key.Expr.Reads(func(col plan.Column) {
			hides = hides || key.Expr.Op != plan.OpColumn && s.outputs.byName[s.key(col.Name)] != nil
		})
	}
	return hides
}

// asKey returns e bound to the input alone, if that makes it a key of GROUP BY.
// In SELECT k + 1 AS k ... GROUP BY k + 1 HAVING k + 1 > 2, the sum is the key and not the alias plus one.
func (b *binder) asKey(e ast.Expr) *plan.Expr {
	input := &binder{context: b.context, clause: "GROUP BY", input: b.input, scopes: b.base, base: b.base}
	bound, err := guarded(func() *plan.Expr { return input.expr(e) })
	if err != nil || indexOf(b.keys.keys, b.keys.keysByShape, bound) < 0 {
		return nil
	}
	return bound
}

// requireGrouped checks an expression of HAVING or ORDER BY, where a column that is not grouped is out of sight.
func (s *selection) requireGrouped(e *plan.Expr) {
	_, err := guarded(func() *plan.Expr { return s.groups.lift(e) })
	if sqlerr.MissingAggregation.Has(err) || sqlerr.MissingGroupBy.Has(err) {
		s.outOfSight(e, s.groups.input, "GROUP BY")
	}
}

func (s *selection) outOfSight(e *plan.Expr, hidden plan.ColSet, why string) {
	var names []string
	e.Reads(func(col plan.Column) {
		if hidden[col.ID] {
			s.find(s.outputs, ast.Name{At: ast.At{Pos: e.Pos}, Parts: []string{col.Name}}) // it may be ambiguous there
			names = append(names, types.Quote(col.Name))
		}
	})
	if names != nil {
		fail(ast.At{Pos: e.Pos}, sqlerr.UnresolvedColumn.Sub("WITH_SUGGESTION"), "After %s, %s cannot be read. The select list has %s.",
			why, strings.Join(slices.Compact(names), ", "), nearest(names[0], mapped(s.out, column.fullName)))
	}
}

func (s *selection) orderBy(keys []ast.SortKey, distribution []ast.Expr) {
	b := s.in("ORDER BY")
	b.scopes = slices.Concat([]*scope{s.outputs}, s.scopes)
	b.arguments(distribution) // only checked: one process has no partitions to fill
	if len(keys) == 1 && s.groupsByColumnAll(keys[0].Expr) {
		s.order = b.sortKeys(keys)
	} else {
		s.order = b.ordering(keys, s.out)
	}
	for i, key := range s.order {
		switch {
		case s.groups == nil && key.Expr.Any(func(x *plan.Expr) bool { return x.Fn == groupingMark }):
			fail(keys[0].Expr, sqlerr.UnsupportedGroupingExpression, "grouping needs GROUPING SETS, ROLLUP or CUBE.")
		case s.groups == nil && hasAggregate(key.Expr):
			b.misplaced(keys[0].Expr, "Without GROUP BY, an aggregate function")
		case s.at.Distinct:
			s.order[i].Expr = s.selected(key.Expr)
			s.outOfSight(s.order[i].Expr, plan.SetOf(s.input.node.Output()), "DISTINCT")
			if e := s.order[i].Expr; e.Any(func(x *plan.Expr) bool { return isAggregate(x) || s.block.isWindow(x) }) {
				b.misplaced(keys[0].Expr, "After DISTINCT, a function that is not in the select list")
			}
		case s.groups != nil:
			s.order[i].Expr = s.selected(key.Expr)
			s.requireGrouped(s.order[i].Expr)
		}
	}
}

// groupsByColumnAll reports whether e is the word ALL, and a key of GROUP BY has that name.
func (s *selection) groupsByColumnAll(e ast.Expr) bool {
	return s.groups != nil && ast.IsWord(e, "ALL") &&
		slices.ContainsFunc(s.groups.keys, func(key plan.Item) bool { return key.Expr.Op == plan.OpColumn && s.same(key.Expr.Name, "all") })
}

// selected replaces the parts of e that the select list computes by its columns.
func (s *selection) selected(e *plan.Expr) *plan.Expr {
	if s.block.defs[e.Col] != nil || e.Op == plan.OpLiteral {
		return e
	}
	whole := s.block.inline(e)
	for _, it := range s.block.items {
		if equivalent(it.Expr, whole) {
			return it.Col.Ref()
		}
	}
	if isAggregate(e) {
		return e
	}
	return e.MapOperands(s.selected)
}

// ordering binds ORDER BY, in which a number or ALL stands for columns of out.
func (b *binder) ordering(keys []ast.SortKey, out []column) []plan.SortKey {
	if len(keys) == 1 && ast.IsWord(keys[0].Expr, "ALL") && !slices.ContainsFunc(out, func(c column) bool { return b.same(c.Name, "all") }) {
		return mapped(out, func(col column) plan.SortKey { return b.sortKey(keys[0], col.Ref()) })
	}
	return mapped(keys, func(key ast.SortKey) plan.SortKey {
		n, ok := b.ordinal(key.Expr, "spark.sql.orderByOrdinal")
		if !ok {
			return b.sortKey(key, b.expr(key.Expr))
		}
		if n < 1 || n > len(out) {
			fail(key.Expr, sqlerr.OrderByPosOutOfRange, "ORDER BY %d is not a position in the select list, which has %d items.", n, len(out))
		}
		return b.sortKey(key, out[n-1].Ref())
	})
}
