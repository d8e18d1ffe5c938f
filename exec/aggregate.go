package exec

import (
	"errors"
	"slices"

	"skep/exec/eval"
	"skep/exec/function"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// sideCall is an aggregate function that takes other rows than the rest: it has a FILTER or DISTINCT, or is weighted.
type sideCall struct {
	args   []*plan.Expr // with the keys of WITHIN GROUP
	filter *plan.Expr   // or nil
	feed   int
	seen   *grouping // unless it has only a FILTER: its groups are the aggregation's keys and args
	blocks bool      // they are the keys and blocks of the argument
}

func aggregateOf(e *plan.Expr) (args []*plan.Expr, impl function.Aggregate, err error) {
	impl, ok := e.Fn.Impl.(function.Aggregate)
	if !ok {
		return nil, nil, sqlerr.InternalError.Errorf("%s is no aggregate.", e.Name)
	}
	return slices.Concat(e.Args, plan.KeyExprs(e.Agg.Order)), impl, nil
}

func (x *executor) aggregate(n *plan.Aggregate, d *demand) error {
	if sets, number := n.GroupingSets(); sets != nil && x.roomForSets(len(sets.Rows)) {
		return x.aggregateSets(n, sets, number, d)
	}
	memory := x.newMemory()
	defer memory.Close()
	a, err := x.newAggregation(memory, n.Keys, n.Aggs, d.cols)
	if err != nil {
		return err
	}
	defer a.close()
	input := plan.ReadBy(a.reads...)
	front := x.sink(input, func(w *worker) (push, error) { return a.open(w, input) })
	front.filters, front.serial = filtersThrough(d.filters, plan.Definitions(n.Keys)), plan.Ordered(n.Input)
	if len(a.output) == len(n.Keys) {
		a.enough = x.enoughGroups[n]
	}
	if err := x.run(n.Input, front); errors.Is(err, a.errEnough) {
		a.grouping.backlog.Swap(nil).close()
	} else if err != nil {
		return err
	}
	if len(n.Keys) == 0 { // the one group exists even without rows
		p := a.grouping.of(x.workers[0])
		p.table.find(nil, 0)
		if err := p.grow(); err != nil {
			return err
		}
	}
	return a.emit(d)
}

// aggregation is a grouping, and the expressions that feed it.
type aggregation struct {
	grouping    *grouping
	main, reads []*plan.Expr
	sides       []sideCall
	output      []plan.Column
	placed      bool // a call reads placeColumn

	// Groups without results are complete when they are met, so a LIMIT of them may end the input.
	enough    int64 // or 0
	errEnough error
}

// newAggregation computes those of aggs that are wanted.
func (x *executor) newAggregation(memory *pool.Budget, keyItems, aggs []plan.Item, wanted []plan.Column) (*aggregation, error) {
	keys, isWanted := plan.ItemExprs(keyItems), plan.SetOf(wanted)
	g := x.newGrouping(memory, exprTypes(keys))
	a := &aggregation{grouping: g, main: slices.Clone(keys), reads: slices.Clone(keys), output: plan.ItemColumns(keyItems), errEnough: errors.New("enough groups")}
	for _, agg := range aggs {
		if !isWanted[agg.Col.ID] {
			continue
		}
		args, impl, err := aggregateOf(agg.Expr)
		if err != nil {
			return nil, err
		}
		if placed, ok := agg.Expr.Fn.Placed.(function.Aggregate); ok && !agg.Expr.Agg.Distinct && len(x.workers) > 1 {
			args, impl, a.placed = append(args, placeColumn.Ref()), placed, true
		}
		call := sideCall{args: args, filter: agg.Expr.Agg.Filter, feed: mainFeed}
		inputs := exprTypes(args)
		if call.blocks = countsIntegers(agg.Expr); call.blocks {
			inputs = []*types.Type{types.BigInt, types.BigInt}
			call.seen, impl = x.newTally(memory, slices.Concat(g.keys, inputs), newBitUnion), newTotal
		} else if agg.Expr.Fn.Weighted {
			call.seen = x.newTally(memory, slices.Concat(g.keys, inputs), newTotal)
		} else if agg.Expr.Agg.Distinct {
			call.seen = x.newGrouping(memory, exprTypes(slices.Concat(keys, args)))
		}
		if call.filter == nil && call.seen == nil {
			a.main = append(a.main, args...)
		} else {
			call.feed = g.addFeed()
			a.sides = append(a.sides, call)
		}
		g.feeds[call.feed].add(len(g.makers), inputs)
		a.output, a.reads = append(a.output, agg.Col), append(a.reads, agg.Expr)
		g.addState(impl, agg.Col.Type, agg.Expr.Pos)
	}
	return a, nil
}

func (a *aggregation) groupings() []*grouping {
	all := []*grouping{a.grouping}
	for _, call := range a.sides {
		if call.seen != nil {
			all = append(all, call.seen)
		}
	}
	return all
}

func (a *aggregation) close() {
	for _, g := range a.groupings() {
		g.close()
	}
}

func (a *aggregation) emit(d *demand) error {
	g := a.grouping
	for _, call := range a.sides {
		if call.seen == nil {
			continue
		}
		err := call.seen.emit(g.x.sink(nil, func(w *worker) (push, error) {
			return func(b *vector.Batch) error { return g.add(w, call.feed, b) }, nil
		}))
		if err != nil {
			return err
		}
		call.seen.close()
	}
	return g.emit(g.x.narrow(a.output, d))
}

// aggregator is one worker's side of an Aggregate.
type aggregator struct {
	worker   *worker
	grouping *grouping
	program  *eval.Program // the main feed, then the arguments of the side calls without a filter
	sides    []sideCall
	filtered []*filteredArgs // by side call
	blocker  *blocker
	batch    vector.Batch
	skipMain bool // it has no call, and a side call brings every group
}

// filteredArgs computes a call's arguments on the rows that pass its filter, as the others might raise.
type filteredArgs struct {
	filter     *eval.Predicate
	rows, keys *vector.Batch
	program    *eval.Program
}

// placeColumn is added to the input of aggregates such as first and collect_list, which must know the order of the workers' rows.
var placeColumn = plan.Column{ID: -1, Name: "place", Type: types.BigInt}

func (a *aggregation) open(w *worker, input []plan.Column) (push, error) {
	if !a.placed {
		return a.newAggregator(w, input)
	}
	next, err := a.newAggregator(w, append(slices.Clip(input), placeColumn))
	var out vector.Batch
	column := vector.New(placeColumn.Type)
	return func(b *vector.Batch) error {
		places, place := vector.Resize[int64](column, b.N), w.place()
		for i := range places {
			places[i] = place
		}
		out = vector.Batch{Cols: append(append(out.Cols[:0], b.Cols[:len(input)]...), column), N: b.N}
		return next(&out)
	}, err
}

func (a *aggregation) newAggregator(w *worker, input []plan.Column) (p push, err error) {
	g, exprs := a.grouping, slices.Clone(a.main)
	own := &aggregator{worker: w, grouping: g, sides: a.sides, blocker: newBlocker(), filtered: make([]*filteredArgs, len(a.sides))}
	for i, call := range a.sides {
		if call.filter == nil {
			exprs, own.skipMain = append(exprs, call.args...), len(g.feeds[mainFeed].states) == 0
			continue
		}
		f := &filteredArgs{rows: vector.NewBatch(plan.Types(input)), keys: vector.NewBatch(g.keys)}
		if f.filter, err = eval.CompilePredicate(call.filter, input); err != nil {
			return nil, err
		}
		if f.program, err = eval.Compile(call.args, input); err != nil {
			return nil, err
		}
		own.filtered[i] = f
	}
	if own.program, err = eval.Compile(exprs, input); a.enough <= 0 {
		return own.push, err
	}
	return func(b *vector.Batch) error {
		if err := own.push(b); err != nil || int64(g.of(w).table.len()) < a.enough {
			return err
		}
		return a.errEnough
	}, err
}

func (a *aggregator) push(b *vector.Batch) error {
	values, err := a.program.Run(b)
	if err != nil {
		return err
	}
	g := a.grouping
	width := len(g.feeds[mainFeed].columns)
	keys, rest := values.Cols[:len(g.keys)], values.Cols[width:]
	if !a.skipMain {
		if err := g.add(a.worker, mainFeed, a.join(values.Cols[:width], nil, b.N)); err != nil {
			return err
		}
	}
	for i, call := range a.sides {
		var rows *vector.Batch
		if call.filter == nil {
			rows, rest = a.join(keys, rest[:len(call.args)], b.N), rest[len(call.args):]
		} else if rows, err = a.passing(a.filtered[i], b, keys); err != nil {
			return err
		}
		switch {
		case rows == nil:
		case call.blocks:
			err = call.seen.add(a.worker, mainFeed, a.blocker.split(rows))
		case call.seen != nil:
			err = call.seen.add(a.worker, mainFeed, rows)
		default:
			err = g.add(a.worker, call.feed, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *aggregator) join(keys, args []*vector.Vector, n int) *vector.Batch {
	a.batch = vector.Batch{Cols: append(append(a.batch.Cols[:0], keys...), args...), N: n}
	return &a.batch
}

// passing returns the keys and arguments of the rows that pass a filter, or nil if none does.
func (a *aggregator) passing(f *filteredArgs, b *vector.Batch, keys []*vector.Vector) (*vector.Batch, error) {
	rows, err := f.filter.Select(b)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	f.rows.Take(b, rows)
	args, err := f.program.Run(f.rows)
	if err != nil {
		return nil, err
	}
	f.keys.Take(&vector.Batch{Cols: keys}, rows)
	return a.join(f.keys.Cols, args.Cols, len(rows)), nil
}
