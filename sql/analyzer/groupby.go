package analyzer

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// The limits of GROUPING SETS, ROLLUP and CUBE.
const (
	maxGroupingSets = 1 << 16
	maxGroupingKeys = 64
)

func (s *selection) groupBy(by *ast.GroupBy) {
	hasSets := slices.ContainsFunc(by.Elements, func(g ast.Grouping) bool { return g.Kind != ast.GroupKeys })
	s.groups = s.grouper(s.input.node, hasSets)
	// Of several items with one alias, GROUP BY means the first.
	s.groupAliases = s.scope(nil)
	for _, col := range s.out {
		if s.groupAliases.byName[s.key(col.Name)] == nil {
			s.declare(s.groupAliases, col)
		}
	}
	if !hasSets && len(by.Elements) == 1 && s.meansAll(by.Elements[0].Keys[0]) {
		s.groupByAll(by.Elements[0].Keys[0])
		return
	}
	for _, key := range by.Keys {
		s.groupKey(key)
	}
	sets := [][]int{nil}
	for _, element := range by.Elements {
		sets = crossSets(s.at, sets, s.groupingSets(element))
	}
	if !hasSets {
		return
	}
	if s.groups.sets = sets; len(s.groups.keys) > maxGroupingKeys {
		fail(s.at, sqlerr.GroupingSizeLimitExceeded, "Grouping sets take at most %d expressions.", maxGroupingKeys)
	}
}

func crossSets(at placed, left, right [][]int) (sets [][]int) {
	if len(left)*len(right) > maxGroupingSets {
		fail(at, sqlerr.GroupingSizeLimitExceeded, "GROUP BY makes more than %d grouping sets.", maxGroupingSets)
	}
	if len(left) == 1 && len(right) == 1 {
		return [][]int{append(left[0], right[0]...)}
	}
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, slices.Concat(l, r))
		}
	}
	return sets
}

func (s *selection) groupingSets(g ast.Grouping) [][]int {
	if g.Kind == ast.GroupKeys {
		return [][]int{mapped(g.Keys, s.groupKey)}
	}
	elements := slices.Concat(mapped(g.Elements, s.groupingSets)...)
	sets := [][]int{nil}
	switch g.Kind {
	case ast.Rollup:
		for _, element := range elements {
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], element))
		}
	case ast.Cube:
		for _, element := range elements {
			sets = crossSets(s.at, sets, [][]int{element, nil})
		}
	default:
		return elements
	}
	return sets
}

// meansAll reports whether e is the word ALL and no column has that name.
func (s *selection) meansAll(e ast.Expr) bool {
	return ast.IsWord(e, "ALL") && s.scopes[0].byName[s.key(e.(*ast.Ref).Last())] == nil
}

func (s *selection) groupByAll(at placed) {
	for _, it := range s.block.items {
		if e := s.block.inline(it.Expr); !hasAggregate(e) && !s.block.readsWindow(e) {
			if s.block.readsItem(it.Expr) {
				fail(at, sqlerr.UnsupportedFeature.Sub("LATERAL_COLUMN_ALIAS_IN_GROUP_BY"), "%s reads another alias, so it cannot be a key. Repeat that expression.", it.Col.Name)
			}
			s.groups.key(at, e)
		}
	}
	if len(s.groups.keys) > 0 {
		return
	}
	for _, it := range s.block.items {
		if _, err := guarded(func() *plan.Expr { return s.groups.lift(it.Expr) }); err != nil {
			fail(at, sqlerr.UnresolvedAllInGroupBy, "GROUP BY ALL finds no select item without an aggregate. List the keys.")
		}
	}
}

// ordinal returns the position that e stands for, if it is an integer and the setting allows that.
func (c *context) ordinal(e ast.Expr, setting string) (int, bool) {
	literal, ok := e.(*ast.Literal)
	if !ok || literal.Type.Kind != types.KindInt || literal.Value.IsNull() || c.env.Setting(setting) == "false" {
		return 0, false
	}
	return int(literal.Value.Int()), true
}

func (s *selection) groupKey(key ast.Expr) int {
	var e *plan.Expr
	class := sqlerr.GroupByAggregate
	if n, ok := s.ordinal(key, "spark.sql.groupByOrdinal"); ok {
		if n < 1 || n > len(s.out) {
			fail(key, sqlerr.GroupByPosOutOfRange, "GROUP BY %d is not a position in the select list, which has %d items.", n, len(s.out))
		}
		e, class = s.out[n-1].Ref(), sqlerr.GroupByPosAggregate
	} else {
		b := s.in("GROUP BY")
		if b.block, b.aliases = nil, nil; s.env.Setting("spark.sql.groupByAliases") != "false" {
			b.aliases = s.groupAliases
		}
		e = b.expr(key)
	}
	e.Reads(func(col plan.Column) {
		if def := s.block.defs[col.ID]; def != nil && s.block.readsItem(def) {
			fail(key, sqlerr.UnsupportedFeature.Sub("LATERAL_COLUMN_ALIAS_IN_GROUP_BY"), "%s reads another alias, so it cannot be a key. Repeat that expression.", col.Name)
		}
	})
	switch e = s.block.inline(e); {
	case hasAggregate(e):
		fail(key, class, "GROUP BY cannot hold the aggregate in %s.", plan.Pretty(e))
	case s.block.readsWindow(e):
		fail(key, sqlerr.UnsupportedExprForOperator, "GROUP BY cannot hold a window function. Compute it in a subquery.")
	}
	return s.groups.key(key, e)
}
