package exec

import (
	"math"
	"math/bits"
	"slices"

	"skep/exec/vector"
	"skep/pool"
)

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

// inSmallArray reports whether p takes in groups so quickly that dividing them among the workers would not pay.
func (p *partial) inSmallArray() bool {
	return p.table.codes.whole && len(p.table.codes.groups) <= maxRegrown && p.weight() == p.table.len()
}

// mergeInPairs leaves all groups in the first partial.
func (g *grouping) mergeInPairs(partials []*partial, total int) error {
	for len(partials) > 1 {
		kept := partials[:ceilDiv(len(partials), 2)]
		if err := g.x.each(len(partials)/2, total, func(t *pool.Task, i int) error {
			other := partials[len(kept)+i]
			defer other.free()
			return kept[i].absorb(t, other, vector.Identity(other.table.len()))
		}); err != nil {
			return err
		}
		partials = kept
	}
	return nil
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
