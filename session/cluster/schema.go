package cluster

import (
	"cmp"
	"encoding/json"
	"strings"

	"skep/session/cluster/wire"
	"skep/sql/collation"
	"skep/sql/parser"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var plainTypes = map[string]*types.Type{
	"null": types.Void, "boolean": types.Boolean, "byte": types.TinyInt, "short": types.SmallInt, "integer": types.Int,
	"long": types.BigInt, "float": types.Float, "double": types.Double, "binary": types.Binary, "date": types.Date,
	"timestamp": types.Timestamp, "timestamp_ntz": types.TimestampNTZ, "calendar_interval": types.Interval, "variant": types.Variant,
}

// fieldsOf reads a DataType that is a struct.
func fieldsOf(schema wire.Message) (fields []types.Field, err error) {
	for m := range schema.List("struct.fields") {
		field := types.Field{Name: wire.Get[string](m, "name")}
		if field.Type, err = typeOf(m.Child("data_type")); err != nil {
			return nil, err
		}
		var notes struct {
			Comment  string `json:"comment"`
			Declared string `json:"__CHAR_VARCHAR_TYPE_STRING"`
		}
		_ = json.Unmarshal([]byte(wire.Get[string](m, "metadata")), &notes) // most fields have none
		if field.Comment = notes.Comment; notes.Declared != "" {
			if declared, err := parser.ParseType(notes.Declared, parser.Options{}); err == nil && declared.Unbound().Equal(field.Type) {
				field.Type = declared
			}
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func typeOf(m wire.Message) (*types.Type, error) {
	kind := m.Which("kind")
	number := func(name string) int { return int(wire.Get[int32](m, kind+"."+name)) }
	switch kind {
	case "decimal":
		return types.DecimalOf(number("precision"), number("scale")), nil
	case "string":
		if name := wire.Get[string](m, "string.collation"); name != "" && name != collation.Binary {
			return &types.Type{Kind: types.KindString, Collation: name}, nil
		}
		return types.String, nil
	case "char":
		return &types.Type{Kind: types.KindString, Bound: types.Char, Length: number("length")}, nil
	case "var_char":
		return &types.Type{Kind: types.KindString, Bound: types.Varchar, Length: number("length")}, nil
	case "year_month_interval":
		return types.IntervalOf(types.Year+types.Unit(number("start_field")), types.Year+types.Unit(number("end_field"))), nil
	case "day_time_interval":
		return types.IntervalOf(types.Day+types.Unit(number("start_field")), types.Day+types.Unit(number("end_field"))), nil
	case "array":
		elem, err := typeOf(m.Child("array.element_type"))
		return types.ArrayOf(elem), err
	case "map":
		key, keyErr := typeOf(m.Child("map.key_type"))
		value, err := typeOf(m.Child("map.value_type"))
		return types.MapOf(key, value), cmp.Or(keyErr, err)
	case "struct":
		fields, err := fieldsOf(m)
		return types.StructOf(fields...), err
	}
	if t := plainTypes[kind]; t != nil {
		return t, nil
	}
	// The descriptors are older than the geospatial types.
	return nil, sqlerr.Unsupported("a result of the type %s from the cluster; cast it to STRING", cmp.Or(strings.ToUpper(kind), "GEOMETRY or GEOGRAPHY"))
}
