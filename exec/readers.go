package exec

import (
	"skep/pool"
	"skep/storage"
)

// readers is the reader of each worker of a scan. Their buffers cannot go to disk, so when memory is short
// the scan has fewer of them, and waits before its first.
type readers struct {
	scan   storage.Scan
	memory *pool.Budget
	guess  int64 // at one reader's bytes
	slots  []readerSlot
}

type readerSlot struct {
	reader  storage.Reader
	account *pool.Account
	bytes   int64 // guessed, then measured; 0 before the first split
}

const (
	// columnBytes is a column's page, stored and plain, and its dictionary, as most writers size them.
	columnBytes = 5 << 18
	// valueBytes bounds that guess for a small table.
	valueBytes = 16
)

func (x *executor) newReaders(scan storage.Scan, table string, columns int) *readers {
	r := &readers{scan: scan, memory: x.newMemory(), slots: make([]readerSlot, len(x.workers))}
	r.guess = int64(columns) * min(scan.Rows(), columnBytes/valueBytes) * valueBytes
	for i := range r.slots {
		r.slots[i].account = r.memory.Account("scan of " + table)
	}
	return r
}

func (r *readers) open(w *worker) storage.Reader {
	r.slots[w.index].reader = r.scan.NewReader()
	return r.slots[w.index].reader
}

// admit reports whether a worker may read another split.
func (r *readers) admit(w *worker) (bool, error) {
	slot := &r.slots[w.index]
	fresh := slot.bytes == 0
	if fresh {
		slot.bytes = max(r.guess, 1)
	}
	if w.index == 0 && fresh {
		return true, w.task.AwaitMemory(slot.account, r.guess)
	} else if w.index == 0 {
		return true, nil
	}
	stays := int64(w.index+1)*slot.bytes <= r.memory.Portion() && !r.memory.Tight() && (!fresh || w.task.Reserve(slot.account, r.guess))
	if !stays {
		slot.close()
	}
	return stays, nil
}

// measure charges what a worker's reader holds.
func (r *readers) measure(w *worker) error {
	slot := &r.slots[w.index]
	slot.bytes = max(slot.reader.Bytes(), 1)
	return slot.account.Set(slot.bytes)
}

func (s *readerSlot) close() {
	if s.reader != nil {
		s.reader.Close()
	}
	s.reader = nil
	s.account.Release()
}

func (r *readers) close() {
	for i := range r.slots {
		r.slots[i].close()
	}
	r.memory.Close()
}
