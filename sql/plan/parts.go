package plan

import "skep/sql/types"

// PartsRead returns what a plan reads of each column's values.
func PartsRead(root Node) map[ColID]types.Parts {
	r := &partsReader{read: map[ColID]types.Parts{}, queries: map[Node]bool{}}
	r.query(root)
	return r.read
}

// partsReader goes from a plan's root down, so that it meets a column's uses before its definition.
type partsReader struct {
	read    map[ColID]types.Parts
	queries map[Node]bool
}

func (r *partsReader) of(col Column) types.Parts {
	if parts, read := r.read[col.ID]; read {
		return parts
	}
	return types.Parts{}
}

// query notes a plan whose result is wanted whole.
func (r *partsReader) query(root Node) {
	if !r.queries[root] {
		r.queries[root] = true
		r.whole(Refs(root.Output()))
		r.node(root)
	}
}

func (r *partsReader) node(n Node) {
	next := r.node
	switch n := n.(type) {
	case *Project:
		for _, it := range n.Items {
			r.expr(it.Expr, r.of(it.Col))
		}
	case *Generate:
		var parts types.Parts
		if n.Expr.Type.Kind == types.KindArray && !n.Gen.Inline {
			parts = r.of(n.Cols[len(n.Cols)-1])
		}
		r.expr(n.Expr, parts)
	case *Union:
		for _, input := range n.Inputs {
			for i, col := range input.Output() {
				r.expr(col.Ref(), r.of(n.Cols[i]))
			}
		}
	case *Read:
		r.query(n.From.Plan)
	case *Filter, *Join, *Sort, *Limit, *Window, *Aggregate, *Expand:
		r.whole(Exprs(n))
	default: // it may read its inputs' columns without naming them
		r.whole(Exprs(n))
		next = r.query
	}
	for _, input := range Inputs(n) {
		next(input)
	}
}

func (r *partsReader) whole(exprs []*Expr) {
	for _, e := range exprs {
		r.expr(e, nil)
	}
}

func (r *partsReader) expr(e *Expr, parts types.Parts) {
	switch e.Op {
	case OpColumn:
		r.read[e.Col] = parts.With(r.of(e.Column()))
	case OpField:
		r.expr(e.Args[0], types.Parts{e.Index: parts})
	case OpIsNull, OpIsNotNull:
		r.expr(e.Args[0], types.Parts{})
	default:
		if e.Op == OpAggregate && e.Name == "count" && !e.Agg.Distinct && len(e.Operands()) == 1 && len(e.Args) == 1 {
			r.expr(e.Args[0], types.Parts{})
		} else if r.whole(e.Operands()); e.Sub != nil {
			r.query(e.Sub)
		}
	}
}
