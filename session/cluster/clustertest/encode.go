package clustertest

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"skep/session"
	"skep/session/cluster/wire"
	"skep/sql/types"
)

// forms are each kind's name in a DataType and, unless it has parameters, its type in Spark's Arrow batches.
var forms = map[types.Kind]struct {
	name  string
	arrow arrow.DataType
}{
	types.KindVoid: {"null", arrow.Null}, types.KindBoolean: {"boolean", arrow.FixedWidthTypes.Boolean},
	types.KindTinyInt: {"byte", arrow.PrimitiveTypes.Int8}, types.KindSmallInt: {"short", arrow.PrimitiveTypes.Int16},
	types.KindInt: {"integer", arrow.PrimitiveTypes.Int32}, types.KindBigInt: {"long", arrow.PrimitiveTypes.Int64},
	types.KindFloat: {"float", arrow.PrimitiveTypes.Float32}, types.KindDouble: {"double", arrow.PrimitiveTypes.Float64},
	types.KindString: {"string", arrow.BinaryTypes.String}, types.KindBinary: {"binary", arrow.BinaryTypes.Binary},
	types.KindDate: {"date", arrow.FixedWidthTypes.Date32}, types.KindTimestamp: {"timestamp", arrow.FixedWidthTypes.Timestamp_us},
	types.KindTimestampNTZ: {"timestamp_ntz", &arrow.TimestampType{Unit: arrow.Microsecond}},
	types.KindYearMonth:    {"year_month_interval", arrow.FixedWidthTypes.MonthInterval},
	types.KindDayTime:      {"day_time_interval", arrow.FixedWidthTypes.Duration_us},
	types.KindInterval:     {"calendar_interval", arrow.FixedWidthTypes.MonthDayNanoInterval},
	types.KindVariant: {"variant", arrow.StructOf(
		arrow.Field{Name: "value", Type: arrow.BinaryTypes.Binary}, arrow.Field{Name: "metadata", Type: arrow.BinaryTypes.Binary})},
	types.KindDecimal: {name: "decimal"}, types.KindArray: {name: "array"}, types.KindMap: {name: "map"}, types.KindStruct: {name: "struct"},
}

// describe makes a DataType say t.
func describe(dataType wire.Message, t *types.Type) {
	switch m := dataType.Make(forms[t.Kind].name); t.Kind {
	case types.KindDecimal:
		wire.Set(m, "precision", int32(t.Precision))
		wire.Set(m, "scale", int32(t.Scale))
	case types.KindString:
		wire.Set(m, "collation", cmp.Or(t.Collation, "UTF8_BINARY"))
	case types.KindYearMonth, types.KindDayTime:
		first := map[types.Kind]types.Unit{types.KindDayTime: types.Day}[t.Kind]
		wire.Set(m, "start_field", int32(t.Start-first))
		wire.Set(m, "end_field", int32(t.End-first))
	case types.KindArray:
		describe(m.Make("element_type"), t.Elem)
	case types.KindMap:
		describe(m.Make("key_type"), t.Key)
		describe(m.Make("value_type"), t.Elem)
	default:
		for _, f := range t.Fields {
			field := m.Add("fields")
			wire.Set(field, "name", f.Name)
			describe(field.Make("data_type"), f.Type)
		}
	}
}

func arrowFields(fields []types.Field) (all []arrow.Field) {
	for i, f := range fields {
		all = append(all, arrow.Field{Name: strconv.Itoa(i), Type: arrowType(f.Type), Nullable: true})
	}
	return all
}

func arrowType(t *types.Type) arrow.DataType {
	switch t.Kind {
	case types.KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.KindArray:
		return arrow.ListOf(arrowType(t.Elem))
	case types.KindMap:
		return arrow.MapOf(arrowType(t.Key), arrowType(t.Elem))
	case types.KindStruct:
		return arrow.StructOf(arrowFields(t.Fields)...)
	}
	return forms[t.Kind].arrow
}

// encode returns a page as an IPC stream.
func encode(columns []types.Field, page *session.Page) (data []byte, rows int64, err error) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(arrowFields(columns), nil))
	for _, part := range page.Parts {
		rows += int64(part.Hi - part.Lo)
		for k, col := range part.Batch.Cols {
			for row := part.Lo; row < part.Hi; row++ {
				add(builder.Field(k), col.Type, col.Cell(row).Value())
			}
		}
	}
	var buffer bytes.Buffer
	writer := ipc.NewWriter(&buffer, ipc.WithSchema(builder.Schema()))
	err = cmp.Or(writer.Write(builder.NewRecord()), writer.Close())
	return buffer.Bytes(), rows, err
}

func add(to array.Builder, t *types.Type, v types.Value) {
	if v.IsNull() {
		to.AppendNull()
		return
	}
	switch b := to.(type) {
	case *array.BooleanBuilder:
		b.Append(v.Bool())
	case *array.Int8Builder:
		b.Append(int8(v.Int()))
	case *array.Int16Builder:
		b.Append(int16(v.Int()))
	case *array.Int32Builder:
		b.Append(int32(v.Int()))
	case *array.Int64Builder:
		b.Append(v.Int())
	case *array.Float32Builder:
		b.Append(float32(v.Float()))
	case *array.Float64Builder:
		b.Append(v.Float())
	case *array.Decimal128Builder:
		b.Append(decimal128.New(v.Decimal().Hi, v.Decimal().Lo))
	case *array.StringBuilder:
		b.Append(v.Str())
	case *array.BinaryBuilder:
		b.AppendString(v.Str())
	case *array.Date32Builder:
		b.Append(arrow.Date32(v.Int()))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(v.Int()))
	case *array.MonthIntervalBuilder:
		b.Append(arrow.MonthInterval(v.Int()))
	case *array.DurationBuilder:
		b.Append(arrow.Duration(v.Int()))
	case *array.MonthDayNanoIntervalBuilder:
		c := v.Interval()
		b.Append(arrow.MonthDayNanoInterval{Months: c.Months, Days: c.Days, Nanoseconds: 1000 * c.Micros})
	case *array.ListBuilder:
		b.Append(true)
		addAll(t.Children(), v.Elems(), func(int) array.Builder { return b.ValueBuilder() })
	case *array.MapBuilder:
		b.Append(true)
		addAll(t.Children(), v.Elems(), func(k int) array.Builder { return []array.Builder{b.KeyBuilder(), b.ItemBuilder()}[k] })
	case *array.StructBuilder:
		if b.Append(true); t.Kind == types.KindStruct {
			addAll(t.Children(), v.Elems(), b.FieldBuilder)
			return
		}
		// A variant's names are few here, so its counts and offsets take a byte each.
		stored := v.Str()
		names := int(stored[1])
		end := names + 3 + int(stored[names+2])
		addAll([]*types.Type{types.Binary, types.Binary}, []types.Value{types.StringValue(stored[end:]), types.StringValue(stored[:end])}, b.FieldBuilder)
	}
}

func addAll(children []*types.Type, values []types.Value, builder func(child int) array.Builder) {
	for i, v := range values {
		add(builder(i%len(children)), children[i%len(children)], v)
	}
}
