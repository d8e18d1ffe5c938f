package collection

import (
	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
)

func reduce(c *fn.Call) *plan.Expr {
	c.Arity(3, 4)
	state, elem := c.Type(1), elemOf(c, 0)
	lambda(c, 2, 2, state, elem)
	lambdaGives(c, 2, state)
	t := state
	if len(c.Args) == 4 {
		t = lambda(c, 3, 1, state)
	} else {
		c.Labelf(c.Name+"(%s, %s, %s, lambdafunction(namedlambdavariable(), namedlambdavariable()))", c.Args...)
	}
	return c.Expr(t, 0, fn.HigherOrder(func(lambdas []fn.Lambda) fn.Kernel {
		r := &reducer{lambdas: lambdas, states: vector.New(state), spare: vector.New(state), elems: vector.New(elem), results: vector.New(t)}
		return r.run
	}))
}

// reducer folds all arrays of a batch together: first their first elements, then their second, and so on.
type reducer struct {
	lambdas              []fn.Lambda
	states, spare, elems *vector.Vector
	results              *vector.Vector // a NULL, and then those of the rows that are done
	places               []int32        // by row: of its result

	open, at    []int32 // the rows that are not done, and the next element of each
	going, done []int32 // of those
	doneRows    []int32
}

func (r *reducer) run(args []*vector.Vector, n int, out *vector.Vector) (err error) {
	arrays := args[0]
	r.results.Reset()
	r.results.AppendNull()
	r.places, r.open = vector.Sized(r.places, n), vector.DropNulls(vector.Sequence(r.open, 0, n), arrays)
	clear(r.places)
	r.states.Reset()
	r.states.AppendRows(args[1], r.open)
	for step, latest := 0, r.states; len(r.open) > 0; step++ {
		var elems vector.Span
		r.going, r.done, r.at = r.going[:0], r.done[:0], r.at[:0]
		for i, row := range r.open {
			if elems = arrays.Cell(int(row)).Elems(); step < elems.Len() {
				r.going, r.at = append(r.going, int32(i)), append(r.at, int32(elems.Lo+step))
			} else {
				r.done = append(r.done, int32(i))
			}
		}
		r.states, r.spare = r.spare, r.states // latest may borrow the last parameters, and the elements
		if err := r.finish(latest); err != nil {
			return err
		}
		r.states.Reset()
		r.states.AppendRows(latest, r.going)
		r.elems.Reset()
		r.elems.AppendRows(elems.Vec, r.at)
		if r.open = vector.Compose(r.open, r.open, r.going); len(r.open) > 0 {
			if latest, err = r.lambdas[0](r.open, r.states, r.elems); err != nil {
				return err
			}
		}
	}
	out.AppendRows(r.results, r.places)
	return nil
}

// finish gives the rows that are done their results, from the latest states of all open rows.
func (r *reducer) finish(latest *vector.Vector) error {
	if len(r.done) == 0 {
		return nil
	}
	r.doneRows = vector.Compose(r.doneRows, r.open, r.done)
	for i, row := range r.doneRows {
		r.places[row] = int32(r.results.Len() + i)
	}
	if len(r.lambdas) == 1 {
		r.results.AppendRows(latest, r.done)
		return nil
	}
	r.states.Reset()
	r.states.AppendRows(latest, r.done)
	finished, err := r.lambdas[1](r.doneRows, r.states)
	if err == nil {
		r.results.AppendRange(finished, 0, len(r.done))
	}
	return err
}
