package iceberg

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"skep/sql/decimal"
	"skep/sql/types"
)

// literalOf returns nil for NULL, and for a type that Iceberg and SQL hold differently.
func literalOf(t ice.Type, v types.Value) ice.Literal {
	if v.IsNull() {
		return nil
	}
	switch t := t.(type) {
	case ice.BooleanType:
		return ice.BoolLiteral(v.Bool())
	case ice.Int32Type:
		return ice.Int32Literal(v.Int())
	case ice.Int64Type:
		return ice.Int64Literal(v.Int())
	case ice.Float32Type:
		return ice.Float32Literal(v.Float())
	case ice.Float64Type:
		return ice.Float64Literal(v.Float())
	case ice.DateType:
		return ice.DateLiteral(v.Int())
	case ice.TimestampType, ice.TimestampTzType:
		return ice.TimestampLiteral(v.Int())
	case ice.StringType:
		return ice.StringLiteral(v.Str())
	case ice.BinaryType, ice.FixedType:
		return ice.BinaryLiteral(v.Str())
	case ice.DecimalType:
		return ice.DecimalLiteral{Val: decimal128.New(v.Decimal().Hi, v.Decimal().Lo), Scale: t.Scale()}
	}
	return nil
}

// valueOf reads a partition's value, which iceberg-go gives untyped. Every width of a number gives the same Value.
func valueOf(raw any) (types.Value, error) {
	switch x := raw.(type) {
	case nil:
		return types.Null, nil
	case uuid.UUID:
		return types.StringValue(x.String()), nil
	case time.Time:
		return types.IntValue(x.UnixMicro()), nil
	case ice.DecimalLiteral:
		return valueOf(ice.Decimal(x))
	case ice.Decimal:
		return types.DecimalValue(decimal.Int128{Hi: x.Val.HighBits(), Lo: x.Val.LowBits()}), nil
	case bool:
		return types.BoolValue(x), nil
	case string:
		return types.StringValue(x), nil
	case []byte:
		return types.StringValue(string(x)), nil
	}
	if v := reflect.ValueOf(raw); v.CanInt() {
		return types.IntValue(v.Int()), nil
	} else if v.CanFloat() {
		return types.FloatValue(v.Float()), nil
	}
	return types.Null, fmt.Errorf("it has a partition value of the unknown kind %T", raw)
}

// boundOf reads one end of a column's range in a file, which may be from before the type was widened. It returns NULL
// for a float, whose range leaves out NaN, and for a UUID, which is not ordered as its text.
func boundOf(t ice.Type, raw []byte) types.Value {
	switch t.(type) {
	case ice.Int32Type, ice.Int64Type, ice.DateType, ice.TimestampType, ice.TimestampTzType:
		if len(raw) == 4 {
			return types.IntValue(int64(int32(binary.LittleEndian.Uint32(raw))))
		} else if len(raw) == 8 {
			return types.IntValue(int64(binary.LittleEndian.Uint64(raw)))
		}
	case ice.BooleanType, ice.DecimalType, ice.StringType, ice.BinaryType:
		if len(raw) == 0 {
			break
		} else if literal, err := ice.LiteralFromBytes(t, raw); err == nil {
			value, _ := valueOf(literal.Any()) // it knows all of these types
			return value
		}
	}
	return types.Null
}
