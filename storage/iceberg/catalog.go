// Package iceberg reads and writes Apache Iceberg tables of format versions 1 and 2. It takes their metadata and
// manifests from iceberg-go, and leaves the rows to package parquet.
package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"skep/sql/sqlerr"
	"skep/storage/lake"
)

// Catalog is what knows the latest metadata of one table. It serves one statement.
type Catalog interface {
	// Load returns nil if there is no such table yet. After ErrStale, it sees the commit that came first.
	Load(ctx context.Context) (*Metadata, error)
	// Commit applies all updates if all requirements hold, and is otherwise ErrStale.
	// Unless the error is lake.ErrUncertain, nothing has changed.
	Commit(ctx context.Context, c *Commit) error
}

// ErrStale says that another commit to a table came first.
var ErrStale = errors.New("another commit came first")

// Commit is a change to a table's metadata.
type Commit struct {
	Base       *Metadata       // nil if the commit creates the table
	Definition lake.Definition // as it will be

	requirements []table.Requirement
	updates      []table.Update
}

// MarshalJSON gives the body of the REST catalog's request to update a table. One that creates it has assert-create.
func (c *Commit) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Requirements []table.Requirement `json:"requirements"`
		Updates      []table.Update      `json:"updates"`
	}{c.requirements, c.updates})
}

// AssignUUID replaces the id that a commit gives the table which it creates.
func (c *Commit) AssignUUID(id uuid.UUID) {
	for i, update := range c.updates {
		if update.Action() == table.UpdateAssignUUID {
			c.updates[i] = table.NewAssignUUIDUpdate(id)
		}
	}
}

// apply returns the metadata that follows from the updates.
func (c *Commit) apply() (table.Metadata, error) {
	if c.Base != nil {
		return table.UpdateTableMetadata(c.Base.table, c.updates, c.Base.uri)
	}
	builder, err := table.NewMetadataBuilder(1) // an update raises the version
	for i := 0; i < len(c.updates) && err == nil; i++ {
		err = c.updates[i].Apply(builder)
	}
	if err != nil {
		return nil, err
	}
	return builder.Build()
}

// Metadata is one metadata file of a table. It never changes.
type Metadata struct {
	uri   string
	table table.Metadata
	shape func() (*shape, error) // under the current schema
}

// ParseMetadata reads the text of the metadata file at uri.
func ParseMetadata(uri string, text []byte) (*Metadata, error) {
	parsed, err := table.ParseMetadataBytes(text)
	if err != nil {
		return nil, unreadable(uri, err)
	} else if parsed.Version() > maxFormatVersion {
		return nil, sqlerr.Unsupported("Iceberg's format version %d, which %s has", parsed.Version(), uri)
	} else if _, encrypted := parsed.Properties()[encryptionKey]; encrypted {
		return nil, sqlerr.Unsupported("encrypted Iceberg tables, such as that of %s", uri)
	}
	return &Metadata{uri, parsed, sync.OnceValues(func() (*shape, error) { return newShape(parsed, parsed.CurrentSchema()) })}, nil
}

// URI is where the file is.
func (m *Metadata) URI() string { return m.uri }

// Location is the URI of the table's folder.
func (m *Metadata) Location() string { return m.table.Location() }

// Property returns one of the table's, or nothing.
func (m *Metadata) Property(key string) string { return m.table.Properties()[key] }

// Definition fails if the table has a type that SQL has not.
func (m *Metadata) Definition() (lake.Definition, error) {
	s, err := m.shape()
	if err != nil {
		return lake.Definition{}, err
	}
	return s.Definition(), nil
}

func unreadable(uri string, err error) error {
	return sqlerr.IcebergUnreadableMetadata.Errorf("%s cannot be read as Iceberg's metadata: %w", uri, err)
}
