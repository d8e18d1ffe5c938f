package hs2

import (
	"github.com/beltran/gohive/hiveserver"

	"skep/sql/types"
)

// wireType is how a kind of type appears to clients.
type wireType struct {
	id   hiveserver.TTypeId
	form form
	jdbc int64 // java.sql.Types
	size int   // JDBC's precision; 0 is none
}

const jdbcOther = 1111

var wireTypes = [...]wireType{
	types.KindVoid:         {hiveserver.TTypeId_NULL_TYPE, textForm, 0, 0},
	types.KindBoolean:      {hiveserver.TTypeId_BOOLEAN_TYPE, boolForm, 16, 0},
	types.KindTinyInt:      {hiveserver.TTypeId_TINYINT_TYPE, byteForm, -6, 3},
	types.KindSmallInt:     {hiveserver.TTypeId_SMALLINT_TYPE, i16Form, 5, 5},
	types.KindInt:          {hiveserver.TTypeId_INT_TYPE, i32Form, 4, 10},
	types.KindBigInt:       {hiveserver.TTypeId_BIGINT_TYPE, i64Form, -5, 19},
	types.KindFloat:        {hiveserver.TTypeId_FLOAT_TYPE, doubleForm, 6, 7},
	types.KindDouble:       {hiveserver.TTypeId_DOUBLE_TYPE, doubleForm, 8, 15},
	types.KindDecimal:      {hiveserver.TTypeId_DECIMAL_TYPE, textForm, 3, types.MaxPrecision},
	types.KindString:       {hiveserver.TTypeId_STRING_TYPE, textForm, 12, 0},
	types.KindBinary:       {hiveserver.TTypeId_BINARY_TYPE, binaryForm, -2, 0},
	types.KindDate:         {hiveserver.TTypeId_DATE_TYPE, textForm, 91, 0},
	types.KindTimestamp:    {hiveserver.TTypeId_TIMESTAMP_TYPE, textForm, 93, 0},
	types.KindTimestampNTZ: {hiveserver.TTypeId_TIMESTAMP_TYPE, textForm, 93, 0},
	types.KindYearMonth:    {hiveserver.TTypeId_INTERVAL_YEAR_MONTH_TYPE, textForm, jdbcOther, 0},
	types.KindDayTime:      {hiveserver.TTypeId_INTERVAL_DAY_TIME_TYPE, textForm, jdbcOther, 0},
	types.KindInterval:     {hiveserver.TTypeId_STRING_TYPE, textForm, jdbcOther, 0},
	types.KindArray:        {hiveserver.TTypeId_ARRAY_TYPE, textForm, 2003, 0},
	types.KindMap:          {hiveserver.TTypeId_MAP_TYPE, textForm, 2000, 0},
	types.KindStruct:       {hiveserver.TTypeId_STRUCT_TYPE, textForm, 2002, 0},
	types.KindVariant:      {hiveserver.TTypeId_STRING_TYPE, textForm, 12, 0},
}

func wireTypeOf(t *types.Type) wireType {
	switch t.Bound {
	case types.Char:
		return wireType{hiveserver.TTypeId_CHAR_TYPE, textForm, 1, t.Length}
	case types.Varchar:
		return wireType{hiveserver.TTypeId_VARCHAR_TYPE, textForm, 12, t.Length}
	default:
		return wireTypes[t.Kind]
	}
}

// schemaOf numbers the columns from first.
func schemaOf(columns []types.Field, first int) *hiveserver.TTableSchema {
	schema := &hiveserver.TTableSchema{}
	for i, column := range columns {
		t, qualifiers := column.Type, map[string]*hiveserver.TTypeQualifierValue{}
		if t.Kind == types.KindDecimal {
			qualifiers["precision"] = &hiveserver.TTypeQualifierValue{I32Value: new(int32(t.Precision))}
			qualifiers["scale"] = &hiveserver.TTypeQualifierValue{I32Value: new(int32(t.Scale))}
		} else if t.Bound != types.Unbounded {
			qualifiers["characterMaximumLength"] = &hiveserver.TTypeQualifierValue{I32Value: new(int32(t.Length))}
		}
		entry := &hiveserver.TPrimitiveTypeEntry{Type: wireTypeOf(t).id, TypeQualifiers: &hiveserver.TTypeQualifiers{Qualifiers: qualifiers}}
		schema.Columns = append(schema.Columns, &hiveserver.TColumnDesc{
			ColumnName: column.Name, Position: int32(first + i), Comment: &column.Comment,
			TypeDesc: &hiveserver.TTypeDesc{Types: []*hiveserver.TTypeEntry{{PrimitiveEntry: entry}}},
		})
	}
	return schema
}
