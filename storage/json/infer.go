package json

import (
	"strconv"
	"strings"

	"skep/sql/decimal"
	"skep/sql/types"
	"skep/storage/textual"
)

var merger = textual.Merger{Fallback: types.String}

// Infer returns the type of one document, as schema_of_json gives it.
func (d *Dialect) Infer(n Node) *types.Type {
	t := d.infer(n)
	if settled := textual.Settle(t, d.dropNullFields); settled != nil {
		return settled
	}
	switch t.Kind {
	case types.KindStruct:
		return types.StructOf()
	case types.KindArray:
		return types.ArrayOf(types.StructOf())
	}
	return types.String
}

func (d *Dialect) infer(n Node) *types.Type {
	switch kind, text := n.Kind(), n.Text(); {
	case kind == Null || kind == String && text == "":
		return types.Void
	case kind == Object:
		var fields []types.Field
		for name, member := range n.Members() {
			fields = append(fields, types.Field{Name: strings.Clone(name), Type: d.infer(member)})
		}
		return merger.Struct(fields)
	case kind == Array:
		elem := types.Void
		for _, member := range n.Members() {
			elem = merger.Merge(elem, d.infer(member))
		}
		return types.ArrayOf(elem)
	case kind == String:
		return d.inferString(text)
	case d.primitivesAsString:
		return types.String
	case kind == Bool:
		return types.Boolean
	}
	if _, err := strconv.ParseInt(n.Text(), 10, 64); err == nil {
		return types.BigInt
	}
	if _, precision, scale, err := decimal.ParseExact(n.Text()); err == nil && (n.Kind() == Integer || d.prefersDecimal) {
		return types.DecimalOf(precision, scale)
	}
	return types.Double
}

func (d *Dialect) inferString(text string) *types.Type {
	if _, precision, scale, err := decimal.ParseExact(text); d.prefersDecimal && err == nil {
		return types.DecimalOf(precision, scale)
	}
	if d.inferTimestamp {
		if t := d.scalars.InferTime(text, false); t != nil {
			return t
		}
	}
	return types.String
}
