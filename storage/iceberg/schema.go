package iceberg

import (
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/lake"
	"skep/storage/parquet"
)

// partsOf returns the fields of a struct, the element of a list, or the key and the value of a map.
func partsOf(t ice.Type) []ice.NestedField {
	if nested, ok := t.(ice.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

// withParts undoes partsOf.
func withParts(t ice.Type, parts []ice.NestedField) ice.Type {
	switch t.(type) {
	case *ice.ListType:
		return &ice.ListType{ElementID: parts[0].ID, Element: parts[0].Type, ElementRequired: parts[0].Required}
	case *ice.MapType:
		return &ice.MapType{KeyID: parts[0].ID, KeyType: parts[0].Type, ValueID: parts[1].ID, ValueType: parts[1].Type, ValueRequired: parts[1].Required}
	}
	return &ice.StructType{FieldList: parts}
}

func isStruct(t ice.Type) bool {
	_, ok := t.(*ice.StructType)
	return ok
}

// findField returns a field at any depth that matches, or nil.
func findField(fields []ice.NestedField, match func(ice.NestedField) bool) *ice.NestedField {
	for i, f := range fields {
		if match(f) {
			return &fields[i]
		} else if found := findField(partsOf(f.Type), match); found != nil {
			return found
		}
	}
	return nil
}

// indexOf prefers the name's own letter case.
func indexOf(fields []ice.NestedField, name string) int {
	if i := slices.IndexFunc(fields, func(f ice.NestedField) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f ice.NestedField) bool { return strings.EqualFold(f.Name, name) })
}

// wayTo returns the positions and the names that lead through structs to the field with an id, or nil.
func wayTo(fields []ice.NestedField, id int) (positions []int, names []string) {
	for i, f := range fields {
		if f.ID == id {
			return []int{i}, []string{f.Name}
		} else if !isStruct(f.Type) {
			continue
		}
		if positions, names = wayTo(partsOf(f.Type), id); positions != nil {
			return append([]int{i}, positions...), append([]string{f.Name}, names...)
		}
	}
	return nil, nil
}

var sqlTypes = map[string]*types.Type{
	"boolean": types.Boolean, "int": types.Int, "long": types.BigInt, "float": types.Float, "double": types.Double, "string": types.String,
	"uuid": types.String, "binary": types.Binary, "date": types.Date, "timestamp": types.TimestampNTZ, "timestamptz": types.Timestamp,
}

func sqlFields(fields []ice.NestedField) ([]types.Field, error) {
	columns := make([]types.Field, len(fields))
	for i, f := range fields {
		t, err := sqlType(f)
		if err != nil {
			return nil, err
		}
		columns[i] = types.Field{Name: f.Name, Type: t, NotNull: f.Required, Comment: f.Doc}
	}
	return columns, nil
}

func sqlType(f ice.NestedField) (*types.Type, error) {
	parts, err := sqlFields(partsOf(f.Type))
	if err != nil {
		return nil, err
	} else if f.InitialDefault != nil || f.WriteDefault != nil {
		return nil, sqlerr.Unsupported("Iceberg's default values, such as that of %s", types.Quote(f.Name))
	}
	switch t := f.Type.(type) {
	case *ice.StructType:
		return types.StructOf(parts...), nil
	case *ice.ListType:
		return types.ArrayOf(parts[0].Type), nil
	case *ice.MapType:
		return types.MapOf(parts[0].Type, parts[1].Type), nil
	case ice.DecimalType:
		return types.DecimalOf(t.Precision(), t.Scale()), nil
	case ice.FixedType:
		return types.Binary, nil
	}
	if t := sqlTypes[f.Type.String()]; t != nil {
		return t, nil
	}
	return nil, sqlerr.Unsupported("Iceberg's type %s, which %s has", f.Type, types.Quote(f.Name))
}

var icebergTypes = map[types.Kind]ice.Type{
	types.KindBoolean: ice.BooleanType{}, types.KindTinyInt: ice.Int32Type{}, types.KindSmallInt: ice.Int32Type{}, types.KindInt: ice.Int32Type{},
	types.KindBigInt: ice.Int64Type{}, types.KindFloat: ice.Float32Type{}, types.KindDouble: ice.Float64Type{}, types.KindString: ice.StringType{},
	types.KindBinary: ice.BinaryType{}, types.KindDate: ice.DateType{}, types.KindTimestamp: ice.TimestampTzType{}, types.KindTimestampNTZ: ice.TimestampType{},
}

// fieldIDs is the last id that a table has given to a field.
type fieldIDs int

// fields numbers siblings before their parts, as Iceberg's catalogs do when they create a table.
func (last *fieldIDs) fields(columns []types.Field) (fields []ice.NestedField, err error) {
	for _, c := range columns {
		if indexOf(fields, c.Name) >= 0 {
			return nil, columnExists(c.Name)
		}
		*last++
		fields = append(fields, ice.NestedField{ID: int(*last), Name: c.Name, Required: c.NotNull, Doc: c.Comment})
	}
	for i := 0; i < len(columns) && err == nil; i++ {
		fields[i].Type, err = last.typeOf(columns[i])
	}
	return fields, err
}

func (last *fieldIDs) typeOf(c types.Field) (ice.Type, error) {
	var model ice.Type
	var parts []types.Field
	switch t := c.Type; {
	case t.Kind == types.KindDecimal:
		return ice.DecimalTypeOf(t.Precision, t.Scale), nil
	case icebergTypes[t.Kind] != nil && t.Collation == "":
		return icebergTypes[t.Kind], nil
	case t.Kind == types.KindArray:
		model, parts = &ice.ListType{}, []types.Field{{Name: c.Name + ".element", Type: t.Elem}}
	case t.Kind == types.KindMap:
		model, parts = &ice.MapType{}, []types.Field{{Name: c.Name + ".key", Type: t.Key}, {Name: c.Name + ".value", Type: t.Elem}}
	case len(t.Fields) > 0:
		parts = t.Fields
	default:
		return nil, sqlerr.UnsupportedDataTypeForDatasource.Errorf("An Iceberg table cannot hold %s, of type %s. Cast it to another type.", types.Quote(c.Name), t)
	}
	fields, err := last.fields(parts)
	if err != nil {
		return nil, err
	}
	return withParts(model, fields), nil
}

// storedAs says how files hold fields. Those without ids are read by the names that aliases has for each id.
func storedAs(fields []ice.NestedField, aliases map[int][]string) []parquet.Stored {
	stored := make([]parquet.Stored, len(fields))
	for i, f := range fields {
		stored[i] = parquet.Stored{Name: f.Name, Physical: f.Name, ID: int32(f.ID), Aliases: aliases[f.ID], Children: storedAs(partsOf(f.Type), aliases)}
	}
	return stored
}

func addAliases(aliases map[int][]string, mapping []ice.MappedField) {
	for _, f := range mapping {
		if addAliases(aliases, f.Fields); f.FieldID != nil {
			aliases[*f.FieldID] = f.Names
		}
	}
}

// requiredChecks returns a check for each required field in and below f. The SQL value stands for f, and within
// makes a condition on it one on the row.
func requiredChecks(f ice.NestedField, name, value string, within func(string) string) (checks []lake.Check) {
	if f.Required {
		checks = append(checks, lake.Check{Name: name, Text: within(value + " IS NOT NULL"), NotNull: true, Class: sqlerr.NotNullAssertViolation})
	}
	for i, part := range partsOf(f.Type) {
		each, all := fmt.Sprint("item", f.ID), value
		if _, isMap := f.Type.(*ice.MapType); isMap && i == 0 {
			all, part.Required = "map_keys("+value+")", false // no map has a NULL key
		} else if isMap {
			all = "map_values(" + value + ")"
		} else if isStruct(f.Type) {
			each = value + "." + types.Quote(part.Name)
		}
		checks = append(checks, requiredChecks(part, name+"."+types.Quote(part.Name), each, func(holds string) string {
			if !isStruct(f.Type) {
				holds = fmt.Sprintf("forall(%s, %s -> %s)", all, each, holds)
			}
			return within(value + " IS NULL OR " + holds)
		})...)
	}
	return checks
}
