package eval

import (
	"cmp"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

type column int

func (c column) eval(f *frame) (*vector.Vector, error) { return f.cols[c], nil }

// shared computes its node once for each frame, however many parents it has.
type shared struct {
	node  node
	epoch uint64
	value *vector.Vector
}

func (s *shared) eval(f *frame) (*vector.Vector, error) {
	if s.epoch == f.epoch {
		return s.value, nil
	}
	v, err := s.node.eval(f)
	if err != nil {
		return nil, err
	}
	s.value, s.epoch = v, f.epoch
	return v, nil
}

// constant computes its value when it is first needed, repeats it for the longest frame, and shows a part of that.
type constant struct {
	compute       func() (*vector.Vector, error) // one row
	one, repeated *vector.Vector
	view          vector.View
}

func newConstant(e *plan.Expr) *constant {
	return &constant{repeated: vector.New(e.Type), compute: func() (*vector.Vector, error) {
		if e.Op == plan.OpLiteral {
			one := vector.Of(e.Type, e.Value)
			one.Seal()
			return one, nil
		}
		return computeOnce(e)
	}}
}

func (c *constant) eval(f *frame) (_ *vector.Vector, err error) {
	if c.repeated.Len() < f.n {
		if c.one == nil {
			if c.one, err = c.compute(); err != nil {
				return nil, err
			}
		}
		c.repeated.Repeat(c.one.Cell(0), f.n)
	}
	return c.view.Of(c.repeated, 0, f.n), nil
}

type call struct {
	kernel function.Kernel
	args   []node
	values []*vector.Vector
	out    *vector.Vector
	pos    sqlerr.Pos
	frame  *frame // for the kernel's lambdas
}

func (c *call) eval(f *frame) (*vector.Vector, error) {
	c.out.Reset()
	if f.n == 0 {
		return c.out, nil
	}
	if err := evalAll(c.args, f, c.values); err != nil {
		return nil, err
	}
	c.frame = f
	if err := c.kernel(c.values, f.n, c.out); err != nil {
		return nil, sqlerr.At(err, c.pos)
	}
	return c.out, nil
}

func not(args []*vector.Vector, n int, out *vector.Vector) error {
	result := vector.Resize[bool](out, n)
	for i, x := range args[0].Data[:n] {
		result[i] = x == 0
	}
	out.Nulls.Union(args[0].Nulls)
	return nil
}

func isNull(want bool) function.Kernel {
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		result := vector.Resize[bool](out, n)
		for i := range result {
			result[i] = args[0].IsNull(i) == want
		}
		return nil
	}
}

func field(k int) function.Kernel {
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		s, rows := args[0].Dict, args[0].Codes
		if s == nil {
			s, rows = args[0], vector.Identity(n)
		}
		out.Take(cmp.Or(s.Children[k].Coded, s.Children[k]), rows)
		out.Const = false
		out.Nulls.Union(args[0].Nulls)
		return nil
	}
}
