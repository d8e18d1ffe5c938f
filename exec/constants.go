package exec

import (
	"skep/exec/vector"
	"skep/sql/plan"
)

// constantRow returns the result of a plan that is one row of literals, or nil.
// To build a pipeline for it would be a third of such a statement's work.
func constantRow(root plan.Node) *vector.Batch {
	if !plan.IsConstantRow(root) {
		return nil
	}
	project := root.(*plan.Project)
	row := &vector.Batch{Cols: make([]*vector.Vector, len(project.Items)), N: 1}
	for i, it := range project.Items {
		row.Cols[i] = vector.Of(it.Expr.Type, it.Expr.Value)
	}
	return row
}
