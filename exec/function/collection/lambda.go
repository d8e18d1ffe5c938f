package collection

import (
	"slices"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// lambda resolves argument i, whose last parameters it may leave out down to fewest, and returns its result's type.
func lambda(c *fn.Call, i, fewest int, params ...*types.Type) *types.Type {
	declared := fewest
	if c.Args[i].Op == plan.OpLambda {
		declared = len(c.Args[i].Params)
	}
	if declared < fewest || declared > len(params) {
		c.Fail(sqlerr.InvalidLambdaFunctionCall.Sub("NUM_ARGS_MISMATCH").Errorf("%s needs a lambda of %d parameters, not %d.", c.Name, fewest, declared))
	}
	e, err := c.Lambda(i, params[:declared]...)
	c.Fail(err)
	c.Args[i] = e
	return e.Args[0].Type
}

// lambdaGives casts a resolved lambda's body, if that changes no value.
func lambdaGives(c *fn.Call, i int, t *types.Type) {
	e := *c.Args[i]
	if body := e.Args[0]; body.Type.Kind != types.KindVoid && !coerce.SameShape(body.Type, t) {
		c.Mismatch("UNEXPECTED_INPUT_TYPE", "its lambda must give %s, not %s", t, body.Type)
	}
	e.Args, e.Type = []*plan.Expr{c.To(e.Args[0], t)}, t
	c.Args[i] = &e
}

// spread holds a lambda's parameters for all elements of a batch, so that its body runs once.
type spread struct {
	params []*vector.Vector
	rows   []int32 // the batch's row for each element
	ends   []int   // for each row of the batch
}

func (s *spread) elems(v *vector.Vector, row int) vector.Span {
	if row == 0 {
		return vector.Span{Vec: v, Hi: s.ends[0]}
	}
	return vector.Span{Vec: v, Lo: s.ends[row-1], Hi: s.ends[row]}
}

// elementwise describes a function that runs its one lambda, the last argument, for each element.
type elementwise struct {
	params []*types.Type
	// scatter appends one row's elements to the parameters.
	scatter func(params []*vector.Vector, args []vector.Cell)
	// gather appends one row's result, from its parameters and the lambda's values.
	gather func(out *vector.Vector, params []vector.Span, values vector.Span) error
}

func (w elementwise) bind(c *fn.Call, t *types.Type) *plan.Expr {
	used := len(c.Args[len(c.Args)-1].Params)
	return c.Expr(t, 0, fn.HigherOrder(func(lambdas []fn.Lambda) fn.Kernel {
		s := spread{params: vector.NewBatch(w.params).Cols}
		spans := make([]vector.Span, len(w.params))
		return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
			nulls := w.fill(&s, args, n)
			var values *vector.Vector
			if len(s.rows) == 0 {
				values = vector.New(c.Args[len(c.Args)-1].Args[0].Type)
			} else if values, err = lambdas[0](s.rows, s.params[:used]...); err != nil {
				return err
			}
			for i := 0; i < n && err == nil; i++ {
				if nulls.Has(i) {
					out.AppendNull()
					continue
				}
				for k, param := range s.params {
					spans[k] = s.elems(param, i)
				}
				err = w.gather(out, spans, s.elems(values, i))
			}
			return err
		}
	}))
}

func (w elementwise) fill(s *spread, args []*vector.Vector, n int) (nulls vector.Bitmap) {
	s.rows, s.ends = s.rows[:0], s.ends[:0]
	for _, param := range s.params {
		param.Reset()
	}
	for _, arg := range args {
		nulls.Union(arg.Nulls)
	}
	cells := make([]vector.Cell, len(args))
	for i := range n {
		if !nulls.Has(i) {
			for k, arg := range args {
				cells[k] = arg.Cell(i)
			}
			w.scatter(s.params, cells)
		}
		for len(s.rows) < s.params[0].Len() {
			s.rows = append(s.rows, int32(i))
		}
		s.ends = append(s.ends, len(s.rows))
	}
	return nulls
}

