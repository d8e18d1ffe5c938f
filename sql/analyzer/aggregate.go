package analyzer

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func isAggregate(e *plan.Expr) bool  { return e.Op == plan.OpAggregate }
func hasAggregate(e *plan.Expr) bool { return e.Any(isAggregate) }

// groupingMark tells grouping and grouping_id, which pass as aggregates until the groups are built.
var groupingMark = &plan.Function{}

func (b *binder) grouping(at placed, name string, args []*plan.Expr) *plan.Expr {
	if b.block == nil {
		fail(at, sqlerr.UnsupportedGroupingExpression, "%s cannot stand in %s.", name, b.clause)
	}
	e := &plan.Expr{Op: plan.OpAggregate, Name: name, Type: types.BigInt, Fn: groupingMark, Agg: &plan.AggOptions{}, Pos: at.Position()}
	e.Args = mapped(args, b.block.inline)
	if name == "grouping" {
		if e.Type = types.TinyInt; len(args) != 1 {
			fail(at, sqlerr.WrongNumArgs.Sub("WITHOUT_SUGGESTION"), "grouping takes one argument, not %d.", len(args))
		}
	}
	return e
}

func (b *binder) aggregate(e *ast.Call, builtin *plan.Builtin) *plan.Expr {
	inner := *b
	inner.scopes = slices.Concat(b.base, b.scopes)
	if inner.block == nil {
		inner.block = &block{}
	}
	in := inner.invocation(e, builtin)
	if e.Filter != nil {
		in.Agg.Filter = inner.aggregateFilter(e.Filter)
	}
	bound := inner.bind(e, builtin, in)
	for _, arg := range (&plan.Expr{Args: in.Args, Agg: &in.Agg}).Operands() {
		if arg != nil {
			inner.checkAggregated(e, arg)
		}
	}
	if bound = inner.block.inline(bound); b.readsOnlyOuter(e, bound) {
		return b.outer.block.hoist(b.ids, bound)
	}
	if b.block == nil {
		b.misplaced(e, "An aggregate function")
	}
	return bound
}

func (b *binder) checkAggregated(at placed, arg *plan.Expr) {
	switch {
	case b.clause == "SELECT" && b.block.readsItem(arg):
		fail(at, sqlerr.UnsupportedFeature.Sub("LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC"), "An aggregate cannot read an alias of its own select list. Repeat the expression.")
	case hasAggregate(b.block.inline(arg)):
		fail(at, sqlerr.NestedAggregateFunction, "An aggregate cannot hold another. Compute the inner one in a subquery.")
	case b.block.readsWindow(arg):
		fail(at, sqlerr.Unclassified, "An aggregate cannot hold a window function. Compute that in a subquery.")
	case arg.Volatile():
		fail(at, sqlerr.AggregateFunctionWithNondeterministicExpression, "An aggregate cannot hold %s, which varies. Compute it in a subquery.", plan.Pretty(arg))
	}
}

func (b *binder) aggregateFilter(e ast.Expr) *plan.Expr {
	cond := b.expr(e)
	for _, fault := range []struct {
		found     bool
		sub, text string
	}{
		{cond.Volatile(), "NON_DETERMINISTIC", "must not vary"},
		{cond.Type.Kind != types.KindBoolean, "NOT_BOOLEAN", "must be BOOLEAN"},
		{hasAggregate(cond), "CONTAINS_AGGREGATE", "cannot hold an aggregate"},
		{b.block.readsWindow(cond), "CONTAINS_WINDOW_FUNCTION", "cannot hold a window function"},
	} {
		if fault.found {
			fail(e, sqlerr.InvalidAggregateFilter.Sub(fault.sub), "The condition of FILTER %s.", fault.text)
		}
	}
	return cond
}

// readsOnlyOuter reports whether an aggregate in a subquery belongs to the enclosing query.
func (b *binder) readsOnlyOuter(at placed, agg *plan.Expr) bool {
	if b.outer == nil {
		return false
	}
	outer := plan.SetOf(b.outer.input.columns())
	switch {
	case !outer.Touches(agg):
		return false
	case !outer.Covers(agg):
		fail(at, sqlerr.UnsupportedSubqueryExpressionCategory.Sub("AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES"),
			"%s mixes columns of the subquery and of the query around it.", plan.Pretty(agg))
	case b.outer.block == nil || b.block != nil && b.clause == "SELECT":
		fail(at, sqlerr.UnsupportedSubqueryExpressionCategory.Sub("CORRELATED_REFERENCE"),
			"%s aggregates the enclosing query's rows, which it can only in a condition within HAVING.", plan.Pretty(agg))
	}
	return true
}

