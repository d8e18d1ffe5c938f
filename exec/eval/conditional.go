package eval

import (
	"errors"
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// patchwork assembles a vector whose rows are computed in several pieces. Values of fixed width go straight to their rows.
type patchwork struct {
	pieces, out *vector.Vector
	places      []int32 // of each row in pieces
}

func newPatchwork(t *types.Type) patchwork {
	return patchwork{pieces: vector.New(t), out: vector.New(t)}
}

func (p *patchwork) start(n int) {
	if p.out.Reset(); p.out.Width() > 0 {
		p.out.SetLen(n)
		return
	}
	p.pieces.Reset()
	p.places = vector.Sized(p.places, n)
}

// set gives ascending rows the values of piece, in place of any that they had.
func (p *patchwork) set(rows []int32, piece *vector.Vector) {
	if p.out.Width() > 0 && len(rows) == p.out.Len() {
		p.out.Reset()
		p.out.AppendRange(piece, 0, len(rows))
		return
	} else if p.out.Width() > 0 {
		p.out.Scatter(rows, piece)
		return
	}
	start := p.pieces.Len()
	p.pieces.AppendRange(piece, 0, len(rows))
	for i, row := range rows {
		p.places[row] = int32(start + i)
	}
}

func (p *patchwork) finish() *vector.Vector {
	if p.out.Width() == 0 {
		p.out.Take(p.pieces, p.places)
	}
	return p.out
}

// without removes from rows, in place, those at the ascending positions.
func without(rows, positions []int32) []int32 {
	if len(positions) == 0 {
		return rows
	}
	for _, at := range positions {
		rows[at] = -1
	}
	n := 0
	for _, row := range rows {
		rows[n] = row
		n += vector.Count(row >= 0)
	}
	return rows[:n]
}

// choice is CASE. It has one result more than conditions.
type choice struct {
	conds, results []*scope
	open, chosen   []int32
	result         patchwork
	literal        bool // all results are, and the pieces are those, so labels come as codes of a lasting dictionary
	preset         bool // the last result costs nothing, so all rows start with it
}

func (c *compiler) choice(e *plan.Expr) (node, error) {
	n := &choice{result: newPatchwork(e.Type)}
	var results []*plan.Expr
	for i, arg := range e.Args {
		if i%2 == 1 || i == len(e.Args)-1 {
			results = append(results, arg)
			continue
		}
		cond, err := c.pickerScope(arg)
		if err != nil {
			return nil, err
		}
		n.conds = append(n.conds, cond)
	}
	fixed, last := n.result.out.Width() > 0, results[len(results)-1]
	n.literal = !fixed && !slices.ContainsFunc(results, func(e *plan.Expr) bool { return e.Op != plan.OpLiteral })
	if n.preset = fixed && (last.Op == plan.OpLiteral || last.Op == plan.OpColumn); n.literal {
		for _, result := range results {
			n.result.pieces.AppendValue(result.Value)
		}
		n.result.pieces.Seal()
	}
	var err error
	n.results, err = c.scopes(results)
	return n, err
}

func (c *choice) eval(f *frame) (*vector.Vector, error) {
	if c.literal {
		c.result.places = vector.Sized(c.result.places, f.n)
	} else {
		c.result.start(f.n)
	}
	c.open = vector.Sequence(c.open, 0, f.n)
	results := c.results
	if c.preset {
		otherwise, err := results[len(c.conds)].eval(f, c.open)
		if err != nil {
			return nil, err
		}
		c.result.set(c.open, otherwise)
		results = results[:len(c.conds)]
	}
	for i, result := range results {
		picks := vector.Identity(len(c.open))
		if i < len(c.conds) && len(picks) > 0 {
			var err error
			if picks, err = c.conds[i].pick(f, c.open); err != nil {
				return nil, err
			}
		}
		if len(picks) == 0 {
			continue
		}
		c.chosen = vector.Compose(c.chosen, c.open, picks)
		if c.literal {
			for _, row := range c.chosen {
				c.result.places[row] = int32(i)
			}
		} else if piece, err := result.eval(f, c.chosen); err != nil || len(picks) == f.n {
			return piece, err
		} else {
			c.result.set(c.chosen, piece)
		}
		if i+1 < len(results) {
			c.open = without(c.open, picks)
		}
	}
	return c.result.finish(), nil
}

type coalesce struct {
	args   []*scope
	open   []int32
	result patchwork
}

func (c *coalesce) eval(f *frame) (*vector.Vector, error) {
	c.result.start(f.n)
	c.open = vector.Sequence(c.open, 0, f.n)
	for _, arg := range c.args {
		piece, err := arg.eval(f, c.open)
		if err != nil || len(c.open) == f.n && !piece.HasNulls() {
			return piece, err
		}
		c.result.set(c.open, piece)
		stillOpen := c.open[:0]
		for i := range piece.Nulls.All() {
			stillOpen = append(stillOpen, c.open[i])
		}
		if c.open = stillOpen; len(c.open) == 0 {
			break
		}
	}
	return c.result.finish(), nil
}

// connective is AND or OR as a value of three states. A term runs only on the rows that are still undecided.
type connective struct {
	terms   []*scope
	decides bool // the value of a term that settles the result: true for OR
	open    []int32
	out     *vector.Vector
}

func (c *connective) eval(f *frame) (*vector.Vector, error) {
	c.out.Reset()
	result := vector.Resize[bool](c.out, f.n)
	for i := range result {
		result[i] = !c.decides
	}
	c.open = vector.Sequence(c.open, 0, f.n)
	for _, term := range c.terms {
		v, err := term.eval(f, c.open)
		if err != nil {
			return nil, err
		}
		n := 0
		for i, row := range c.open {
			if v.IsNull(i) {
				c.out.Nulls.Add(int(row))
			} else if (v.Data[i] != 0) == c.decides {
				result[row] = c.decides
				c.out.Nulls.Remove(int(row))
				continue
			}
			c.open[n] = row
			n++
		}
		if c.open = c.open[:n]; n == 0 {
			break
		}
	}
	return c.out, nil
}

// attempt gives NULL for the rows that raise. It finds them by halving a batch that fails.
type attempt struct {
	arg *scope
	out *vector.Vector
}

func (a *attempt) eval(f *frame) (*vector.Vector, error) {
	a.out.Reset()
	return a.out, a.try(f, vector.Identity(f.n))
}

func (a *attempt) try(f *frame, rows []int32) error {
	v, err := a.arg.eval(f, rows)
	if err == nil {
		a.out.AppendRange(v, 0, len(rows))
		return nil
	}
	if _, ok := errors.AsType[*sqlerr.Error](err); !ok || sqlerr.InternalError.Has(err) {
		return err
	}
	if len(rows) == 1 {
		a.out.AppendNull()
		return nil
	}
	if err := a.try(f, rows[:len(rows)/2]); err != nil {
		return err
	}
	return a.try(f, rows[len(rows)/2:])
}
