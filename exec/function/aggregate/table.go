// Package aggregate holds the aggregate functions.
package aggregate

import (
	"slices"

	fn "skep/exec/function"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return slices.Concat([]fn.Def{
		fn.Agg("count", count),
		fn.Agg("count_if", countIf),
		fn.Agg("sum", sum),
		fn.Agg("try_sum", fn.OrNull(sum)),
		fn.Agg("avg mean", average),
		fn.Agg("try_avg", fn.OrNull(average)),
		fn.Agg("min", extreme(-1)),
		fn.Agg("max", extreme(1)),
		fn.Agg("min_by", extremeBy(-1)),
		fn.Agg("max_by", extremeBy(1)),
		fn.Agg("first first_value any_value", positional(false)),
		fn.Agg("last last_value", positional(true)),
		fn.Agg("bool_and every", logical("min")),
		fn.Agg("bool_or any some", logical("max")),
		fn.Agg("bit_and", bitwise(func(a, b int64) int64 { return a & b })),
		fn.Agg("bit_or", bitwise(func(a, b int64) int64 { return a | b })),
		fn.Agg("bit_xor", bitwise(func(a, b int64) int64 { return a ^ b })),
	})
}
