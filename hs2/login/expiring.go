package login

import (
	"maps"
	"sync"
	"time"
)

// expiring is a map whose entries vanish after a time. Its zero value is empty.
type expiring[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]timed[V]
	sweepAt int // the size at which to drop what has expired
}

type timed[V any] struct {
	value V
	until time.Time
}

// get returns the zero value for a key that is absent.
func (e *expiring[K, V]) get(key K) (value V) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if entry := e.entries[key]; time.Now().Before(entry.until) {
		return entry.value
	}
	return value
}

// update changes an entry and returns its value. Only a new entry gets the lifetime.
func (e *expiring[K, V]) update(key K, lifetime time.Duration, change func(V) V) V {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	if e.entries == nil {
		e.entries = map[K]timed[V]{}
	}
	if len(e.entries) >= e.sweepAt {
		maps.DeleteFunc(e.entries, func(_ K, entry timed[V]) bool { return !now.Before(entry.until) })
		e.sweepAt = 2*len(e.entries) + 64
	}
	entry := e.entries[key]
	if !now.Before(entry.until) {
		entry = timed[V]{until: now.Add(lifetime)}
	}
	entry.value = change(entry.value)
	e.entries[key] = entry
	return entry.value
}
