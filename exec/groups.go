package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// grouping is an aggregation in progress. Each worker fills a partial of its own, and they are merged at the end.
type grouping struct {
	x         *executor
	owner     *operator
	memory    *pool.Budget // of the partials
	gauge     *pool.Budget // when it is crowded, they stop growing
	buffers   *pool.Budget // of the merge and the backlog
	keys      []*types.Type
	feeds     []feed
	makers    []function.Aggregate
	results   []*types.Type // by maker
	positions []sqlerr.Pos  // by maker
	partials  []*partial    // by worker
	mergers   []*partial    // by worker: the partition that it is merging

	filling sync.Once
	backlog atomic.Pointer[backlog] // nil until memory is full
}

// mainFeed is the one that takes every row.
const mainFeed = 0

type partial struct {
	table   *groupTable
	states  []function.Accumulator
	account *pool.Account

	morsel  [2]int64 // the pipeline and the position of its last rows
	runEnds []int    // its groups when each morsel began
}

func (x *executor) newGrouping(memory *pool.Budget, keys []*types.Type) *grouping {
	g := &grouping{x: x, owner: x.current, memory: memory.Part(), buffers: memory.Part(), keys: keys, partials: make([]*partial, len(x.workers))}
	g.gauge, g.mergers = g.memory, make([]*partial, len(x.workers))
	g.addFeed()
	return g
}

func (g *grouping) addState(maker function.Aggregate, result *types.Type, at sqlerr.Pos) {
	g.makers, g.results, g.positions = append(g.makers, maker), append(g.results, result), append(g.positions, at)
}

func recycleStates(states []function.Accumulator) {
	for _, state := range states {
		state.Recycle()
	}
}

func (g *grouping) close() {
	for _, p := range slices.Concat(g.partials, g.mergers) {
		if p != nil {
			p.free()
		}
	}
	clear(g.partials)
	clear(g.mergers)
	g.backlog.Swap(nil).close()
	g.memory.Close()
	g.buffers.Close()
}

func (g *grouping) newPartial(memory *pool.Budget) *partial {
	p := &partial{table: newGroupTable(g.x.Options, g.keys), account: memory.Elastic("aggregation")}
	g.restart(p)
	return p
}

func (p *partial) free() {
	p.table.recycle()
	recycleStates(p.states)
	p.states = nil
	p.account.Release()
}

// add takes a batch of a feed.
func (g *grouping) add(w *worker, feed int, b *vector.Batch) error {
	if backlog := g.backlog.Load(); backlog != nil {
		return backlog.collectors[feed].add(w, b)
	}
	p := g.of(w)
	p.noteMorsel(w)
	if err := g.update(p, feed, b); err != nil {
		return err
	}
	if p.table.len() > 1 && g.x.crowded(g.gauge) {
		g.filling.Do(func() { g.backlog.Store(g.newBacklog(0)) })
	}
	return nil
}

func (g *grouping) update(p *partial, feed int, b *vector.Batch) error {
	groups, args := p.table.find(b.Cols[:len(g.keys)], b.N), b.Cols[len(g.keys):]
	if err := p.grow(); err != nil {
		return err
	}
	f := &g.feeds[feed]
	for i, state := range f.states {
		if err := p.states[state].Update(groups, args[:f.arities[i]]); err != nil {
			return sqlerr.At(err, g.positions[state])
		}
		args = args[f.arities[i]:]
	}
	return nil
}

func (g *grouping) restart(p *partial) {
	p.table.reset()
	recycleStates(p.states)
	p.states, p.runEnds = p.states[:0], nil
	for _, newState := range g.makers {
		p.states = append(p.states, newState())
	}
}

func (g *grouping) of(w *worker) *partial {
	if g.partials[w.index] == nil {
		g.partials[w.index] = g.newPartial(g.memory)
	}
	return g.partials[w.index]
}

// grow makes room in the states for the table's groups, and charges for all.
func (p *partial) grow() error {
	size := p.table.bytes()
	for _, state := range p.states {
		state.Grow(p.table.len())
		size += state.Bytes()
	}
	return p.account.Set(size)
}

// filled is about what p would hold if it had not been used for more groups before.
func (p *partial) filled() int64 {
	size := p.table.keys.Filled() + 32*int64(p.table.len())
	for _, state := range p.states {
		size += state.Bytes()
	}
	return size
}

// weight is p's groups, or more if their states hold many rows, as a percentile's do.
func (p *partial) weight() int {
	const bytesOfGroup = 256
	weight := p.table.len()
	for _, state := range p.states {
		weight = max(weight, int(state.Bytes()/bytesOfGroup))
	}
	return weight
}
