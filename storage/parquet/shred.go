package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// shredder splits one level of a written column into the levels and values of its leaves.
type shredder struct {
	def      int32 // the level at which it is not NULL
	rep      int32 // of an array's or a map's further elements
	leaf     *leafWriter
	children []*shredder
}

// schemaBuilder lays out SQL types as Spark's writer does, with timestamps in microseconds.
type schemaBuilder struct {
	elements []format.SchemaElement
	leaves   []*leafWriter
}

func (b *schemaBuilder) group(name string, repetition format.FieldRepetitionType, children int) *format.SchemaElement {
	b.elements = append(b.elements, format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(children))})
	return &b.elements[len(b.elements)-1]
}

func (b *schemaBuilder) add(name string, t *types.Type, as Stored, repetition format.FieldRepetitionType, path []string, def, rep int32) (*shredder, error) {
	if first := len(b.elements); as.Physical != "" {
		name = as.Physical
		defer func() {
			if first < len(b.elements) {
				b.elements[first].FieldID = as.ID
			}
		}()
	}
	path = append(path[:len(path):len(path)], name)
	s := &shredder{def: def + int32(vector.Count(repetition == format.Optional)), rep: rep}
	fields := t.Fields
	switch t.Kind {
	case types.KindStruct:
		b.group(name, repetition, len(fields))
	case types.KindVariant:
		b.group(name, repetition, 2).LogicalType.Value = &format.VariantType{SpecificationVersion: 1}
		fields = variantParts
	case types.KindArray:
		annotate(b.group(name, repetition, 1), &format.ListType{}, deprecated.List)
		b.group("list", format.Repeated, 1)
		path, fields, s.rep = append(path, "list"), []types.Field{{Name: "element", Type: t.Elem}}, rep+1
	case types.KindMap:
		annotate(b.group(name, repetition, 1), &format.MapType{}, deprecated.Map)
		b.group("key_value", format.Repeated, 2)
		path, fields, s.rep = append(path, "key_value"), []types.Field{{Name: "key", Type: t.Key}, {Name: "value", Type: t.Elem}}, rep+1
	default:
		if element, ok := leafElement(t); ok {
			element.Name, element.RepetitionType = name, thrift.New(repetition)
			s.leaf = &leafWriter{path: path, physical: element.Type.V, length: int(element.TypeLength.V), def: s.def, rep: rep, values: vector.New(t)}
			b.elements, b.leaves = append(b.elements, element), append(b.leaves, s.leaf)
			return s, nil
		}
	}
	if len(fields) == 0 {
		return nil, sqlerr.UnsupportedDataTypeForDatasource.Errorf("Parquet cannot hold the column %s of type %s. Cast it to another type.", path[0], t)
	}
	for i, field := range fields {
		repetition := format.Optional
		if t.Kind == types.KindMap && i == 0 || t.Kind == types.KindVariant {
			repetition = format.Required
		}
		child, err := b.add(field.Name, field.Type, as.child(i), repetition, path, s.def+s.rep-rep, s.rep)
		if err != nil {
			return nil, err
		}
		s.children = append(s.children, child)
	}
	return s, nil
}

func annotate(e *format.SchemaElement, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
}

var physicalTypes = map[types.Kind]format.Type{
	types.KindVoid: format.Int32, types.KindBoolean: format.Boolean, types.KindTinyInt: format.Int32, types.KindSmallInt: format.Int32, types.KindInt: format.Int32,
	types.KindBigInt: format.Int64, types.KindFloat: format.Float, types.KindDouble: format.Double, types.KindDecimal: format.Int64,
	types.KindString: format.ByteArray, types.KindBinary: format.ByteArray, types.KindDate: format.Int32, types.KindTimestamp: format.Int64,
	types.KindTimestampNTZ: format.Int64, types.KindYearMonth: format.Int32, types.KindDayTime: format.Int64,
}

func leafElement(t *types.Type) (e format.SchemaElement, ok bool) {
	physical, ok := physicalTypes[t.Kind]
	micros := format.TimeUnit{Value: &format.MicroSeconds{}}
	switch t.Kind {
	case types.KindVoid:
		e.LogicalType.Value = &format.NullType{}
	case types.KindTinyInt:
		annotate(&e, &format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case types.KindSmallInt:
		annotate(&e, &format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.KindString:
		annotate(&e, &format.StringType{}, deprecated.UTF8)
	case types.KindDate:
		annotate(&e, &format.DateType{}, deprecated.Date)
	case types.KindTimestamp:
		annotate(&e, &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros)
	case types.KindTimestampNTZ:
		e.LogicalType.Value = &format.TimestampType{Unit: micros}
	case types.KindDecimal:
		annotate(&e, &format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		if t.Precision <= 9 {
			physical = format.Int32
		} else if t.Precision > 18 {
			physical, e.TypeLength = format.FixedLenByteArray, thrift.New[int32](16)
		}
	}
	e.Type = thrift.New(physical)
	return e, ok
}

func (s *shredder) addColumn(v *vector.Vector) {
	if l := s.leaf; l != nil && !v.HasNulls() && v.Type.Kind != types.KindVoid {
		l.values.AppendRange(v, 0, v.Len())
		for range v.Len() {
			l.defs = append(l.defs, s.def)
		}
		return
	}
	for row := range v.Len() {
		s.add(v.Cell(row), 0)
	}
}

// add writes one value, whose first entry repeats at level rep.
func (s *shredder) add(c vector.Cell, rep int32) {
	switch {
	case c.IsNull() || c.Type().Kind == types.KindVoid:
		s.addAbsent(s.def-1, rep)
	case s.leaf != nil:
		s.leaf.addLevels(s.def, rep)
		s.leaf.values.AppendCell(c)
	case c.Type().Kind == types.KindVariant:
		value, metadata := splitVariant(c.Str())
		for k, part := range [...]string{value, metadata} {
			s.children[k].leaf.addLevels(s.def, rep)
			s.children[k].leaf.values.AppendStr(part)
		}
	case c.Type().Kind == types.KindStruct:
		for k, child := range s.children {
			child.add(c.Field(k), rep)
		}
	case c.Elems().Len() == 0:
		s.addAbsent(s.def, rep)
	default:
		for i := range c.Elems().Len() {
			if len(s.children) == 2 {
				s.children[0].add(c.Keys().At(i), rep)
			}
			s.children[len(s.children)-1].add(c.Elems().At(i), rep)
			rep = s.rep
		}
	}
}

func (s *shredder) addAbsent(def, rep int32) {
	if s.leaf != nil {
		s.leaf.addLevels(def, rep)
	}
	for _, child := range s.children {
		child.addAbsent(def, rep)
	}
}
