package aggregate

import (
	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
)

// chooser keeps one row of any types for each group. Its last argument, the key, decides which, and its first is the result.
type chooser struct {
	skipNulls bool
	sign      int  // the greatest key wins if it is 1, and the least if -1; with 0, all tie
	later     bool // wins a tie
	placed    bool // see plan.Function

	plainStates[choice]
	kept    *vector.Batch
	worded  bool
	text    bool
	words   []int64 // of the rows on offer
	pending []int32 // the groups whose choice is still among the rows on offer
	rows    []int32
}

type choice struct {
	word  int64 // ranks the key as far as a number can, so that most rows lose without a look at the one that is kept
	place int64
	row   int32 // of kept, counted from 1; of the rows on offer, from -1; or 0 for none
}

func newChooser(c *fn.Call, rules chooser) *chooser {
	rules.kept = vector.NewBatch(coerce.TypesOf(c.Args))
	rules.worded = rules.sign != 0 && vector.HasOrderWords(c.Type(len(c.Args)-1))
	rules.text = rules.kept.Cols[len(c.Args)-1].IsBytes()
	return &rules
}

// choose binds an aggregate that gives a chosen row's first argument.
func choose(c *fn.Call, rules chooser) *plan.Expr {
	placed := rules
	placed.placed = true
	e := c.Expr(c.Type(0), fn.Total, fn.Aggregate(func() fn.Accumulator { return newChooser(c, rules) }))
	e.Fn.Placed = fn.Aggregate(func() fn.Accumulator { return newChooser(c, placed) })
	return e
}

func (a *chooser) key(c choice, offered *vector.Vector) vector.Cell {
	if c.row < 0 {
		return offered.Cell(int(-c.row - 1))
	}
	return a.kept.Cols[len(a.kept.Cols)-1].Cell(int(c.row - 1))
}

func (a *chooser) offer(g int32, c choice, offered *vector.Vector) {
	s := &a.states[g]
	if s.row != 0 && (c.word < s.word || c.word == s.word && !a.beats(c, *s, offered)) {
		return
	}
	if s.row >= 0 && c.row < 0 {
		a.pending = append(a.pending, g)
	}
	*s = c
}

func (a *chooser) beats(c, held choice, offered *vector.Vector) bool {
	winsTie := (c.place >= held.place) == a.later
	if a.sign == 0 {
		return winsTie
	}
	x, y := a.key(c, offered), a.key(held, offered)
	if a.text && !x.IsNull() && !y.IsNull() && x.Str() == y.Str() { // the usual tie of words
		return winsTie
	}
	order := a.sign * vector.Compare(x, y)
	return order > 0 || order == 0 && winsTie
}

// settle keeps the rows on offer that have won. It drops those that were replaced, once they are most.
func (a *chooser) settle(offered []*vector.Vector) {
	if a.keepPending(offered); a.kept.N < 2*len(a.states)+vector.Size {
		return
	}
	for g := range a.states {
		if s := &a.states[g]; s.row != 0 {
			s.row, a.pending = -s.row, append(a.pending, int32(g))
		}
	}
	old := a.kept
	a.kept = vector.NewBatch(old.Types())
	a.keepPending(old.Cols)
	a.pending, a.rows = nil, nil
}

func (a *chooser) keepPending(offered []*vector.Vector) {
	a.rows = vector.Sized(a.rows, len(a.pending))
	for i, g := range a.pending {
		s := &a.states[g]
		a.rows[i], s.row = -s.row-1, int32(a.kept.N+i+1)
	}
	a.kept.AppendRows(&vector.Batch{Cols: offered}, a.rows)
	a.pending = a.pending[:0]
}

func (a *chooser) Update(groups []int32, args []*vector.Vector) error {
	var places []int64
	if a.placed {
		places = vector.Values[int64](args[len(args)-1])
	}
	args = args[:len(a.kept.Cols)]
	key, flip := args[len(args)-1], int64(min(a.sign, 0))
	if a.worded {
		a.words = key.OrderWords(a.words)
	}
	first := a.sign == 0 && !a.later
	for i, g := range groups {
		c := choice{row: int32(-i - 1)}
		if places != nil {
			c.place = places[i]
		}
		if first && a.states[g].row != 0 && a.states[g].place <= c.place {
			continue
		}
		if a.worded {
			if c.word = a.words[i] ^ flip; c.word < a.states[g].word && a.states[g].row != 0 {
				continue
			}
		}
		if !a.skipNulls || !key.IsNull(i) {
			a.offer(g, c, key)
		}
	}
	a.settle(args)
	return nil
}

func (a *chooser) Merge(other fn.Accumulator, from, to []int32) error {
	o := other.(*chooser)
	for i, g := range to {
		c := o.states[from[i]]
		if o != a {
			c.row = -c.row
		}
		if c.row != 0 {
			a.offer(g, c, o.kept.Cols[len(o.kept.Cols)-1])
		}
	}
	a.settle(o.kept.Cols)
	return nil
}

func (a *chooser) Result(lo, hi int, out *vector.Vector) error {
	for _, s := range a.states[lo:hi] {
		if s.row == 0 {
			out.AppendNull()
		} else {
			out.AppendCell(a.kept.Cols[0].Cell(int(s.row - 1)))
		}
	}
	return nil
}

func (a *chooser) Bytes() int64 { return a.plainStates.Bytes() + a.kept.Bytes() }
