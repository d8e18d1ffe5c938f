package aggregate

import (
	"slices"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// ofDistinct returns a call that takes each value once, which spills and runs on all workers. A window cannot do that.
func ofDistinct(c *fn.Call) *fn.Call {
	once := *c
	once.Agg.Distinct = true
	return &once
}

// nullIfEmpty spares a summary the groups without rows.
func nullIfEmpty(summarize summary) summary {
	return func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		if len(rows) == 0 {
			out.AppendNull()
			return nil
		}
		return summarize(out, cols, rows)
	}
}

func asArray(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
	out.Children[0].AppendRows(cols[0], rows)
	out.EndRow()
	return nil
}

func collectList(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	return collectInOrder(c, types.ArrayOf(c.Type(0)), asArray)
}

func collectSet(c *fn.Call) *plan.Expr {
	if c.Arity(1, 1); c.Type(0).Contains(func(t *types.Type) bool { return t.Kind == types.KindMap }) {
		c.Mismatch("UNSUPPORTED_INPUT_TYPE", "a set cannot hold maps")
	}
	if !c.Over && !c.Type(0).IsFloating() { // DISTINCT would turn -0.0 into 0.0
		c = ofDistinct(c)
	}
	return collect(c, types.ArrayOf(c.Type(0)), func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		return asArray(out, cols, distinct(cols[0], rows))
	})
}

// orderText spells a WITHIN GROUP clause, whose keys key names.
func orderText(keys []plan.SortKey, key func(plan.SortKey) string) string {
	texts := make([]string, len(keys))
	for i, k := range keys {
		texts[i] = key(k)
	}
	return " WITHIN GROUP (ORDER BY " + strings.Join(texts, ", ") + ")"
}

func shortKey(k plan.SortKey) string {
	return plan.Pretty(k.Expr) + map[bool]string{true: " DESC"}[k.Desc]
}

func fullKey(k plan.SortKey) string {
	return plan.Pretty(k.Expr) + map[bool]string{false: " ASC", true: " DESC"}[k.Desc] + map[bool]string{false: " NULLS LAST", true: " NULLS FIRST"}[k.NullsFirst]
}

// labelOrdered names the column by the call as it is now, with its WITHIN GROUP clause.
func labelOrdered(c *fn.Call, key func(plan.SortKey) string) {
	name, args, options := c.Shown, slices.Clone(c.Args), c.Agg
	if len(options.Order) == 0 {
		c.AsWritten()
		return
	}
	c.Label = func() string {
		text := plan.PrettyAggregate(name, &plan.AggOptions{Distinct: options.Distinct}, args...) + orderText(options.Order, key)
		if options.Filter != nil {
			text += " FILTER (WHERE " + plan.Pretty(options.Filter) + ")"
		}
		return text
	}
}

func listAgg(c *fn.Call) *plan.Expr {
	c.Defaults(1, plan.Null(types.Void))
	if len(c.Agg.Order) > 0 {
		c.Shown = "listagg"
	}
	labelOrdered(c, fullKey)
	keys, either := c.Agg.Order, coerce.Type(types.String, types.Binary)
	if c.Agg.Distinct && slices.ContainsFunc(keys, func(k plan.SortKey) bool { return !k.Expr.Equal(c.Args[0]) }) {
		c.Fail(sqlerr.InvalidWithinGroupExpression.Sub("MISMATCH_WITH_DISTINCT_INPUT").Errorf("With DISTINCT, %s can be ordered only by its argument.", c.Name))
	}
	t := c.Coerce(0, either)
	if !c.Is(1, types.KindVoid) && c.Coerce(1, either).Kind != t.Kind {
		c.Mismatch("DATA_DIFF_TYPES", "the values and the separator must both be STRING or both BINARY")
	}
	separator := c.Const(1).Str()
	return collectInOrder(c, t, nullIfEmpty(func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		sortRows(rows, keys, cols[2:])
		for i, row := range rows {
			if i > 0 {
				out.Data = append(out.Data, separator...)
			}
			out.Data = append(out.Data, cols[0].Str(int(row))...)
		}
		out.EndRow()
		return nil
	}))
}

