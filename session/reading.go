package session

import (
	"skep/sql/plan"
	"skep/storage"
)

// reading is what one statement has opened, so that all its scans of a table see the same rows.
type reading struct {
	tables   map[string]*storage.FileTable
	lakes    map[string]*lakeTable // by location
	cached   map[cacheKey]*cachedTable
	views    map[string]*plan.Env // one for each view, so that two uses of it give equal expressions
	uncached bool                 // cached names stand for their definitions
}
