package exec

import (
	"skep/sql/plan"
	"skep/storage"
)

// ScanSize estimates the bytes of files that an optimised plan reads, without opening any.
func ScanSize(root plan.Node) (size int64, err error) {
	filters, shared := map[plan.Node]*plan.Expr{}, map[*plan.Shared]bool{}
	var visit func(plan.Node)
	visit = func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Filter:
			filters[n.Input] = n.Cond
		case *plan.Read:
			if !shared[n.From] {
				shared[n.From] = true
				plan.Visit(n.From.Plan, visit)
			}
		case *plan.Scan:
			if table, ok := n.Table.(*storage.FileTable); ok && err == nil {
				var bytes int64
				bytes, err = table.Size(selectionOf(n, filters[n], nil))
				size += bytes
			}
		}
	}
	plan.Visit(root, visit)
	return size, err
}
