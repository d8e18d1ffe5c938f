package exec

import (
	"slices"

	"skep/exec/eval"
	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// aggregateCall is one aggregate function of an Aggregate.
type aggregateCall struct {
	args   []*plan.Expr // with the keys of WITHIN GROUP
	filter *plan.Expr   // or nil
	pos    sqlerr.Pos
	seen   *grouping // for DISTINCT: its groups are the aggregation's keys and args
}

func aggregateOf(e *plan.Expr) (args []*plan.Expr, impl function.Aggregate, err error) {
	impl, ok := e.Fn.Impl.(function.Aggregate)
	if !ok {
		return nil, nil, sqlerr.InternalError.Errorf("%s is no aggregate.", e.Name)
	}
	return slices.Concat(e.Args, plan.KeyExprs(e.Agg.Order)), impl, nil
}

func (x *executor) aggregate(n *plan.Aggregate, d *demand) error {
	memory := x.memory.Part()
	defer memory.Close()
	keys, wanted := plan.ItemExprs(n.Keys), plan.SetOf(d.cols)
	g, output, reads := x.newGrouping(memory, exprTypes(keys)), plan.ItemColumns(n.Keys), slices.Clone(keys)
	var calls []aggregateCall
	for _, agg := range n.Aggs {
		if !wanted[agg.Col.ID] {
			continue
		}
		args, impl, err := aggregateOf(agg.Expr)
		if err != nil {
			return err
		}
		call := aggregateCall{args: args, filter: agg.Expr.Agg.Filter, pos: agg.Expr.Pos}
		if agg.Expr.Agg.Distinct {
			call.seen = x.newGrouping(memory, exprTypes(slices.Concat(keys, args)))
		}
		calls, output, reads = append(calls, call), append(output, agg.Col), append(reads, agg.Expr)
		g.makers, g.results = append(g.makers, impl), append(g.results, agg.Col.Type)
	}

	input := plan.ReadBy(reads...)
	front := x.sink(input, func(w *worker) (push, error) { return newAggregator(w, g, keys, calls, input) })
	front.filters, front.serial = filtersThrough(d.filters, plan.Definitions(n.Keys)), plan.Ordered(n.Input)
	if err := x.run(n.Input, front); err != nil {
		return err
	}
	for i, call := range calls {
		if call.seen == nil {
			continue
		}
		err := call.seen.emit(x.sink(nil, func(w *worker) (push, error) {
			return func(b *vector.Batch) error { return g.of(w).update(i, b, len(keys)) }, nil
		}))
		if err != nil {
			return sqlerr.At(err, call.pos)
		}
	}
	if len(keys) == 0 { // the one group exists even without rows
		p := g.of(x.workers[0])
		p.table.find(nil, 0)
		if err := p.grow(); err != nil {
			return err
		}
	}
	return g.emit(x.narrow(output, d))
}

// update adds to one state a batch of keys and arguments.
func (p *partial) update(state int, b *vector.Batch, keys int) error {
	groups := p.table.find(b.Cols[:keys], b.N)
	if err := p.grow(); err != nil {
		return err
	}
	return p.states[state].Update(groups, b.Cols[keys:])
}

// aggregator is one worker's side of an Aggregate.
type aggregator struct {
	worker   *worker
	partial  *partial
	keys     int
	calls    []aggregateCall
	program  *eval.Program // the keys, then the arguments of the calls without a filter
	filtered []*filteredArgs
	subset   []int32
	cols     []*vector.Vector
}

// filteredArgs computes a call's arguments on the rows that pass its filter, as the others might raise.
type filteredArgs struct {
	filter  *eval.Predicate
	rows    *vector.Batch
	program *eval.Program // the arguments, after the keys if the call is DISTINCT
}

func newAggregator(w *worker, g *grouping, keys []*plan.Expr, calls []aggregateCall, input []plan.Column) (p push, err error) {
	a := &aggregator{worker: w, partial: g.of(w), keys: len(keys), calls: calls, filtered: make([]*filteredArgs, len(calls))}
	exprs := slices.Clone(keys)
	for i, call := range calls {
		if call.filter == nil {
			exprs = append(exprs, call.args...)
			continue
		}
		f, args := &filteredArgs{rows: vector.NewBatch(plan.Types(input))}, call.args
		if call.seen != nil {
			args = slices.Concat(keys, args)
		}
		if f.filter, err = eval.CompilePredicate(call.filter, input); err != nil {
			return nil, err
		}
		if f.program, err = eval.Compile(args, input); err != nil {
			return nil, err
		}
		a.filtered[i] = f
	}
	a.program, err = eval.Compile(exprs, input)
	return a.push, err
}

func (a *aggregator) push(b *vector.Batch) error {
	values, err := a.program.Run(b)
	if err != nil {
		return err
	}
	keys, rest := values.Cols[:a.keys], values.Cols[a.keys:]
	groups := a.partial.table.find(keys, b.N)
	if err := a.partial.grow(); err != nil {
		return err
	}
	for i, call := range a.calls {
		if call.filter != nil {
			err = a.updateFiltered(i, b, groups)
		} else if args := rest[:len(call.args)]; call.seen != nil {
			a.cols = append(append(a.cols[:0], keys...), args...)
			err, rest = a.see(call, a.cols, b.N), rest[len(args):]
		} else {
			err, rest = a.partial.states[i].Update(groups, args), rest[len(args):]
		}
		if err != nil {
			return sqlerr.At(err, call.pos)
		}
	}
	return nil
}

func (a *aggregator) see(call aggregateCall, cols []*vector.Vector, n int) error {
	p := call.seen.of(a.worker)
	p.table.find(cols, n)
	return p.grow()
}

func (a *aggregator) updateFiltered(i int, b *vector.Batch, groups []int32) error {
	f := a.filtered[i]
	rows, err := f.filter.Select(b)
	if err != nil || len(rows) == 0 {
		return err
	}
	f.rows.Take(b, rows)
	args, err := f.program.Run(f.rows)
	if err != nil {
		return err
	}
	if a.calls[i].seen != nil {
		return a.see(a.calls[i], args.Cols, len(rows))
	}
	a.subset = vector.Compose(a.subset, groups, rows)
	return a.partial.states[i].Update(a.subset, args.Cols)
}
