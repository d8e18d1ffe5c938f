package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/storage"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

const icebergFormat = "iceberg"

func isIceberg(t *metastore.Table) bool { return formatName(t.Provider) == icebergFormat }

var errIcebergByPath = sqlerr.Unsupported("an Iceberg table by its path, since a catalog must say which metadata is the latest; CALL system.register_table")

func notIceberg(t *metastore.Table, command string) error {
	return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf("%s takes an Iceberg table, and %s is not one.", command, quoted(t))
}

func (r *run) openIceberg(t *metastore.Table, root storage.Location) (lake.Snapshot, error) {
	if isTemporary(t) {
		return nil, errIcebergByPath
	}
	return iceberg.Open(r.ctx, root, r.icebergCatalog(t, root))
}

// icebergCatalog returns what loads and commits t. Its calls come while the statement holds no worker.
func (r *run) icebergCatalog(t *metastore.Table, root storage.Location) iceberg.Catalog {
	if c := r.furtherOf(t); c != nil {
		if served := c.Served(t); served != nil {
			return served
		}
	}
	return &iceberg.Pointer{
		Root: root, At: t.Metadata,
		Reread: func(context.Context) (string, error) {
			now, err := r.reread(r.store().Reader, t)
			if err != nil {
				return "", err
			}
			return now.Metadata, nil
		},
		Swap: func(ctx context.Context, from, to string, def lake.Definition) error {
			return r.swapMetadata(ctx, t, from, to, def)
		},
	}
}

// swapMetadata moves the pointer, and with it the catalog's copy of the definition.
func (r *run) swapMetadata(ctx context.Context, t *metastore.Table, from, to string, def lake.Definition) error {
	asked := false // from then on, a failure does not say that nothing has changed
	err := r.store().Update(ctx, func(tx *metastore.Tx) (err error) {
		now := t
		if from == "" {
			err = r.checkFree(tx.Reader, t)
		} else {
			now, err = r.reread(tx.Reader, t)
		}
		if err != nil {
			return err
		}
		next := defined(now, def)
		if next.Metadata, next.Statistics, asked = to, nil, true; from == "" {
			return tx.PutTable(ctx, next)
		}
		return tx.SwapMetadata(ctx, next, from)
	})
	switch {
	case errors.Is(err, metastore.ErrStale):
		return iceberg.ErrStale
	case err != nil && asked && !sqlerr.TableOrViewAlreadyExists.Has(err):
		return fmt.Errorf("%w; %w", err, lake.ErrUncertain)
	}
	return err
}

// checkIcebergOptions refuses the options of Spark's reader and writer that would change which rows are meant.
func checkIcebergOptions(t *metastore.Table, opts options) error {
	for _, key := range strings.Fields("snapshot-id as-of-timestamp branch tag start-snapshot-id end-snapshot-id overwrite-mode merge-schema write-format output-spec-id") {
		if _, given := opts[key]; given && isIceberg(t) {
			return sqlerr.Unsupported("Iceberg's option %s", key)
		}
	}
	return nil
}

// lookUpRelation is lookUpTable for a query, in which db.t.snapshots is a metadata table of the Iceberg table db.t.
func (r *run) lookUpRelation(env *plan.Env, name ast.Name, temporary bool) (_ *metastore.Table, inspection string, _ error) {
	t, err := r.lookUpTable(env, name, temporary)
	inspection = strings.ToLower(name.Last())
	if _, known := iceberg.Inspections[inspection]; known && t == nil && len(name.Parts) > 1 {
		owner, ownerErr := r.lookUpTable(env, ast.Name{At: name.At, Parts: name.Parts[:len(name.Parts)-1]}, false)
		if owner != nil && isIceberg(owner) {
			return owner, inspection, nil
		} else if sqlerr.RequiresSinglePartNamespace.Has(err) && ownerErr == nil {
			err = tableNotFound(name)
		}
	}
	return t, "", err
}

func (r *run) inspect(t *metastore.Table, inspection string, given ast.Properties) (*analyzer.Relation, error) {
	tabulate, opts := iceberg.Inspections[inspection], optionsOf(t, given)
	if tabulate == nil {
		return nil, sqlerr.Unsupported("Iceberg's metadata table %s; it has files, history, refs and snapshots", inspection)
	}
	l, err := r.lake(t)
	if err == nil {
		l, err = r.asOf(l, opts)
	}
	if err := firstError(err, checkIcebergOptions(t, opts)); err != nil {
		return nil, err
	}
	rows, err := await(r, func() (*storage.MemoryTable, error) { return tabulate(l.Snapshot.(*iceberg.Snapshot), r.ctx) })
	return &analyzer.Relation{Name: append(fullName(t), inspection), Table: rows}, err
}
