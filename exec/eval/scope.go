package eval

import (
	"skep/exec/vector"
	"skep/sql/plan"
)

// scope runs an expression on some rows of its parent's frame.
type scope struct {
	root    node
	picker  picker
	sources []int // of its columns in the parent's frame; a lambda's parameters follow them
	taken   []*vector.Vector
	frame   frame
}

// enter returns an empty scope over what e reads, and the compiler of its frame.
func (c *compiler) enter(e *plan.Expr, params []plan.Column) (*scope, *compiler, error) {
	s, own := &scope{}, plan.SetOf(params)
	var input []plan.Column
	for _, col := range plan.ReadBy(e) {
		if own[col.ID] {
			continue
		}
		at, err := c.position(col)
		if err != nil {
			return nil, nil, err
		}
		input, s.sources, s.taken = append(input, col), append(s.sources, at), append(s.taken, vector.New(col.Type))
	}
	input = append(input, params...)
	s.frame.cols = make([]*vector.Vector, len(input))
	inner := newCompiler(input)
	inner.hashes, inner.noDicts, inner.memoLimit, inner.memos = c.hashes, c.noDicts, c.memoLimit, c.memos
	return s, inner, nil
}

func (c *compiler) scope(e *plan.Expr, params []plan.Column) (*scope, error) {
	s, inner, err := c.enter(e, params)
	if err == nil {
		s.root, err = inner.compile(e)
	}
	return s, err
}

func (c *compiler) scopes(exprs []*plan.Expr) (scopes []*scope, err error) {
	scopes = make([]*scope, len(exprs))
	for i, e := range exprs {
		if scopes[i], err = c.scope(e, nil); err != nil {
			return nil, err
		}
	}
	return scopes, nil
}

func (c *compiler) pickerScope(e *plan.Expr) (*scope, error) {
	s, inner, err := c.enter(e, nil)
	if err == nil {
		s.picker, err = inner.picker(e)
	}
	return s, err
}

// take fills the scope's frame with rows of f, in any order and with repeats.
func (s *scope) take(f *frame, rows []int32) *frame {
	for i, at := range s.sources {
		s.taken[i].Take(f.cols[at], rows)
		s.frame.cols[i] = s.taken[i]
	}
	return s.frame.set(s.frame.cols, len(rows))
}

// narrow is take for ascending rows without repeats, which may be all of them.
func (s *scope) narrow(f *frame, rows []int32) *frame {
	if len(rows) < f.n {
		return s.take(f, rows)
	}
	for i, at := range s.sources {
		s.frame.cols[i] = f.cols[at]
	}
	return s.frame.set(s.frame.cols, f.n)
}

// eval returns a value for each of rows.
func (s *scope) eval(f *frame, rows []int32) (*vector.Vector, error) {
	return s.root.eval(s.narrow(f, rows))
}

// pick returns the positions within rows at which the condition is true.
func (s *scope) pick(f *frame, rows []int32) ([]int32, error) {
	return s.picker.pick(s.narrow(f, rows))
}
