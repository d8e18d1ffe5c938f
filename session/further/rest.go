package further

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"skep/metastore"
	"skep/metastore/rest"
	"skep/sql/sqlerr"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

// Served returns what loads and commits t if a server writes its metadata, and otherwise nil.
func (c *Catalog) Served(t *metastore.Table) iceberg.Catalog {
	if c.rest == nil {
		return nil
	}
	_, database := metastore.Unqualify(t.Database)
	return &servedTable{c, t, database, false}
}

type servedTable struct {
	catalog  *Catalog
	table    *metastore.Table
	database string
	tried    bool // to commit
}

func (s *servedTable) Load(ctx context.Context) (*iceberg.Metadata, error) {
	_, _, stored := metastore.Origin(s.table.ID)
	if !stored && !s.tried {
		return nil, nil // some servers answer with what they have staged
	}
	t, metadata, err := s.catalog.load(ctx, s.database, s.table.Name)
	switch name := s.table.Database + "." + s.table.Name; {
	case err != nil:
		return nil, err
	case !stored && t != nil:
		return nil, sqlerr.TableOrViewAlreadyExists.Errorf("Another client has just created %s. Nothing was changed.", name)
	case t == nil:
		return nil, sqlerr.TableOrViewNotFound.Errorf("The catalog no longer has %s, or its database. Nothing was changed.", name)
	}
	return metadata, nil
}

func (s *servedTable) Commit(ctx context.Context, c *iceberg.Commit) error {
	if id, err := uuid.Parse(s.table.ID); err == nil && c.Base == nil {
		c.AssignUUID(id) // the one that the server has staged
	}
	s.tried = true
	switch err := s.catalog.rest.Commit(ctx, s.database, s.table.Name, c); {
	case errors.Is(err, metastore.ErrStale):
		return iceberg.ErrStale
	case errors.Is(err, rest.ErrUnknown):
		return fmt.Errorf("%w; %w", err, lake.ErrUncertain)
	default:
		return err
	}
}
