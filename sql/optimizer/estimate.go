package optimizer

import (
	"math"

	"skep/sql/plan"
	"skep/sql/types"
)

// estimator guesses how many rows nodes give, from their tables' statistics.
type estimator struct {
	fail    func(error)
	known   map[plan.Node]float64
	columns map[plan.ColID]columnEstimate // of the nodes in known
}

// columnEstimate describes a column where it comes from, before any filter.
type columnEstimate struct {
	rows     float64 // of its table
	kept     float64 // of those, by the filter right above it; 0 if there is none
	distinct float64
	nulls    float64 // as a fraction
	min, max float64 // equal if unknown
}

func newEstimator(fail func(error)) *estimator {
	return &estimator{fail: fail, known: map[plan.Node]float64{}, columns: map[plan.ColID]columnEstimate{}}
}

func (e *estimator) rows(n plan.Node) float64 {
	rows, ok := e.known[n]
	if ok {
		return rows
	}
	for _, input := range plan.Inputs(n) {
		e.rows(input)
	}
	rows = min(max(e.derive(n), 1), 1e30)
	e.known[n] = rows
	for _, col := range plan.Defined(n) {
		if _, ok := e.columns[col.ID]; !ok {
			e.columns[col.ID] = columnEstimate{rows: rows, distinct: rows}
		}
	}
	return rows
}

func (e *estimator) derive(n plan.Node) float64 {
	switch n := n.(type) {
	case *plan.Scan:
		return e.scan(n)
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.Range:
		rows := float64(n.Len())
		e.columns[n.Col.ID] = columnEstimate{rows: rows, distinct: rows, min: float64(min(n.Start, n.End)), max: float64(max(n.Start, n.End))}
		return rows
	case *plan.Filter:
		rows := e.rows(n.Input) * e.selectivity(n.Cond)
		if scan, ok := n.Input.(*plan.Scan); ok {
			for _, col := range scan.Cols {
				if c, ok := e.columns[col.ID]; ok {
					c.kept = rows
					e.columns[col.ID] = c
				}
			}
		}
		return rows
	case *plan.Project:
		e.define(n.Items, e.rows(n.Input))
	case *plan.Aggregate:
		return e.groups(n)
	case *plan.Expand:
		return e.rows(n.Input) * float64(len(n.Rows))
	case *plan.Generate:
		return e.rows(n.Input) * 4
	case *plan.Join:
		return e.join(n)
	case *plan.Limit:
		if n.Count != plan.NoLimit {
			return min(e.rows(n.Input), float64(n.Count))
		}
	case *plan.Union:
		return e.union(n)
	case *plan.Read:
		rows, output := e.rows(n.From.Plan), n.From.Plan.Output()
		for i, col := range n.Cols {
			e.columns[col.ID] = e.columns[output[n.Ordinals[i]].ID]
		}
		return rows
	case *plan.Previous:
		return 100
	case *plan.Recursive:
		return 10 * e.rows(n.Step)
	}
	return e.rows(plan.Inputs(n)[0])
}

func (e *estimator) scan(n *plan.Scan) float64 {
	stats, err := n.Table.Stats()
	if err != nil {
		e.fail(err)
		return 1
	}
	rows := max(stats.Rows, 1)
	for i, col := range n.Cols {
		if n.Ordinals[i] >= len(stats.Columns) {
			continue
		}
		s := stats.Columns[n.Ordinals[i]]
		c := columnEstimate{rows: rows, distinct: rows, nulls: s.Nulls / rows}
		lo, hasLo := position(col.Type, s.Min)
		if hi, hasHi := position(col.Type, s.Max); hasLo && hasHi {
			if c.min, c.max = lo, hi; !col.Type.IsFloating() {
				c.distinct = min(c.distinct, hi-lo+1)
			}
		}
		if s.Distinct > 0 {
			c.distinct = min(c.distinct, s.Distinct)
		}
		c.distinct = max(c.distinct, 1)
		e.columns[col.ID] = c
	}
	return rows
}

// position places a value on a line on which its type's values are evenly spaced.
func position(t *types.Type, v types.Value) (float64, bool) {
	switch {
	case v.IsNull():
		return 0, false
	case t.IsFloating():
		return v.Float(), !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
	}
	return float64(v.Int()), t.IsWord()
}

// of describes an expression over an input of so many rows. A function has no more values than its arguments have together.
func (e *estimator) of(x *plan.Expr, rows float64) columnEstimate {
	if c, ok := e.columns[x.Col]; ok && x.Op == plan.OpColumn {
		return c
	}
	c := columnEstimate{rows: rows, distinct: 1}
	for _, col := range plan.ReadBy(x) {
		read := e.columns[col.ID]
		c.rows, c.distinct = max(c.rows, read.rows), c.distinct*max(read.distinct, 1)
	}
	c.distinct = min(c.distinct, c.rows, e.results(x))
	return c
}

