package eval

import (
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

func isDayOfTime(e *plan.Expr) bool {
	return e.Op == plan.OpCast && e.Type.Kind == types.KindDate && e.Args[0].Type.IsDatetime()
}

// onlyDayOf returns the cast of a timestamp to its date on which alone e depends, if e is then worth a memo; or nil.
func (c *compiler) onlyDayOf(e *plan.Expr) (day *plan.Expr) {
	var reach func(e *plan.Expr) bool
	reach = func(e *plan.Expr) bool {
		switch {
		case isDayOfTime(e):
			if day == nil {
				day = e
			}
			return day.Equal(e)
		case e.Op != plan.OpCall && e.Op != plan.OpCast: // the others may skip an operand, which may raise
			return e.Op == plan.OpLiteral
		}
		for _, arg := range e.Args {
			if !reach(arg) {
				return false
			}
		}
		return true
	}
	if c.memoLimit == 0 || !costly(e) || isDayOfTime(e) || !reach(e) || e.Volatile() {
		return nil
	}
	return day
}

// byDay computes an expression in a frame whose one column is a date, which has few values where its timestamp has many.
type byDay struct {
	day, root node
	frame     frame
}

func (c *compiler) byDay(e, day *plan.Expr) (node, error) {
	date, err := c.compile(day)
	if err != nil {
		return nil, err
	}
	col := plan.Column{Type: day.Type}
	var overColumn func(e *plan.Expr) *plan.Expr
	overColumn = func(e *plan.Expr) *plan.Expr {
		if isDayOfTime(e) {
			return col.Ref()
		}
		return e.MapOperands(overColumn)
	}
	inner := newCompiler([]plan.Column{col})
	inner.noDicts, inner.memos = c.noDicts, c.memos
	root, err := inner.compile(overColumn(e))
	return &byDay{day: date, root: root, frame: frame{cols: make([]*vector.Vector, 1)}}, err
}

func (b *byDay) eval(f *frame) (_ *vector.Vector, err error) {
	if b.frame.cols[0], err = b.day.eval(f); err != nil {
		return nil, err
	}
	return b.root.eval(b.frame.set(b.frame.cols, f.n))
}
