package parquet

import (
	"sync"
	"sync/atomic"

	"skep/exec/vector"
)

// sharedDictionary is a chunk's dictionary. The first reader that needs it decodes it for all.
type sharedDictionary struct {
	decoding sync.Mutex // its holder waits for nothing, since those who wait for it keep their workers
	values   atomic.Pointer[vector.Vector]
}

// shelf holds a row group's dictionaries, by requested column, for as long as any reader is in it.
type shelf struct {
	readers      int
	dictionaries []sharedDictionary
}

// shelves is the shelf of each split that is being read.
type shelves struct {
	mu      sync.Mutex
	bySplit map[int]*shelf
}

func (all *shelves) enter(split, columns int) *shelf {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.bySplit[split]
	if s == nil {
		s = &shelf{dictionaries: make([]sharedDictionary, columns)}
		all.bySplit[split] = s
	}
	s.readers++
	return s
}

func (all *shelves) leave(split int) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.bySplit[split]
	if s.readers--; s.readers > 0 {
		return
	}
	delete(all.bySplit, split)
	for i := range s.dictionaries {
		if values := s.dictionaries[i].values.Load(); values != nil {
			values.Recycle()
		}
	}
}
