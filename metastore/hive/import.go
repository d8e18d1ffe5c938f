package hive

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"skep/metastore"
	"skep/metastore/hive/form"
)

// Imported counts what Import has added.
type Imported struct{ Databases, Tables, Partitions, Functions int }

// Import adds to a store the definitions that it lacks, and changes none that it has. So it may be run again, also after
// a failure. note is told of each table that differs from the store's, and of each that Skep cannot query.
func Import(ctx context.Context, from metastore.CatalogReader, into *metastore.Store, note func(string)) (Imported, error) {
	i := &importer{from: from, into: into, note: note}
	databases, err := from.Databases(ctx)
	for k := 0; k < len(databases) && err == nil; k++ {
		if err = i.database(ctx, &databases[k]); err != nil {
			err = fmt.Errorf("copying the database %s: %w", databases[k].Name, err)
		}
	}
	return i.Imported, err
}

type importer struct {
	Imported
	from metastore.CatalogReader
	into *metastore.Store
	note func(string)
}

func (i *importer) database(ctx context.Context, db *metastore.Database) error {
	functions, err := i.from.Functions(ctx, db.Name)
	if err != nil {
		return err
	}
	if err := i.into.Update(ctx, func(tx *metastore.Tx) error {
		old, err := tx.Database(ctx, db.Name)
		if old == nil && err == nil {
			i.Databases++
			err = tx.PutDatabase(ctx, db)
		}
		for k := 0; k < len(functions) && err == nil; k++ {
			var old *metastore.Function
			if old, err = tx.Function(ctx, db.Name, functions[k].Name); old == nil && err == nil {
				i.Functions++
				err = tx.PutFunction(ctx, &functions[k])
			}
		}
		return err
	}); err != nil {
		return err
	}
	tables, err := i.from.Tables(ctx, db.Name)
	for k := 0; k < len(tables) && err == nil; k++ {
		if err = i.table(ctx, &tables[k]); err != nil {
			err = fmt.Errorf("its table %s: %w", tables[k].Name, err)
		}
	}
	return err
}

// table adds a table and its partitions at once, so that no query sees only some.
func (i *importer) table(ctx context.Context, t *metastore.Table) error {
	partitions, err := i.from.Partitions(ctx, t)
	if err != nil {
		return err
	}
	return i.into.Update(ctx, func(tx *metastore.Tx) error {
		ours, err := tx.Table(ctx, t.Database, t.Name)
		switch {
		case err != nil:
			return err
		case ours == nil:
			ours, i.Tables = new(*t), i.Tables+1
			if ours.ID = uuid.NewString(); t.Unreadable != "" {
				i.note(fmt.Sprintf("%s.%s is copied, but Skep cannot query it: %s", t.Database, t.Name, t.Unreadable))
			}
			if err := tx.PutTable(ctx, ours); err != nil {
				return err
			}
		case !form.Same(ours, t):
			i.note(fmt.Sprintf("%s.%s is defined otherwise here, and is left as it is", t.Database, t.Name))
			return nil
		}
		known, err := tx.Partitions(ctx, ours)
		for k := 0; k < len(partitions) && err == nil; k++ {
			p := partitions[k]
			if _, found := slices.BinarySearchFunc(known, p, metastore.ComparePartitions); !found {
				i.Partitions++
				err = tx.AddPartition(ctx, ours, p, metastore.SortKey(ours, form.Texts(p.Name)))
			}
		}
		return err
	})
}
