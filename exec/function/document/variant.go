package document

import (
	"cmp"
	"errors"
	"strings"

	fn "skep/exec/function"
	"skep/exec/function/cast"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/sql/variant"
	"skep/storage/json"
	"skep/storage/textual"
)

func parseJSON(c *fn.Call) *plan.Expr {
	c.Takes(types.String)
	return c.RowsWith(types.Variant, fn.Strict, func() fn.RowFunc {
		var parser json.Parser
		var builder variant.Builder
		return func(out *vector.Vector, args []vector.Cell) error {
			n, _, err := parser.Parse(args[0].Str())
			if builder.Reset(); n != nil {
				err = n.Build(&builder)
			}
			if n == nil || err != nil {
				return sqlerr.MalformedRecordInParsing.Sub("WITHOUT_SUGGESTION").Errorf(
					"Cannot parse %.200q: %w. Use try_parse_json to get NULL.", args[0].Str(), cmp.Or(err, errors.New("it is empty")))
			}
			out.Data = builder.Append(out.Data)
			out.EndRow()
			return nil
		}
	})
}

func requireVariant(c *fn.Call) {
	c.Arity(1, 1)
	c.Require(0, coerce.Type(types.Variant))
}

func isVariantNull(c *fn.Call) *plan.Expr {
	requireVariant(c)
	return c.Rows(types.Boolean, fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		vector.Append(out, !args[0].IsNull() && variant.Of(args[0].Str()).IsNull())
		return nil
	})
}

func unfitForVariant(t *types.Type) bool {
	return hasOtherKeys(t) || !t.IsNested() && t.Kind != types.KindVariant && !variant.Holds(t)
}

func toVariantObject(c *fn.Call) *plan.Expr {
	if c.Arity(1, 1); !c.Type(0).IsNested() || c.Type(0).Contains(unfitForVariant) {
		c.Mismatch("CAST_WITHOUT_SUGGESTION", "%s is no struct, array or map of what a VARIANT holds", c.Type(0))
	}
	return c.Rows(types.Variant, fn.Strict, func(out *vector.Vector, args []vector.Cell) error { return cast.ToVariant(out, args[0]) })
}

func variantGet(c *fn.Call) *plan.Expr {
	c.Arity(2, 3)
	t, reader := types.Variant, cast.VariantReader{Env: c.Env, Lenient: c.NullOnError}
	if len(c.Args) == 3 {
		t, c.Args = schema(c, 2), c.Args[:2]
	}
	c.Require(0, coerce.Type(types.Variant))
	if c.Require(1, coerce.Type(types.String)); t.Contains(unfitForVariant) {
		c.Mismatch("CAST_WITHOUT_SUGGESTION", "a VARIANT cannot be cast to %s", t)
	}
	c.NullOnError = false // a bad path raises all the same
	return c.RowsWith(t, fn.Strict, func() fn.RowFunc {
		var paths fn.Patterns[[]step]
		return func(out *vector.Vector, args []vector.Cell) error {
			path, err := paths.Get(args[1].Str(), variantPath)
			if err != nil {
				return err
			}
			v, ok := follow(variant.Of(args[0].Str()), path)
			if !ok {
				return fn.ErrNull
			}
			return reader.Append(out, v)
		}
	})
}

func variantPath(text string) ([]step, error) {
	path, ok := parsePath(text, variantStep)
	if !ok {
		return nil, sqlerr.InvalidVariantGetPath.Errorf("%.200q is no path. Write $, then any of .name, ['name'] and [0].", text)
	}
	return path, nil
}

func follow(v variant.Value, path []step) (_ variant.Value, ok bool) {
	for _, s := range path {
		if ok = v.IsArray() && s.index >= 0 && s.index < v.Len(); ok {
			v = v.At(s.index)
		} else if v.IsObject() && s.index == byName {
			v, ok = v.Field(s.name)
		}
		if !ok {
			return v, false
		}
	}
	return v, true
}

func variantExplode(c *fn.Call) *plan.Expr {
	requireVariant(c)
	row := types.StructOf(types.Field{Name: "pos", Type: types.Int}, types.Field{Name: "key", Type: types.String}, types.Field{Name: "value", Type: types.Variant})
	return inline(c, c.Rows(types.ArrayOf(row), fn.Strict|fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		v, rows := variant.Of(args[0].Str()), out.Children[0]
		position, key, value := rows.Children[0], rows.Children[1], rows.Children[2]
		for i := 0; (v.IsArray() || v.IsObject()) && i < v.Len(); i++ {
			if vector.Append(position, int32(i)); v.IsObject() {
				key.AppendStr(v.Key(i))
			} else {
				key.AppendNull()
			}
			value.Data = v.At(i).Append(value.Data)
			value.EndRow()
			rows.EndRow()
		}
		out.EndRow()
		return nil
	}), strings.HasSuffix(c.Name, "_outer"))
}

var variantMerger = textual.Merger{Fallback: types.Variant}

func variantType(v variant.Value) *types.Type {
	switch {
	case v.IsObject():
		fields := make([]types.Field, v.Len())
		for i := range fields {
			fields[i] = types.Field{Name: strings.Clone(v.Key(i)), Type: variantType(v.At(i))}
		}
		return types.StructOf(fields...)
	case v.IsArray():
		elem := types.Void
		for i := range v.Len() {
			elem = variantMerger.Merge(elem, variantType(v.At(i)))
		}
		return types.ArrayOf(elem)
	}
	t, _ := v.Scalar()
	return t
}

// variantTypeName spells a struct as OBJECT.
func variantTypeName(t *types.Type) string {
	switch t.Kind {
	case types.KindArray:
		return "ARRAY<" + variantTypeName(t.Elem) + ">"
	case types.KindStruct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = types.QuoteIfNeeded(f.Name) + ": " + variantTypeName(f.Type)
		}
		return "OBJECT<" + strings.Join(fields, ", ") + ">"
	}
	return t.String()
}

func schemaOfVariant(c *fn.Call) *plan.Expr {
	requireVariant(c)
	return c.Rows(types.String, fn.Strict|fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		out.AppendStr(variantTypeName(variantType(variant.Of(args[0].Str()))))
		return nil
	})
}

func schemaOfVariants(c *fn.Call) *plan.Expr {
	requireVariant(c)
	return c.Expr(types.String, fn.Total, fn.Aggregate(func() fn.Accumulator { return &variantTypes{} }))
}

// variantTypes holds each group's merged type.
type variantTypes struct{ merged []*types.Type }

func (a *variantTypes) Grow(n int) {
	for len(a.merged) < n {
		a.merged = append(a.merged, types.Void)
	}
}

func (a *variantTypes) Update(groups []int32, args []*vector.Vector) error {
	for i, g := range groups {
		if !args[0].IsNull(i) {
			a.merged[g] = variantMerger.Merge(a.merged[g], variantType(variant.Of(args[0].Str(i))))
		}
	}
	return nil
}

func (a *variantTypes) Merge(other fn.Accumulator, from, to []int32) error {
	for i, g := range to {
		a.merged[g] = variantMerger.Merge(a.merged[g], other.(*variantTypes).merged[from[i]])
	}
	return nil
}

func (a *variantTypes) Result(lo, hi int, out *vector.Vector) error {
	for _, t := range a.merged[lo:hi] {
		out.AppendStr(variantTypeName(t))
	}
	return nil
}

func (a *variantTypes) Bytes() int64 { return 512 * int64(len(a.merged)) }

func (a *variantTypes) Recycle() {}