func overArray(c *fn.Call, indexed bool) (w elementwise, result *types.Type) {
	c.Arity(2, 2)
	if w.params = []*types.Type{elemOf(c, 0)}; indexed {
		w.params = append(w.params, types.Int)
	}
	w.scatter = func(params []*vector.Vector, args []vector.Cell) {
		appendSpan(params[0], args[0].Elems())
		if indexed {
			for i := range count(args[0]) {
				vector.Append(params[1], i)
			}
		}
	}
	return w, lambda(c, 1, 1, w.params...)
}

func overMap(c *fn.Call) (w elementwise, result *types.Type) {
	c.Arity(2, 2)
	w.params = c.Coerce(0, coerce.AnyMap).Children()
	w.scatter = func(params []*vector.Vector, args []vector.Cell) {
		appendSpan(params[0], args[0].Keys())
		appendSpan(params[1], args[0].Elems())
	}
	return w, lambda(c, 1, 2, w.params...)
}

func gatherValues(out *vector.Vector, params []vector.Span, values vector.Span) error {
	if out.Type.Kind == types.KindMap {
		appendSpan(out.Children[0], params[0])
	}
	appendSpan(out.Children[len(out.Children)-1], values)
	out.EndRow()
	return nil
}

func gatherChosen(out *vector.Vector, params []vector.Span, values vector.Span) error {
	for i := range values.Len() {
		if keep := values.At(i); !keep.IsNull() && keep.Bool() {
			for k, child := range out.Children {
				child.AppendCell(params[k].At(i))
			}
		}
	}
	out.EndRow()
	return nil
}

func transform(c *fn.Call) *plan.Expr {
	w, t := overArray(c, true)
	w.gather = gatherValues
	return w.bind(c, types.ArrayOf(t))
}

func filter(c *fn.Call) *plan.Expr {
	w, _ := overArray(c, true)
	lambdaGives(c, 1, types.Boolean)
	w.gather = gatherChosen
	return w.bind(c, c.Type(0))
}

// quantify is exists or forall: the first element whose test gives the decisive value settles the result.
func quantify(decisive bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		w, _ := overArray(c, false)
		lambdaGives(c, 1, types.Boolean)
		w.gather = func(out *vector.Vector, _ []vector.Span, values vector.Span) error {
			for i := range values.Len() {
				if x := values.At(i); !x.IsNull() && x.Bool() == decisive {
					vector.Append(out, decisive)
					return nil
				}
			}
			if hasNull(values) {
				out.Nulls.Add(out.Len())
			}
			vector.Append(out, !decisive)
			return nil
		}
		return w.bind(c, types.Boolean)
	}
}

func zipWith(c *fn.Call) *plan.Expr {
	c.Arity(3, 3)
	w := elementwise{params: []*types.Type{elemOf(c, 0), elemOf(c, 1)}, gather: gatherValues}
	w.scatter = func(params []*vector.Vector, args []vector.Cell) {
		for i := range int(max(count(args[0]), count(args[1]))) {
			appendOrNull(params[0], args[0].Elems(), i)
			appendOrNull(params[1], args[1].Elems(), i)
		}
	}
	return w.bind(c, types.ArrayOf(lambda(c, 2, 2, w.params...)))
}

// transformMap replaces the keys for 0, and the values for 1.
func transformMap(k int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		w, t := overMap(c)
		if w.gather = gatherValues; k == 1 {
			return w.bind(c, types.MapOf(w.params[0], t))
		}
		t = types.MapOf(t, w.params[1])
		builder := newMapBuilder(c, t)
		w.gather = func(out *vector.Vector, params []vector.Span, keys vector.Span) error {
			b := builder()
			b.putAll(keys, params[1])
			return b.end(out)
		}
		return w.bind(c, t)
	}
}

func mapFilter(c *fn.Call) *plan.Expr {
	w, _ := overMap(c)
	lambdaGives(c, 1, types.Boolean)
	w.gather = gatherChosen
	return w.bind(c, c.Type(0))
}

