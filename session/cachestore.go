package session

import (
	"maps"
	"sync"

	"skep/conf"
	"skep/metastore"
	"skep/pool"
	"skep/storage"
)

// cacheKey is a table's ID, or the name of a temporary view with the registry that holds it.
type cacheKey struct {
	views *registry[metastore.Table]
	name  string
}

type cacheEntry struct {
	version string
	rows    *storage.MemoryTable // nil with a version: those rows did not fit
	used    int64
}

// tableCache holds the rows of cached tables within a part of the server's memory.
// The least recently used make room, and are computed again by their next reader.
type tableCache struct {
	mu      sync.Mutex
	memory  *pool.Account
	entries map[cacheKey]*cacheEntry
	clock   int64
}

func (c *tableCache) open(settings conf.Settings, memory *pool.Budget) {
	limit := memory.Limit() / 3
	if settings.Get(conf.CacheLimit) != "" {
		limit = settings.Size(conf.CacheLimit)
	}
	c.memory, c.entries = memory.Child(conf.CacheLimit, limit).Account("cached tables"), map[cacheKey]*cacheEntry{}
}

func (c *tableCache) has(key cacheKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key] != nil
}

func (c *tableCache) add(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] == nil {
		c.entries[key] = &cacheEntry{}
	}
}

func (c *tableCache) get(key cacheKey, version string) *storage.MemoryTable {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil || e.version != version {
		return nil
	}
	c.clock++
	e.used = c.clock
	return e.rows
}

func (c *tableCache) tooLarge(key cacheKey, version string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	return e != nil && e.version == version && e.rows == nil
}

// put reports false if there is no room for rows.
func (c *tableCache) put(key cacheKey, version string, rows *storage.MemoryTable) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		return true // it was uncached meanwhile
	}
	for c.release(e); rows != nil && c.memory.Add(rows.Bytes()) != nil; {
		var oldest *cacheEntry
		for _, other := range c.entries {
			if other.rows != nil && (oldest == nil || other.used < oldest.used) {
				oldest = other
			}
		}
		if oldest == nil {
			return false
		}
		c.release(oldest)
	}
	c.clock++
	*e = cacheEntry{version, rows, c.clock}
	return true
}

func (c *tableCache) release(e *cacheEntry) {
	if e.rows != nil {
		_ = c.memory.Add(-e.rows.Bytes()) // giving back cannot fail
	}
	*e = cacheEntry{}
}

// empty drops a table's rows and leaves it cached.
func (c *tableCache) empty(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		c.release(e)
	}
}

func (c *tableCache) removeIf(match func(cacheKey) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(key cacheKey, e *cacheEntry) bool {
		if match(key) {
			c.release(e)
		}
		return match(key)
	})
}

func (c *tableCache) remove(key cacheKey) { c.removeIf(func(k cacheKey) bool { return k == key }) }

func (c *tableCache) clear() { c.removeIf(func(cacheKey) bool { return true }) }

// removeViews forgets the temporary views of a session that has ended.
func (c *tableCache) removeViews(views *registry[metastore.Table]) {
	c.removeIf(func(key cacheKey) bool { return key.views == views })
}
