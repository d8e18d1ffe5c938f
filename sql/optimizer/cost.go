package optimizer

import (
	"fmt"

	"skep/sql/plan"
)

// Costs returns a plan as plan.Format does, with the number of rows that each node is expected to give.
func Costs(root plan.Node) (text string, err error) {
	estimates := newEstimator(func(failure error) { err = failure })
	text = plan.FormatWith(root, func(n plan.Node) (string, []plan.Node) {
		line, inputs := plan.Describe(n)
		return fmt.Sprintf("%s, Statistics(rowCount=%.0f)", line, estimates.rows(n)), inputs
	})
	return text, err
}
