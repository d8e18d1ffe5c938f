// Package aggregate holds the aggregate functions.
package aggregate

import (
	fn "skep/exec/function"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return []fn.Def{
		fn.Agg("count", count),
		fn.Contextual("grouping grouping_id"),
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

		fn.Agg("bitmap_construct_agg", bitmapOfPositions),
		fn.Agg("bitmap_or_agg", combineBitmaps(false)),
		fn.Agg("bitmap_and_agg", combineBitmaps(true)),
		fn.Func("bitmap_count", bitmapCount),
		fn.Func("bitmap_bucket_number", fn.Map1(bucketNumber)),
		fn.Func("bitmap_bit_position", fn.Map1(bitPosition)),

		fn.Agg("var_samp variance", spread(1, false)),
		fn.Agg("var_pop", spread(0, false)),
		fn.Agg("stddev_samp stddev std", spread(1, true)),
		fn.Agg("stddev_pop", spread(0, true)),
		fn.Agg("skewness", shape(skewness)),
		fn.Agg("kurtosis", shape(kurtosis)),
		fn.Agg("covar_pop", paired(func(p *pairs) (float64, bool) { return p.xy / p.n, true })),
		fn.Agg("covar_samp", paired(func(p *pairs) (float64, bool) { return p.xy / (p.n - 1), p.n > 1 })),
		fn.Agg("corr", correlation),
		fn.Agg("regr_count", regressionCount),
		fn.Agg("regr_avgx", regressionMean(1)),
		fn.Agg("regr_avgy", regressionMean(0)),
		fn.Agg("regr_sxx", paired(func(p *pairs) (float64, bool) { return p.xx, true })),
		fn.Agg("regr_syy", paired(func(p *pairs) (float64, bool) { return p.yy, true })),
		fn.Agg("regr_sxy", paired(func(p *pairs) (float64, bool) { return p.xy, true })),
		fn.Agg("regr_slope", paired(func(p *pairs) (float64, bool) { return p.xy / p.xx, p.xx != 0 })),
		fn.Agg("regr_intercept", paired(func(p *pairs) (float64, bool) { return p.y - p.xy/p.xx*p.x, p.xx != 0 })),
		fn.Agg("regr_r2", paired(determination)),

		fn.Agg("collect_list array_agg", collectList).Shown("collect_list"),
		fn.Agg("collect_set", collectSet),
		fn.Agg("listagg string_agg", listAgg).WithinGroup(),
		fn.Agg("mode", mode).WithinGroup(),
		fn.Agg("median", median),
		fn.Agg("percentile", percentile),
		fn.Agg("percentile_cont", orderedPercentile(interpolated)).WithinGroup(),
		fn.Agg("percentile_disc", discretePercentile).WithinGroup(),
		fn.Agg("approx_percentile percentile_approx", approxPercentile),
		fn.Agg("histogram_numeric", histogram),
		fn.Agg("approx_count_distinct", approxCountDistinct),
	}
}
