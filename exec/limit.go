package exec

import (
	"errors"
	"math"

	"skep/exec/vector"
	"skep/sql/plan"
)

func (x *executor) limit(n *plan.Limit, d *demand) error {
	if n.Count == 0 {
		return nil
	}
	skip, left := n.Offset, n.Count
	if left == plan.NoLimit {
		left = math.MaxInt64
	}
	enough := errors.New("limit reached") // one for each limit, as they may be nested
	front := x.inOrder(x.before(d, d.cols, func(_ *worker, next push) (push, error) {
		var view vector.BatchView
		return func(b *vector.Batch) error {
			lo := min(skip, int64(b.N))
			count := min(int64(b.N)-lo, left)
			skip, left = skip-lo, left-count
			if count == 0 {
				return nil
			}
			if err := next(view.Of(b, int(lo), int(lo+count))); err != nil || left > 0 {
				return err
			}
			return enough
		}, nil
	}))
	front.filters, front.fanOut = nil, 1

	if groups := groupsBeneath(n.Input); groups != nil && n.Count != plan.NoLimit {
		x.enoughGroups[groups] = n.Offset + n.Count
		defer delete(x.enoughGroups, groups)
	}
	var err error
	if sort, ok := topOf(n); ok {
		err = x.topN(sort, int(n.Offset+n.Count), front)
	} else {
		err = x.run(n.Input, front)
	}
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// groupsBeneath returns the Aggregate that has a group for each of n's rows, or nil.
func groupsBeneath(n plan.Node) *plan.Aggregate {
	if project, ok := n.(*plan.Project); ok {
		return groupsBeneath(project.Input)
	}
	groups, _ := n.(*plan.Aggregate)
	return groups
}

// maxTopN is the most rows that are kept by discarding others; more are sorted in full.
const maxTopN = 1 << 14

// topOf returns the sort beneath n, if only its first rows need be kept.
func topOf(n *plan.Limit) (*plan.Sort, bool) {
	sort, ok := n.Input.(*plan.Sort)
	return sort, ok && n.Count != plan.NoLimit && n.Count <= maxTopN && n.Offset <= maxTopN
}