// orderedValue takes the one WITHIN GROUP key out of the options.
func orderedValue(c *fn.Call) plan.SortKey {
	keys := c.Agg.Order
	switch {
	case len(keys) == 0:
		c.Fail(sqlerr.InvalidWithinGroupExpression.Sub("WITHIN_GROUP_MISSING").Errorf("%s needs WITHIN GROUP (ORDER BY ...).", c.Name))
	case len(keys) > 1:
		c.Fail(sqlerr.InvalidWithinGroupExpression.Sub("WRONG_NUM_ORDERINGS").Errorf("%s is ordered by one expression.", c.Name))
	case c.Agg.Distinct:
		c.Fail(sqlerr.InvalidWithinGroupExpression.Sub("DISTINCT_UNSUPPORTED").Errorf("%s cannot have both DISTINCT and WITHIN GROUP.", c.Name))
	}
	c.Agg.Order = nil
	return keys[0]
}

// mode settles a tie by the order of the values, which is ascending unless WITHIN GROUP says otherwise.
func mode(c *fn.Call) *plan.Expr {
	if c.Agg.Distinct {
		c.Fail(sqlerr.InvalidWithinGroupExpression.Sub("DISTINCT_UNSUPPORTED").Errorf("mode takes no DISTINCT: every value would be as frequent as any other."))
	}
	var key plan.SortKey
	if len(c.Args) == 0 {
		labelOrdered(c, func(k plan.SortKey) string { return shortKey(plan.SortKey{Expr: k.Expr, Desc: !k.Desc}) })
		key = orderedValue(c)
		c.Args = []*plan.Expr{key.Expr}
	} else if c.Arity(1, 2); len(c.Agg.Order) > 0 {
		c.Fail(sqlerr.InvalidWithinGroupExpression.Sub("WRONG_NUM_ORDERINGS").Errorf("mode takes an argument or WITHIN GROUP, not both."))
	}
	if len(c.Args) == 2 {
		switch c.Require(1, coerce.Type(types.Boolean)); {
		case !c.Args[1].Foldable():
			c.Fail(sqlerr.NonFoldableArgument.Errorf("The second argument of mode must be a constant."))
		case c.Const(1).IsNull():
			c.Mismatch("UNEXPECTED_NULL", "its second argument is NULL")
		case c.Const(1).Bool():
			c.Labelf("mode() WITHIN GROUP (ORDER BY %s DESC)", c.Args[0])
		}
		c.Args = c.Args[:1]
	}
	if key.Desc {
		c.Name += " descending"
	}
	if c.Label == nil {
		c.AsWritten()
	}
	t := c.Type(0)
	c.Args = []*plan.Expr{c.Args[0], plan.BigInt(1)}
	e := collect(c, t, nullIfEmpty(func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		sortRows(rows, []plan.SortKey{key}, cols)
		compare, best, longest, run := byValue(cols[0]), rows[0], int64(0), int64(0)
		for i, row := range rows {
			if i > 0 && compare(rows[i-1], row) != 0 {
				run = 0
			}
			if run += cols[1].Int(int(row)); run > longest {
				best, longest = row, run
			}
		}
		out.AppendCell(cols[0].Cell(int(best)))
		return nil
	}))
	e.Fn.Weighted = !t.IsFloating() && !t.IsNested() && t.Collation == "" // equal values may differ, as -0.0 and 0.0 do
	return e
}

// approxCountDistinct is exact, which is within any error that a call allows.
func approxCountDistinct(c *fn.Call) *plan.Expr {
	c.Arity(1, 2)
	if c.Args = c.Args[:1]; !c.Over {
		return ofDistinct(c).Call("count", c.Args...)
	}
	return collect(c, types.BigInt, func(out *vector.Vector, cols []*vector.Vector, rows []int32) error {
		out.AppendInt(int64(len(distinct(cols[0], rows))))
		return nil
	})
}
