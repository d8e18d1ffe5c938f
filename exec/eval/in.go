package eval

import (
	"slices"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
)

// shortList is the most values that are searched one by one rather than hashed.
const shortList = 8

func (c *compiler) in(e *plan.Expr) (node, error) {
	arg, list := e.Args[0], e.Args[1:]
	if slices.ContainsFunc(list, func(x *plan.Expr) bool { return x.Op != plan.OpLiteral }) {
		return c.call(e, e.Args, inColumns)
	}
	values := vector.New(arg.Type)
	hasNull := false
	for _, x := range list {
		if x.Value.IsNull() {
			hasNull = true
		} else {
			values.AppendValue(x.Value)
		}
	}
	search := searchFor(values)
	return c.call(e, e.Args[:1], func(args []*vector.Vector, n int, out *vector.Vector) error {
		if err := search(args, n, out); err != nil {
			return err
		}
		out.Nulls.Union(args[0].Nulls)
		for i := 0; hasNull && i < n; i++ {
			if out.Data[i] == 0 {
				out.Nulls.Add(i)
			}
		}
		return nil
	})
}

// searchFor returns a kernel that says whether each row is among values, and ignores NULLs.
func searchFor(values *vector.Vector) function.Kernel {
	var key []byte
	switch {
	case values.Type.IsCounted():
		if kernel := searchNear(values); kernel != nil {
			return kernel
		}
		return searchBy(values, (*vector.Vector).Int)
	case values.IsBytes():
		return searchBy(values, (*vector.Vector).Str)
	}
	set := map[string]bool{}
	for i := range values.Len() {
		set[string(vector.AppendKey(nil, values.Cell(i)))] = true
	}
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		for i := range n {
			key = vector.AppendKey(key[:0], args[0].Cell(i))
			vector.Append(out, set[string(key)])
		}
		return nil
	}
}

// searchNear looks integers up in an array, without a branch. It returns nil if they are too far apart for one.
func searchNear(values *vector.Vector) function.Kernel {
	const mostApart = 1 << 14
	list := values.Words(new([]int64))
	if len(list) == 0 || uint64(slices.Max(list)-slices.Min(list)) > mostApart {
		return nil
	}
	least := slices.Min(list)
	listed := make([]bool, slices.Max(list)-least+2) // the last stands for all that lie outside
	for _, x := range list {
		listed[x-least] = true
	}
	var words []int64
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		result := vector.Resize[bool](out, n)
		for i, x := range args[0].Words(&words)[:n] {
			result[i] = listed[min(uint64(x-least), uint64(len(listed)-1))]
		}
		return nil
	}
}

func searchBy[T int64 | string](values *vector.Vector, read func(*vector.Vector, int) T) function.Kernel {
	list, set := make([]T, values.Len()), make(map[T]bool, values.Len())
	for i := range list {
		list[i] = read(values, i)
		set[list[i]] = true
	}
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		result := vector.Resize[bool](out, n)
		for i := range result {
			if x := read(args[0], i); len(list) <= shortList {
				result[i] = slices.Contains(list, x)
			} else {
				result[i] = set[x]
			}
		}
		return nil
	}
}

func inColumns(args []*vector.Vector, n int, out *vector.Vector) error {
	for i := range n {
		x := args[0].Cell(i)
		found, unknown := false, x.IsNull()
		for _, candidate := range args[1:] {
			if candidate.IsNull(i) {
				unknown = true
			} else if vector.Compare(x, candidate.Cell(i)) == 0 {
				found = true
				break
			}
		}
		if unknown && !found {
			out.AppendNull()
		} else {
			vector.Append(out, found)
		}
	}
	return nil
}
