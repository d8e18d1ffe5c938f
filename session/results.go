package session

import (
	"cmp"
	"context"
	"sort"
	"sync"
	"time"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// results is the rows between a query and its client. It holds about limit bytes that are unread,
// and as many again that were read, for a client that scrolls back. Older ones go to a spool.
type results struct {
	limit    int64
	fetching sync.Mutex // held for a whole fetch, whose batches must not be reused under it

	mu        sync.Mutex
	changed   chan struct{} // closed at the next change; nil if nobody waits for one
	memory    *pool.Account
	chunks    []chunk
	spool     *spool
	rows      int64 // added so far
	bytes     int64 // added so far
	spooled   int64 // the rows given to the spool
	next      int64 // the first unread row
	last      int64 // where the last fetch started
	previewed int64 // the bytes of a reply that was made ahead
	done      bool
	err       error
}

type chunk struct {
	batch         *vector.Batch
	row, position int64 // the rows and bytes before it
}

// vectorOverhead is what a column of a batch costs beyond its values.
const vectorOverhead = 200

func newResults(limit int64, memory *pool.Budget, spool *spool) *results {
	return &results{limit: max(limit, 1), memory: memory.Account("result buffer"), spool: spool}
}

func (b *results) signal() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// await returns once the buffer has changed. The caller holds b.mu, and holds it again afterwards.
func (b *results) await(ctx context.Context) error {
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	changed := b.changed
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// readBytes returns the size of all chunks that are wholly read.
func (b *results) readBytes() int64 {
	if i := b.find(b.next); i < len(b.chunks) {
		return b.chunks[i].position
	}
	return b.bytes
}

// find returns the index of the chunk that holds a row, or the number of chunks.
func (b *results) find(row int64) int {
	return sort.Search(len(b.chunks), func(i int) bool { return row < b.chunks[i].row+int64(b.chunks[i].batch.N) })
}

// add copies a batch in, and reports whether the buffer is then full. Calls come one at a time.
func (b *results) add(batch *vector.Batch) (full bool, err error) {
	kept := batch.Clone()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return false, b.err
	}
	b.chunks = append(b.chunks, chunk{kept, b.rows, b.bytes})
	b.rows += int64(kept.N)
	b.bytes += kept.Bytes() + int64(vectorOverhead*(1+len(kept.Cols)))
	b.signal()
	if b.evict(); b.err != nil {
		return false, b.err
	}
	return b.bytes-b.readBytes() >= b.limit, b.memory.Set(b.bytes - b.chunks[0].position + b.previewed)
}

// evict moves the chunks that were read long ago to the spool. It lets go of b.mu to write, so no fetch waits for the disk.
func (b *results) evict() {
	for len(b.chunks) > 1 && b.readBytes()-b.chunks[1].position >= b.limit {
		if oldest := b.chunks[0]; oldest.row < b.spooled {
			oldest.batch.Recycle()
			b.chunks[0], b.chunks = chunk{}, b.chunks[1:]
		} else {
			b.spooled = oldest.row + int64(oldest.batch.N)
			b.mu.Unlock()
			b.spool.add(oldest)
			b.mu.Lock()
		}
	}
}

// awaitRoom returns when the client has read enough, or will read no more.
func (b *results) awaitRoom(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.err == nil && b.bytes-b.readBytes() >= b.limit {
		if b.await(ctx) != nil {
			return
		}
	}
}

func (b *results) finish() (rows int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done = true
	b.signal()
	return b.rows
}

// fail drops the rows, and makes every later fetch fail.
func (b *results) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		b.err, b.chunks = err, nil
		b.memory.Release()
		b.spool.drop(err)
		b.signal()
	}
}

func (b *results) added() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rows
}

func (b *results) unread() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err == nil && (!b.done || b.next < b.rows)
}

// Direction says where a fetch starts.
type Direction uint8

// The directions.
const (
	Next  Direction = iota
	First           // at row 0
	Prior           // the fetch's own size before the start of the last one
)

