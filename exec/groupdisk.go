package exec

import (
	"slices"

	"skep/pool"
	"skep/sql/types"
)

// feed is one kind of input of a grouping: batches of the keys, and then the arguments of some of its states.
type feed struct {
	columns []*types.Type
	states  []int
	arities []int
}

// addFeed returns the number of a new feed without states.
func (g *grouping) addFeed() int {
	g.feeds = append(g.feeds, feed{columns: slices.Clone(g.keys)})
	return len(g.feeds) - 1
}

func (f *feed) add(state int, args []*types.Type) {
	f.columns, f.states, f.arities = append(f.columns, args...), append(f.states, state), append(f.arities, len(args))
}

// backlog is the input that came after a grouping's memory was full, by feed and then by partition.
// The groups that were in memory stay there, so no state ever has to be written.
type backlog struct {
	level      int
	parts      []*partitions
	collectors []*collector
}

// maxLevel is how often a partition is divided again. Past it, the hashes are taken to be equal.
const maxLevel = 3

func (g *grouping) newBacklog(level int) *backlog {
	b := &backlog{level: level}
	keys := make([]int, len(g.keys))
	for i := range keys {
		keys[i] = i
	}
	for _, f := range g.feeds {
		parts := g.x.newPartitions(f.columns, keys, level)
		parts.file.owner = g.owner
		c := g.x.newCollector(g.buffers, "aggregation", f.columns).overflowTo(parts.write, partitionBuffer/int64(len(g.feeds)))
		c.spilling.Store(true)
		b.parts, b.collectors = append(b.parts, parts), append(b.collectors, c)
	}
	return b
}

func (b *backlog) close() {
	if b == nil {
		return
	}
	for _, parts := range b.parts {
		parts.file.close()
	}
}

func (b *backlog) has(partition int) bool {
	return slices.ContainsFunc(b.parts, func(p *partitions) bool { return len(p.blocks[partition]) > 0 })
}

// flush writes what one worker still holds.
func (b *backlog) flush(t *pool.Task, worker int) error {
	for _, c := range b.collectors {
		if err := c.flush(t, worker); err != nil {
			return err
		}
	}
	return nil
}

// resume adds one partition of the backlog to merged, which has that partition's groups so far, and pushes the results on.
func (g *grouping) resume(w *worker, merged *partial, b *backlog, partition int, out *groupOutput) error {
	var rest *backlog
	defer func() { rest.close() }()
	for f, parts := range b.parts {
		cursor := parts.file.Cursor()
		for _, blocks := range g.x.batchesOf(parts.blocks[partition]) {
			rows, err := cursor.Read(blocks...)
			if err != nil {
				return err
			}
			if rest == nil && b.level < maxLevel && merged.table.len() > 1 && merged.filled() > g.x.workerRoom(g.buffers) {
				rest = g.newBacklog(b.level + 1)
			}
			if rest != nil {
				err = rest.collectors[f].add(w, rows)
			} else {
				err = g.update(merged, f, rows)
			}
			if err != nil {
				return err
			}
			if err := w.task.Yield(); err != nil {
				return err
			}
		}
	}
	if rest == nil {
		return out.pushAll(merged)
	}
	if err := rest.flush(w.task, w.index); err != nil {
		return err
	}
	part := g.newPartial(g.buffers)
	defer part.account.Release()
	for partition, members := range merged.members(partitionBits, rest.level) {
		if len(members) == 0 && !rest.has(partition) {
			continue
		}
		g.restart(part)
		if err := part.absorb(w.task, merged, members); err != nil {
			return err
		}
		if err := g.resume(w, part, rest, partition, out); err != nil {
			return err
		}
	}
	return nil
}
