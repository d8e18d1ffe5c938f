package server

import (
	"context"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

// lookUp returns a table, or nil.
func lookUp(ctx context.Context, from metastore.CatalogReader, db, name string) (*metastore.Table, error) {
	if db = databaseName(db); !storableName.MatchString(db) || !storableName.MatchString(name) {
		return nil, nil
	}
	t, err := from.Table(ctx, db, strings.ToLower(name))
	return t, failed(err)
}

func table(ctx context.Context, from metastore.CatalogReader, db, name string) (*metastore.Table, error) {
	t, err := lookUp(ctx, from, db, name)
	if t == nil && err == nil {
		return nil, notFound("%s.%s table not found", databaseName(db), name)
	}
	return t, err
}

func (h *handler) GetTable(ctx context.Context, db, name string) (*hms.Table, error) {
	t, err := table(ctx, h.Store, db, name)
	if err != nil {
		return nil, err
	}
	return form.HiveTable(t), nil
}

func (h *handler) GetTableReq(ctx context.Context, request *hms.GetTableRequest) (*hms.GetTableResult_, error) {
	t, err := h.GetTable(ctx, request.DbName, request.TblName)
	return &hms.GetTableResult_{Table: t}, err
}

func (h *handler) GetTableObjectsByName(ctx context.Context, db string, names []string) ([]*hms.Table, error) {
	all := []*hms.Table{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if t, err := lookUp(ctx, h.Store, db, name); err != nil {
			return nil, err
		} else if t != nil {
			all = append(all, form.HiveTable(t))
		}
	}
	return all, nil
}

func (h *handler) GetTableObjectsByNameReq(ctx context.Context, request *hms.GetTablesRequest) (*hms.GetTablesResult_, error) {
	all, err := h.GetTableObjectsByName(ctx, request.DbName, request.TblNames)
	return &hms.GetTablesResult_{Tables: all}, err
}

func (h *handler) tables(ctx context.Context, db string) ([]metastore.Table, error) {
	if db = databaseName(db); !storableName.MatchString(db) {
		return nil, nil
	}
	return h.Store.Tables(ctx, db)
}

func (h *handler) GetTablesByType(ctx context.Context, db, pattern, kind string) ([]string, error) {
	all, err := h.tables(ctx, db)
	return matching(all, err, pattern, func(t *metastore.Table) string {
		if kind != "" && form.HiveTable(t).TableType != kind {
			return ""
		}
		return t.Name
	})
}

func (h *handler) GetTables(ctx context.Context, db, pattern string) ([]string, error) {
	return h.GetTablesByType(ctx, db, pattern, "")
}

func (h *handler) GetAllTables(ctx context.Context, db string) ([]string, error) {
	return h.GetTables(ctx, db, "")
}

func (h *handler) GetTableMeta(ctx context.Context, dbPattern, pattern string, kinds []string) ([]*hms.TableMeta, error) {
	matches, err := matcher(pattern)
	if err != nil {
		return nil, err
	}
	all := []*hms.TableMeta{}
	databases, err := h.GetDatabases(ctx, dbPattern)
	for i := 0; i < len(databases) && err == nil; i++ {
		var tables []metastore.Table
		tables, err = h.tables(ctx, databases[i])
		for _, t := range tables {
			if kind := form.HiveTable(&t).TableType; matches(t.Name) && (len(kinds) == 0 || slices.Contains(kinds, kind)) {
				all = append(all, &hms.TableMeta{DbName: t.Database, TableName: t.Name, TableType: kind, Comments: &t.Comment})
			}
		}
	}
	return all, failed(err)
}
