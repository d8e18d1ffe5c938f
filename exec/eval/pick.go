package eval

import (
	"math"

	"skep/exec/vector"
	"skep/sql/plan"
)

// picker is a compiled condition. It returns the ascending rows in which it is true.
type picker interface {
	pick(f *frame) ([]int32, error)
}

func (c *compiler) picker(e *plan.Expr) (picker, error) {
	if r, ok := rangeOf(e); ok {
		arg, err := c.compile(r.arg)
		return &within{arg: arg, span: r}, err
	}
	if e.Op != plan.OpAnd && e.Op != plan.OpOr || c.suitsDictionary(e) || c.suitsMemo(e) {
		value, err := c.compile(e)
		return &whereTrue{value: value}, err
	}
	terms := make([]*scope, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if terms[i], err = c.pickerScope(arg); err != nil {
			return nil, err
		}
	}
	if e.Op == plan.OpAnd {
		return &whereAll{terms: terms}, nil
	}
	return &whereAny{terms: terms}, nil
}

type whereTrue struct {
	value node
	rows  []int32
}

func (w *whereTrue) pick(f *frame) ([]int32, error) {
	v, err := w.value.eval(f)
	if err != nil {
		return nil, err
	}
	w.rows = vector.Where(w.rows, vector.Values[bool](v), true)
	return vector.DropNulls(w.rows, v), nil
}

type whereAll struct {
	terms []*scope
	rows  []int32
}

func (w *whereAll) pick(f *frame) ([]int32, error) {
	rows := vector.Identity(f.n)
	for _, term := range w.terms {
		picks, err := term.pick(f, rows)
		if err != nil || len(picks) == 0 {
			return nil, err
		}
		w.rows = vector.Compose(w.rows, rows, picks)
		rows = w.rows
	}
	return rows, nil
}

type whereAny struct {
	terms      []*scope
	found      []bool
	open, rows []int32
}

func (w *whereAny) pick(f *frame) ([]int32, error) {
	w.found = vector.Sized(w.found, f.n)
	clear(w.found)
	w.open = vector.Sequence(w.open, 0, f.n)
	for _, term := range w.terms {
		picks, err := term.pick(f, w.open)
		if err != nil {
			return nil, err
		}
		for _, at := range picks {
			w.found[w.open[at]] = true
		}
		if w.open = without(w.open, picks); len(w.open) == 0 {
			break
		}
	}
	w.rows = vector.Where(w.rows, w.found, true)
	return w.rows, nil
}

// span says that an integer-like expression lies from lo to hi.
type span struct {
	arg    *plan.Expr
	lo, hi int64
}

// rangeOf recognises comparisons of one expression with constants, alone or ANDed.
func rangeOf(e *plan.Expr) (span, bool) {
	s := span{lo: math.MinInt64, hi: math.MaxInt64}
	for _, term := range plan.Conjuncts(e) {
		if term.Op < plan.OpEq || term.Op > plan.OpGe || term.Op == plan.OpNe {
			return s, false
		}
		arg, limit := term.Args[0], term.Args[1]
		if limit.Op != plan.OpLiteral || limit.Value.IsNull() || !arg.Type.IsWord() || s.arg != nil && !s.arg.Equal(arg) {
			return s, false
		}
		x := limit.Value.Int()
		if x == math.MinInt64 || x == math.MaxInt64 {
			return s, false
		}
		s.arg = arg
		if term.Op != plan.OpLt && term.Op != plan.OpLe {
			s.lo = max(s.lo, x+int64(vector.Count(term.Op == plan.OpGt)))
		}
		if term.Op != plan.OpGt && term.Op != plan.OpGe {
			s.hi = min(s.hi, x-int64(vector.Count(term.Op == plan.OpLt)))
		}
	}
	return s, s.arg != nil && s.lo <= s.hi
}

// within tests both ends of a span in one comparison.
type within struct {
	arg  node
	span span
	rows []int32
}

func (w *within) pick(f *frame) ([]int32, error) {
	v, err := w.arg.eval(f)
	if err != nil {
		return nil, err
	}
	w.rows = vector.Sized(w.rows, f.n)
	n := 0
	switch v.Width() {
	case 4:
		n = pickWithin(w.rows, vector.Values[int32](v), w.span)
	case 8:
		n = pickWithin(w.rows, vector.Values[int64](v), w.span)
	case 2:
		n = pickWithin(w.rows, vector.Values[int16](v), w.span)
	case 1:
		n = pickWithin(w.rows, vector.Values[int8](v), w.span)
	default:
		for i := range w.rows {
			x := v.Word(i)
			w.rows[n] = int32(i)
			n += vector.Count(x >= w.span.lo && x <= w.span.hi)
		}
	}
	return vector.DropNulls(w.rows[:n], v), nil
}

func pickWithin[T vector.Integer](rows []int32, values []T, s span) int {
	n, lo, width := 0, uint64(s.lo), uint64(s.hi-s.lo)
	for i, x := range values {
		rows[n] = int32(i)
		n += vector.Count(uint64(x)-lo <= width)
	}
	return n
}
