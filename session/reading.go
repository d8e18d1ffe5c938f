package session

import "skep/storage"

// reading is what one statement has opened, so that all its scans of a table see the same rows.
type reading struct {
	tables map[string]*storage.FileTable
}
