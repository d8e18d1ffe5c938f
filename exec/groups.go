package exec

import (
	"math"
	"math/bits"
	"slices"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/types"
)

// grouping is an aggregation in progress. Each worker fills a partial of its own, and they are merged at the end.
type grouping struct {
	x        *executor
	memory   *pool.Budget
	keys     []*types.Type
	results  []*types.Type
	makers   []function.Aggregate
	partials []*partial // by worker
}

type partial struct {
	table   *groupTable
	states  []function.Accumulator
	account *pool.Account
}

func (x *executor) newGrouping(memory *pool.Budget, keys []*types.Type) *grouping {
	return &grouping{x: x, memory: memory, keys: keys, partials: make([]*partial, len(x.workers))}
}

func (g *grouping) newPartial() *partial {
	p := &partial{table: newGroupTable(g.x.Options, g.keys), account: g.memory.Account("aggregation")}
	g.restart(p)
	return p
}

func (g *grouping) restart(p *partial) {
	p.table.reset()
	p.states = p.states[:0]
	for _, newState := range g.makers {
		p.states = append(p.states, newState())
	}
}

func (g *grouping) of(w *worker) *partial {
	if g.partials[w.index] == nil {
		g.partials[w.index] = g.newPartial()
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

// absorb merges the given groups of other into p.
func (p *partial) absorb(t *pool.Task, other *partial, groups []int32) error {
	keys := vector.NewBatch(other.table.keys.Types())
	var hashes []uint64
	for from := range slices.Chunk(groups, p.table.BatchRows) {
		keys.Take(other.table.keys, from)
		hashes = vector.Sized(hashes, len(from))
		for i := 0; len(keys.Cols) > 0 && i < len(from); i++ {
			hashes[i] = other.table.hashes[from[i]]
		}
		to := p.table.findHashed(keys.Cols, hashes)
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
	total := 0
	for _, p := range partials {
		total += p.table.len()
	}
	if len(partials) > 1 && total > partitionBatches*g.x.BatchRows {
		return g.emitPartitioned(partials, total, d)
	}
	if len(partials) == 0 {
		return nil
	}
	for _, other := range partials[1:] {
		if err := partials[0].absorb(g.x.task, other, vector.Identity(other.table.len())); err != nil {
			return err
		}
	}
	return g.x.driveRows(int64(partials[0].table.len()), d, func() func(lo, hi int64) (*vector.Batch, error) {
		out := g.newOutput()
		return func(lo, hi int64) (*vector.Batch, error) { return out.of(partials[0], int(lo), int(hi)) }
	})
}

// emitPartitioned divides the groups by hash. Each partition is a morsel that one worker merges and pushes on.
func (g *grouping) emitPartitioned(partials []*partial, total int, d *demand) error {
	width := min(bits.Len(uint(total/(partitionBatches*g.x.BatchRows))), 12)
	members := make([][][]int32, len(partials))
	err := g.x.each(len(partials), total, func(_ *pool.Task, i int) error {
		hashes := partials[i].table.hashes
		partials[i].table.slots = nil
		members[i] = bucketRows(len(hashes), 1<<width, func(group int) int { return int(hashes[group] >> (64 - width)) })
		return nil
	})
	if err != nil {
		return err
	}
	return g.x.drive(source{morsels: 1 << width, rows: int64(total), open: func(w *worker, next push) (func(int) error, error) {
		merged, out := g.newPartial(), g.newOutput()
		return func(partition int) error {
			g.restart(merged)
			for i, p := range partials {
				if err := merged.absorb(w.task, p, members[i][partition]); err != nil {
					return err
				}
			}
			for lo := 0; lo < merged.table.len(); lo += g.x.BatchRows {
				b, err := out.of(merged, lo, min(lo+g.x.BatchRows, merged.table.len()))
				if err == nil {
					err = next(b)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}, d)
}

// bucketRows returns the rows below n that fall in each bucket, ascending.
func bucketRows(n, buckets int, bucketOf func(row int) int) [][]int32 {
	sizes := make([]int, buckets)
	for row := range n {
		sizes[bucketOf(row)]++
	}
	lists, rest := make([][]int32, buckets), make([]int32, n)
	for i, size := range sizes {
		lists[i], rest = rest[:0:size], rest[size:]
	}
	for row := range n {
		bucket := bucketOf(row)
		lists[bucket] = append(lists[bucket], int32(row))
	}
	return lists
}

// groupOutput makes one worker's result batches.
type groupOutput struct {
	keys    vector.BatchView
	results *vector.Batch
	out     vector.Batch
}

func (g *grouping) newOutput() *groupOutput { return &groupOutput{results: vector.NewBatch(g.results)} }

func (o *groupOutput) of(p *partial, lo, hi int) (*vector.Batch, error) {
	o.results.Reset()
	for i, state := range p.states {
		if err := state.Result(lo, hi, o.results.Cols[i]); err != nil {
			return nil, err
		}
	}
	keys := o.keys.Of(p.table.keys, lo, hi)
	for _, key := range keys.Cols {
		normalizeZeros(key)
	}
	o.out = vector.Batch{Cols: append(append(o.out.Cols[:0], keys.Cols...), o.results.Cols...), N: hi - lo}
	return &o.out, nil
}

// normalizeZeros shows the group of 0.0 and -0.0 as 0.0, whichever came first.
func normalizeZeros(key *vector.Vector) {
	switch key.Type.Kind {
	case types.KindDouble:
		dropSignOfZero(vector.Values[float64](key))
	case types.KindFloat:
		dropSignOfZero(vector.Values[float32](key))
	}
}

func dropSignOfZero[T float32 | float64](values []T) {
	for i, x := range values {
		if x == 0 && math.Signbit(float64(x)) {
			values[i] = 0
		}
	}
}