func (b *binder) misplaced(at placed, what string) {
	class := sqlerr.UnsupportedExprForOperator
	switch b.clause {
	case "WHERE":
		class = sqlerr.InvalidWhereCondition
	case "GROUP BY":
		class = sqlerr.GroupByAggregate
	case "VALUES":
		class = sqlerr.InvalidInlineTable.Sub("CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE")
	case "a function's body":
		class = sqlerr.UserDefinedFunctions.Sub("CANNOT_CONTAIN_COMPLEX_FUNCTIONS")
	case "|> SET":
		class = sqlerr.PipeOperatorContainsAggregateFunction
	}
	fail(at, class, "%s cannot stand in %s. Compute it in a subquery.", what, b.clause)
}

// grouper turns expressions over a query's input into expressions over its groups.
type grouper struct {
	*context
	input plan.ColSet
	keys  []plan.Item
	sets  [][]int // of indexes into keys; nil for a plain GROUP BY
	aggs  []plan.Item
	marks []plan.Item // calls of grouping and grouping_id

	// Both are indexed by their shape, so that wide queries bind in linear time.
	keysByShape, aggsByShape map[uint64][]int
}

func (c *context) grouper(input plan.Node, hasSets bool) *grouper {
	g := &grouper{context: c, input: plan.SetOf(input.Output()), keysByShape: map[uint64][]int{}, aggsByShape: map[uint64][]int{}}
	if hasSets {
		g.sets = [][]int{}
	}
	return g
}

// shape hashes the top of an expression, alike for all that are equivalent.
func shape(e *plan.Expr, depth int) uint64 {
	h := uint64(e.Op) + uint64(e.Col)*31 + uint64(e.Value.Int())*131
	for _, c := range []byte(e.Value.Str()) {
		h = h*33 + uint64(c)
	}
	if depth > 0 && e.Op != plan.OpLambda {
		for _, arg := range e.Operands() {
			h += shape(arg, depth-1) * 0x9e3779b97f4a7c15
		}
	}
	return h ^ h>>29
}

// equivalent is Equal, but for the order of the two operands of a commutative operator.
func equivalent(a, b *plan.Expr) bool {
	if a.Equal(b) {
		return true
	}
	commutes := a.Op == plan.OpEq || a.Op == plan.OpAnd || a.Op == plan.OpOr || a.Op == plan.OpCall && (a.Name == "+" || a.Name == "*")
	return commutes && a.Op == b.Op && a.Name == b.Name && len(a.Args) == 2 && len(b.Args) == 2 &&
		a.Type.Equal(b.Type) && a.Args[0].Equal(b.Args[1]) && a.Args[1].Equal(b.Args[0])
}

const shapeDepth = 4

func indexOf(items []plan.Item, byShape map[uint64][]int, e *plan.Expr) int {
	for _, i := range byShape[shape(e, shapeDepth)] {
		if equivalent(items[i].Expr, e) {
			return i
		}
	}
	return -1
}

func (g *grouper) intern(items *[]plan.Item, byShape map[uint64][]int, e *plan.Expr) int {
	i := indexOf(*items, byShape, e)
	if i < 0 {
		i, *items = len(*items), append(*items, g.ids.Item(e.Name, e))
		byShape[shape(e, shapeDepth)] = append(byShape[shape(e, shapeDepth)], i)
	}
	return i
}

func (g *grouper) key(at placed, e *plan.Expr) int {
	if e.Type.Contains(func(t *types.Type) bool { return t.Kind == types.KindVariant }) {
		fail(at, sqlerr.GroupExpressionTypeIsNotOrderable, "Rows cannot be grouped by %s, which is %s.", plan.Pretty(e), e.Type)
	}
	return g.intern(&g.keys, g.keysByShape, e)
}

