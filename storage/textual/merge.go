package textual

import (
	"slices"
	"strings"

	"skep/sql/types"
)

// Merger finds the type of values that were inferred to have two.
type Merger struct {
	Fallback *types.Type // for two that have nothing in common
	// SingleIsArray lets a value stand for an array of one, as an XML element does.
	SingleIsArray bool
	TextField     string // of a struct, which holds what is elsewhere a plain value
}

var integerDigits = map[types.Kind]int{types.KindInt: 10, types.KindBigInt: 20}

// Merge returns a type that holds both. Structs have their fields sorted by name.
func (m Merger) Merge(a, b *types.Type) *types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Equal(b) || a.Kind == types.KindVoid:
		return b
	case a.IsIntegral() && b.IsIntegral(), a.Kind == types.KindDate && b.IsDatetime():
		return b
	case a.IsDatetime() && b.IsDatetime():
		return a
	case a.IsNumeric() && b.IsNumeric():
		whole, scale := max(integerDigits[a.Kind], a.Precision-a.Scale, b.Precision-b.Scale), max(a.Scale, b.Scale)
		if a.IsFloating() || b.IsFloating() || whole+scale > types.MaxPrecision {
			return types.Double
		}
		return types.DecimalOf(whole+scale, scale)
	case a.Kind == types.KindArray && b.Kind == types.KindArray:
		return types.ArrayOf(m.Merge(a.Elem, b.Elem))
	case a.Kind == types.KindStruct && b.Kind == types.KindStruct:
		return m.Struct(slices.Concat(a.Fields, b.Fields))
	case m.SingleIsArray && a.Kind == types.KindArray:
		return types.ArrayOf(m.Merge(a.Elem, b))
	case m.SingleIsArray && b.Kind == types.KindArray:
		return types.ArrayOf(m.Merge(a, b.Elem))
	case b.Kind == types.KindStruct && !a.IsNested() && slices.ContainsFunc(b.Fields, func(f types.Field) bool { return m.TextField != "" && f.Name == m.TextField }):
		return m.Struct(append(slices.Clone(b.Fields), types.Field{Name: m.TextField, Type: a}))
	}
	return m.Fallback
}

// Struct sorts fields by name, and merges those that share one.
func (m Merger) Struct(fields []types.Field) *types.Type {
	slices.SortStableFunc(fields, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
	merged := fields[:0]
	for _, f := range fields {
		if last := len(merged) - 1; last >= 0 && merged[last].Name == f.Name {
			merged[last].Type = m.Merge(merged[last].Type, f.Type)
		} else {
			merged = append(merged, f)
		}
	}
	return types.StructOf(merged...)
}

// Settle finishes an inferred type: a struct without fields is dropped, and what was always NULL
// is a STRING or, with dropNulls, dropped too. It returns nil if nothing is left.
func Settle(t *types.Type, dropNulls bool) *types.Type {
	switch t.Kind {
	case types.KindVoid:
		if dropNulls {
			return nil
		}
		return types.String
	case types.KindArray:
		if elem := Settle(t.Elem, dropNulls); elem != nil {
			return types.ArrayOf(elem)
		}
		return nil
	case types.KindStruct:
		var fields []types.Field
		for _, f := range t.Fields {
			if f.Type = Settle(f.Type, dropNulls); f.Type != nil && f.Name != "" {
				fields = append(fields, f)
			}
		}
		if fields == nil {
			return nil
		}
		return types.StructOf(fields...)
	}
	return t
}
