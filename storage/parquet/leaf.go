package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"skep/sql/types"
)

// leaf is a column of values in a file.
type leaf struct {
	index    int // of its chunk in each row group
	name     string
	physical format.Type
	length   int // of a fixed-length value
	logical  format.LogicalTypeValue
	def, rep int32 // its highest levels

	natural  *types.Type // nil if there is none
	unsigned bool
	unit     time.Duration  // of a timestamp
	calendar Calendar       // empty if the file does not say
	zone     *time.Location // of a Legacy calendar; may be nil
}

func newLeaf(e *element, index int) *leaf {
	l := &leaf{index: index, name: e.Name, physical: e.Type.V, length: int(e.TypeLength.V), logical: logicalType(e), def: e.def, rep: e.rep}
	if l.physical == format.Int96 {
		l.length = 12
	}
	l.natural = l.naturalType()
	return l
}

func (l *leaf) String() string {
	if l.logical == nil {
		return l.physical.String()
	}
	return l.physical.String() + " (" + l.logical.String() + ")"
}

// logicalType returns a column's annotation, translating the older form of it.
func logicalType(e *element) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch t := e.ConvertedType.V; {
	case t == deprecated.UTF8 || t == deprecated.Enum || t == deprecated.Json:
		return &format.StringType{}
	case t == deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case t == deprecated.Date:
		return &format.DateType{}
	case t == deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case t == deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case t == deprecated.TimeMillis || t == deprecated.TimeMicros:
		return &format.TimeType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case t >= deprecated.Uint8 && t <= deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (t - deprecated.Uint8)}
	case t >= deprecated.Int8 && t <= deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (t - deprecated.Int8), IsSigned: true}
	}
	return nil
}

// rawTypes holds the type of the vector that each physical type is decoded into.
var rawTypes = map[format.Type]*types.Type{
	format.Boolean: types.Boolean, format.Int32: types.Int, format.Int64: types.BigInt, format.Int96: types.Binary,
	format.Float: types.Float, format.Double: types.Double, format.ByteArray: types.Binary, format.FixedLenByteArray: types.Binary,
}

var (
	signedTypes   = map[int8]*types.Type{8: types.TinyInt, 16: types.SmallInt, 32: types.Int, 64: types.BigInt}
	unsignedTypes = map[int8]*types.Type{8: types.SmallInt, 16: types.Int, 32: types.BigInt, 64: types.DecimalOf(20, 0)}
)

func (l *leaf) naturalType() *types.Type {
	raw := rawTypes[l.physical]
	only := func(fits bool, t *types.Type) *types.Type {
		if !fits {
			return nil
		}
		return t
	}
	if raw == nil || l.physical == format.Int96 {
		return only(raw != nil, types.Timestamp)
	}
	switch t := l.logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return only(raw == types.Binary, types.String)
	case *format.UUIDType:
		return only(l.length == 16, types.String)
	case *format.Float16Type:
		return only(l.length == 2, types.Float)
	case *format.DateType:
		return only(raw == types.Int, types.Date)
	case *format.TimeType:
		return nil
	case *format.DecimalType:
		valid := t.Precision > 0 && t.Precision <= types.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Precision
		return only(valid && (raw.IsIntegral() || raw == types.Binary), types.DecimalOf(int(t.Precision), int(t.Scale)))
	case *format.IntType:
		if l.unsigned = !t.IsSigned; l.unsigned {
			return only(raw.IsIntegral(), unsignedTypes[t.BitWidth])
		}
		return only(raw.IsIntegral(), signedTypes[t.BitWidth])
	case *format.TimestampType:
		if l.unit = t.Unit.Value.Duration(); t.IsAdjustedToUTC {
			return only(raw == types.BigInt, types.Timestamp)
		}
		return only(raw == types.BigInt, types.TimestampNTZ)
	}
	return raw
}
