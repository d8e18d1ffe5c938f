package collection

import (
	"slices"
	"strconv"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

func concat(c *fn.Call) *plan.Expr {
	return c.Rows(c.Unify(c.Args), fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		for _, arg := range args {
			if err := fn.CheckElements(out.Children[0], uint64(arg.Elems().Len())); err != nil {
				return err
			}
			appendSpan(out.Children[0], arg.Elems())
		}
		out.EndRow()
		return nil
	})
}

func extend(front bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		withElement(c, 2, coerce.Tightest)
		if front {
			return c.Call("#concat", c.Call("array", c.Args[1]), c.Args[0])
		}
		return c.Call("#concat", c.Args[0], c.Call("array", c.Args[1]))
	}
}

func arrayInsert(c *fn.Call) *plan.Expr {
	withElement(c, 3, coerce.Tightest)
	c.Require(1, coerce.Type(types.Int, types.SmallInt, types.TinyInt))
	places := 1 // that follow the last element, when counted from the end
	if c.Env.Flag("spark.sql.legacy.negativeIndexInArrayInsert") {
		places = 0
	}
	return c.Rows(c.Type(0), 0, func(out *vector.Vector, args []vector.Cell) error {
		if args[0].IsNull() || args[1].IsNull() {
			return fn.ErrNull
		}
		elems, index, to := args[0].Elems(), int(args[1].Int()), out.Children[0]
		if index == 0 {
			return indexOfZero()
		}
		at := fromEitherEnd(index, elems.Len()+places)
		if err := fn.CheckElements(to, uint64(max(index, -index))); err != nil {
			return err
		}
		for i := min(at, 0); i <= max(at, elems.Len()); i++ {
			from := i
			if i > at {
				from--
			}
			switch {
			case i == at:
				to.AppendCell(args[2])
			case from >= 0 && from < elems.Len():
				to.AppendCell(elems.At(from))
			default:
				to.AppendNull()
			}
		}
		out.EndRow()
		return nil
	})
}

func arrayJoin(c *fn.Call) *plan.Expr {
	c.Arity(2, 3)
	c.Takes([]*types.Type{types.ArrayOf(types.String), types.String, types.String}[:len(c.Args)]...)
	return c.Rows(types.String, pure, func(out *vector.Vector, args []vector.Cell) error {
		elems, separator := args[0].Elems(), ""
		for i := range elems.Len() {
			x := elems.At(i)
			if x.IsNull() && len(args) == 3 {
				x = args[2]
			}
			if !x.IsNull() {
				out.Data, separator = append(append(out.Data, separator...), x.Str()...), args[1].Str()
			}
		}
		out.EndRow()
		return nil
	})
}

func arrayRepeat(c *fn.Call) *plan.Expr {
	c.Want(coerce.Anything, coerce.Type(types.Int))
	return c.RowsWith(types.ArrayOf(c.Type(0)), 0, func() fn.RowFunc {
		var key []byte
		return func(out *vector.Vector, args []vector.Cell) error {
			if args[1].IsNull() {
				return fn.ErrNull
			}
			n := max(0, args[1].Int())
			if err := fn.CheckElements(out.Children[0], uint64(n)); err != nil {
				return err
			}
			key = vector.AppendKey(key[:0], args[0]) // a measure of the value's size, whatever its type
			if err := fn.CheckBytes(out.Children[0].Data, int(n), len(key)); err != nil {
				return err
			}
			for range n {
				out.Children[0].AppendCell(args[0])
			}
			out.EndRow()
			return nil
		}
	})
}

func appendOrNull(to *vector.Vector, from vector.Span, i int) {
	if i >= 0 && i < from.Len() {
		to.AppendCell(from.At(i))
	} else {
		to.AppendNull()
	}
}

func arraysZip(c *fn.Call) *plan.Expr {
	fields := make([]types.Field, len(c.Args))
	for i, arg := range c.Args {
		fields[i] = types.Field{Name: fieldName(arg, strconv.Itoa(i)), Type: elemOf(c, i)}
	}
	return c.Rows(types.ArrayOf(types.StructOf(fields...)), pure, func(out *vector.Vector, args []vector.Cell) error {
		longest, structs := 0, out.Children[0]
		for _, arg := range args {
			longest = max(longest, arg.Elems().Len())
		}
		for i := range longest {
			for k, arg := range args {
				appendOrNull(structs.Children[k], arg.Elems(), i)
			}
			structs.EndRow()
		}
		out.EndRow()
		return nil
	})
}

func flatten(c *fn.Call) *plan.Expr {
	if c.Want(coerce.AnyArray); c.Type(0).Elem.Kind != types.KindArray {
		c.WrongType(0, "an array of arrays")
	}
	return c.Rows(c.Type(0).Elem, pure, func(out *vector.Vector, args []vector.Cell) error {
		arrays := args[0].Elems()
		if hasNull(arrays) {
			return fn.ErrNull
		}
		for i := range arrays.Len() {
			appendSpan(out.Children[0], arrays.At(i).Elems())
		}
		out.EndRow()
		return nil
	})
}

func slice(c *fn.Call) *plan.Expr {
	c.Arity(3, 3)
	elemOf(c, 0)
	c.Takes(c.Type(0), types.Int, types.Int)
	return c.Rows(c.Type(0), fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		elems, start, n := args[0].Elems(), int(args[1].Int()), int(args[2].Int())
		if start == 0 {
			return fn.InvalidParameter("START", "A slice starts at 1 or later, or back from -1.")
		}
		if n < 0 {
			return fn.InvalidParameter("LENGTH", "A slice cannot have the length %d.", n)
		}
		if from := fromEitherEnd(start, elems.Len()); from >= 0 && from < elems.Len() {
			out.Children[0].AppendRange(elems.Vec, elems.Lo+from, min(elems.Hi, elems.Lo+from+n))
		}
		out.EndRow()
		return nil
	})
}

// rearrange returns a call that puts the elements of its first argument in the order in which arrange leaves their rows.
func rearrange(c *fn.Call, arrange func(elems *vector.Vector, rows []int32)) *plan.Expr {
	return c.RowsWith(c.Type(0), pure, func() fn.RowFunc {
		var rows []int32
		return func(out *vector.Vector, args []vector.Cell) error {
			elems := args[0].Elems()
			rows = vector.Sequence(rows, elems.Lo, elems.Hi)
			arrange(elems.Vec, rows)
			out.Children[0].AppendRows(elems.Vec, rows)
			out.EndRow()
			return nil
		}
	})
}

func reverse(c *fn.Call) *plan.Expr {
	if c.Is(0, types.KindArray) {
		c.Arity(1, 1)
		return rearrange(c, func(_ *vector.Vector, rows []int32) { slices.Reverse(rows) })
	}
	return fn.Safe(fn.Append1(func(dst []byte, s string) ([]byte, error) {
		for s != "" {
			_, size := utf8.DecodeLastRuneInString(s)
			dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
		}
		return dst, nil
	}))(c)
}

func sorted(c *fn.Call, compare func(a, b vector.Cell) int) *plan.Expr {
	c.Ordered(elemOf(c, 0))
	return rearrange(c, func(elems *vector.Vector, rows []int32) {
		slices.SortStableFunc(rows, func(a, b int32) int { return compare(elems.Cell(int(a)), elems.Cell(int(b))) })
	})
}

func sortArray(c *fn.Call) *plan.Expr {
	c.Require(1, coerce.Type(types.Boolean))
	if c.Const(1).Bool() {
		return sorted(c, vector.Compare)
	}
	return sorted(c, func(a, b vector.Cell) int { return vector.Compare(b, a) })
}
