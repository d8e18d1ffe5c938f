package analyzer

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// block collects what a SELECT computes in nodes of their own. Expressions refer to these by their columns.
type block struct {
	items      []plan.Item
	defs       map[plan.ColID]*plan.Expr // of items
	windows    []*windowCall
	generators []*plan.Generate
	hoisted    []plan.Item // expressions with aggregates, which subqueries read as columns
}

func (b *block) hoist(ids *plan.IDs, e *plan.Expr) *plan.Expr {
	it := ids.Item(plan.Pretty(e), e)
	b.hoisted = append(b.hoisted, it)
	return it.Col.Ref()
}

func (b *block) readsItem(e *plan.Expr) (found bool) {
	e.Reads(func(c plan.Column) { found = found || b.defs[c.ID] != nil })
	return found
}

// inline replaces references to the select list by what they compute.
func (b *block) inline(e *plan.Expr) *plan.Expr {
	for b.readsItem(e) {
		e = e.Substitute(b.defs)
	}
	return e
}

func (b *block) readsWindow(e *plan.Expr) bool {
	return len(b.windows) > 0 && plan.SetOf(mapped(b.windows, func(w *windowCall) plan.Column { return w.Col })).Touches(b.inline(e))
}

// selection is a SELECT being bound, with the ORDER BY that follows it.
type selection struct {
	*binder
	at           *ast.Select
	out          []column
	outputs      *scope
	groupAliases *scope
	groups       *grouper
	having       *plan.Expr
	order        []plan.SortKey
}

func (c *context) selectBlock(q *ast.Select, arrange *ast.Arrange) relation {
	inner := *c
	inner.windows = slices.Concat(q.Windows, c.windows)
	c = &inner
	input := relation{node: plan.OneRow()}
	if q.From != nil {
		input = c.hinted(q.Hints).query(q.From)
	}
	if q.Where != nil {
		input.node = &plan.Filter{Input: input.node, Cond: c.reading("WHERE", input).condition(q.Where)}
	}
	s := &selection{binder: c.reading("SELECT", c.withTimeWindow(q, input)), at: q}
	s.block = &block{defs: map[plan.ColID]*plan.Expr{}}
	if q.GroupBy != nil {
		s.subqueries = map[string]plan.Node{}
	}
	if q.Pipe == "AGGREGATE" {
		s.pipeAggregate()
	} else if s.selectList(q.Items); q.GroupBy != nil {
		s.groupBy(q.GroupBy)
	}
	aggregates := len(s.block.hoisted) > 0 || slices.ContainsFunc(s.computed(), hasAggregate)
	if aggregates && (q.Pipe == "SELECT" || q.Pipe == "EXTEND") {
		fail(q, sqlerr.PipeOperatorContainsAggregateFunction, "|> %s takes no aggregate. Use |> AGGREGATE.", q.Pipe)
	}
	if s.groups == nil && (aggregates || q.Having != nil && !c.env.Flag("spark.sql.legacy.parser.havingWithoutGroupByAsWhere")) {
		s.groups = s.grouper(s.input.node, false)
	}
	if q.Having != nil {
		s.bindHaving(q.Having)
	}
	s.checkHints()
	s.orderBy(arrange.OrderBy, arrange.DistributeBy)
	visible := len(s.out)
	if q.Pipe == "EXTEND" {
		for _, col := range input.hidden {
			s.add(passed(col))
		}
	}
	return relation{node: s.build(), cols: s.out[:visible:visible], hidden: s.out[visible:]}
}

// computed lists the expressions that run over the input, or over its groups if there are any.
func (s *selection) computed() []*plan.Expr {
	exprs := plan.ItemExprs(s.block.items)
	for _, g := range s.block.generators {
		exprs = append(exprs, g.Expr)
	}
	for _, w := range s.block.windows {
		w.mapInputs(func(e *plan.Expr) *plan.Expr {
			exprs = append(exprs, e)
			return e
		})
	}
	return exprs
}

func (s *selection) selectList(list []ast.Expr) {
	s.aliases = s.scope(nil)
	s.aliases.clash = sqlerr.AmbiguousLateralColumnAlias
	s.aliases.label = func(col column) string { return "lateralAliasReference(" + col.Name + ")" }
	for _, e := range list {
		if star, ok := e.(*ast.Star); ok {
			if s.at.From == nil && star.Target == nil && s.outer == nil {
				fail(star, sqlerr.InvalidUsageOfStarOrRegex, "* needs a FROM clause.")
			}
			for _, it := range s.star(star) {
				s.add(it)
			}
			continue
		}
		it, first := s.named(e), len(s.out)
		named, aliased := e.(*ast.Named)
		switch {
		case it.expr.Op == plan.OpGenerator:
			s.addGenerator(e, it.expr)
		case aliased && len(named.Names) > 1:
			fail(e, sqlerr.MultiAliasWithoutGenerator, "Only a generator, such as explode, takes several aliases.")
		default:
			s.add(it)
		}
		if ref, ok := e.(*ast.Ref); aliased || ok && len(ref.Parts) > 1 && it.expr.Op != plan.OpColumn {
			for _, col := range s.out[first:] {
				s.declare(s.aliases, col)
			}
		}
	}
	s.outputs, s.aliases = s.scope(s.out), nil
}

func (s *selection) add(it item) {
	computed := s.ids.Item(it.name, it.expr)
	s.block.items, s.block.defs[computed.Col.ID] = append(s.block.items, computed), it.expr
	s.out = append(s.out, column{Column: computed.Col, qualifier: it.from.qualifier, origin: it.from.source()})
	if length := s.padded[it.expr.Col]; length > 0 {
		s.padded[computed.Col.ID] = length
	}
}

