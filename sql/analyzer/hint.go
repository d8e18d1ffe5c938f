package analyzer

import (
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/plan"
)

// hinted returns the context for the FROM of a SELECT with hints.
func (c *context) hinted(hints []ast.Hint) *context {
	inner := *c
	inner.windows = nil
	for _, hint := range hints {
		switch strings.ToUpper(hint.Name) {
		case "BROADCAST", "BROADCASTJOIN", "MAPJOIN", "SHUFFLE_HASH":
			for _, arg := range hint.Args {
				if ref, ok := arg.(*ast.Ref); ok {
					inner.builds = append(slices.Clip(inner.builds), ref.Last())
				}
			}
		case "MERGE", "SHUFFLE_MERGE", "MERGEJOIN", "SHUFFLE_REPLICATE_NL", "COALESCE", "REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE":
		default:
			c.warn("The hint %s is unknown and has no effect.", hint.Name)
		}
	}
	return &inner
}

func (c *context) buildSide(left, right relation) plan.Side {
	hinted := func(r relation) bool {
		return slices.ContainsFunc(c.builds, func(name string) bool {
			return !slices.ContainsFunc(r.cols, func(col column) bool { return !c.endsWith(col.qualifier, []string{name}) })
		})
	}
	switch {
	case hinted(right):
		return plan.RightSide
	case hinted(left):
		return plan.LeftSide
	}
	return plan.NoSide
}

// checkHints resolves the columns of the hints about partitions, which have no effect in one process.
func (s *selection) checkHints() {
	for _, hint := range s.at.Hints {
		name := strings.ToUpper(hint.Name)
		for _, arg := range hint.Args {
			if _, isName := arg.(*ast.Ref); isName && (strings.HasPrefix(name, "REPARTITION") || name == "REBALANCE") {
				b := s.in("a hint")
				b.scopes = slices.Concat([]*scope{s.outputs}, s.scopes)
				b.expr(arg)
			}
		}
	}
}
