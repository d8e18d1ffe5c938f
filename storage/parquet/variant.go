package parquet

import (
	"cmp"
	"errors"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/sql/variant"
)

// A VARIANT is a group of its metadata and its encoded value. Where it is shredded, all or a part of
// the value lies in the column typed_value instead, each of whose elements or fields is again such a pair.
var variantParts = []types.Field{{Name: "value", Type: types.Binary}, {Name: "metadata", Type: types.Binary}}

// splitVariant returns the parts of a stored value.
func splitVariant(stored string) (value, metadata string) {
	width := int(stored[0]>>6) + 1
	number := func(at int) (x int) {
		for i := range width {
			x |= int(stored[at+i]) << (8 * i)
		}
		return x
	}
	text := 1 + (number(1)+2)*width
	end := text + number(text-width)
	return stored[end:], stored[:end]
}

// member returns a struct's field, and whether it is there and not NULL.
func member(c vector.Cell, name string) (vector.Cell, bool) {
	k := slices.IndexFunc(c.Type().Fields, func(f types.Field) bool { return f.Name == name })
	if k < 0 || c.IsNull() {
		return c, false
	}
	return c.Field(k), !c.Field(k).IsNull()
}

// joinVariants appends a VARIANT for each row of a group.
func joinVariants(out, groups *vector.Vector) error {
	var b variant.Builder
	for row := range groups.Len() {
		group := groups.Cell(row)
		metadata, present := member(group, "metadata")
		value, encoded := member(group, "value")
		switch _, shredded := member(group, "typed_value"); {
		case !present:
			out.AppendNull()
			continue
		case encoded && !shredded:
			out.Data = append(append(out.Data, metadata.Str()...), value.Str()...)
		default:
			b.Reset()
			if err := unshred(&b, group, metadata.Str()); err != nil {
				return err
			}
			out.Data = b.Append(out.Data)
		}
		out.EndRow()
	}
	return nil
}

func unshred(b *variant.Builder, pair vector.Cell, metadata string) error {
	value, encoded := member(pair, "value")
	typed, shredded := member(pair, "typed_value")
	switch t := typed.Type(); {
	case !shredded && encoded:
		return b.Copy(variant.Of(metadata + value.Str()))
	case !shredded:
		b.Scalar(types.Void, types.Null)
	case t.Kind == types.KindArray:
		start, members := b.Offset(), make([]variant.Member, typed.Elems().Len())
		for i := range members {
			members[i].Offset = b.Offset()
			if err := unshred(b, typed.Elems().At(i), metadata); err != nil {
				return err
			}
		}
		return b.End(start, members, false)
	case t.Kind == types.KindStruct:
		return unshredObject(b, pair, metadata)
	case variant.Holds(t):
		b.Scalar(t, typed.Value())
	default:
		return errors.New("a VARIANT is shredded into " + t.String())
	}
	return nil
}

// unshredObject joins the shredded fields and those that are left in the value. A field with neither part is absent.
func unshredObject(b *variant.Builder, pair vector.Cell, metadata string) (err error) {
	typed, _ := member(pair, "typed_value")
	start := b.Offset()
	var members []variant.Member
	for k, f := range typed.Type().Fields {
		_, encoded := member(typed.Field(k), "value")
		if _, shredded := member(typed.Field(k), "typed_value"); encoded || shredded {
			members = append(members, variant.Member{Name: f.Name, Offset: b.Offset()})
			err = cmp.Or(err, unshred(b, typed.Field(k), metadata))
		}
	}
	if value, encoded := member(pair, "value"); encoded {
		rest := variant.Of(metadata + value.Str())
		for i := range rest.Len() {
			members = append(members, variant.Member{Name: rest.Key(i), Offset: b.Offset()})
			err = cmp.Or(err, b.Copy(rest.At(i)))
		}
	}
	return cmp.Or(err, b.End(start, members, true))
}
