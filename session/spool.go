package session

import (
	"errors"
	"fmt"
	"os"
	"sort"
	"sync"

	"skep/conf"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/types"
)

// spool keeps on disk the batches that have left a result's buffer, for a client that scrolls back.
// Its file has no name, so not even a crash leaves it behind.
type spool struct {
	mu    sync.Mutex
	dir   string
	disk  *pool.Account
	file  *os.File
	index []spooled
	size  int64
	buf   []byte
	lost  error // why the rows were given up
}

type spooled struct {
	row, position int64
	rows, size    int
}

func (e *Engine) newSpool() *spool {
	settings := e.config.Settings
	return &spool{dir: settings.Get(conf.DataDir), disk: e.spooled.Child(conf.SpoolPerResult, settings.Size(conf.SpoolPerResult)).Account("spool")}
}

// add never fails the query, whose client most likely will not scroll.
func (s *spool) add(c chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost != nil {
		return
	}
	if err := s.write(c); err != nil {
		if full, ok := errors.AsType[*pool.MemoryError](err); ok {
			err = fmt.Errorf("they did not fit in %s", full.LimitName)
		}
		s.giveUp(err)
	}
}

func (s *spool) write(c chunk) (err error) {
	s.buf = c.batch.Encode(s.buf[:0])
	if err := s.disk.Add(int64(len(s.buf))); err != nil {
		return err
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "spool"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	s.index = append(s.index, spooled{c.row, s.size, c.batch.N, len(s.buf)})
	s.size += int64(len(s.buf))
	_, err = s.file.Write(s.buf)
	return err
}

// read returns the chunk that holds a row, and its size.
func (s *spool) read(row int64, columns []*types.Type) (chunk, int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost != nil {
		return chunk{}, 0, s.lost
	}
	at := s.index[sort.Search(len(s.index), func(i int) bool { return row < s.index[i].row+int64(s.index[i].rows) })]
	s.buf = vector.Sized(s.buf, at.size)
	if _, err := s.file.ReadAt(s.buf, at.position); err != nil {
		return chunk{}, 0, fmt.Errorf("reading the result's spool: %w", err)
	}
	batch := vector.NewBatch(columns)
	batch.Decode(s.buf)
	return chunk{batch: batch, row: at.row}, at.size, nil
}

func (s *spool) loss() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}

func (s *spool) drop(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.giveUp(why)
}

func (s *spool) giveUp(why error) {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
	s.disk.Release()
	s.file, s.index, s.buf, s.lost = nil, nil, nil, why
}