func (s *selection) addGenerator(at ast.Expr, e *plan.Expr) {
	var names []string
	if named, ok := at.(*ast.Named); ok {
		names = named.Names
	}
	generate := s.generate(at, nil, s.block.inline(e), names)
	s.block.generators = append(s.block.generators, generate)
	for _, col := range generate.Cols {
		s.add(item{expr: col.Ref(), name: col.Name})
	}
}

func (s *selection) pipeAggregate() {
	s.groups = s.grouper(s.input.node, false)
	keys := s.in("GROUP BY")
	keys.block = nil
	for _, element := range s.at.GroupBy.Elements {
		key := element.Keys[0]
		it := keys.named(key)
		if n, ok := s.ordinal(key, "spark.sql.groupByOrdinal"); ok {
			if n < 1 || n > len(s.input.cols) {
				fail(key, sqlerr.GroupByPosOutOfRange, "GROUP BY %d is not a position in the input, which has %d columns.", n, len(s.input.cols))
			}
			it = passed(s.input.cols[n-1])
		}
		s.groups.key(key, it.expr)
		s.add(it)
	}
	first := len(s.out)
	s.selectList(s.at.Items)
	for _, it := range s.block.items[first:] {
		switch e := s.block.inline(it.Expr); {
		case e.Any(func(x *plan.Expr) bool { return x.Fn == groupingMark }), s.block.readsWindow(e):
			fail(s.at, sqlerr.UnsupportedFeature.Sub("PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE"), "|> AGGREGATE takes neither grouping nor window functions.")
		case !hasAggregate(e):
			fail(s.at, sqlerr.PipeOperatorAggregateExpressionContainsNoAggregateFunction, "%s has no aggregate. Move it to GROUP BY.", it.Col.Name)
		}
	}
}

// build stacks the nodes in SQL's order: groups, HAVING, generators, windows, the select list, DISTINCT, ORDER BY.
func (s *selection) build() plan.Node {
	node := s.input.node
	// HAVING waits for a select item that it reads, so that both see one value, unless rows are added or counted before then.
	late := s.having != nil && s.block.readsItem(s.having) && len(s.block.windows)+len(s.block.generators) == 0
	if s.having != nil && !late {
		if s.having = s.block.inline(s.having); s.block.readsWindow(s.having) {
			fail(s.at.Having, sqlerr.Unclassified, "HAVING cannot read a window function. Filter in an enclosing query.")
		}
	}
	if s.groups != nil {
		s.liftAll()
		node = extend(s.groups.build(node), s.block.hoisted)
	}
	if s.having != nil && !late {
		node = &plan.Filter{Input: node, Cond: s.having}
	}
	node = s.block.project(s.block.addRowsAndWindows(node))
	if late {
		node = &plan.Filter{Input: node, Cond: s.having}
	}
	result := relation{node: node, cols: s.out}
	if s.at.Distinct {
		node = s.distinct(s.at, s.finish(result))
	}
	if len(s.order) > 0 {
		node = &plan.Sort{Input: node, Keys: s.order}
	}
	return s.finish(result.over(node))
}

func (s *selection) liftAll() {
	lift := s.groups.lift
	for _, items := range [][]plan.Item{s.block.items, s.block.hoisted} {
		for i := range items {
			items[i].Expr = lift(items[i].Expr)
		}
	}
	for _, g := range s.block.generators {
		g.Expr = lift(g.Expr)
	}
	for _, w := range s.block.windows {
		w.mapInputs(lift)
	}
	for i := range s.order {
		s.order[i].Expr = lift(s.order[i].Expr)
	}
	if s.having != nil {
		s.having = lift(s.having)
	}
}

func (b *block) addRowsAndWindows(node plan.Node) plan.Node {
	windowsFirst := slices.ContainsFunc(b.generators, func(g *plan.Generate) bool { return b.readsWindow(g.Expr) })
	if windowsFirst {
		node = b.addWindows(node)
	}
	for _, g := range b.generators {
		g.Input, node = node, g
	}
	if !windowsFirst {
		node = b.addWindows(node)
	}
	return node
}

// project computes the select list, an item that reads another's alias in a later node than that one.
func (b *block) project(node plan.Node) plan.Node {
	var layers [][]plan.Item
	above := map[plan.ColID]int{}
	for _, it := range b.items {
		layer := 0
		it.Expr.Reads(func(c plan.Column) { layer = max(layer, above[c.ID]) })
		if above[it.Col.ID] = layer + 1; layer == len(layers) {
			layers = append(layers, nil)
		}
		layers[layer] = append(layers[layer], it)
	}
	for _, layer := range layers {
		node = extend(node, layer)
	}
	return node
}

func (c *context) distinct(at placed, n plan.Node) plan.Node {
	requireComparable(at, n)
	return plan.Distinct(n)
}

func requireComparable(at placed, n plan.Node) {
	for _, col := range n.Output() {
		for kind, sub := range map[types.Kind]string{types.KindMap: "SET_OPERATION_ON_MAP_TYPE", types.KindVariant: "SET_OPERATION_ON_VARIANT_TYPE"} {
			if col.Type.Contains(func(t *types.Type) bool { return t.Kind == kind }) {
				fail(at, sqlerr.UnsupportedFeature.Sub(sub), "DISTINCT and set operations cannot compare %s, which is %s.", types.Quote(col.Name), col.Type)
			}
		}
	}
}
