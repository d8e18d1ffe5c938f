// Package document holds the functions of JSON, VARIANT, CSV and XML.
package document

import (
	fn "skep/exec/function"
	"skep/sql/plan"
	"skep/sql/types"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return []fn.Def{
		fn.Func("from_json", fromJSON),
		fn.Func("to_json", toJSON),
		fn.Func("schema_of_json", schemaOf(schemaOfJSON)),
		fn.Func("get_json_object", getJSONObject),
		fn.Func("json_array_length", jsonArrayLength),
		fn.Func("json_object_keys", jsonObjectKeys),
		fn.Func("json_tuple", jsonTuple).Of(plan.GeneratorFunction),

		fn.Func("parse_json", parseJSON),
		fn.Func("try_parse_json", fn.OrNull(parseJSON)),
		fn.Func("variant_get", variantGet),
		fn.Func("try_variant_get", fn.OrNull(variantGet)),
		fn.Func("is_variant_null", isVariantNull),
		fn.Func("to_variant_object", toVariantObject),
		fn.Func("schema_of_variant", schemaOfVariant),
		fn.Agg("schema_of_variant_agg", schemaOfVariants),
		fn.Func("variant_explode variant_explode_outer", variantExplode).Of(plan.GeneratorFunction).Named("input"),

		fn.Func("from_csv", fromCSV),
		fn.Func("to_csv", toCSV),
		fn.Func("schema_of_csv", schemaOf(schemaOfCSV)),

		fn.Func("from_xml", fromXML),
		fn.Func("to_xml", toXML),
		fn.Func("schema_of_xml", schemaOf(schemaOfXML)),
		fn.Func("xpath", fn.OnlyText(0, xpathOf(types.ArrayOf(types.String)))),
		fn.Func("xpath_boolean", fn.OnlyText(0, xpathOf(types.Boolean))),
		fn.Func("xpath_short", fn.OnlyText(0, xpathOf(types.SmallInt))),
		fn.Func("xpath_int", fn.OnlyText(0, xpathOf(types.Int))),
		fn.Func("xpath_long", fn.OnlyText(0, xpathOf(types.BigInt))),
		fn.Func("xpath_float", fn.OnlyText(0, xpathOf(types.Float))),
		fn.Func("xpath_double xpath_number", fn.OnlyText(0, xpathOf(types.Double))),
		fn.Func("xpath_string", fn.OnlyText(0, xpathOf(types.String))),
	}
}
