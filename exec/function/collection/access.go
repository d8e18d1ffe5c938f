package collection

import (
	"slices"

	"strconv"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

const pure = fn.Strict | fn.Total

func appendSpan(to *vector.Vector, s vector.Span) { to.AppendRange(s.Vec, s.Lo, s.Hi) }

func buildStruct(c *fn.Call, fields []types.Field) *plan.Expr {
	return c.Kernel(types.StructOf(fields...), fn.Total, func(args []*vector.Vector, n int, out *vector.Vector) error {
		for k, arg := range args {
			out.Children[k].AppendRange(arg, 0, n)
		}
		for range n {
			out.EndRow()
		}
		return nil
	})
}

func namedStruct(c *fn.Call) *plan.Expr {
	if len(c.Args)%2 != 0 {
		c.WrongCount("names and values in pairs")
	}
	c.AsWritten()
	var fields []types.Field
	var values []*plan.Expr
	for i := 0; i < len(c.Args); i += 2 {
		if !c.Is(i, types.KindString) || !c.Args[i].Foldable() || c.Const(i).IsNull() {
			c.Mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "argument %d must be a constant name", i+1)
		}
		fields, values = append(fields, types.Field{Name: c.Const(i).Str(), Type: c.Type(i + 1)}), append(values, c.Args[i+1])
	}
	c.Args = values
	return buildStruct(c, fields)
}

// fieldName returns the name of a column or field, or else the fallback.
func fieldName(e *plan.Expr, fallback string) string {
	if e.Op == plan.OpColumn || e.Op == plan.OpField {
		return e.Name
	}
	return fallback
}

func structOf(c *fn.Call) *plan.Expr {
	fields := make([]types.Field, len(c.Args))
	for i, arg := range c.Args {
		fields[i] = types.Field{Name: fieldName(arg, "col"+strconv.Itoa(i+1)), Type: arg.Type}
	}
	return buildStruct(c, fields)
}

func array(c *fn.Call) *plan.Expr {
	return c.Rows(types.ArrayOf(c.Unify(c.Args)), fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		for _, arg := range args {
			out.Children[0].AppendCell(arg)
		}
		out.EndRow()
		return nil
	})
}

func subscript(c *fn.Call) *plan.Expr {
	c.Arity(2, 2)
	c.Labelf("%s[%s]", c.Args...)
	if c.Is(0, types.KindMap) {
		return lookUp(c)
	}
	if !c.Is(0, types.KindArray) {
		c.Fail(sqlerr.InvalidExtractBaseFieldType.Errorf("%s is %s; only a struct, an array or a map has parts.", plan.Pretty(c.Args[0]), c.Type(0)))
	}
	return fn.Lenient(fromZero)(c)
}

func fromZero(c *fn.Call) *plan.Expr {
	if c.Name == "get" && c.Is(1, types.KindString) {
		c.Coerce(1, coerce.Type(types.Int))
	}
	c.Want(coerce.AnyArray, coerce.Integral)
	return c.Rows(c.Type(0).Elem, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		elems, at := args[0].Elems(), int(args[1].Int())
		switch {
		case at >= 0 && at < elems.Len():
			out.AppendCell(elems.At(at))
			return nil
		case c.NullOnError:
			return fn.ErrNull
		}
		return sqlerr.InvalidArrayIndex.Errorf("An array of %d elements has no index %d. Use get to have NULL.", elems.Len(), at)
	})
}

func find(in vector.Span, x vector.Cell) int {
	if v := in.Vec; v.Type.IsCounted() && !v.HasNulls() && !x.IsNull() && v.Width() == x.Vec.Width() {
		switch v.Width() {
		case 8:
			return slices.Index(vector.Values[int64](v)[in.Lo:in.Hi], x.Int())
		case 4:
			return slices.Index(vector.Values[int32](v)[in.Lo:in.Hi], int32(x.Int()))
		}
	}
	for i := range in.Len() {
		if vector.Compare(in.At(i), x) == 0 {
			return i
		}
	}
	return -1
}