func (g *grouper) lift(e *plan.Expr) *plan.Expr {
	if i := indexOf(g.keys, g.keysByShape, e); i >= 0 && (e.Op != plan.OpLiteral || g.sets != nil) {
		return g.keys[i].Col.Ref()
	}
	switch {
	case e.Fn == groupingMark:
		return g.mark(e)
	case e.Op == plan.OpAggregate:
		i := g.intern(&g.aggs, g.aggsByShape, e)
		return g.aggs[i].Col.Ref()
	case e.Op == plan.OpColumn && g.input[e.Col]:
		at := ast.At{Pos: e.Pos}
		if len(g.keys) == 0 && g.sets == nil {
			fail(at, sqlerr.MissingGroupBy, "The query aggregates all its rows, so %s has no one value. Add GROUP BY, or use any_value.", types.Quote(e.Name))
		}
		fail(at, sqlerr.MissingAggregation, "%s is neither in GROUP BY nor within an aggregate. Add it to GROUP BY, or use any_value.", types.Quote(e.Name))
	case e.Sub != nil:
		with := map[plan.ColID]*plan.Expr{}
		for _, col := range plan.OuterColumns(e.Sub) {
			if !g.input[col.ID] {
				continue
			}
			if indexOf(g.keys, g.keysByShape, col.Ref()) < 0 && e.Op == plan.OpSubquery {
				fail(ast.At{Pos: e.Pos}, sqlerr.ScalarSubqueryIsInGroupByOrAggregateFunction, "The subquery reads %s, which is not in GROUP BY.", types.Quote(col.Name))
			}
			with[col.ID] = g.lift(col.Ref())
		}
		e = e.WithSub(substitute(e.Sub, with))
	}
	return e.MapOperands(func(arg *plan.Expr) *plan.Expr {
		if arg.Op == plan.OpLiteral { // not a key that happens to equal it, which a grouping set could make NULL
			return arg
		}
		return g.lift(arg)
	})
}

func (g *grouper) mark(e *plan.Expr) *plan.Expr {
	at := ast.At{Pos: e.Pos}
	if g.sets == nil {
		fail(at, sqlerr.UnsupportedGroupingExpression, "%s needs GROUPING SETS, ROLLUP or CUBE.", e.Name)
	}
	if e.Name == "grouping" && indexOf(g.keys, g.keysByShape, e.Args[0]) < 0 {
		fail(at, sqlerr.GroupingColumnMismatch, "The argument of grouping, %s, is not in GROUP BY.", plan.Pretty(e.Args[0]))
	}
	if e.Name == "grouping_id" && len(e.Args) > 0 && !slices.EqualFunc(e.Args, plan.ItemExprs(g.keys), equivalent) {
		fail(at, sqlerr.GroupingIDColumnMismatch, "grouping_id takes no arguments, or all of GROUP BY in order.")
	}
	i := slices.IndexFunc(g.marks, func(it plan.Item) bool { return it.Expr.Equal(e) })
	if i < 0 {
		i, g.marks = len(g.marks), append(g.marks, g.ids.Item(e.Name, e))
	}
	return g.marks[i].Col.Ref()
}

func (g *grouper) build(input plan.Node) plan.Node {
	if g.sets == nil {
		return &plan.Aggregate{Input: input, Keys: g.keys, Aggs: g.aggs}
	}
	// The keys are computed once, beneath the copies, so that a volatile key has one value in all its sets.
	computed := mapped(plan.ItemExprs(g.keys), func(e *plan.Expr) plan.Item { return g.ids.Item(e.Name, e) })
	keys := append(plan.ItemColumns(slices.Concat(g.keys, g.marks)), g.ids.New("grouping_set", types.Int))
	expand := &plan.Expand{Input: extend(input, computed), Cols: slices.Clone(keys)}
	reads, renamed := plan.ColSet{}, map[plan.ColID]*plan.Expr{}
	reads.AddReads(plan.ItemExprs(g.aggs)...)
	var carried []*plan.Expr
	for _, col := range input.Output() {
		if reads[col.ID] {
			copied := g.ids.New(col.Name, col.Type)
			expand.Cols, carried, renamed[col.ID] = append(expand.Cols, copied), append(carried, col.Ref()), copied.Ref()
		}
	}
	for i, set := range g.sets {
		expand.Rows = append(expand.Rows, slices.Concat(g.setRow(set, computed), []*plan.Expr{plan.Int(i)}, carried))
	}
	aggs := mapped(g.aggs, func(it plan.Item) plan.Item { return plan.Item{Col: it.Col, Expr: it.Expr.Substitute(renamed)} })
	return &plan.Aggregate{Input: expand, Keys: plan.Pass(keys), Aggs: aggs}
}

// setRow returns the keys, NULL where a set lacks them, and then the values of the marks.
func (g *grouper) setRow(set []int, keys []plan.Item) []*plan.Expr {
	var row []*plan.Expr
	var absent int64
	for i, key := range keys {
		if absent <<= 1; slices.Contains(set, i) {
			row = append(row, key.Col.Ref())
		} else {
			row, absent = append(row, plan.Null(key.Col.Type)), absent|1
		}
	}
	for _, mark := range g.marks {
		value := absent
		if mark.Expr.Name == "grouping" {
			value = absent >> (len(keys) - 1 - indexOf(g.keys, g.keysByShape, mark.Expr.Args[0])) & 1
		}
		row = append(row, plan.Literal(mark.Col.Type, types.IntValue(value)))
	}
	return row
}
