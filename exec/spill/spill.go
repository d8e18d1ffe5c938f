// Package spill keeps batches in temporary files, under one limit on their total size.
package spill

import (
	"os"
	"sync"
	"sync/atomic"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Disk is the folder that all queries spill to.
type Disk struct {
	dir, limitName string
	limit          int64
	used, written  atomic.Int64
}

// NewDisk returns a disk whose folder is made when it is first needed. limitName is what an error calls the limit.
func NewDisk(dir, limitName string, limit int64) *Disk {
	return &Disk{dir: dir, limitName: limitName, limit: limit}
}

// Used returns the bytes in open files.
func (d *Disk) Used() int64 { return d.used.Load() }

// Written returns the bytes ever written.
func (d *Disk) Written() int64 { return d.written.Load() }

// File holds batches of one shape. Several workers may write and read it at once.
type File struct {
	disk    *Disk
	columns []*types.Type
	size    atomic.Int64

	opening sync.Once
	file    *os.File
	err     error
}

// Block is a batch's place in a file.
type Block struct {
	offset int64
	size   int
	Rows   int
	Bytes  int64 // in memory
}

// NewFile returns an empty file, which takes nothing of the system until it is written. It must be closed.
func (d *Disk) NewFile(columns []*types.Type) *File { return &File{disk: d, columns: columns} }

// open makes a file without a name, so that not even a crash leaves it behind.
func (f *File) open() {
	if f.err = os.MkdirAll(f.disk.dir, 0o700); f.err != nil {
		return
	}
	if f.file, f.err = os.CreateTemp(f.disk.dir, "spill-"); f.err == nil {
		f.err = os.Remove(f.file.Name())
	}
}

// Size returns the bytes written.
func (f *File) Size() int64 { return f.size.Load() }

// Close frees the file's space.
func (f *File) Close() {
	if f.file != nil {
		f.file.Close()
	}
	if size := f.size.Swap(0); size > 0 {
		f.disk.used.Add(-size)
	}
}

// Cursor is one worker's buffers for a file.
type Cursor struct {
	file       *File
	encoded    []byte
	block, all *vector.Batch
}

// Cursor returns a new cursor.
func (f *File) Cursor() *Cursor {
	return &Cursor{file: f, block: vector.NewBatch(f.columns), all: vector.NewBatch(f.columns)}
}

// Write adds the given rows of b to the file.
func (c *Cursor) Write(b *vector.Batch, rows []int32) (Block, error) {
	f := c.file
	c.block.Reset()
	c.block.AppendRows(b, rows)
	c.encoded = c.block.Encode(c.encoded[:0])
	size := int64(len(c.encoded))
	block := Block{offset: f.size.Add(size) - size, size: len(c.encoded), Rows: len(rows), Bytes: c.block.Filled()}
	if f.disk.used.Add(size) > f.disk.limit {
		return block, sqlerr.SpillFailed.Errorf("The query needs more than is left of the %d MiB on disk that %s allows. Raise that limit, or make the query smaller.",
			f.disk.limit>>20, f.disk.limitName)
	}
	f.disk.written.Add(size)
	if f.opening.Do(f.open); f.err != nil {
		return block, failure(f.err)
	}
	_, err := f.file.WriteAt(c.encoded, block.offset)
	return block, failure(err)
}

// Read returns the rows of the blocks as one batch, which is good until the cursor's next call.
func (c *Cursor) Read(blocks ...Block) (*vector.Batch, error) {
	c.all.Reset()
	for _, block := range blocks {
		c.encoded = vector.Sized(c.encoded, block.size)
		if _, err := c.file.file.ReadAt(c.encoded, block.offset); err != nil {
			return nil, failure(err)
		}
		if c.block.Decode(c.encoded); len(blocks) == 1 {
			return c.block, nil
		}
		c.all.AppendRange(c.block, 0, c.block.N)
	}
	return c.all, nil
}

func failure(err error) error {
	if err == nil {
		return nil
	}
	return sqlerr.SpillFailed.Errorf("The query does not fit in memory, and its temporary file failed: %w.", err)
}
