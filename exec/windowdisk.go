package exec

import (
	"cmp"
	"slices"
	"strings"

	"skep/exec/eval"
	"skep/exec/function"
	"skep/exec/spill"
	"skep/exec/vector"
	"skep/sql/plan"
)

// longPartition is one partition of a window that does not fit in memory. It is put on disk in order, and then
// computed an excerpt at a time, with as many rows on either side as its functions turn out to need.
type longPartition struct {
	*windower
	file   tempFile
	cursor *spill.Cursor
	blocks []orderedBlock
	size   int

	lastKey    string
	peerStart  int
	peerGroups int
	open       int // the first block whose last row's peers may go on
	totals     map[*plan.Expr]*runningTotal
}

// orderedBlock is a block, and what its rows cannot tell of their places.
type orderedBlock struct {
	spill.Block
	start              int
	peerStart, peerEnd int // of its first row, and of its last
	groupsBefore       int // of peers, before its first row's
}

// add is a bucketStep that takes the partition's rows, range by range.
func (p *longPartition) add(all *vector.Batch, bucket []int32) error {
	keys := all.Cols[len(all.Cols)-1]
	p.sorter.Sort(keys, bucket)
	for rows := range slices.Chunk(bucket, p.BatchRows) {
		block, err := p.cursor.Write(all, rows)
		if err != nil {
			return err
		}
		b := orderedBlock{Block: block, start: p.size}
		for i, row := range rows {
			if key := keys.Str(int(row)); key != p.lastKey || p.size == 0 {
				p.endPeers()
				p.lastKey, p.peerStart, p.peerGroups = key, p.size, p.peerGroups+1
			}
			if p.size++; i == 0 {
				b.peerStart, b.groupsBefore = p.peerStart, p.peerGroups-1
			}
		}
		p.blocks, p.lastKey = append(p.blocks, b), strings.Clone(p.lastKey)
	}
	return nil
}

func (p *longPartition) endPeers() {
	for ; p.open < len(p.blocks); p.open++ {
		p.blocks[p.open].peerEnd = p.size
	}
}

// emit pushes on all rows with their values, in excerpts of about that many bytes.
func (p *longPartition) emit(bytes int64) error {
	p.endPeers()
	plain := make([]spill.Block, len(p.blocks))
	for i, b := range p.blocks {
		plain[i] = b.Block
	}
	weight := func(b spill.Block) int64 { return b.Bytes + p.rowBytes()*int64(b.Rows) }
	next, margin := 0, 1
	for _, wanted := range divide(plain, bytes, weight) {
		for ; ; margin *= 2 {
			from, to := max(0, next-margin), min(len(plain), next+len(wanted)+margin)
			var need int64
			for _, b := range plain[from:to] {
				need += b.Bytes + weight(b)
			}
			if err := p.account.Set(need); err != nil {
				return err
			}
			rows, err := p.cursor.Read(plain[from:to]...)
			if err != nil {
				return err
			}
			first, end := p.blocks[from], p.blocks[next+len(wanted)-1]
			e := &excerpt{
				lo: p.blocks[next].start - first.start, hi: end.start + end.Rows - first.start, groupsBefore: first.groupsBefore,
				partitions: [2]int{-first.start, p.size - first.start}, peers: [2]int{first.peerStart - first.start, p.blocks[to-1].peerEnd - first.start},
			}
			e.running = func(call *plan.Expr, frames extents, out *vector.Vector) error {
				return p.running(e, call, frames.end, out)
			}
			out, err := p.compute(rows, nil, e)
			if err != nil {
				return err
			} else if !e.short {
				if err := p.pushRange(out, e.lo, e.hi); err != nil {
					return err
				}
				break
			}
		}
		next += len(wanted)
	}
	return nil
}

// runningTotal is an aggregate whose frames begin with the partition. It reads the file for itself, once.
type runningTotal struct {
	state   function.Accumulator
	program *eval.Program
	cursor  *spill.Cursor

	blocks int           // read so far
	args   *vector.Batch // of the last
	done   int           // rows of the partition
	view   vector.BatchView
	groups []int32
}

func (p *longPartition) running(e *excerpt, call *plan.Expr, ends []int32, out *vector.Vector) (err error) {
	if p.totals[call] == nil {
		if p.totals[call], err = p.newRunningTotal(call); err != nil {
			return err
		}
	}
	total, results, places := p.totals[call], vector.New(call.Type), make([]int32, len(ends))
	for row := e.lo; row < e.hi; row++ {
		if row == e.lo || ends[row] != ends[row-1] {
			if err := total.advance(p, int(ends[row])-e.partitions[0]); err != nil {
				return err
			}
			if err := total.state.Result(0, 1, results); err != nil {
				return err
			}
		}
		places[row] = int32(results.Len() - 1)
	}
	out.Take(results, places)
	return p.account.Add(total.state.Bytes())
}

func (p *longPartition) newRunningTotal(call *plan.Expr) (*runningTotal, error) {
	args, newState, err := aggregateOf(call)
	if err != nil {
		return nil, err
	}
	t := &runningTotal{state: newState(), cursor: p.file.Cursor(), groups: make([]int32, p.BatchRows)}
	t.state.Grow(1)
	t.program, err = eval.Compile(args, p.cols)
	return t, err
}

// advance adds the rows before end.
func (t *runningTotal) advance(p *longPartition, end int) error {
	for t.done < end {
		if t.blocks < len(p.blocks) && t.done == p.blocks[t.blocks].start {
			rows, err := t.cursor.Read(p.blocks[t.blocks].Block)
			if err == nil {
				t.args, err = t.program.Run(rows)
			}
			if err = cmp.Or(err, p.worker.task.Yield()); err != nil {
				return err
			}
			t.blocks++
		}
		block := p.blocks[t.blocks-1]
		lo, hi := t.done-block.start, min(end-block.start, block.Rows)
		if err := t.state.Update(t.groups[:hi-lo], t.view.Of(t.args, lo, hi).Cols); err != nil {
			return err
		}
		t.done += hi - lo
	}
	return nil
}
