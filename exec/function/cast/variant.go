package cast

import (
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/sql/variant"
)

func (k caster) variant(to *types.Type) Converter {
	if to.Kind == types.KindVariant {
		return ToVariant
	}
	// With ANSI mode off, too, a variant is cast by the strict rules; only its failures are NULL.
	reader := VariantReader{Env: k.env, Lenient: k.mode != plan.CastANSI}
	return func(out *vector.Vector, c vector.Cell) error { return reader.Append(out, variant.Of(c.Str())) }
}

// ToVariant appends a value as a VARIANT. Maps and structs become objects.
func ToVariant(out *vector.Vector, c vector.Cell) error {
	var b variant.Builder
	if err := buildVariant(&b, c); err != nil {
		return sqlerr.VariantDuplicateKey.Errorf("Cannot make a VARIANT: %w.", err)
	}
	out.Data = b.Append(out.Data)
	out.EndRow()
	return nil
}

func buildVariant(b *variant.Builder, c vector.Cell) error {
	t := c.Type()
	switch {
	case !c.IsNull() && t.Kind == types.KindVariant:
		return b.Copy(variant.Of(c.Str()))
	case c.IsNull() || !t.IsNested():
		b.Scalar(t, c.Value())
		return nil
	}
	start, members := b.Offset(), make([]variant.Member, len(t.Fields))
	if t.Kind != types.KindStruct {
		members = make([]variant.Member, c.Elems().Len())
	}
	for i := range members {
		var value vector.Cell
		switch members[i].Offset = b.Offset(); t.Kind {
		case types.KindStruct:
			members[i].Name, value = t.Fields[i].Name, c.Field(i)
		case types.KindMap:
			members[i].Name, value = c.Keys().At(i).Str(), c.Elems().At(i)
		default:
			value = c.Elems().At(i)
		}
		if err := buildVariant(b, value); err != nil {
			return err
		}
	}
	return b.End(start, members, t.Kind != types.KindArray)
}

// VariantReader casts variants to other types.
type VariantReader struct {
	Env     *plan.Env
	Lenient bool // what does not fit is NULL
}

// Append appends v as a value of out's type.
func (r VariantReader) Append(out *vector.Vector, v variant.Value) error {
	zone := datetime.ZoneOf(r.Env.Zone)
	switch to := out.Type; {
	case to.Kind == types.KindVariant:
		out.Data = v.Append(out.Data)
	case v.IsNull():
		out.AppendNull()
		return nil
	case to.Kind == types.KindString && (v.IsObject() || v.IsArray()):
		out.Data = v.AppendJSON(out.Data, zone)
	case to.Kind == types.KindArray && v.IsArray(), to.Kind == types.KindMap && to.Key.Kind == types.KindString && v.IsObject():
		for i := range v.Len() {
			if to.Kind == types.KindMap {
				out.Children[0].AppendStr(v.Key(i))
			}
			if err := r.Append(out.Children[len(out.Children)-1], v.At(i)); err != nil {
				return err
			}
		}
	case to.Kind == types.KindStruct && v.IsObject():
		for i, f := range to.Fields {
			if field, ok := v.Field(f.Name); !ok {
				out.Children[i].AppendNull()
			} else if err := r.Append(out.Children[i], field); err != nil {
				return err
			}
		}
	case r.appendScalar(out, v):
		return nil
	case r.Lenient:
		out.AppendNull()
		return nil
	default:
		return sqlerr.InvalidVariantCast.Errorf("The variant %.200s cannot be cast to %s. Use try_variant_get to get NULL.", v.AppendJSON(nil, zone), to)
	}
	out.EndRow()
	return nil
}

func (r VariantReader) appendScalar(out *vector.Vector, v variant.Value) bool {
	if v.IsObject() || v.IsArray() {
		return false
	}
	from, value := v.Scalar()
	convert, row := Values(from, out.Type, plan.CastANSI, r.Env), out.Len()
	if !coerce.CanCast(from, out.Type, plan.CastANSI) || convert == nil || convert(out, vector.Of(from, value).Cell(0)) != nil {
		out.Truncate(row)
		return false
	}
	return true
}