// Page is the rows of one fetch.
type Page struct {
	Columns []types.Field
	Zone    *time.Location // in which to show timestamps
	Offset  int64          // of its first row in the result
	Rows    int
	Parts   []Part

	// Previews is set by a reader that promises to call Preview. A query that waits for room then goes on only
	// after that, so that a slow client has one busy thread beside it.
	Previews bool
}

// Part is rows Lo to Hi-1 of a flat batch.
type Part struct {
	Batch  *vector.Batch
	Lo, Hi int
}

// peek moves the cursor to the fetch's start, waits for a row or the end, and fills in page.
func (b *results) peek(ctx context.Context, page *Page, from Direction, limit int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	start := [...]int64{Next: b.next, First: 0, Prior: max(0, b.last-limit)}[from]
	if len(b.chunks) > 0 && start < b.chunks[0].row && b.spool.loss() != nil {
		return sqlerr.Unsupported("scrolling back to row %d of this result, whose first rows were not kept because %v; run the query again", start, b.spool.loss())
	}
	b.next, b.last = start, start
	for b.err == nil && !b.done && start == b.rows && limit > 0 {
		if err := b.await(ctx); err != nil {
			return err
		}
	}
	return b.fill(page, limit)
}

// fill gives page the rows at the cursor that are ready. The caller holds b.mu.
func (b *results) fill(page *Page, limit int64) error {
	page.Offset = b.next
	for loaded := int64(0); b.err == nil && int64(page.Rows) < limit && loaded < b.limit; {
		row := b.next + int64(page.Rows)
		if row == b.rows {
			break
		}
		c := b.chunks[b.find(row)]
		if row < c.row {
			older, size, err := b.spool.read(row, c.batch.Types())
			if err != nil {
				return err
			}
			c, loaded = older, loaded+int64(size)
		}
		lo := row - c.row
		n := min(int64(c.batch.N)-lo, limit-int64(page.Rows))
		page.Parts, page.Rows = append(page.Parts, Part{c.batch, int(lo), int(lo + n)}), page.Rows+int(n)
	}
	return b.err
}

func (b *results) advance(rows int, quietly bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next += int64(rows); !quietly {
		b.signal()
	}
}

// Fetch lends up to limit rows to read, which runs as a task of the statement and should yield often.
// There are none only at the end. read may take fewer, by lowering Rows.
func (op *Operation) Fetch(ctx context.Context, from Direction, limit int64, read func(page *Page, yield func() error) error) error {
	if err := op.Status().Failure(); err != nil {
		return err
	}
	columns, err := op.Columns(ctx)
	if err != nil {
		return err
	}
	op.results.fetching.Lock()
	defer op.results.fetching.Unlock()
	page := &Page{Columns: columns, Zone: op.displayZone()}
	if err := op.results.peek(ctx, page, from, max(limit, 0)); err != nil {
		return err
	}
	if page.Rows == 0 {
		err = read(page, ctx.Err) // not worth a wait for a worker
	} else {
		err = op.job.Run(ctx, func(t *pool.Task) error { return read(page, t.Yield) })
	}
	if err != nil {
		return op.engine.failure(err, "")
	}
	op.results.advance(page.Rows, page.Previews)
	return nil
}

// Preview lends read the next rows, if any are ready, and leaves the cursor where it is. read returns the bytes
// that it keeps of them. A failure is left for the next fetch to meet.
func (op *Operation) Preview(limit int64, read func(page *Page, yield func() error) (held int)) {
	b, ctx := op.results, context.Background()
	defer b.advance(0, false)
	op.engine.config.Scheduler.GiveWay()
	columns, err := op.Columns(ctx)
	page := &Page{Columns: columns, Zone: op.displayZone()}
	b.fetching.Lock()
	defer b.fetching.Unlock()
	b.mu.Lock()
	err = cmp.Or(err, b.fill(page, limit))
	b.mu.Unlock()
	if err != nil || page.Rows == 0 {
		return
	}
	_ = op.job.Run(ctx, func(t *pool.Task) error {
		held := read(page, t.Yield)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.previewed = int64(held)
		return nil
	})
}

func (op *Operation) displayZone() *time.Location {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.zone == nil {
		return time.UTC
	}
	return op.zone
}
