// Package collection holds the functions of arrays, maps and structs, and the generators that turn them into rows.
package collection

import (
	fn "skep/exec/function"
	"skep/sql/plan"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return []fn.Def{
		fn.Func("named_struct", namedStruct),
		fn.Func("struct", structOf),
		fn.Func("array", array),
		fn.Func("map", mapOf),
		fn.Operator("[]", subscript),
		fn.Operator(".[]", fieldOfEach),
		fn.Func("get", fn.OrNull(fromZero)),
		fn.Func("element_at", fn.Lenient(elementAt)),
		fn.Func("try_element_at", tryElementAt),
		fn.Func("size cardinality", size),
		fn.Func("array_size", arraySize),

		fn.Operator("#concat", concat),
		fn.Func("array_contains", arrayContains),
		fn.Func("array_position", arrayPosition),
		fn.Func("array_remove", arrayRemove),
		fn.Func("array_append", extend(false)),
		fn.Func("array_prepend", extend(true)),
		fn.Func("array_insert", arrayInsert),
		fn.Func("array_compact", arrayCompact),
		fn.Func("array_distinct", arrayDistinct),
		fn.Func("array_union", arrayUnion),
		fn.Func("array_intersect", arrayFilterBy(true)),
		fn.Func("array_except", arrayFilterBy(false)),
		fn.Func("arrays_overlap", arraysOverlap),
		fn.Func("array_min", arrayExtreme(-1)),
		fn.Func("array_max", arrayExtreme(1)),
		fn.Func("array_join", fn.OnlyText(1, arrayJoin)),
		fn.Func("array_repeat", arrayRepeat),
		fn.Func("arrays_zip", arraysZip),
		fn.Func("flatten", flatten),
		fn.Func("slice", slice),
		fn.Func("reverse", reverse),
		fn.Func("sort_array", fn.Optional(sortArray, 1, plan.True)),
		fn.Func("sequence", sequence),

		fn.Func("map_keys", mapPart(0)),
		fn.Func("map_values", mapPart(1)),
		fn.Func("map_entries", mapEntries),
		fn.Func("map_from_arrays", mapFromArrays),
		fn.Func("map_from_entries", mapFromEntries),
		fn.Func("map_concat", mapConcat),
		fn.Func("map_contains_key", mapContainsKey),
		fn.Func("str_to_map", fn.Optional(fn.OnlyText(0, stringToMap), 1, plan.String(","), plan.String(":"))),

		fn.Func("transform", transform),
		fn.Func("filter", filter),
		fn.Func("exists", quantify(true)),
		fn.Func("forall", quantify(false)),
		fn.Func("aggregate reduce", reduce),
		fn.Func("zip_with", zipWith),
		fn.Func("array_sort", arraySort),
		fn.Func("transform_keys", transformMap(0)),
		fn.Func("transform_values", transformMap(1)),
		fn.Func("map_filter", mapFilter),
		fn.Func("map_zip_with", mapZipWith),

		generator("explode explode_outer", explode(false)).Named("collection"),
		generator("posexplode posexplode_outer", explode(true)).Named("collection"),
		generator("inline inline_outer", inline).Named("input"),
		generator("stack", stack),
	}
}