func mapZipWith(c *fn.Call) *plan.Expr {
	c.Arity(3, 3)
	a, b := c.Coerce(0, coerce.AnyMap), c.Coerce(1, coerce.AnyMap)
	joined := coerce.Wider(types.MapOf(a.Key, types.Void), types.MapOf(b.Key, types.Void), c.Env)
	if joined == nil {
		c.Mismatch("MAP_ZIP_WITH_DIFF_TYPES", "the keys are %s in one map and %s in the other", a.Key, b.Key)
		return nil
	}
	key := joined.Key
	c.Args[0], c.Args[1] = c.To(c.Args[0], types.MapOf(key, a.Elem)), c.To(c.Args[1], types.MapOf(key, b.Elem))
	w := elementwise{params: []*types.Type{key, a.Elem, b.Elem}, gather: gatherValues}
	w.scatter = func(params []*vector.Vector, args []vector.Cell) {
		var sides [2]set
		sides[0].fill(args[0].Keys())
		sides[1].fill(args[1].Keys())
		first := params[0].Len()
		appendSpan(params[0], args[0].Keys())
		appendIf(params[0], args[1].Keys(), func(x vector.Cell) bool {
			_, found := sides[0].find(x)
			return !found
		})
		for i := first; i < params[0].Len(); i++ {
			for k := range sides {
				at, found := sides[k].find(params[0].Cell(i))
				if !found {
					at = -1
				}
				appendOrNull(params[k+1], args[k].Elems(), at)
			}
		}
	}
	return w.bind(c, types.MapOf(key, lambda(c, 2, 3, w.params...)))
}

// call runs a lambda on single values.
func call(f fn.Lambda, row int, params []*vector.Vector, values ...vector.Cell) (vector.Cell, error) {
	for k, value := range values {
		params[k].Reset()
		params[k].AppendCell(value)
	}
	result, err := f([]int32{int32(row)}, params[:len(values)]...)
	return vector.Cell{Vec: result}, err
}

func nullsLast(a, b vector.Cell) int {
	if a.IsNull() || b.IsNull() {
		return vector.Compare(b, a)
	}
	return vector.Compare(a, b)
}

func arraySort(c *fn.Call) *plan.Expr {
	if c.Arity(1, 2); len(c.Args) == 1 {
		const v = "namedlambdavariable()"
		c.Labelf("array_sort(%s, lambdafunction((IF((("+v+" IS NULL) AND ("+v+" IS NULL)), 0, (IF(("+v+" IS NULL), 1, (IF(("+v+
			" IS NULL), -1, (IF(("+v+" < "+v+"), -1, (IF(("+v+" > "+v+"), 1, 0)))))))))), "+v+", "+v+"))", c.Args...)
		return sorted(c, nullsLast)
	}
	params := []*types.Type{elemOf(c, 0), elemOf(c, 0)}
	if t := lambda(c, 1, 2, params...); t.Kind != types.KindInt {
		c.Mismatch("UNEXPECTED_RETURN_TYPE", "its comparator must give INT, not %s", t)
	}
	return c.Expr(c.Type(0), 0, fn.HigherOrder(func(lambdas []fn.Lambda) fn.Kernel {
		inputs := vector.NewBatch(params).Cols
		return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
			for row := 0; row < n && err == nil; row++ {
				if args[0].IsNull(row) {
					out.AppendNull()
					continue
				}
				elems := args[0].Cell(row).Elems()
				order := vector.Sequence(nil, elems.Lo, elems.Hi)
				slices.SortStableFunc(order, func(a, b int32) int {
					x, failure := call(lambdas[0], row, inputs, elems.Vec.Cell(int(a)), elems.Vec.Cell(int(b)))
					if failure == nil && x.IsNull() {
						failure = sqlerr.ComparatorReturnsNull.Errorf("The comparator of array_sort gave NULL. It must give a number for every pair.")
					}
					if failure != nil {
						err = failure
						return 0
					}
					return int(x.Int())
				})
				out.Children[0].AppendRows(elems.Vec, order)
				out.EndRow()
			}
			return err
		}
	}))
}
