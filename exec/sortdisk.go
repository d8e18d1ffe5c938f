package exec

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"skep/exec/spill"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/types"
)

// sortedRuns is rows on disk, with their encoded key last, in runs that are each sorted. The first key of every
// block stays in memory. Those keys cut the whole order into ranges that fit, so no worker has to merge all.
type sortedRuns struct {
	file tempFile
	// group is ungrouped, or the column that says how many of the key's bytes tell rows that must stay in one range.
	group int

	mu      sync.Mutex
	runs    [][]fence
	account *pool.Account
}

// place is a point in the order. Rows with equal keys are in the order of their runs and blocks, so even they can be cut.
type place struct {
	key        string
	run, block int
}

func (p place) compare(q place) int {
	return cmp.Or(strings.Compare(p.key, q.key), cmp.Compare(p.run, q.run), cmp.Compare(p.block, q.block))
}

// fence is a block and the place of its first row.
type fence struct {
	place
	spill.Block
	groupKey int // the length of the part of the key that is the group
}

const (
	// sortRowBytes is what sorting takes for each row, beside its columns.
	sortRowBytes = 40
	runBuffer    = 64 << 20
	rangeBytes   = 16 << 20
	// runBlocks trades the keys that stay in memory against the rows that are read for two ranges.
	runBlocks     = 256
	minBlockBytes = 8 << 10
)

// newSorter returns a collector of rows with their encoded key last, and the runs to which it spills.
func (x *executor) newSorter(memory *pool.Budget, consumer string, columns []*types.Type, group int) (*collector, *sortedRuns) {
	runs := &sortedRuns{file: x.newFile(columns), group: group, account: memory.Account(consumer)}
	c := x.newCollector(memory, consumer, columns).overflowTo(runs.write, runBuffer)
	c.rowBytes = sortRowBytes
	return c, runs
}

// write is an overflow.
func (s *sortedRuns) write(t *pool.Task, b *vector.Batch) error {
	keys, order, cursor := b.Cols[len(b.Cols)-1], vector.Sequence(nil, 0, b.N), s.file.Cursor()
	new(vector.Sorter).Sort(keys, order)
	var run []fence
	var held int64
	for rows := range slices.Chunk(order, ceilDiv(b.N, int(min(runBlocks, 1+b.Filled()/minBlockBytes)))) {
		block, err := cursor.Write(b, rows)
		if err = cmp.Or(err, t.Yield()); err != nil {
			return err
		}
		f := fence{place: place{key: strings.Clone(keys.Str(int(rows[0]))), block: len(run)}, Block: block}
		if s.group != ungrouped {
			f.groupKey = int(b.Cols[s.group].Int(int(rows[0])))
		}
		run, held = append(run, f), held+int64(len(f.key))+80
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range run {
		run[i].run = len(s.runs)
	}
	s.runs = append(s.runs, run)
	return s.account.Add(held)
}

// keyRange is a part of the order, which ends where the next begins.
type keyRange struct {
	starts []place // of its pieces, each of which fits in memory
	long   bool    // it is one group that does not fit
}

// ranges cuts the order into ranges of about that many bytes, and counts the rows.
func (s *sortedRuns) ranges(bytes int64) (ranges []keyRange, rows int64) {
	fences := slices.Concat(s.runs...)
	slices.SortFunc(fences, func(a, b fence) int { return a.compare(b.place) })
	var size int64
	begin := func(start place, long bool) { ranges, size = append(ranges, keyRange{[]place{start}, long}), 0 }
	begin(place{run: -1}, false)
	for len(fences) > 0 {
		start, n, weight := fences[0].place, 1, fences[0].weight()
		if s.group != ungrouped {
			start = place{key: start.key[:fences[0].groupKey], run: -1}
			for ; n < len(fences) && strings.HasPrefix(fences[n].key, start.key); n++ {
				weight += fences[n].weight()
			}
		}
		long := n > 1 && weight > 2*bytes
		if long || size > bytes {
			begin(start, long)
		}
		for _, f := range fences[:n] {
			if last := &ranges[len(ranges)-1]; long && size > bytes {
				last.starts, size = append(last.starts, f.place), 0
			}
			size, rows = size+f.weight(), rows+int64(f.Rows)
		}
		if fences = fences[n:]; long {
			begin(place{key: start.key + "\xff", run: -1}, false) // no key goes on with that byte
		}
	}
	return ranges, rows
}

func (f fence) weight() int64 { return f.Bytes + sortRowBytes*int64(f.Rows) }

// scan gives visit, run by run, the rows from one place up to another, or to the end if that is nil.
func (s *sortedRuns) scan(cursor *spill.Cursor, from place, to *place, visit func(b *vector.Batch, lo, hi int) error) error {
	for _, run := range s.runs {
		first := sort.Search(len(run), func(i int) bool { return run[i].compare(from) > 0 })
		for _, f := range run[max(first-1, 0):] {
			if to != nil && f.compare(*to) >= 0 {
				break
			}
			b, err := cursor.Read(f.Block)
			if err != nil {
				return err
			}
			keys := b.Cols[len(b.Cols)-1]
			find := func(p place) int {
				return sort.Search(b.N, func(row int) bool { return place{keys.Str(row), f.run, f.block}.compare(p) >= 0 })
			}
			lo, hi := find(from), b.N
			if to != nil {
				hi = find(*to)
			}
			if err := visit(b, lo, hi); err != nil {
				return err
			}
		}
	}
	return nil
}

// bucketStep is one worker's way to sort some rows of all, and to push on what comes of them.
type bucketStep func(all *vector.Batch, bucket []int32) error

// rangeReader gives step each piece of a range.
type rangeReader func(step bucketStep) error

type rangeStep func(r keyRange, read rangeReader) error

// driveRanges makes each range a morsel.
func (x *executor) driveRanges(c *collector, s *sortedRuns, d *demand, open func(w *worker, next push) rangeStep) error {
	ranges, rows := s.ranges(min(x.workerRoom(c.memory), rangeBytes))
	return x.drive(source{morsels: len(ranges), rows: rows, open: func(w *worker, next push) (func(int) error, error) {
		step, cursor, all := open(w, next), s.file.Cursor(), vector.NewBatch(c.types)
		var bucket []int32
		return func(m int) error {
			return step(ranges[m], func(take bucketStep) error {
				for i, from := range ranges[m].starts {
					var to *place
					if i+1 < len(ranges[m].starts) {
						to = &ranges[m].starts[i+1]
					} else if m+1 < len(ranges) {
						to = &ranges[m+1].starts[0]
					}
					all.Reset()
					err := s.scan(cursor, from, to, func(b *vector.Batch, lo, hi int) error {
						all.AppendRange(b, lo, hi)
						return cmp.Or(c.hoards[w.index].account.Set(all.Bytes()+sortRowBytes*int64(all.N)), w.task.Yield())
					})
					if bucket = vector.Sequence(bucket, 0, all.N); err == nil {
						err = take(all, bucket)
					}
					if err != nil {
						return err
					}
				}
				return nil
			})
		}, nil
	}}, d)
}
