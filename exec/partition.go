package exec

import (
	"slices"
	"sync"

	"skep/exec/spill"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/types"
)

// crowded reports whether the operator that owns memory should go to disk.
func (o Options) crowded(memory *pool.Budget) bool {
	return o.Disk != nil && (o.AlwaysSpill || memory.Crowded())
}

// room returns how much of its spilled rows an operator should read back at a time.
func (o Options) room(memory *pool.Budget) int64 {
	if o.AlwaysSpill {
		return 0
	}
	return max(memory.Room(), 1<<20)
}

// workerRoom is one worker's part of room, less what a growing batch wastes.
func (x *executor) workerRoom(memory *pool.Budget) int64 {
	return x.room(memory) / int64(2*x.width())
}

// tempFile is a spill file whose size counts towards an operator.
type tempFile struct {
	*spill.File
	owner *operator
}

func (x *executor) newFile(columns []*types.Type) tempFile {
	return tempFile{x.Disk.NewFile(columns), x.current}
}

func (f tempFile) close() {
	f.owner.spilled.Add(f.Size())
	f.Close()
}

const (
	partitionBits  = 7
	partitionCount = 1 << partitionBits
	// partitionBuffer is the most that a worker gathers before it divides the rows: more would only miss the cache.
	partitionBuffer = 8 << 20
)

// partitionOf returns a number of that many bits. Each level divides the hashes in its own way.
func partitionOf(hash uint64, width, level int) int {
	return int(hash * (0x9e3779b97f4a7c15 + uint64(level)*0x2545f4914f6cdd1e) >> (64 - width))
}

// partitions is rows on disk, divided by the hash of some of their columns. Without any, all are in the first.
type partitions struct {
	Options
	file  tempFile
	keys  []int
	level int

	mu     sync.Mutex
	blocks map[int][]spill.Block
}

func (x *executor) newPartitions(columns []*types.Type, keys []int, level int) *partitions {
	return &partitions{Options: x.Options, file: x.newFile(columns), keys: keys, level: level, blocks: map[int][]spill.Block{}}
}

// write is an overflow.
func (p *partitions) write(t *pool.Task, b *vector.Batch) error {
	keys := make([]*vector.Vector, len(p.keys))
	for i, at := range p.keys {
		keys[i] = b.Cols[at]
	}
	hashes, cursor := p.hash(nil, keys, b.N), p.file.Cursor()
	for partition, members := range bucketRows(b.N, partitionCount, func(row int) int { return partitionOf(hashes[row], partitionBits, p.level) }) {
		for rows := range slices.Chunk(members, p.BatchRows) {
			block, err := cursor.Write(b, rows)
			if err != nil {
				return err
			}
			p.mu.Lock()
			p.blocks[partition] = append(p.blocks[partition], block)
			p.mu.Unlock()
		}
		if err := t.Yield(); err != nil {
			return err
		}
	}
	return nil
}

// divide cuts blocks into runs whose weights add up to at most limit, or that are one block.
func divide(blocks []spill.Block, limit int64, weight func(spill.Block) int64) (runs [][]spill.Block) {
	start, sum := 0, int64(0)
	for i, block := range blocks {
		if sum += weight(block); sum > limit && i > start {
			runs, start, sum = append(runs, blocks[start:i]), i, weight(block)
		}
	}
	if start < len(blocks) {
		runs = append(runs, blocks[start:])
	}
	return runs
}

// batchesOf cuts blocks into runs that each make one batch.
func (o Options) batchesOf(blocks []spill.Block) [][]spill.Block {
	return divide(blocks, int64(o.BatchRows), func(b spill.Block) int64 { return int64(b.Rows) })
}

// driveBlocks pushes spilled rows into d. Each morsel is one batch, and the same one each time.
func (x *executor) driveBlocks(file tempFile, blocks []spill.Block, d *demand) error {
	batches := x.batchesOf(blocks)
	return x.drive(source{morsels: len(batches), rows: int64(len(batches) * x.BatchRows), open: func(_ *worker, next push) (func(int) error, error) {
		cursor := file.Cursor()
		return func(m int) error {
			b, err := cursor.Read(batches[m]...)
			if err != nil {
				return err
			}
			return next(b)
		}, nil
	}}, d)
}
