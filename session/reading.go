package session

import "skep/storage"

// reading is what one statement has opened, so that all its scans of a table see the same rows.
type reading struct {
	tables   map[string]*storage.FileTable
	lakes    map[string]*lakeTable // by location
	cached   map[cacheKey]*cachedTable
	uncached bool // cached names stand for their definitions
}