// calendarValues is how many values people meet of each part of a time.
var calendarValues = map[string]float64{
	"year": 50, "quarter": 4, "month": 12, "weekofyear": 53, "day": 31, "dayofmonth": 31, "dayofweek": 7, "weekday": 7,
	"dayofyear": 366, "hour": 24, "minute": 60, "second": 60,
}

// results bounds the values of functions that keep only a part of their argument. A join on those matches many rows with many.
func (e *estimator) results(x *plan.Expr) float64 {
	const lettersInUse = 16
	switch x.Op {
	case plan.OpLiteral:
		return 1
	case plan.OpColumn:
		return max(e.columns[x.Col].distinct, 1)
	case plan.OpCall, plan.OpCast:
	default:
		return math.Inf(1)
	}
	values, constant := 1.0, 0.0
	for _, arg := range x.Args {
		if values, constant = values*e.results(arg), 0; arg.Op == plan.OpLiteral && arg.Type.IsIntegral() && !arg.Value.IsNull() {
			constant = float64(arg.Value.Int()) // of the last argument
		}
	}
	switch {
	case calendarValues[x.Name] > 0:
		return min(values, calendarValues[x.Name])
	case constant < 1:
	case (x.Name == "%" || x.Name == "mod" || x.Name == "pmod") && x.Type.IsIntegral():
		return min(values, constant)
	case (x.Name == "substr" || x.Name == "substring") && len(x.Args) == 3 || x.Name == "right":
		return min(values, math.Pow(lettersInUse, constant))
	}
	return values
}

func (e *estimator) define(items []plan.Item, rows float64) {
	for _, it := range items {
		e.columns[it.Col.ID] = e.of(it.Expr, rows)
	}
}

func (e *estimator) groups(n *plan.Aggregate) float64 {
	rows, groups := e.rows(n.Input), 1.0
	e.define(n.Keys, rows)
	for _, key := range n.Keys {
		groups = min(groups*e.columns[key.Col.ID].distinct, rows)
	}
	return groups
}

func (e *estimator) union(n *plan.Union) (rows float64) {
	merged := make([]columnEstimate, len(n.Cols))
	for _, input := range n.Inputs {
		rows += e.rows(input)
		for i, col := range input.Output() {
			c := e.columns[col.ID]
			merged[i].rows, merged[i].distinct = merged[i].rows+c.rows, max(merged[i].distinct, c.distinct)
		}
	}
	for i, col := range n.Cols {
		e.columns[col.ID] = merged[i]
	}
	return rows
}

// keyMatch gathers a join's keys, to estimate the fraction of all pairs that match.
type keyMatch struct {
	product, largest    float64
	leftRows, rightRows float64
}

// add counts one key. Its values are taken to be those of the side with the smaller table,
// which is usually the one that the other refers to.
func (k *keyMatch) add(left, right columnEstimate) {
	if right.rows < left.rows || right.rows == left.rows && right.distinct > left.distinct {
		left, right = right, left
	}
	values := left.distinct
	if left.kept > 0 { // a calendar spans centuries, and people filter it to days on which they have facts
		values = min(values, max(left.kept, right.distinct))
	}
	k.product, k.largest = max(k.product, 1)*max(values, 1), max(k.largest, values)
	k.leftRows, k.rightRows = max(k.leftRows, left.rows), max(k.rightRows, right.rows)
}

// fraction allows a compound key no more values than the smaller table has rows.
func (k *keyMatch) fraction() float64 {
	return 1 / max(min(k.product, k.leftRows, k.rightRows), k.largest, 1)
}

func (e *estimator) join(n *plan.Join) float64 {
	left, right := e.rows(n.Left), e.rows(n.Right)
	keys, rest := n.Keys()
	var match keyMatch
	for _, key := range keys {
		match.add(e.of(key.Left, left), e.of(key.Right, right))
	}
	pairs := left * right * match.fraction() * e.selectivity(plan.And(rest...))
	switch n.Kind {
	case plan.InnerJoin:
		return pairs
	case plan.LeftJoin:
		return max(pairs, left)
	case plan.RightJoin:
		return max(pairs, right)
	case plan.FullJoin:
		return max(pairs, left, right)
	case plan.SemiJoin:
		return min(pairs, left)
	case plan.AntiJoin:
		return max(left-pairs, left/4)
	}
	return left
}
