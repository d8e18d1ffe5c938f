package parquet

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// sharedPage is a page that one reader decodes for all who need it at the time.
type sharedPage struct {
	contents
	err error

	decoding sync.Mutex // its holder waits for nothing, since those who wait for it keep their workers
	ready    atomic.Bool

	// The chunk's lock guards these.
	body  int64
	users int
	kept  bool // one of the users is a reader that has yet to come
}

// alertness is how long a reader looks for a page before it sleeps. Its core has nothing else to do, and would be slow to wake.
const alertness = 2 * time.Millisecond

func (p *sharedPage) wait() error {
	if p.ready.Load() {
		return p.err
	}
	for start := time.Now(); !p.ready.Load() && time.Since(start) < alertness; {
	}
	p.decoding.Lock()
	defer p.decoding.Unlock()
	return p.err
}

// sharedChunk is a chunk's dictionary, and those of its pages that readers are in.
type sharedChunk struct {
	mu    sync.Mutex
	pages []*sharedPage
}

// join returns the page at body, for the caller to leave. If there is none, own takes its place, unless that is nil.
func (c *sharedChunk) join(body int64, own *sharedPage, keep bool) *sharedPage {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pages {
		if p.body != body {
			continue
		} else if !p.kept {
			p.users++
		}
		p.kept = false
		return p
	}
	if own != nil {
		if own.body, own.users, own.kept = body, 1, keep; keep {
			own.users++
		}
		c.pages = append(c.pages, own)
	}
	return own
}

// leave reports whether the caller was p's last user, and so owns it.
func (c *sharedChunk) leave(p *sharedPage) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.users--; p.users == 0 {
		c.pages = slices.DeleteFunc(c.pages, func(other *sharedPage) bool { return other == p })
	}
	return p.users == 0
}

// shelf holds a row group's chunks, by requested column, for as long as any reader is in it.
type shelf struct {
	readers int
	chunks  []sharedChunk

	unwanted atomic.Pointer[[]rowRange] // nil until a reader has found them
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
		s = &shelf{chunks: make([]sharedChunk, columns)}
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
	for i := range s.chunks {
		for _, p := range s.chunks[i].pages {
			p.recycle()
		}
	}
}