func lookUp(c *fn.Call) *plan.Expr {
	c.Coerce(1, coerce.Type(c.Type(0).Key))
	return c.Rows(c.Type(0).Elem, pure, func(out *vector.Vector, args []vector.Cell) error {
		at := find(args[0].Keys(), args[1])
		if at < 0 {
			return fn.ErrNull
		}
		out.AppendCell(args[0].Elems().At(at))
		return nil
	})
}

func elementAt(c *fn.Call) *plan.Expr {
	c.Want(coerce.OneOf(coerce.AnyArray, coerce.AnyMap), coerce.Anything)
	if t := c.Type(0); t.Kind == types.KindMap {
		key := coerce.Tightest(t.Key, c.Type(1), c.Env)
		if key == nil {
			c.Mismatch("MAP_FUNCTION_DIFF_TYPES", "the map's keys are %s, not %s", t.Key, c.Type(1))
		}
		c.Args[0] = c.To(c.Args[0], types.MapOf(key, t.Elem))
		return lookUp(c)
	}
	c.Require(1, coerce.Integral)
	c.Coerce(1, coerce.Type(types.Int))
	lenient := c.NullOnError
	c.NullOnError = false // an index of 0 raises in every mode
	return c.Rows(c.Type(0).Elem, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		elems, index := args[0].Elems(), int(args[1].Int())
		switch {
		case index == 0:
			return indexOfZero()
		case max(index, -index) <= elems.Len():
			out.AppendCell(elems.At(fromEitherEnd(index, elems.Len())))
			return nil
		case lenient:
			return fn.ErrNull
		}
		return sqlerr.InvalidArrayIndexInElementAt.Errorf("An array of %d elements has no element %d. Use try_element_at to get NULL.", elems.Len(), index)
	})
}

func tryElementAt(c *fn.Call) *plan.Expr { return fn.OrNull(elementAt)(c) }

func indexOfZero() error {
	return sqlerr.InvalidIndexOfZero.Errorf("Elements are counted from 1, or back from -1.")
}

func fromEitherEnd(index, n int) int {
	if index < 0 {
		return n + index
	}
	return index - 1
}

func fieldOfEach(c *fn.Call) *plan.Expr {
	k := int(c.Const(1).Int())
	field, base := c.Type(0).Elem.Fields[k], c.Args[0]
	c.Label = func() string { return plan.Pretty(base) + "." + field.Name }
	return c.Rows(types.ArrayOf(field.Type), pure, func(out *vector.Vector, args []vector.Cell) error {
		elems := args[0].Elems()
		for i := range elems.Len() {
			if elem := elems.At(i); elem.IsNull() {
				out.Children[0].AppendNull()
			} else {
				out.Children[0].AppendCell(elem.Field(k))
			}
		}
		out.EndRow()
		return nil
	})
}

func count(x vector.Cell) int32 { return int32(x.Elems().Len()) }

func size(c *fn.Call) *plan.Expr {
	if c.Is(0, types.KindVoid) {
		elemOf(c, 0)
	}
	c.Want(coerce.OneOf(coerce.AnyArray, coerce.AnyMap))
	e := fn.Map1(count)(c)
	if !c.Env.ANSI && c.Env.Flag("spark.sql.legacy.sizeOfNull") {
		return plan.Coalesce(e, plan.Int(-1))
	}
	return e
}

func arraySize(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	elemOf(c, 0)
	return fn.Map1(count)(c)
}

// elemOf checks that argument i is an array or NULL, and returns the elements' type.
func elemOf(c *fn.Call, i int) *types.Type {
	if c.Is(i, types.KindVoid) {
		c.Args[i] = c.To(c.Args[i], types.ArrayOf(types.Void))
	}
	return c.Coerce(i, coerce.AnyArray).Elem
}
