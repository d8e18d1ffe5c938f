package hive

import (
	"context"

	"skep/metastore"
	"skep/storage"
)

// batch holds back a transaction's changes, so that one that fails has made none, and sends many partitions in one call.
type batch struct {
	*Client
	changes []func(context.Context) error
	edit    *partitionEdit // if that is the last of changes
	claims  []metastore.Claim
}

// Begin starts a transaction's view of the catalog.
func (c *Client) Begin() metastore.Batch { return &batch{Client: c} }

func (b *batch) later(change func(context.Context) error) error {
	b.changes, b.edit = append(b.changes, change), nil
	return nil
}

func (b *batch) Apply(ctx context.Context) error {
	changes := b.changes
	b.changes, b.edit = nil, nil
	for _, change := range changes {
		if err := change(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) PutDatabase(_ context.Context, d *metastore.Database) error {
	now := *d
	return b.later(func(ctx context.Context) error { return b.Client.PutDatabase(ctx, &now) })
}

// checkDeletable fails if the files that go with a managed table are where Skep cannot delete them.
func checkDeletable(t *metastore.Table) (err error) {
	if t.Kind == metastore.Managed {
		_, err = storage.Locate(t.Location)
	}
	return err
}

func (b *batch) DeleteDatabase(ctx context.Context, name string) error {
	tables, err := b.Tables(ctx, name)
	for i := 0; i < len(tables) && err == nil; i++ {
		err = checkDeletable(&tables[i])
	}
	if err != nil {
		return err
	}
	db, err := b.Database(ctx, name)
	if db != nil {
		_, err = storage.Locate(db.Location)
	}
	if err != nil {
		return err
	}
	return b.later(func(ctx context.Context) error { return b.Client.DeleteDatabase(ctx, name) })
}

func (b *batch) PutTable(_ context.Context, t *metastore.Table) error {
	now := *t
	return b.later(func(ctx context.Context) error { return b.Client.PutTable(ctx, &now) })
}

// SwapMetadata does not wait, since its caller needs the outcome.
func (b *batch) SwapMetadata(ctx context.Context, t *metastore.Table, from string) error {
	if err := b.Apply(ctx); err != nil {
		return err
	}
	return b.Client.SwapMetadata(ctx, t, from)
}

func (b *batch) DeleteTable(_ context.Context, t *metastore.Table) error {
	if err := checkDeletable(t); err != nil {
		return err
	}
	now := *t
	return b.later(func(ctx context.Context) error { return b.Client.DeleteTable(ctx, &now) })
}

func (b *batch) PutFunction(_ context.Context, f *metastore.Function) error {
	now := *f
	return b.later(func(ctx context.Context) error { return b.Client.PutFunction(ctx, &now) })
}

func (b *batch) DeleteFunction(_ context.Context, database, name string) error {
	return b.later(func(ctx context.Context) error { return b.Client.DeleteFunction(ctx, database, name) })
}

func (b *batch) editOf(t *metastore.Table) *partitionEdit {
	if b.edit == nil || b.edit.table.ID != t.ID {
		edit := newPartitionEdit(t)
		b.changes, b.edit = append(b.changes, func(ctx context.Context) error { return b.editPartitions(ctx, edit) }), edit
	}
	return b.edit
}

func (b *batch) AddPartition(_ context.Context, t *metastore.Table, p metastore.Partition, _ []byte) error {
	b.editOf(t).add(p)
	return nil
}

func (b *batch) DeletePartition(_ context.Context, t *metastore.Table, name string) error {
	b.editOf(t).remove(name)
	return checkDeletable(t)
}

// Claims surveys once, though an overwrite asks for each partition.
func (b *batch) Claims(ctx context.Context, location string) (_ []metastore.Claim, err error) {
	if b.claims == nil {
		b.claims, err = b.survey(ctx, location)
	}
	return overlapping(b.claims, location), err
}
