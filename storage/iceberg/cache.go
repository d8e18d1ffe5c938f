package iceberg

import (
	"sync"

	ice "github.com/apache/iceberg-go"
)

// Files of metadata never change, so statements share them. A metadata file weighs its bytes, and the others their entries.
var (
	metadataFiles = cache[*Metadata]{limit: 8 << 20}
	manifestLists = cache[[]ice.ManifestFile]{limit: 20_000}
	manifests     = cache[[]*entry]{limit: 30_000}
)

type weighed[T any] struct {
	value  T
	weight int
}

type cache[T any] struct {
	limit int

	mu     sync.Mutex
	held   map[string]weighed[T]
	weight int
}

// load holds no lock while it reads, which may wait for the network.
func (c *cache[T]) load(key string, read func() (value T, weight int, err error)) (T, error) {
	c.mu.Lock()
	known, found := c.held[key]
	c.mu.Unlock()
	if found {
		return known.value, nil
	}
	value, weight, err := read()
	if weight++; err != nil || weight > c.limit {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		c.held = map[string]weighed[T]{}
	}
	for other, old := range c.held { // in random order
		if c.weight+weight <= c.limit {
			break
		}
		c.weight -= old.weight
		delete(c.held, other)
	}
	c.weight += weight - c.held[key].weight
	c.held[key] = weighed[T]{value, weight}
	return value, nil
}
