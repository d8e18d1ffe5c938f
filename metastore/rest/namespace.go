package rest

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"skep/metastore"
)

const namespacePath = "/namespaces/{namespace}"

type namespace struct {
	Namespace  []string          `json:"namespace"`
	Properties map[string]string `json:"properties"`
}

func (c *Catalog) Database(ctx context.Context, name string) (*metastore.Database, error) {
	found, err := get[namespace](ctx, c, route{path: namespacePath, namespace: name})
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return metastore.DatabaseOf(name, found.Properties), nil
}

func (c *Catalog) Databases(ctx context.Context) ([]metastore.Database, error) {
	return c.DatabasesIn(ctx, "")
}

func (c *Catalog) DatabasesIn(ctx context.Context, parent string) (all []metastore.Database, err error) {
	routes, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	query, prefix := url.Values{}, ""
	if parent != "" {
		separator, _ := url.PathUnescape(routes.separator)
		query.Set("parent", strings.ReplaceAll(parent, ".", separator))
		prefix = parent + "."
	}
	found, err := c.list(ctx, route{path: "/namespaces", query: query})
	for _, levels := range found.Namespaces {
		// A server whose namespaces do not nest may ignore the parent.
		if name := strings.Join(levels, "."); strings.HasPrefix(name, prefix) {
			all = append(all, metastore.Database{Name: name})
		}
	}
	slices.SortFunc(all, func(a, b metastore.Database) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

type propertyChange struct {
	Removals []string          `json:"removals,omitempty"`
	Updates  map[string]string `json:"updates,omitempty"`
}

func (c *Catalog) PutDatabase(ctx context.Context, d *metastore.Database) error {
	old, err := c.Database(ctx, d.Name)
	if err != nil {
		return err
	} else if old == nil {
		_, err = send[nothing](ctx, c, http.MethodPost, route{path: "/namespaces"}, &namespace{strings.Split(d.Name, "."), d.Flat()})
		return err
	}
	before, change := old.Flat(), propertyChange{Updates: d.Flat()}
	for key := range before {
		if _, kept := change.Updates[key]; !kept {
			change.Removals = append(change.Removals, key)
		}
	}
	maps.DeleteFunc(change.Updates, func(key, value string) bool {
		was, found := before[key]
		return found && was == value
	})
	_, err = send[nothing](ctx, c, http.MethodPost, route{path: namespacePath + "/properties", namespace: d.Name}, &change)
	return err
}

func (c *Catalog) DeleteDatabase(ctx context.Context, name string) error {
	tables, err := c.Tables(ctx, name)
	for i := 0; i < len(tables) && err == nil; i++ {
		err = c.DeleteTable(ctx, &tables[i])
	}
	if err == nil {
		_, err = send[nothing, nothing](ctx, c, http.MethodDelete, route{path: namespacePath, namespace: name}, nil)
	}
	return err
}
