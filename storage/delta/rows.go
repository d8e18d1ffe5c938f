package delta

import (
	"reflect"
	"slices"
	"strings"

	"skep/sql/types"
)

// A checkpoint's rows have the shape of the actions' JSON, so both are taken from the same structs.

func storedFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Tag.Get("checkpoint") == "-" })
}

func typeOf(t reflect.Type) *types.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return typeOf(t.Elem())
	case reflect.Slice:
		return types.ArrayOf(typeOf(t.Elem()))
	case reflect.Map:
		return types.MapOf(types.String, typeOf(t.Elem()))
	case reflect.Struct:
		var fields []types.Field
		for _, f := range storedFields(t) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			fields = append(fields, types.Field{Name: name, Type: typeOf(f.Type)})
		}
		return types.StructOf(fields...)
	}
	return map[reflect.Kind]*types.Type{reflect.Bool: types.Boolean, reflect.Int32: types.Int, reflect.Int64: types.BigInt, reflect.String: types.String}[t.Kind()]
}

func valueOf(v reflect.Value) types.Value {
	var elems []types.Value
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return types.BoolValue(v.Bool())
	case kind == reflect.String:
		return types.StringValue(v.String())
	case v.CanInt():
		return types.IntValue(v.Int())
	case kind == reflect.Struct:
		for _, f := range storedFields(v.Type()) {
			elems = append(elems, valueOf(v.FieldByIndex(f.Index)))
		}
	case v.IsNil():
		return types.Null
	case kind == reflect.Pointer:
		return valueOf(v.Elem())
	case kind == reflect.Slice:
		for _, elem := range v.Seq2() {
			elems = append(elems, valueOf(elem))
		}
	default:
		for key, elem := range v.Seq2() {
			elems = append(elems, valueOf(key), valueOf(elem))
		}
	}
	return types.ListValue(elems...)
}

// fill undoes valueOf.
func fill(v reflect.Value, from types.Value) {
	switch kind, elems := v.Kind(), from.Elems(); {
	case from.IsNull():
	case kind == reflect.Bool:
		v.SetBool(from.Bool())
	case kind == reflect.String:
		v.SetString(from.Str())
	case v.CanInt():
		v.SetInt(from.Int())
	case kind == reflect.Struct:
		for i, f := range storedFields(v.Type()) {
			fill(v.FieldByIndex(f.Index), elems[i])
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), from)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(elems), len(elems)))
		for i, elem := range elems {
			fill(v.Index(i), elem)
		}
	default:
		v.Set(reflect.MakeMap(v.Type()))
		for pair := range slices.Chunk(elems, 2) {
			elem := reflect.New(v.Type().Elem()).Elem()
			fill(elem, pair[1])
			v.SetMapIndex(reflect.ValueOf(pair[0].Str()), elem)
		}
	}
}
