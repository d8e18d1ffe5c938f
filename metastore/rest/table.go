package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/sqlerr"
)

const (
	tablesPath = namespacePath + "/tables"
	tablePath  = tablesPath + "/{table}"
)

func routeOf(t *metastore.Table) route {
	return route{path: tablePath, namespace: t.Database, table: t.Name}
}

// Loaded is a table's latest metadata.
type Loaded struct {
	URI  string          `json:"metadata-location"`
	Text json.RawMessage `json:"metadata"`
}

// Load returns nil if there is no such table.
func (c *Catalog) Load(ctx context.Context, database, name string) (*Loaded, error) {
	loaded, err := get[Loaded](ctx, c, route{path: tablePath, namespace: database, table: name})
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return loaded, err
}

func (c *Catalog) Table(ctx context.Context, database, name string) (*metastore.Table, error) {
	loaded, err := c.Load(ctx, database, name)
	if loaded == nil {
		return nil, err
	}
	return new(metastore.IcebergTable(database, name, loaded.URI)), nil
}

func (c *Catalog) Tables(ctx context.Context, database string) (all []metastore.Table, err error) {
	found, err := c.list(ctx, route{path: tablesPath, namespace: database, query: url.Values{}})
	for _, id := range found.Identifiers {
		all = append(all, metastore.IcebergTable(database, id.Name, ""))
	}
	slices.SortFunc(all, func(a, b metastore.Table) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

func (c *Catalog) taken(t *metastore.Table, err error) error {
	if statusOf(err) == http.StatusConflict {
		return sqlerr.TableOrViewAlreadyExists.Errorf("%s.%s.%s exists already. Choose another name, or drop it.", c.name, t.Database, t.Name)
	}
	return err
}

type registration struct {
	Name string `json:"name"`
	URI  string `json:"metadata-location"`
}

type renaming struct {
	Source      identifier `json:"source"`
	Destination identifier `json:"destination"`
}

// PutTable renames a table, or registers one whose metadata file exists.
func (c *Catalog) PutTable(ctx context.Context, t *metastore.Table) (err error) {
	if database, name, stored := metastore.Origin(t.ID); !stored {
		_, err = send[nothing](ctx, c, http.MethodPost, route{path: namespacePath + "/register", namespace: t.Database}, &registration{t.Name, t.Metadata})
	} else if database != t.Database || name != t.Name {
		_, err = send[nothing](ctx, c, http.MethodPost, route{path: "/tables/rename"},
			&renaming{identifier{strings.Split(database, "."), name}, identifier{strings.Split(t.Database, "."), t.Name}})
	}
	return c.taken(t, err)
}

// SwapMetadata is not in the protocol, where the server writes the metadata: see Commit.
func (c *Catalog) SwapMetadata(context.Context, *metastore.Table, string) error {
	return sqlerr.Unsupported("replacing a table's metadata file in the REST catalog %s", c.name)
}

func (c *Catalog) DeleteTable(ctx context.Context, t *metastore.Table) error {
	_, err := send[nothing, nothing](ctx, c, http.MethodDelete, routeOf(t), nil)
	return err
}

// Staged is what the server has set aside for a new table.
type Staged struct {
	Location string `json:"location"`
	UUID     string `json:"table-uuid"`
}

type staging struct {
	Name     string          `json:"name"`
	Location string          `json:"location,omitempty"`
	Schema   json.RawMessage `json:"schema"`
	Staged   bool            `json:"stage-create"`
}

// anySchema stands in until the commit that creates the table gives the real one.
const anySchema = `{"type":"struct","schema-id":0,"fields":[{"id":1,"name":"id","required":false,"type":"int"}]}`

// Stage asks where a new table goes, at location if that is not empty. The table does not exist until a Commit.
func (c *Catalog) Stage(ctx context.Context, database, name, location string) (Staged, error) {
	reply, err := send[struct{ Metadata Staged }](ctx, c, http.MethodPost, route{path: tablesPath, namespace: database},
		&staging{name, location, json.RawMessage(anySchema), true})
	if err != nil {
		return Staged{}, c.taken(&metastore.Table{Database: database, Name: name}, err)
	}
	return reply.Metadata, nil
}

// ErrUnknown says that a commit may have happened.
var ErrUnknown = errors.New("the catalog did not say whether it took the commit")

// Commit sends requirements and updates. It is metastore.ErrStale if a requirement does not hold.
func (c *Catalog) Commit(ctx context.Context, database, name string, commit json.Marshaler) error {
	_, err := send[nothing](ctx, c, http.MethodPost, route{path: tablePath, namespace: database, table: name}, &commit)
	switch status := statusOf(err); {
	case status == http.StatusConflict || status == http.StatusNotFound:
		return metastore.ErrStale
	case err != nil && (status == 0 || status >= http.StatusInternalServerError || status == http.StatusRequestTimeout):
		return fmt.Errorf("%w: %w", ErrUnknown, err)
	}
	return err
}
