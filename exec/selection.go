package exec

import (
	"math"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
	"skep/storage"
)

// selectionOf says by what a scan under cond and the filters may skip data.
func selectionOf(n *plan.Scan, cond *plan.Expr, filters []keyFilter) (s storage.Selection) {
	positions := plan.Positions(n.Cols)
	ordinal := func(col plan.ColID) int { return n.Ordinals[positions[col]] }
	own := plan.SetOf(n.Cols) // a plan that is not yet optimised may read outer columns
	for _, term := range plan.Conjuncts(cond) {
		if !own.Covers(term) {
			continue
		}
		bounds := boundsOf(term)
		for _, b := range bounds {
			col, path, _ := storedAt(b.of)
			if b.Column = ordinal(col); path == nil {
				s.Bounds = append(s.Bounds, b.Bound)
			} else {
				s.Hints = append(s.Hints, storage.Hint{Bound: b.Bound, Path: path})
			}
		}
		if term.Op == plan.OpIsNull {
			if col, path, ok := storedAt(term.Args[0]); ok {
				s.Hints = append(s.Hints, storage.Hint{Bound: storage.Bound{Column: ordinal(col)}, Path: path, IsNull: true})
			}
		}
		exact := len(bounds) > 0 && (term.Op.IsComparison() || term.Op == plan.OpIsNotNull) && term.Args[0].Op == plan.OpColumn // but for its ends
		if exact || term.Volatile() || term.Any(func(e *plan.Expr) bool { return e.Sub != nil }) {
			continue
		}
		cols := plan.ReadBy(term)
		c := storage.Condition{Allows: allowing(term, cols)}
		for _, col := range cols {
			c.Columns = append(c.Columns, ordinal(col.ID))
		}
		s.Conditions = append(s.Conditions, c)
	}
	for _, f := range filters {
		switch set := f.set.(type) {
		case *cutoff:
			s.Lead = set.lead(ordinal(f.col))
			continue
		case *keySet:
			s.Bounds = append(s.Bounds, storage.Bound{Column: ordinal(f.col), Min: endAt(set.min, math.MinInt64), Max: endAt(set.max, math.MaxInt64)})
			if set.min >= set.max {
				continue
			}
		}
		s.Conditions = append(s.Conditions, storage.Condition{Columns: []int{ordinal(f.col)}, Allows: func(values []types.Value) bool {
			return len(f.set.pick(nil, vector.Of(n.Cols[positions[f.col]].Type, values[0]), new([]int64))) > 0
		}})
	}
	return s
}

// endAt gives NULL for a range's open end, which few types could hold.
func endAt(word, open int64) types.Value {
	if word == open {
		return types.Null
	}
	return types.IntValue(word)
}

// allowing tests one row. Values that raise are allowed: it is for the rows that have them to raise, if any get that far.
func allowing(term *plan.Expr, cols []plan.Column) func([]types.Value) bool {
	var predicate *eval.Predicate
	var row *vector.Batch
	return func(values []types.Value) bool {
		if predicate == nil {
			compiled, err := eval.CompilePredicate(term, cols)
			if err != nil {
				return true
			}
			predicate, row = compiled, vector.NewBatch(plan.Types(cols))
		}
		row.Reset()
		for i, value := range values {
			row.Cols[i].AppendValue(value)
		}
		row.N = 1
		picks, err := predicate.Select(row)
		return err != nil || len(picks) > 0
	}
}
