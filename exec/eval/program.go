// Package eval computes expressions over batches.
//
// Every node computes all rows of its frame. What must run on only some rows (a CASE branch, the second
// term of an AND) is a scope: it takes those rows of the columns that it reads into a frame of its own.
// So no kernel ever meets a row that is not wanted. What this package builds is for one worker.
package eval

import (
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// frame is the input of one evaluation.
type frame struct {
	cols  []*vector.Vector
	n     int
	epoch uint64 // differs between evaluations, so that a shared node knows when to recompute
}

func (f *frame) set(cols []*vector.Vector, n int) *frame {
	f.cols, f.n = cols, n
	f.epoch++
	return f
}

// node is a compiled expression. Its result is good until it is next evaluated.
type node interface {
	eval(f *frame) (*vector.Vector, error)
}

// Program computes a list of expressions, and what they have in common only once.
type Program struct {
	roots   []node
	growing []*shared
	memos   *[]*memo
	frame   frame
	out     vector.Batch
}

// Compile returns a program over batches of the input columns.
func Compile(exprs []*plan.Expr, input []plan.Column) (*Program, error) {
	c := newCompiler(input)
	roots, err := c.compileAll(exprs)
	p := &Program{roots: roots, memos: c.memos, out: vector.Batch{Cols: make([]*vector.Vector, len(exprs))}}
	for _, alike := range c.built {
		for _, b := range alike {
			if b.expr.Op != plan.OpLiteral && (b.expr.Type.IsNested() || b.expr.Type.Kind == types.KindString || b.expr.Type.Kind == types.KindBinary) {
				p.growing = append(p.growing, b.node)
			}
		}
	}
	return p, err
}

// Bytes returns the memory of the program's values that have no fixed size.
func (p *Program) Bytes() (size int64) {
	for _, n := range p.growing {
		if n.value != nil {
			size += n.value.Bytes()
		}
	}
	for _, m := range *p.memos {
		size += m.bytes()
	}
	return size
}

// Run returns a column for each expression. They are good until the next call, and for as long as b is.
func (p *Program) Run(b *vector.Batch) (*vector.Batch, error) {
	p.out.N = b.N
	return &p.out, evalAll(p.roots, p.frame.set(b.Cols, b.N), p.out.Cols)
}

func evalAll(nodes []node, f *frame, into []*vector.Vector) (err error) {
	for i, n := range nodes {
		if into[i], err = n.eval(f); err != nil {
			return err
		}
	}
	return nil
}

// Predicate finds the rows in which a condition is true.
type Predicate struct {
	root  picker
	frame frame
}

// CompilePredicate returns a predicate over batches of the input columns.
func CompilePredicate(cond *plan.Expr, input []plan.Column) (*Predicate, error) {
	root, err := newCompiler(input).picker(cond)
	return &Predicate{root: root}, err
}

// Select returns the rows in ascending order. They are good until the next call, and must not be changed.
func (p *Predicate) Select(b *vector.Batch) ([]int32, error) {
	return p.root.pick(p.frame.set(b.Cols, b.N))
}

// Fold computes an expression that reads no column.
func Fold(e *plan.Expr) (types.Value, error) {
	if e.Op == plan.OpLiteral {
		return e.Value, nil
	}
	v, err := computeOnce(e)
	if err != nil {
		return types.Null, err
	}
	return v.Cell(0).Value(), nil
}

func computeOnce(e *plan.Expr) (*vector.Vector, error) {
	c := newCompiler(nil)
	c.oneRow = true
	root, err := c.compile(e)
	if err != nil {
		return nil, err
	}
	return root.eval(new(frame).set(nil, 1))
}
