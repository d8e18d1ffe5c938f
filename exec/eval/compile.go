package eval

import (
	"slices"

	"skep/exec/function"
	"skep/exec/function/cast"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// compiler builds the nodes of one frame.
type compiler struct {
	positions map[plan.ColID]int
	hashes    plan.Hasher
	built     map[uint64][]builtNode
	noDicts   bool     // the frame is a dictionary's already
	oneRow    bool     // the frame is a constant's
	memoLimit int      // the most columns that a memo may read here
	memos     *[]*memo // of this frame and those within it
}

type builtNode struct {
	expr *plan.Expr
	node *shared
}

func newCompiler(input []plan.Column) *compiler {
	return &compiler{positions: plan.Positions(input), hashes: plan.Hasher{}, built: map[uint64][]builtNode{}, memoLimit: memoColumns, memos: new([]*memo)}
}

func (c *compiler) position(col plan.Column) (int, error) {
	at, ok := c.positions[col.ID]
	if !ok {
		return 0, sqlerr.InternalError.Errorf("The column %s#%d is not among its operator's inputs.", col.Name, col.ID)
	}
	return at, nil
}

func (c *compiler) compileAll(exprs []*plan.Expr) (nodes []node, err error) {
	nodes = make([]node, len(exprs))
	for i, e := range exprs {
		if nodes[i], err = c.compile(e); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (c *compiler) compile(e *plan.Expr) (node, error) {
	if e.Op == plan.OpColumn {
		at, err := c.position(e.Column())
		return column(at), err
	}
	hash := c.hashes.Hash(e)
	if i := slices.IndexFunc(c.built[hash], func(b builtNode) bool { return b.expr.Equal(e) }); i >= 0 {
		return c.built[hash][i].node, nil
	}
	n, err := c.build(e)
	if err != nil {
		return nil, sqlerr.At(err, e.Pos)
	}
	s := &shared{node: n}
	c.built[hash] = append(c.built[hash], builtNode{e, s})
	return s, nil
}

func (c *compiler) build(e *plan.Expr) (node, error) {
	if c.suitsDictionary(e) {
		return c.overDictionary(e)
	} else if day := c.onlyDayOf(e); day != nil {
		return c.byDay(e, day)
	} else if c.suitsMemo(e) {
		return c.memo(e)
	}
	return c.operation(e)
}

// operation builds e's own step over its arguments.
func (c *compiler) operation(e *plan.Expr) (node, error) {
	// The optimiser folds no nested value, which is far larger as a literal than as a vector.
	if e.Op == plan.OpLiteral || !c.oneRow && e.Type.IsNested() && e.Foldable() {
		return newConstant(e), nil
	}
	switch e.Op {
	case plan.OpAnd, plan.OpOr:
		terms, err := c.scopes(e.Args)
		return &connective{terms: terms, decides: e.Op == plan.OpOr, out: vector.New(e.Type)}, err
	case plan.OpCase:
		return c.choice(e)
	case plan.OpCoalesce:
		args, err := c.scopes(e.Args)
		return &coalesce{args: args, result: newPatchwork(e.Type)}, err
	case plan.OpTry:
		arg, err := c.scope(e.Args[0], nil)
		return &attempt{arg: arg, out: vector.New(e.Type)}, err
	case plan.OpIn:
		return c.in(e)
	case plan.OpCall:
		if impl, ok := e.Fn.Impl.(function.HigherOrder); ok {
			return c.higherOrder(e, impl)
		}
	}
	kernel, err := kernelOf(e)
	if err != nil {
		return nil, err
	}
	return c.call(e, e.Args, kernel)
}

func kernelOf(e *plan.Expr) (function.Kernel, error) {
	switch {
	case e.Op.IsComparison():
		return comparison(e.Op), nil
	case e.Op == plan.OpNot:
		return not, nil
	case e.Op == plan.OpIsNull, e.Op == plan.OpIsNotNull:
		return isNull(e.Op == plan.OpIsNull), nil
	case e.Op == plan.OpField:
		return field(e.Index), nil
	case e.Op == plan.OpCast:
		scalar, err := cast.Kernel(e)
		if err != nil {
			return nil, err
		}
		return scalar(), nil
	case e.Op == plan.OpCall:
		if scalar, ok := e.Fn.Impl.(function.Scalar); ok {
			return scalar(), nil
		}
	}
	return nil, sqlerr.InternalError.Errorf("%s cannot be computed row by row.", e)
}

func (c *compiler) call(e *plan.Expr, args []*plan.Expr, kernel function.Kernel) (*call, error) {
	nodes, err := c.compileAll(args)
	return &call{kernel: kernel, args: nodes, values: make([]*vector.Vector, len(args)), out: vector.New(e.Type), pos: e.Pos}, err
}

func (c *compiler) higherOrder(e *plan.Expr, impl function.HigherOrder) (node, error) {
	var (
		n       *call
		args    []*plan.Expr
		lambdas []function.Lambda
	)
	for _, arg := range e.Args {
		if arg.Op != plan.OpLambda {
			args = append(args, arg)
			continue
		}
		body, err := c.scope(arg.Args[0], arg.Params)
		if err != nil {
			return nil, err
		}
		lambdas = append(lambdas, func(rows []int32, params ...*vector.Vector) (*vector.Vector, error) {
			f := body.take(n.frame, rows)
			copy(f.cols[len(body.sources):], params)
			return body.root.eval(f)
		})
	}
	n, err := c.call(e, args, impl(lambdas))
	return n, err
}

// Total reports whether e never raises and always gives the same result, so that it may run on rows that are not wanted.
func Total(e *plan.Expr) bool {
	return !e.Any(func(x *plan.Expr) bool {
		return x.Fn != nil && (!x.Fn.Total || x.Fn.Volatile) || x.Op == plan.OpCast && !cast.Total(x)
	})
}
