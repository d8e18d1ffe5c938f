package builtin

import (
	"skep/exec/function"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// refusals are Spark's functions that Skep lacks. A call gets its name back, not a search for a typo.
func refusals() []function.Def {
	return []function.Def{
		refuse("JVM reflection", "java_method reflect try_reflect"),
		refuse("sketches", `count_min_sketch hll_sketch_agg hll_sketch_estimate hll_union hll_union_agg
			approx_top_k approx_top_k_accumulate approx_top_k_combine approx_top_k_estimate theta_difference theta_intersection
			theta_intersection_agg theta_sketch_agg theta_sketch_estimate theta_union theta_union_agg
			kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float
			kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float
			kll_sketch_get_n_bigint kll_sketch_get_n_double kll_sketch_get_n_float
			kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double kll_sketch_get_quantile_float
			kll_sketch_get_rank_bigint kll_sketch_get_rank_double kll_sketch_get_rank_float
			kll_sketch_merge_bigint kll_sketch_merge_double kll_sketch_merge_float
			kll_sketch_to_string_bigint kll_sketch_to_string_double kll_sketch_to_string_float`),
		refuse("Avro and Protobuf", "from_avro to_avro schema_of_avro from_protobuf to_protobuf"),
		refuse("geospatial types", "st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid"),
		function.Operator("current_time make_time to_time try_to_time time_diff time_trunc", func(c *function.Call) *plan.Expr {
			c.Fail(sqlerr.UnsupportedTimeType.Errorf("There is no TIME type, and so no %s. Use TIMESTAMP_NTZ or an interval.", c.Name))
			return nil
		}),
	}
}

func refuse(feature, names string) function.Def {
	return function.Operator(names, func(c *function.Call) *plan.Expr {
		c.Fail(sqlerr.Unsupported("the function %s (%s)", c.Name, feature))
		return nil
	})
}
