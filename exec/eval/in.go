package eval

import (
	"math/bits"
	"slices"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
)

// shortList is the most strings that are searched one by one rather than hashed.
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
	if values.Type.IsWord() {
		if kernel := searchNear(values); kernel != nil {
			return kernel
		}
	}
	if values.IsBytes() && values.Len() <= shortList {
		return searchStrings(values)
	}
	return searchHashed(values)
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

func searchStrings(values *vector.Vector) function.Kernel {
	list := make([]string, values.Len())
	for i := range list {
		list[i] = values.Str(i)
	}
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		result := vector.Resize[bool](out, n)
		for i := range result {
			result[i] = slices.Contains(list, args[0].Str(i))
		}
		return nil
	}
}

// searchHashed keeps its table so sparse that most rows find an empty slot at once.
func searchHashed(values *vector.Vector) function.Kernel {
	listed := vector.Hash(nil, []*vector.Vector{values}, values.Len())
	heads, next := make([]int32, 4<<bits.Len(uint(len(listed)+256))), make([]int32, len(listed)) // values plus one
	mask := uint64(len(heads) - 1)
	for i, hash := range listed {
		next[i], heads[hash&mask] = heads[hash&mask], int32(i+1)
	}
	var hashes []uint64
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		result := vector.Resize[bool](out, n)
		clear(result)
		hashes = vector.Hash(hashes, args, n)
		for i, hash := range hashes {
			for at := heads[hash&mask] - 1; at >= 0 && !result[i]; at = next[at] - 1 {
				result[i] = listed[at] == hash && vector.Compare(args[0].Cell(i), values.Cell(int(at))) == 0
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
