package collection

import (
	"math"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

// withoutANSI is for the types of elements, which Spark joins by the old rules in either mode: INT and FLOAT give FLOAT.
func withoutANSI(env *plan.Env) *plan.Env {
	old := *env
	old.ANSI = false
	return &old
}

// withElement gives the array that comes first and the value that comes last one element type.
func withElement(c *fn.Call, arity int, join func(a, b *types.Type, env *plan.Env) *types.Type) *types.Type {
	c.Arity(arity, arity)
	last := arity - 1
	var t *types.Type
	if c.Is(0, types.KindArray) {
		t = join(c.Type(0).Elem, c.Type(last), withoutANSI(c.Env))
	}
	if t == nil {
		c.Mismatch("ARRAY_FUNCTION_DIFF_TYPES", "it needs an array and a value of its elements' type, not %s and %s", c.Type(0), c.Type(last))
	}
	c.Args[0], c.Args[last] = c.To(c.Args[0], types.ArrayOf(t)), c.To(c.Args[last], t)
	return t
}

func hasNull(s vector.Span) bool {
	for i := 0; s.Vec.HasNulls() && i < s.Len(); i++ {
		if s.At(i).IsNull() {
			return true
		}
	}
	return false
}

func arrayContains(c *fn.Call) *plan.Expr {
	if c.Is(1, types.KindVoid) {
		c.Mismatch("NULL_TYPE", "the value to find has no type")
	}
	c.Ordered(withElement(c, 2, coerce.WiderWithoutStrings))
	return fn.Safe(fn.Try2(func(array, x vector.Cell) (bool, error) {
		found := find(array.Elems(), x) >= 0
		if !found && hasNull(array.Elems()) {
			return false, fn.ErrNull
		}
		return found, nil
	}))(c)
}

func arrayPosition(c *fn.Call) *plan.Expr {
	c.Ordered(withElement(c, 2, coerce.Tightest))
	return fn.Map2(func(array, x vector.Cell) int64 { return int64(find(array.Elems(), x) + 1) })(c)
}

func appendIf(to *vector.Vector, from vector.Span, keep func(vector.Cell) bool) {
	for i := range from.Len() {
		if keep(from.At(i)) {
			to.AppendCell(from.At(i))
		}
	}
}

func arrayRemove(c *fn.Call) *plan.Expr {
	c.Ordered(withElement(c, 2, coerce.Tightest))
	return c.Rows(c.Type(0), pure, func(out *vector.Vector, args []vector.Cell) error {
		appendIf(out.Children[0], args[0].Elems(), func(x vector.Cell) bool { return vector.Compare(x, args[1]) != 0 })
		out.EndRow()
		return nil
	})
}

func arrayCompact(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	return c.Rows(types.ArrayOf(elemOf(c, 0)), pure, func(out *vector.Vector, args []vector.Cell) error {
		appendIf(out.Children[0], args[0].Elems(), func(x vector.Cell) bool { return !x.IsNull() })
		out.EndRow()
		return nil
	})
}

// set holds values by their keys, each with a number.
type set struct {
	members map[string]int
	key     []byte
	signed  bool // 0.0 and -0.0 are two members, as they are of an array in Spark
}

func (s *set) reset() {
	if len(s.members) > 64 || s.members == nil {
		s.members = map[string]int{}
	}
	clear(s.members)
}

func (s *set) find(x vector.Cell) (int, bool) {
	s.key = vector.AppendKey(s.key[:0], x)
	if s.signed && x.Type().IsFloating() && !x.IsNull() && x.Float() == 0 && math.Signbit(x.Float()) {
		s.key = append(s.key, '-')
	}
	at, ok := s.members[string(s.key)]
	return at, ok
}

// add reports whether x is new. Members are numbered from 0 as they come.
func (s *set) add(x vector.Cell) bool {
	_, known := s.find(x)
	if !known {
		s.members[string(s.key)] = len(s.members)
	}
	return !known
}

func (s *set) fill(from vector.Span) {
	s.reset()
	for i := range from.Len() {
		s.add(from.At(i))
	}
}

func union(c *fn.Call) *plan.Expr {
	c.Ordered(c.Type(0))
	return c.RowsWith(c.Type(0), pure, func() fn.RowFunc {
		seen := set{signed: true}
		return func(out *vector.Vector, args []vector.Cell) error {
			seen.reset()
			for _, arg := range args {
				appendIf(out.Children[0], arg.Elems(), seen.add)
			}
			out.EndRow()
			return nil
		}
	})
}

func arrayDistinct(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	elemOf(c, 0)
	return union(c)
}

func twoArrays(c *fn.Call) {
	c.Arity(2, 2)
	t := coerce.Tightest(c.Type(0), c.Type(1), withoutANSI(c.Env))
	if t == nil || t.Kind != types.KindArray {
		c.Mismatch("BINARY_ARRAY_DIFF_TYPES", "it needs two arrays of one type, not %s and %s", c.Type(0), c.Type(1))
	}
	c.Ordered(t)
	c.Args = coerce.All(c.Args, t, c.Env)
}

func arrayUnion(c *fn.Call) *plan.Expr {
	twoArrays(c)
	return union(c)
}

// arrayFilterBy keeps the distinct elements of one array that are, or are not, in another.
func arrayFilterBy(shared bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		twoArrays(c)
		return c.RowsWith(c.Type(0), pure, func() fn.RowFunc {
			seen, other := set{signed: true}, set{signed: true}
			return func(out *vector.Vector, args []vector.Cell) error {
				seen.reset()
				other.fill(args[1].Elems())
				appendIf(out.Children[0], args[0].Elems(), func(x vector.Cell) bool {
					_, found := other.find(x)
					return found == shared && seen.add(x)
				})
				out.EndRow()
				return nil
			}
		})
	}
}

func arraysOverlap(c *fn.Call) *plan.Expr {
	twoArrays(c)
	return c.RowsWith(types.Boolean, pure, func() fn.RowFunc {
		other := set{signed: true}
		return func(out *vector.Vector, args []vector.Cell) error {
			a, b, found := args[0].Elems(), args[1].Elems(), false
			other.fill(b)
			for i := 0; i < a.Len() && !found; i++ {
				_, found = other.find(a.At(i))
				found = found && !a.At(i).IsNull()
			}
			if !found && a.Len() > 0 && b.Len() > 0 && (hasNull(a) || hasNull(b)) {
				return fn.ErrNull
			}
			vector.Append(out, found)
			return nil
		}
	})
}

func arrayExtreme(sign int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Arity(1, 1)
		c.Ordered(elemOf(c, 0))
		return c.Rows(c.Type(0).Elem, pure, func(out *vector.Vector, args []vector.Cell) error {
			elems, best := args[0].Elems(), -1
			for i := range elems.Len() {
				if x := elems.At(i); !x.IsNull() && (best < 0 || sign*vector.Compare(x, elems.At(best)) > 0) {
					best = i
				}
			}
			if best < 0 {
				return fn.ErrNull
			}
			out.AppendCell(elems.At(best))
			return nil
		})
	}
}
