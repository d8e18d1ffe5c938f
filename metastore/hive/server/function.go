package server

import (
	"cmp"
	"context"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

func function(ctx context.Context, from metastore.CatalogReader, db, name string) (*metastore.Function, error) {
	f, err := from.Function(ctx, databaseName(db), strings.ToLower(name))
	if f == nil && err == nil {
		return nil, notFound("Function %s.%s does not exist", databaseName(db), name) // Spark looks for these words
	}
	return f, failed(err)
}

func (h *handler) GetFunction(ctx context.Context, db, name string) (*hms.Function, error) {
	f, err := function(ctx, h.Store, db, name)
	if err != nil {
		return nil, err
	}
	written, err := form.HiveFunction(f)
	return written, failed(err)
}

func (h *handler) GetFunctions(ctx context.Context, db, pattern string) ([]string, error) {
	all, err := h.Store.Functions(ctx, databaseName(db))
	return matching(all, err, pattern, func(f *metastore.Function) string { return f.Name })
}

// GetAllFunctions leaves out those in SQL. Hive's client asks for them to load their classes.
func (h *handler) GetAllFunctions(ctx context.Context) (*hms.GetAllFunctionsResponse, error) {
	answer := &hms.GetAllFunctionsResponse{}
	databases, err := h.Store.Databases(ctx)
	for i := 0; i < len(databases) && err == nil; i++ {
		var functions []metastore.Function
		functions, err = h.Store.Functions(ctx, databases[i].Name)
		for k := 0; k < len(functions) && err == nil; k++ {
			if functions[k].Class != "" {
				var written *hms.Function
				written, err = form.HiveFunction(&functions[k])
				answer.Functions = append(answer.Functions, written)
			}
		}
	}
	return answer, failed(err)
}

func addFunction(ctx context.Context, tx *metastore.Tx, given *hms.Function) error {
	f := form.Function(given)
	if _, err := database(ctx, tx, f.Database); err != nil || checkName(f.Name) != nil {
		return cmp.Or(err, checkName(f.Name))
	} else if given.ClassName == "" {
		return invalid("The function %s has no class", f.Name)
	}
	if old, err := tx.Function(ctx, f.Database, f.Name); old != nil || err != nil {
		return cmp.Or(err, exists("Function %s", f.Name))
	}
	return tx.PutFunction(ctx, f)
}

func dropFunction(ctx context.Context, tx *metastore.Tx, db, name string) error {
	f, err := function(ctx, tx, db, name)
	if err != nil {
		return err
	}
	return tx.DeleteFunction(ctx, f.Database, f.Name)
}

func (h *handler) CreateFunction(ctx context.Context, given *hms.Function) error {
	return failed(h.Store.Update(ctx, func(tx *metastore.Tx) error { return addFunction(ctx, tx, given) }))
}

func (h *handler) AlterFunction(ctx context.Context, db, name string, given *hms.Function) error {
	return asInvalidOperation(h.Store.Update(ctx, func(tx *metastore.Tx) error {
		return cmp.Or(dropFunction(ctx, tx, db, name), addFunction(ctx, tx, given))
	}))
}

func (h *handler) DropFunction(ctx context.Context, db, name string) error {
	return failed(h.Store.Update(ctx, func(tx *metastore.Tx) error { return dropFunction(ctx, tx, db, name) }))
}
