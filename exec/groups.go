package exec

import (
	"math"
	"math/bits"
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

// absorb merges the given groups of other into p.
func (p *partial) absorb(t *pool.Task, other *partial, groups []int32) error {
	keys := vector.NewBatch(other.table.keys.Types())
	var hashes []uint64
	for from := range slices.Chunk(groups, p.table.BatchRows) {
		keys.Take(other.table.keys, from)
		var to []int32
		if len(keys.Cols) == 0 || p.table.codes.whole {
			to = p.table.find(keys.Cols, keys.N)
		} else {
			hashes = vector.Sized(hashes, len(from))
			for i, group := range from {
				hashes[i] = other.table.hashes[group]
			}
			to = p.table.findHashed(keys.Cols, hashes)
		}
		if err := p.grow(); err != nil {
			return err
		}
		for i, state := range p.states {
			if err := state.Merge(other.states[i], from, to); err != nil {
				return err
			}
		}
		if err := t.Yield(); err != nil {
			return err
		}
	}
	return nil
}

// partitionBatches is the size of the partitions in which many groups are merged: one fits a core's cache.
const partitionBatches = 8

// emit pushes the keys and results of all groups into d.
func (g *grouping) emit(d *demand) error {
	partials := slices.DeleteFunc(slices.Clone(g.partials), func(p *partial) bool { return p == nil || p.table.len() == 0 })
	total, weight := 0, 0
	for _, p := range partials {
		total, weight = total+p.table.len(), weight+p.weight()
	}
	if 2*g.memory.Used() > g.memory.Room() { // partitions are copies, where one partial could take in the others
		weight = total
	}
	if g.backlog.Load() != nil || len(partials) > 1 && len(g.keys) > 0 && weight > partitionBatches*g.x.BatchRows {
		return g.emitPartitioned(partials, total, weight, d)
	}
	return g.emitMerged(partials, total, d)
}

func (g *grouping) emitMerged(partials []*partial, total int, d *demand) error {
	if err := g.mergeInPairs(partials, total); err != nil || len(partials) == 0 {
		return err
	}
	return g.x.driveRows(int64(partials[0].table.len()), d, func() func(lo, hi int64) (*vector.Batch, error) {
		out := g.newOutput(nil)
		return func(lo, hi int64) (*vector.Batch, error) { return out.of(partials[0], int(lo), int(hi)) }
	})
}

// emitPartitioned divides the groups by hash. Each partition is a morsel that one worker merges and pushes on.
// The groups that need no merge follow.
func (g *grouping) emitPartitioned(partials []*partial, total, weight int, d *demand) (err error) {
	var complete []groupRun
	var rest [][]int32
	backlog, merging := g.backlog.Load(), weight
	if backlog == nil {
		complete, rest, err = g.completeRuns(partials, total)
		if err == nil && rest == nil && !slices.ContainsFunc(partials, func(p *partial) bool { return !p.inSmallArray() }) {
			return g.emitMerged(partials, total, d)
		}
	} else {
		total, weight = math.MaxInt, math.MaxInt
		err = g.x.each(len(g.partials), total, backlog.flush)
	}
	if err != nil {
		return err
	}
	for _, run := range complete {
		merging -= run.hi - run.lo
	}
	width := min(bits.Len(uint(g.x.pieces(merging, partitionBatches)-1)), 12)
	if backlog != nil {
		width = partitionBits
	}
	members := make([][][]int32, len(partials))
	if err := g.x.each(len(partials), total, func(_ *pool.Task, i int) error {
		if rest == nil {
			members[i] = partials[i].members(width, 0)
		} else {
			members[i] = partials[i].membersAmong(rest[i], width)
		}
		return nil
	}); err != nil {
		return err
	}
	var skipped []vector.Bitmap
	if backlog == nil && rest == nil {
		if skipped, err = g.dropLone(partials, members, total); err != nil {
			return err
		} else if skipped != nil {
			complete = runsOf(partials, g.x.BatchRows)
		}
	}
	runs := slices.Collect(slices.Chunk(complete, morselBatches))
	return g.x.drive(source{morsels: 1<<width + len(runs), rows: int64(weight), open: func(w *worker, next push) (func(int) error, error) {
		merged, out := g.newPartial(g.buffers), g.newOutput(next)
		g.mergers[w.index] = merged
		return func(partition int) error {
			if partition >= 1<<width {
				return out.pushRuns(partials, runs[partition-1<<width], skipped)
			}
			g.restart(merged)
			for i, p := range partials {
				if err := merged.absorb(w.task, p, members[i][partition]); err != nil {
					return err
				}
			}
			if backlog != nil {
				return g.resume(w, merged, backlog, partition, out)
			}
			return out.pushAll(merged)
		}, nil
	}}, d)
}

// members returns p's groups by partition. p can find no groups afterwards, until it is reset.
func (p *partial) members(width, level int) [][]int32 {
	hashes := p.table.hashes
	p.table.setSlots(minSlots)
	return bucketRows(len(hashes), 1<<width, func(group int) int { return partitionOf(hashes[group], width, level) })
}

// membersAmong is members for some groups.
func (p *partial) membersAmong(groups []int32, width int) [][]int32 {
	hashes := p.table.hashes
	p.table.setSlots(minSlots)
	lists := bucketRows(len(groups), 1<<width, func(i int) int { return partitionOf(hashes[groups[i]], width, 0) })
	for _, list := range lists {
		for i, at := range list {
			list[i] = groups[at]
		}
	}
	return lists
}
