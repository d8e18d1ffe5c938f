package cluster

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"skep/exec/vector"
	"skep/sql/decimal"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Decode lends the rows in hand to consume, a batch at a time.
func (r *Result) Decode(consume func(*vector.Batch) error) error {
	if len(r.Columns) == 0 {
		return nil
	}
	reader, err := ipc.NewReader(bytes.NewReader(r.arrow))
	if err != nil {
		return unreadable(err)
	}
	defer reader.Release()
	var rows int64
	for reader.Next() {
		record := reader.Record()
		rows += record.NumRows()
		copiers, err := copiersOf(r.batch.Cols, record.Columns())
		if err != nil {
			return unreadable(err)
		}
		for lo, n := 0, int(record.NumRows()); lo < n; lo += vector.Size {
			r.batch.Reset()
			r.batch.N = min(vector.Size, n-lo)
			for _, copyRow := range copiers {
				for i := range r.batch.N {
					copyRow(lo + i)
				}
			}
			if err := consume(r.batch); err != nil {
				return err
			}
		}
	}
	if err := reader.Err(); err != nil {
		return unreadable(err)
	} else if rows != r.rows {
		return unreadable(fmt.Errorf("a batch of %d rows holds %d", r.rows, rows))
	}
	return nil
}

func unreadable(err error) error {
	return sqlerr.Unclassified.Errorf("The Spark cluster sent rows that cannot be read: %w.", err)
}

// copier appends a row of an Arrow array to a vector.
type copier func(row int)

func copiersOf(to []*vector.Vector, from []arrow.Array) ([]copier, error) {
	if len(to) != len(from) {
		return nil, fmt.Errorf("%d columns came for %d", len(from), len(to))
	}
	copiers := make([]copier, len(to))
	for k, v := range to {
		a := from[k]
		if v.Type.Kind == types.KindVoid {
			copiers[k] = func(int) { v.AppendNull() }
			continue
		}
		value, err := valueCopier(v, a)
		if err != nil {
			return nil, err
		} else if value == nil {
			return nil, fmt.Errorf("%s came for %s", a.DataType(), v.Type)
		}
		if copiers[k] = value; a.NullN() > 0 {
			copiers[k] = func(i int) {
				if a.IsNull(i) {
					v.AppendNull()
				} else {
					value(i)
				}
			}
		}
	}
	return copiers, nil
}

// arrowTypes are those that Spark sends for each kind of fixed width.
var arrowTypes = map[types.Kind]arrow.Type{
	types.KindBoolean: arrow.BOOL, types.KindTinyInt: arrow.INT8, types.KindSmallInt: arrow.INT16, types.KindInt: arrow.INT32,
	types.KindBigInt: arrow.INT64, types.KindFloat: arrow.FLOAT32, types.KindDouble: arrow.FLOAT64, types.KindDecimal: arrow.DECIMAL128,
	types.KindDate: arrow.DATE32, types.KindTimestamp: arrow.TIMESTAMP, types.KindTimestampNTZ: arrow.TIMESTAMP,
	types.KindYearMonth: arrow.INTERVAL_MONTHS, types.KindDayTime: arrow.DURATION, types.KindInterval: arrow.INTERVAL_MONTH_DAY_NANO,
}

func fixed[T vector.Fixed](v *vector.Vector, values []T) copier {
	return func(i int) { vector.Append(v, values[i]) }
}

// valueCopier copies the rows that are not NULL. It is nil if a is not of v's type.
func valueCopier(v *vector.Vector, a arrow.Array) (copier, error) {
	if want, isFixed := arrowTypes[v.Type.Kind]; !isFixed {
		return varyingCopier(v, a)
	} else if want != a.DataType().ID() {
		return nil, nil
	} else if timed, ok := a.DataType().(arrow.TemporalWithUnit); ok && timed.TimeUnit() != arrow.Microsecond {
		return nil, nil
	}
	switch a := a.(type) {
	case *array.Boolean:
		return func(i int) { vector.Append(v, a.Value(i)) }, nil
	case *array.Int8:
		return fixed(v, a.Int8Values()), nil
	case *array.Int16:
		return fixed(v, a.Int16Values()), nil
	case *array.Int32:
		return fixed(v, a.Int32Values()), nil
	case *array.Int64:
		return fixed(v, a.Int64Values()), nil
	case *array.Float32:
		return fixed(v, a.Float32Values()), nil
	case *array.Float64:
		return fixed(v, a.Float64Values()), nil
	case *array.Date32:
		return fixed(v, a.Date32Values()), nil
	case *array.Timestamp:
		return fixed(v, a.TimestampValues()), nil
	case *array.Duration:
		return fixed(v, a.DurationValues()), nil
	case *array.MonthInterval:
		return fixed(v, a.MonthIntervalValues()), nil
	case *array.MonthDayNanoInterval:
		return func(i int) {
			x := a.Value(i)
			vector.Append(v, types.CalendarInterval{Months: x.Months, Days: x.Days, Micros: x.Nanoseconds / 1000})
		}, nil
	case *array.Decimal128:
		if int(a.DataType().(*arrow.Decimal128Type).Scale) == v.Type.Scale {
			return func(i int) { v.AppendDecimal(decimal.Int128{Lo: a.Value(i).LowBits(), Hi: a.Value(i).HighBits()}) }, nil
		}
	}
	return nil, nil
}

// textOf returns the rows of an array of strings or bytes, with offsets of either width, or nil.
func textOf(a arrow.Array) func(row int) string {
	switch a := a.(type) {
	case array.StringLike:
		return a.Value
	case interface{ ValueString(int) string }:
		return a.ValueString
	}
	return nil
}

func varyingCopier(v *vector.Vector, a arrow.Array) (copier, error) {
	kind := v.Type.Kind
	if text := textOf(a); text != nil && (kind == types.KindString || kind == types.KindBinary) {
		return func(i int) { v.AppendStr(text(i)) }, nil
	}
	switch a := a.(type) {
	case *array.Map:
		if kind == types.KindMap {
			return listCopier(v, a.ValueOffsets, a.Keys(), a.Items())
		}
	case *array.List:
		if kind == types.KindArray {
			return listCopier(v, a.ValueOffsets, a.ListValues())
		}
	case *array.Struct:
		fields := make([]arrow.Array, a.NumField())
		for k := range fields {
			fields[k] = a.Field(k)
		}
		switch kind {
		case types.KindStruct:
			return listCopier(v, func(i int) (int64, int64) { return int64(i), int64(i + 1) }, fields...)
		case types.KindVariant:
			return variantCopier(v, a), nil
		}
	}
	return nil, nil
}

// listCopier copies rows that are each a range of rows in the children.
func listCopier(v *vector.Vector, span func(row int) (lo, hi int64), children ...arrow.Array) (copier, error) {
	copiers, err := copiersOf(v.Children, children)
	return func(i int) {
		lo, hi := span(i)
		for _, copyRow := range copiers {
			for row := lo; row < hi; row++ {
				copyRow(int(row))
			}
		}
		v.EndRow()
	}, err
}

func variantCopier(v *vector.Vector, a *array.Struct) copier {
	var parts []func(int) string
	for _, name := range []string{"metadata", "value"} {
		k, found := a.DataType().(*arrow.StructType).FieldIdx(name)
		if !found || textOf(a.Field(k)) == nil {
			return nil
		}
		parts = append(parts, textOf(a.Field(k)))
	}
	return func(i int) {
		v.Data = append(append(v.Data, parts[0](i)...), parts[1](i)...)
		v.EndRow()
	}
}
