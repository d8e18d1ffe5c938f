package vector

import (
	"slices"
	"sync"
	"time"
)

// spares keeps the largest buffers, oldest first. A sync.Pool would hide one of each size from all but one core,
// and lose them in two collections. Making one again costs a page fault for every page.
type spares struct {
	mu    sync.Mutex
	list  []spare
	bytes int64
}

type spare struct {
	start *byte
	class int
	since time.Time
}

const (
	minSpare  = 2 << 20
	spareLife = time.Minute
)

// take returns nil if there is none.
func (s *spares) take(class int) *byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, one := range slices.Backward(s.list) {
		if one.class == class {
			s.list, s.bytes = slices.Delete(s.list, i, i+1), s.bytes-int64(classBytes(class))
			return one.start
		}
	}
	return nil
}

func (s *spares) add(start *byte, class int, limit int64) {
	if int64(classBytes(class)) > limit {
		return
	}
	s.mu.Lock()
	s.list, s.bytes = append(s.list, spare{start, class, time.Now()}), s.bytes+int64(classBytes(class))
	s.mu.Unlock()
	s.trim(limit)
}

// trim drops the oldest for as long as they are too many, or too old.
func (s *spares) trim(limit int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for ; n < len(s.list) && (s.bytes > limit || time.Since(s.list[n].since) > spareLife); n++ {
		s.bytes -= int64(classBytes(s.list[n].class))
	}
	s.list = slices.Delete(s.list, 0, n)
}
