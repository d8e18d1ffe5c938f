package analyzer

import (
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// windowCall is one function over one window.
type windowCall struct {
	plan.WindowItem
	partition []*plan.Expr
	order     []plan.SortKey
}

func (w *windowCall) mapInputs(f func(*plan.Expr) *plan.Expr) {
	w.Expr, w.partition = w.Expr.MapOperands(f), mapped(w.partition, f)
	w.order = mapped(w.order, func(key plan.SortKey) plan.SortKey {
		key.Expr = f(key.Expr)
		return key
	})
	for _, bound := range []*plan.FrameBound{&w.Frame.Start, &w.Frame.End} {
		if bound.Key != nil {
			bound.Key = f(bound.Key)
		}
	}
}

func (w *windowCall) over(partition []*plan.Expr, order []plan.SortKey) bool {
	return slices.EqualFunc(w.partition, partition, (*plan.Expr).Equal) && slices.EqualFunc(w.order, order, plan.SortKey.Equal)
}

func (w *windowCall) equal(o *windowCall) bool {
	same := func(a, b plan.FrameBound) bool { return a.Kind == b.Kind && a.Rows == b.Rows && a.Key.Equal(b.Key) }
	return w.Expr.Equal(o.Expr) && w.over(o.partition, o.order) &&
		w.Frame.Rows == o.Frame.Rows && same(w.Frame.Start, o.Frame.Start) && same(w.Frame.End, o.Frame.End)
}

func (b *block) isWindow(e *plan.Expr) bool {
	return slices.ContainsFunc(b.windows, func(w *windowCall) bool { return w.Col.ID == e.Col })
}

// addWindows makes one node of the functions over each window, except that one that reads another comes after it.
func (b *block) addWindows(node plan.Node) plan.Node {
	var nodes []*plan.Window
	for _, w := range b.windows {
		nested := false
		w.mapInputs(func(e *plan.Expr) *plan.Expr {
			nested = nested || e.Any(b.isWindow)
			return e
		})
		i := slices.IndexFunc(nodes, func(n *plan.Window) bool { return w.over(n.Partition, n.Order) })
		if i < 0 || nested {
			i, nodes = len(nodes), append(nodes, &plan.Window{Input: node, Partition: w.partition, Order: w.order})
			node = nodes[i]
		}
		nodes[i].Funcs = append(nodes[i].Funcs, w.WindowItem)
	}
	return node
}

func (b *binder) windowNamed(w *ast.Window) *ast.Window {
	for range len(b.windows) + 1 {
		if w.Name == "" {
			return w
		}
		i := slices.IndexFunc(b.windows, func(named ast.NamedWindow) bool { return b.same(named.Name, w.Name) })
		if i < 0 {
			break
		}
		w = b.windows[i].Window
	}
	fail(w, sqlerr.MissingWindowSpecification, "No WINDOW clause defines %s.", types.Quote(w.Name))
	return nil
}

func (b *binder) window(e *ast.Call, builtin *plan.Builtin) *plan.Expr {
	spec := b.windowNamed(e.Over)
	switch {
	case b.clause == "WHERE" || b.clause == "HAVING":
		fail(e, sqlerr.Unclassified, "A window function cannot stand in %s. Filter in an enclosing query.", b.clause)
	case b.clause == "GROUP BY":
		fail(e, sqlerr.UnsupportedExprForOperator, "GROUP BY cannot hold a window function. Compute it in a subquery.")
	case b.block == nil:
		b.misplaced(e, "A window function")
	case e.Filter != nil:
		fail(e, sqlerr.Unclassified, "A window function takes no FILTER. Use CASE within its argument.")
	}
	in := b.invocation(e, builtin)
	call := windowCall{partition: mapped(spec.Partition, b.expr), order: b.sortKeys(spec.Order)}
	for _, key := range call.partition {
		if key.Type.Contains(func(t *types.Type) bool { return t.Kind == types.KindVariant }) {
			fail(e, sqlerr.ExpressionTypeIsNotOrderable, "A window cannot be partitioned by %s.", key.Type)
		}
	}
	bound := b.bind(e, builtin, in)
	frame, frameText := b.frame(e, builtin, spec, call.order, in.Args)
	call.Frame = frame
	given := map[*plan.AggOptions]bool{}
	for _, arg := range (&plan.Expr{Args: in.Args, Agg: &in.Agg}).Operands() {
		if arg != nil {
			arg.Any(func(x *plan.Expr) bool { given[x.Agg] = true; return false })
		}
	}
	var extract func(*plan.Expr) *plan.Expr
	extract = func(x *plan.Expr) *plan.Expr {
		if x.Agg == nil || given[x.Agg] {
			return x.MapOperands(extract)
		}
		return b.addWindow(e, call, x)
	}
	return extract(bound).Labelled(func() string { return plan.Pretty(bound) + " OVER (" + call.describe() + frameText + ")" })
}

func (b *binder) addWindow(at placed, call windowCall, function *plan.Expr) *plan.Expr {
	call.Item = b.ids.Item(function.Name, function)
	call.mapInputs(func(e *plan.Expr) *plan.Expr {
		if b.clause == "SELECT" && b.block.readsItem(e) {
			fail(at, sqlerr.UnsupportedFeature.Sub("LATERAL_COLUMN_ALIAS_IN_WINDOW"), "A window function cannot read an alias of its own select list. Repeat the expression.")
		}
		return b.block.inline(e)
	})
	if i := slices.IndexFunc(b.block.windows, call.equal); i >= 0 {
		return b.block.windows[i].Col.Ref()
	}
	b.block.windows = append(b.block.windows, &call)
	return call.Col.Ref()
}

func (w *windowCall) describe() (text string) {
	if len(w.partition) > 0 {
		text = "PARTITION BY " + strings.Join(mapped(w.partition, plan.Pretty), ", ") + " "
	}
	if len(w.order) > 0 {
		text += "ORDER BY " + strings.Join(mapped(w.order, func(key plan.SortKey) string {
			return plan.Pretty(key.Expr) + map[bool]string{false: " ASC", true: " DESC"}[key.Desc] +
				map[bool]string{false: " NULLS LAST", true: " NULLS FIRST"}[key.NullsFirst]
		}), ", ") + " "
	}
	return text
}

var (
	wholePartition = ast.Frame{Rows: true, End: ast.FrameBound{Kind: ast.UnboundedFollowing}}
	upToRow        = ast.Frame{Rows: true, End: ast.FrameBound{Kind: ast.CurrentRow}}
	upToPeers      = ast.Frame{End: ast.FrameBound{Kind: ast.CurrentRow}}

	wholeOnly = strings.Fields("percentile_cont percentile_disc median listagg string_agg mode")
)

// frame returns the stated frame or the function's default one, and its text in a column's name.
func (b *binder) frame(e *ast.Call, builtin *plan.Builtin, spec *ast.Window, order []plan.SortKey, args []*plan.Expr) (plan.Frame, string) {
	name, frame := strings.ToLower(e.Last()), upToPeers
	fixed := builtin.Kind == plan.WindowFunction && name != "nth_value"
	switch {
	case builtin.Kind == plan.WindowFunction && len(order) == 0:
		fail(e, sqlerr.Unclassified, "%s needs ORDER BY in its window.", name)
	case e.Distinct:
		fail(e, sqlerr.DistinctWindowFunctionUnsupported, "A window function takes no DISTINCT. Try size(collect_set(...) OVER (...)).")
	case len(order) == 0:
		frame = wholePartition
	case fixed && name != "cume_dist":
		frame = upToRow
	}
	if spec.Frame != nil {
		if fixed && (*spec.Frame != frame || name == "lead" || name == "lag") {
			fail(e, sqlerr.Unclassified, "%s has a frame of its own. Remove ROWS or RANGE.", name)
		}
		frame = *spec.Frame
		checkFrame(spec, order)
	}
	whole := frame.Start.Kind == ast.UnboundedPreceding && frame.End.Kind == ast.UnboundedFollowing
	if slices.Contains(wholeOnly, name) && (e.WithinGroup != nil || name == "median") && name != "mode" && (len(order) > 0 || !whole) {
		fail(e, sqlerr.InvalidWindowSpecForAggregationFunc, "The window of %s takes neither ORDER BY nor a frame.", name)
	}
	if name == "lead" || name == "lag" {
		return plan.Frame{Rows: true}, offsetFrameText(name, args)
	}
	start, startText, from := b.frameBound(frame, frame.Start, order)
	end, endText, to := b.frameBound(frame, frame.End, order)
	if from != nil && to != nil && b.fold(e, b.call(e, ">", from, to)).Bool() {
		fail(spec, sqlerr.DatatypeMismatch.Sub("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON"), "The frame starts after it ends.")
	}
	return plan.Frame{Rows: frame.Rows, Start: start, End: end},
		map[bool]string{true: "ROWS", false: "RANGE"}[frame.Rows] + " BETWEEN " + startText + " AND " + endText
}

func offsetFrameText(name string, args []*plan.Expr) string {
	offset := plan.Int(1)
	if len(args) > 1 {
		offset = args[1]
	}
	text := plan.Pretty(offset)
	if name == "lag" && offset.Op == plan.OpLiteral {
		text = plan.Pretty(plan.BigInt(-offset.Value.Int()))
	}
	return "ROWS BETWEEN " + text + " FOLLOWING AND " + text + " FOLLOWING"
}

func checkFrame(spec *ast.Window, order []plan.SortKey) {
	frame, mismatch := spec.Frame, sqlerr.DatatypeMismatch
	whole := frame.Start.Kind == ast.UnboundedPreceding && frame.End.Kind == ast.UnboundedFollowing
	switch {
	case frame.Start.Kind == ast.UnboundedFollowing || frame.End.Kind == ast.UnboundedPreceding:
		fail(spec, mismatch.Sub("SPECIFIED_WINDOW_FRAME_INVALID_BOUND"), "The frame starts after it ends.")
	case frame.Rows || whole:
	case len(order) == 0:
		fail(spec, mismatch.Sub("RANGE_FRAME_WITHOUT_ORDER"), "A RANGE frame needs ORDER BY.")
	case len(order) > 1 && (frame.Start.Offset != nil || frame.End.Offset != nil):
		fail(spec, mismatch.Sub("RANGE_FRAME_MULTI_ORDER"), "A RANGE frame with an offset needs just one key in ORDER BY.")
	}
}

// frameBound also returns the bound's text, and its offset if it has one, negative for PRECEDING.
func (b *binder) frameBound(frame ast.Frame, bound ast.FrameBound, order []plan.SortKey) (plan.FrameBound, string, *plan.Expr) {
	switch bound.Kind {
	case ast.UnboundedPreceding:
		return plan.FrameBound{}, "UNBOUNDED PRECEDING", nil
	case ast.UnboundedFollowing:
		return plan.FrameBound{}, "UNBOUNDED FOLLOWING", nil
	case ast.CurrentRow:
		return plan.FrameBound{Kind: plan.CurrentRow}, "CURRENT ROW", nil
	}
	at, offset := bound.Offset, b.expr(bound.Offset)
	if !offset.Foldable() || b.fold(at, offset).IsNull() {
		fail(at, sqlerr.Unclassified, "A frame's offset must be a constant other than NULL.")
	}
	text := plan.Pretty(offset) + " FOLLOWING"
	if bound.Kind == ast.Preceding {
		text, offset = plan.Pretty(offset)+" PRECEDING", b.negated(at, offset)
	}
	if frame.Rows {
		if offset.Type.Kind != types.KindInt {
			fail(at, sqlerr.DatatypeMismatch.Sub("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE"), "The offset of a ROWS frame is an INT, not %s.", offset.Type)
		}
		return plan.FrameBound{Kind: plan.Offset, Rows: b.fold(at, offset).Int()}, text, offset
	}
	key := order[0].Expr
	if key.Type.IsNumeric() && coerce.CanCast(offset.Type, key.Type, plan.CastLegacy) && !offset.Type.IsANSIInterval() {
		if !offset.Type.Equal(key.Type) && bound.Kind == ast.Preceding {
			text = plan.Pretty(offset) + " FOLLOWING"
		}
		offset = coerce.To(offset, key.Type, b.env)
	}
	return plan.FrameBound{Kind: plan.Offset, Key: b.rangeKey(at, order[0], offset)}, text, offset
}

func (b *binder) rangeKey(at placed, key plan.SortKey, offset *plan.Expr) *plan.Expr {
	t, by := key.Expr.Type, offset.Type
	switch {
	case t.IsNumeric() && by.IsNumeric(), t.IsANSIInterval() && t.Kind == by.Kind:
	case t.Kind == types.KindDate && (by.Kind == types.KindInt || by.Kind == types.KindYearMonth || by.Kind == types.KindDayTime && by.End == types.Day):
	case t.IsDatetime() && t.Kind != types.KindDate && (by.IsANSIInterval() || by.Kind == types.KindInterval):
	default:
		fail(at, sqlerr.DatatypeMismatch.Sub("RANGE_FRAME_INVALID_TYPE"), "A RANGE frame over %s takes no offset of %s.", t, by)
	}
	return coerce.To(b.call(at, map[bool]string{false: "+", true: "-"}[key.Desc], key.Expr, offset), t, b.env)
}
